package confine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/fspath"
	"github.com/remit/remit/internal/netns"
)

const initName = "remit: confined"

func init() {
	if len(os.Args) > 2 && os.Args[0] == initName && os.Getpid() == 1 {
		unix.Exit(runInit(os.Args[1], os.Args[2:]))
	}
}

// runInit is process 1. When it returns, the kernel ends every other.
func runInit(channelFD string, args []string) int {
	const notRun = 125
	signal.Notify(make(chan os.Signal, 1)) // unlike Ignore, this is not passed on to the program
	// A file that was left open by accident could lead out. The program gets only those that were meant for it.
	if unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) != nil {
		return notRun
	}
	fd, _ := strconv.Atoi(channelFD)
	c, err := openChannel(os.NewFile(uintptr(fd), "channel"))
	if err != nil {
		return notRun
	}
	m, _, err := c.receive()
	if err != nil {
		return notRun
	}
	m.Setup.Dir = fspath.Resolve(m.Setup.Dir)
	files, err := m.Setup.build()
	if err != nil {
		_ = c.send(message{Error: err.Error(), Started: errors.Is(err, errPlanted)})
		return notRun
	}
	pid, answer := m.Setup.start(args)
	if c.send(answer, files...) != nil || answer.Error != "" {
		return notRun
	}
	go obey(c, pid)
	return reapUntil(pid)
}

// build makes the program's world, and gives the sockets that lead out of it.
func (s *setup) build() ([]*os.File, error) {
	var network []*os.File
	networkErr := make(chan error)
	go func() {
		var err error
		network, err = netns.Create()
		networkErr <- err
	}()
	if err := cmp.Or(s.mountAll(), <-networkErr); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(Desk), 0o700); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: Desk})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	desk, err := listener.File()
	return append([]*os.File{desk}, network...), err
}

// start runs the program from a thread that has given up its powers, and that ends with this call.
func (s *setup) start(args []string) (pid int, answer message) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		err := restrictThread(append(s.Sockets, Desk))
		if answer.Started = err == nil; answer.Started {
			pid, err = s.spawn(args)
		}
		if err != nil {
			answer.Error = err.Error()
		}
	}()
	<-done
	return pid, answer
}

func (s *setup) spawn(args []string) (int, error) {
	if err := os.Chdir(s.Dir); err != nil {
		return 0, fmt.Errorf("the working folder is hidden from tools, so work in another: %w", err)
	}
	path, err := exec.LookPath(args[0])
	if err != nil {
		return 0, err
	}
	attr := syscall.ProcAttr{Env: os.Environ(), Sys: &syscall.SysProcAttr{Setsid: true, Setctty: s.Terminal}}
	for _, fd := range s.Files {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	pid, err := syscall.ForkExec(path, args, &attr)
	if err != nil {
		return 0, &exec.Error{Name: args[0], Err: err}
	}
	for _, fd := range s.Files { // so that a pipe ends when the program closes it
		if fd != unix.Stderr {
			_ = unix.Close(fd)
		}
	}
	return pid, nil
}

// obey does what the Box asks, for as long as there is one.
func obey(c channel, pid int) {
	for {
		m, _, err := c.receive()
		switch {
		case err != nil:
			unix.Exit(128 + int(unix.SIGKILL))
		case m.Signal != 0:
			_ = unix.Kill(-pid, m.Signal)
		default:
			if conn, err := netns.DialInside(m.Dial); err != nil {
				_ = c.send(message{Error: err.Error()})
			} else {
				_ = c.send(message{}, conn)
			}
		}
	}
}

func reapUntil(pid int) int {
	for {
		var status unix.WaitStatus
		if ended, _ := unix.Wait4(-1, &status, 0, nil); ended != pid {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}
