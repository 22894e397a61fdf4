package pwn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/peerproc"
)

const (
	// finding is how long a server has to start the challenge.
	finding = 3 * time.Second
	// dying is how long a process that has closed its connection may take to be dead.
	dying = 50 * time.Millisecond
)

// A challenge is the process at the other end of the connection.
type challenge interface {
	alive(hungUp bool) bool
	kill(context.Context) error
	// expose waits for it to have read what was sent, and opens a way for gdb.
	expose(context.Context) (target, error)
}

// A target is how gdb gets to a process, for one block.
type target struct {
	attach []string
	close  func()
}

// started is a challenge in the box. Its pid is the box's, and is used only in there.
type started struct {
	box     *box
	id, pid int
	sweep   func() error
}

func (e *engine) start(_ context.Context, w *wire) (pid int, err error) {
	ours, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return 0, err
	}
	defer theirs.Close()
	binary, followed := e.folder.follow(e.settings.Binary)
	if e.line, err = e.g.Join(w, ours, binary); err != nil {
		_ = ours.Close()
		return 0, err
	}
	id := e.box.newID()
	a, err := e.box.ask(request{Do: "program", ID: id, Args: append([]string{binary}, e.settings.Args...)}, theirs)
	switch {
	case err == nil:
		e.challenge = started{e.box, id, a.Pid, e.sweep}
		return a.Pid, nil
	case !followed:
		return 0, fmt.Errorf("the challenge %s is behind a link that a block could have made: set challenge.binary to its real path", binary)
	case !exists(binary):
		return 0, fmt.Errorf("there is no challenge at %s: set challenge.binary, or give a host and a port", binary)
	case unix.Access(binary, unix.X_OK) != nil:
		return 0, fmt.Errorf("the challenge cannot be run: chmod +x %s", binary)
	}
	return 0, fmt.Errorf("the challenge %s did not start, perhaps for want of its loader: %w", binary, err)
}

func (s started) ended(hungUp bool) string {
	status := request{Do: "status", ID: s.id}
	if hungUp {
		status.Wait = dying.Seconds()
	}
	a, err := s.box.ask(status)
	if err != nil {
		return "with the worker"
	}
	return a.Ended
}

func (s started) alive(hungUp bool) bool { return s.ended(hungUp) == "" }

func (s started) kill(context.Context) error {
	_ = s.sweep() // a box that fails to is ended, with all that is in it
	return nil
}

func (s started) expose(context.Context) (target, error) {
	if _, err := s.box.ask(request{Do: "settle", ID: s.id, Wait: settling.Seconds()}); err != nil {
		return target{}, err
	}
	if how := s.ended(false); how != "" {
		return target{}, fmt.Errorf("the challenge (pid %d) has ended: %s", s.pid, how)
	}
	return target{[]string{"attach " + strconv.Itoa(s.pid)}, func() {}}, nil
}

// served is a challenge that a server on this machine started.
type served struct {
	*peerproc.Process
	box    *box
	folder Folder
	binary os.FileInfo // the one that gdb has read, if any
}

func (e *engine) dial(ctx context.Context, w *wire) (pid int, err error) {
	finder := peerproc.Finder{Binary: e.settings.Binary, Dialed: time.Now()}
	if e.line, err = e.g.Connect(ctx, w, e.Host, uint16(e.Port)); err != nil {
		return 0, fmt.Errorf("connect to the challenge: %w", err)
	}
	if e.settings.Remote {
		e.challenge = outOfReach{errors.New("challenge.remote is set, so the process is on another machine")}
		return 0, nil
	}
	if e.ConfinedPlayer {
		e.challenge = outOfReach{errors.New("you are under `remit run` and the process is outside it, so have remit start the challenge from challenge.binary")}
		return 0, nil
	}
	if !e.line.Local.IsValid() {
		return 0, errors.New("the challenge's process cannot be found through an upstream proxy: set challenge.remote")
	}
	ctx, cancel := context.WithTimeout(ctx, finding)
	defer cancel()
	process, err := finder.Find(ctx, e.line.Local, e.line.Remote)
	if errors.Is(err, peerproc.ErrOtherUser) {
		e.challenge = outOfReach{err}
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("the challenge's process cannot be told, so none will be killed: %w", err)
	}
	found := served{Process: process, box: e.box, folder: e.folder}
	if e.folder.challengeFiles(e.settings.Binary) != nil {
		found.binary = e.shown
	}
	e.challenge = found
	return process.Pid, nil
}

func (s served) alive(hungUp bool) bool {
	for until := time.Now().Add(dying); hungUp && s.Alive() && time.Now().Before(until); {
		time.Sleep(time.Millisecond)
	}
	return s.Alive()
}

func (s served) kill(ctx context.Context) error {
	defer s.Close()
	return s.Kill(ctx)
}

func (s served) expose(ctx context.Context) (target, error) {
	if s.WaitIdle(ctx); !s.Alive() {
		return target{}, fmt.Errorf("the challenge (pid %d) has ended", s.Pid)
	}
	if err := s.CanAttach(); err != nil {
		return target{}, err
	}
	stop, err := serveDebugging(s.box, s.folder, s.Process)
	attach := []string{"target remote " + stubSocket}
	exe := fmt.Sprintf("/proc/%d/exe", s.Pid)
	if running, _ := os.Stat(exe); !os.SameFile(running, s.binary) { // so gdb has not read it yet
		attach = append(attach, "file target:"+exe)
	}
	return target{attach, stop}, err
}

// outOfReach is a challenge of which there is only the connection.
type outOfReach struct{ why error }

func (outOfReach) alive(bool) bool            { return true }
func (outOfReach) kill(context.Context) error { return nil }

func (o outOfReach) expose(context.Context) (target, error) {
	return target{}, fmt.Errorf("gdb blocks cannot run: %w. Exploit blocks still work", o.why)
}
