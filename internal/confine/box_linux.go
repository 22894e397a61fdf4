package confine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/netns"
)

// Box is the outside's hold on a confined program.
type Box struct {
	// Tap is the program's network, which leads nowhere until it is served.
	Tap *netns.Tap
	// Desk takes the connections that are made to the socket of that name.
	Desk net.Listener

	channel channel
	dialing sync.Mutex
	release func() // the scratch folder
}

// setup is all that process 1 needs to know.
type setup struct {
	Spec
	Scratch     string   // overlayfs wants a folder of its own for each use
	HostSockets []string // which only the outside can list
	Files       []int    // the program's descriptors from 0 on, with -1 for a closed one
	Terminal    bool     // its standard input is its controlling terminal
}

// Start starts cmd confined, in a session of its own, and looks its name up in
// there. cmd.Process is then the program's parent: it exits with the program's code,
// and takes everything inside with it, also when this process dies. After cmd.Wait, call Close.
func Start(cmd *exec.Cmd, spec Spec) (_ *Box, err error) {
	s := setup{Spec: spec, HostSockets: hostSockets(), Terminal: cmd.SysProcAttr != nil && cmd.SysProcAttr.Setctty}
	if s.Files, err = descriptors(cmd); err != nil {
		return nil, err
	}
	for _, path := range slices.Concat([]string{spec.Dir}, spec.Readable, spec.Lent, spec.Sockets) {
		if _, err := os.Stat(path); err != nil { // which is no fault of the machine's
			return nil, err
		}
	}
	b := &Box{}
	if s.Scratch, b.release, err = claimScratch(spec.Layers); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.Close()
			if cmd.Process != nil {
				_ = cmd.Wait() // it has said why it ended
			}
		}
	}()
	if err := b.spawn(cmd); errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	} else if err != nil {
		return nil, unavailable(err)
	}
	if err := b.channel.send(message{Setup: &s}); err != nil {
		return nil, unavailable(err)
	}
	answer, files, err := b.channel.receive()
	switch {
	case err != nil:
		return nil, unavailable(err)
	case answer.Error != "" && answer.Started:
		return nil, errors.New(answer.Error)
	case answer.Error != "":
		return nil, unavailable(errors.New(answer.Error))
	}
	defer files[0].Close()
	if b.Tap, err = netns.Attach(files[1:]); err != nil {
		return nil, err
	}
	b.Desk, err = net.FileListener(files[0])
	return b, err
}

func descriptors(cmd *exec.Cmd) ([]int, error) {
	fds := []int{0, 1, 2}
	stdin, _ := cmd.Stdin.(*os.File)
	for _, file := range append([]*os.File{stdin}, cmd.ExtraFiles...) {
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, errors.New("a folder cannot be a tool's input, since it would lead to every file on the machine")
		}
	}
	for fd, file := range cmd.ExtraFiles {
		if fd += 3; file == nil {
			fd = -1
		}
		fds = append(fds, fd)
	}
	return fds, nil
}

func (b *Box) spawn(cmd *exec.Cmd) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(pair[1]), "channel")
	defer theirs.Close()
	if b.channel, err = openChannel(os.NewFile(uintptr(pair[0]), "channel")); err != nil {
		return err
	}
	cmd.Args = append([]string{initName, strconv.Itoa(3 + len(cmd.ExtraFiles))}, cmd.Args...)
	cmd.Path, cmd.Err, cmd.Dir, cmd.ExtraFiles = "/proc/self/exe", nil, "/", append(slices.Clip(cmd.ExtraFiles), theirs)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{ // the last two are for overlayfs, which works with its mounter's rights
			unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_RESOURCE,
			unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER,
		},
		Setsid: true,
	}
	err = cmd.Start()
	if refused, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("the system refuses new namespaces (%w)", refused.Err)
	}
	return err
}

// hostSockets lists the files at which this machine's services listen.
func hostSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	return socketsIn(string(table))
}

// socketsIn lists too much rather than too little, since the kernel does not escape a line break in a name.
func socketsIn(table string) (paths []string) {
	var name string // that of the present row, so far
	for line := range strings.Lines(table) {
		line = strings.TrimSuffix(line, "\n")
		if isRow := strings.Contains(line, ": 00"); isRow { // its count of references
			name = ""
		} else if name != "" && len(name) < len(unix.RawSockaddrUnix{}.Path) {
			name += "\n" + line
			paths = append(paths, filepath.Clean(name))
		}
		if _, path, ok := strings.Cut(line, " /"); ok {
			name = cmp.Or(name, "/"+path)
			paths = append(paths, filepath.Clean("/"+path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Signal sends a signal to the program's process group.
func (b *Box) Signal(signal os.Signal) error {
	return b.channel.send(message{Signal: signal.(syscall.Signal)})
}

// Dial connects to an address that the program listens on.
func (b *Box) Dial(address string) (net.Conn, error) {
	b.dialing.Lock()
	defer b.dialing.Unlock()
	sendErr := b.channel.send(message{Dial: address})
	answer, files, err := b.channel.receive()
	if err := cmp.Or(sendErr, err); err != nil {
		return nil, fmt.Errorf("the tool has ended: %w", err)
	} else if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	defer files[0].Close()
	return net.FileConn(files[0])
}

// Close ends whatever still runs inside.
func (b *Box) Close() {
	if b.channel.UnixConn != nil {
		_ = b.channel.Close()
	}
	if b.Tap != nil {
		b.Tap.Close()
	}
	if b.Desk != nil {
		_ = b.Desk.Close()
	}
	b.release()
}
