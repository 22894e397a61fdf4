package peerproc

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/sockdiag"
)

const (
	// A process made for the connection nearly always has one of the last few numbers.
	recent = 48
	// firstSweep is how long to look only at those before looking at every process.
	firstSweep = 25 * time.Millisecond
	// otherUserGrace is the time that root's server has to hand the connection to a process of this user's.
	otherUserGrace = time.Second
)

// Find returns the process that serves the connection from local, which is our end, to remote. It waits
// for the server to start it until ctx ends, and then says what it saw instead.
func (f *Finder) Find(ctx context.Context, local, remote netip.AddrPort) (*Process, error) {
	self, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return nil, fmt.Errorf("pidfd_open: %w: use Linux 5.3 or later, or set challenge.remote", err)
	}
	_ = unix.Close(self)

	s := search{connection: connection{local: local, remote: remote, dialed: tickOf(f.Dialed)}, program: identify(f.Binary)}
	start, nextSweep := time.Now(), firstSweep
	for {
		// The last look is a sweep, so that the error tells of everything there is to see.
		waited, last := time.Since(start), ctx.Err() != nil
		sweep := waited >= nextSweep || last && !errors.Is(ctx.Err(), context.Canceled)
		p, err := s.look(sweep)
		if _, wait := errors.AsType[notYet](err); !wait {
			return p, err
		}
		if sweep {
			nextSweep = 2 * time.Since(start)
		}
		if last {
			return nil, fmt.Errorf("%w (%w)", err, context.Cause(ctx))
		}
		if sweep && waited > otherUserGrace && errors.Is(err, ErrOtherUser) {
			return nil, err
		}
		pause(waited)
	}
}

// pause is short at first. Only root can subscribe to a stranger's fork and exec, and Go's timers
// would round it up to a millisecond.
func pause(waited time.Duration) {
	span := unix.NsecToTimespec(int64(min(100*time.Microsecond+waited/8, 20*time.Millisecond)))
	_ = unix.Nanosleep(&span, nil)
}

// notYet is a reason for failure that waiting may cure.
type notYet struct{ error }

func (n notYet) Unwrap() error { return n.error }

type search struct {
	connection
	program program
	seen    bool // the server's end has existed
	holder  int  // where the last look found it, if it did
}

func (s *search) look(sweep bool) (*Process, error) {
	end, err := s.serverEnd()
	if err != nil {
		return nil, err
	}
	s.socket = nameOf(end)

	forks, numbers := forkCount(), readPids()
	maxAge := recent
	if sweep {
		maxAge = anyAge
	}
	holder, server := s.findHolder(numbers.newest(maxAge))
	switch {
	case holder != nil:
	case server != "":
		return nil, notYet{fmt.Errorf("the connection is held by %s, which also listens or serves others: "+
			"fork for each connection and close it in the parent, as socat does, or set challenge.remote", server)}
	case int(end.User) != os.Geteuid():
		return nil, notYet{fmt.Errorf("%w (uid %d): run remit as that user or as root, or set challenge.remote", ErrOtherUser, end.User)}
	default:
		return nil, notYet{fmt.Errorf("%w, or is hidden as a set-user-ID program or a container's is: "+
			"run remit as root beside it, or set challenge.remote", ErrOtherUser)}
	}
	s.holder = holder.pid

	p := &Process{connection: s.connection, forks: forks, family: []*task{s.eldest(holder)}}
	if err := p.choose(s.program, sweep); err != nil {
		p.Close()
		return nil, notYet{err}
	}
	return p, nil
}

// serverEnd returns the other socket, once the server has accepted it.
func (s *search) serverEnd() (sockdiag.Socket, error) {
	closed := errors.New("the server closed the connection before its process was found: check that the challenge starts and waits for input")
	end, err := socketAt(s.remote, s.local)
	if errors.Is(err, sockdiag.ErrNone) {
		if s.seen || s.remote.Addr().IsLoopback() && !s.established() {
			return end, closed
		}
		return end, fmt.Errorf("%w, or is in a container (%s): set challenge.remote, or run remit beside the challenge", ErrRemote, s.remote)
	}
	s.seen = true
	switch {
	case err != nil || end.Inode != 0:
		return end, err
	case end.State == netlink.TCP_ESTABLISHED || end.State == netlink.TCP_SYN_RECV:
		return end, notYet{errors.New("the server has not accepted the connection: check that it is not stopped, or busy with another")}
	}
	return end, closed
}

func (c connection) established() bool {
	ours, err := socketAt(c.local, c.remote)
	return err == nil && ours.State == netlink.TCP_ESTABLISHED
}

// findHolder returns a process that holds this connection alone, or else names one that holds more.
func (s *search) findHolder(candidates []int) (holder *task, server string) {
	for _, pid := range slices.Insert(candidates, 0, s.holder) {
		t := hold(pid)
		if t == nil {
			continue
		}
		if t.holds(s.socket) {
			if s.owns(t) {
				return t, ""
			}
			server = t.String()
		}
		t.release()
	}
	return nil, server
}

// owns asks about this connection last: a child that has just let go of a server's sockets has let go of it too.
func (c connection) owns(t *task) bool { return !c.servesOthers(t) && t.holds(c.socket) && t.alive() }

// eldest climbs from a holder to the process that the server made for this connection.
func (c connection) eldest(t *task) *task {
	for {
		parent := t.parent()
		if parent == nil {
			return t
		}
		if !parent.holds(c.socket) || !c.owns(parent) {
			parent.release()
			return t
		}
		t.release()
		t = parent
	}
}

// choose settles on the eldest of the family that runs the program.
func (p *Process) choose(wanted program, sweep bool) error {
	root := p.family[0]
	if !wanted.runsIn(root) {
		p.gather(sweep)
	}
	for _, t := range p.family {
		if wanted.runsIn(t) && !p.servesOthers(t) && t.alive() && p.owns(root) {
			p.Pid, p.challenge, p.input = t.pid, t, p.privateInput(t)
			return nil
		}
	}
	return fmt.Errorf("the connection is served by %s, and not by %q: set CHALLENGE_BINARY or challenge.binary to the challenge's program",
		p.family, wanted.path)
}

// privateInput names the socket that a process reads, if it was made for this connection.
func (p *Process) privateInput(t *task) string {
	input := t.link("fd/0")
	server := p.family[0].parent()
	if server == nil {
		return p.socket
	}
	defer server.release()
	if t == p.family[0] || !t.holds(input) || server.link("fd/0") == "" || server.holds(input) || server.pid == 1 {
		return p.socket
	}
	return input
}
