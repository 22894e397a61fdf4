package peerproc

import (
	"fmt"
	"iter"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// task is a process held by pidfd. What is read from /proc under its number is its own if it still
// exists afterwards.
type task struct{ pid, fd int }

// hold returns nil if the number is free, or a thread's.
func hold(pid int) *task {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil
	}
	return &task{pid, fd}
}

func (t *task) release() {
	_ = unix.Close(t.fd)
	t.fd = -1
}

func (t *task) signal(s unix.Signal) error { return unix.PidfdSendSignal(t.fd, s, nil, 0) }

// exitsWithin reports whether the process has ended, or ends in so many milliseconds.
func (t *task) exitsWithin(ms int) bool {
	for t.fd >= 0 {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}, ms)
		if err != unix.EINTR {
			return ready > 0
		}
	}
	return true
}

func (t *task) alive() bool { return !t.exitsWithin(0) }

func (t *task) path(name string) string { return "/proc/" + strconv.Itoa(t.pid) + "/" + name }

func (t *task) link(name string) string {
	target, _ := os.Readlink(t.path(name))
	return target
}

func (t *task) args() []string { return strings.Split(read(t.path("cmdline")), "\x00") }

// stat returns zeros for a process that is gone.
func (t *task) stat() (state rune, parent int) {
	state, parent, _ = parseStat(read(t.path("stat")))
	return state, parent
}

// born is in ticks since boot, or 0 for a process that is gone.
func (t *task) born() int64 {
	_, _, born := parseStat(read(t.path("stat")))
	return born
}

// parseStat starts at the last parenthesis, since a process chooses the name before it.
func parseStat(line string) (state rune, parent int, born int64) {
	const starttime = 19
	if fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:]); len(fields) > starttime {
		state = rune(fields[0][0])
		parent, _ = strconv.Atoi(fields[1])
		born, _ = strconv.ParseInt(fields[starttime], 10, 64)
	}
	return state, parent, born
}

// tickOf puts the zero time after every birth.
func tickOf(moment time.Time) int64 {
	const tick = 10 * time.Millisecond
	var now unix.Timespec
	if moment.IsZero() || unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return math.MaxInt64
	}
	return int64((time.Duration(now.Nano()) - time.Since(moment)) / tick)
}

// isActivated is true of a server that inetd or systemd has started and handed the listening socket.
func (t *task) isActivated(listener string) bool {
	return t.link("fd/0") == listener || strings.Contains("\x00"+read(t.path("environ")), "\x00LISTEN_FDS=")
}

// parent returns nil if there is none to see.
func (t *task) parent() *task {
	_, pid := t.stat()
	parent := hold(pid)
	if _, still := t.stat(); parent != nil && still != pid {
		parent.release()
		return nil
	}
	return parent
}

// sockets yields the descriptors that are sockets, and their names. Another user's process shows none.
func (t *task) sockets() iter.Seq2[string, string] {
	return func(yield func(fd, name string) bool) {
		for _, fd := range list(t.path("fd")) {
			if name := t.link("fd/" + fd); strings.HasPrefix(name, "socket:") && !yield(fd, name) {
				return
			}
		}
	}
}

func (t *task) holds(socket string) bool {
	for _, name := range t.sockets() {
		if name == socket {
			return true
		}
	}
	return false
}

// isTCP is true of a socket that cannot be asked, too.
func (t *task) isTCP(fd string) bool {
	var protocol [32]byte
	n, err := unix.Getxattr(t.path("fd/"+fd), "system.sockprotoname", protocol[:])
	return err != nil || strings.Contains(string(protocol[:n]), "TCP")
}

func (t *task) String() string {
	name := t.link("exe")
	if name == "" {
		name = strings.TrimSpace(read(t.path("comm")))
	}
	return fmt.Sprintf("%q (pid %d)", name, t.pid)
}

// read and list give nothing for what has gone from /proc, or is closed to this user.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func list(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}
