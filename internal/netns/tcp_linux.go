package netns

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/remit/remit/internal/loopback"
	"github.com/remit/remit/internal/sockdiag"
)

const (
	// maxAttempts bounds the connections that are being tried. The kernel asks again for the rest.
	maxAttempts = 8192
	// firstLook is when to see whether the tool still waits: before a scanner would try again, and after a knock has left.
	firstLook = 40 * time.Millisecond
	// patience is how long a handshake inside the namespace may take.
	patience = 2 * time.Second
)

var errGaveUp = fmt.Errorf("no answer before the tool gave up: %w", context.DeadlineExceeded)

// A Connector tries a tool's connection for real, while that is wanted. If it works, carry
// is called once: with the tool's end, or with nil if the tool has given up meanwhile.
type Connector func(wanted context.Context, to netip.AddrPort) (carry func(tool net.Conn), err error)

type tcpServer struct {
	*stack
	table   *sockdiag.Table
	connect Connector
	workers *sync.WaitGroup

	mu       sync.Mutex
	attempts map[ends]*attempt
}

type attempt struct {
	sequence uint32
	since    time.Time
	nextLook *time.Timer
	giveUp   context.CancelCauseFunc
	mark     uint32 // the answer, once there is one
	answered time.Time
	settled  bool
	accepted chan net.Conn
}

// ServeTCP returns once the Tap is closed and every carry has returned.
func (t *Tap) ServeTCP(connect Connector) {
	var workers sync.WaitGroup
	for _, s := range t.stacks {
		server := &tcpServer{stack: s, table: t.table, connect: connect, workers: &workers, attempts: map[ends]*attempt{}}
		workers.Go(server.watch)
		workers.Go(server.accept)
	}
	workers.Wait()
}

// watch reads the packets that would open a connection.
func (s *tcpServer) watch() {
	packet, options := make([]byte, 64<<10), make([]byte, 128)
	for {
		n, optionsLength, _, source, err := s.rawTCP.ReadMsgIP(packet, options)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue
		}
		segment, to := packet[:n], destination(options[:optionsLength]).Addr()
		if to.Is4() { // only IPv4 comes with its header
			segment = segment[segment[0]&0x0f*4:]
		}
		from, _ := netip.AddrFromSlice(source.IP)
		s.heard(ends{
			netip.AddrPortFrom(from.Unmap(), binary.BigEndian.Uint16(segment)),
			netip.AddrPortFrom(to, binary.BigEndian.Uint16(segment[2:])),
		}, slices.Clone(segment))
	}
}

func (s *tcpServer) heard(e ends, syn []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sequence := binary.BigEndian.Uint32(syn[4:])
	switch a := s.attempts[e]; {
	case a != nil && a.sequence == sequence:
		if a.mark != 0 { // the answer was lost
			s.answer(e, a, syn)
		}
	case len(s.attempts) < maxAttempts:
		wanted, giveUp := context.WithCancelCause(context.Background())
		a = &attempt{sequence: sequence, since: time.Now(), giveUp: giveUp, accepted: make(chan net.Conn, 1)}
		a.nextLook = time.AfterFunc(firstLook, func() { s.look(e, a) })
		s.attempts[e] = a
		s.workers.Go(func() { s.try(wanted, e, a, syn) })
	}
}

func (s *tcpServer) answer(e ends, a *attempt, syn []byte) {
	a.answered = time.Now()
	_ = s.injectSegment(e.tool.Addr(), e.target.Addr(), syn, a.mark)
}

// look ends an attempt that the tool has given up, which no packet tells. Left in the guard's queue,
// it would make a scanner's second try late too, and an open port would pass for a filtered one.
func (s *tcpServer) look(e ends, a *attempt) {
	socket, _ := s.table.At(e.tool, e.target)
	s.mu.Lock()
	wait := patience - time.Since(a.answered)
	if socket.State == netlink.TCP_SYN_SENT {
		wait = time.Since(a.since) / 8
	}
	if wait > 0 && !a.settled {
		a.nextLook.Reset(wait)
	}
	s.mu.Unlock()
	if wait <= 0 {
		s.settle(e, a, nil)
		a.giveUp(errGaveUp)
	}
}

func (s *tcpServer) try(wanted context.Context, e ends, a *attempt, syn []byte) {
	carry, err := s.connect(wanted, e.target)
	if err == nil {
		s.busy.Add(1)
		defer s.busy.Add(-1)
	}
	if mark, answered := markFor(err); answered {
		s.mu.Lock()
		if a.mark = mark; s.attempts[e] == a { // or else the tool has reused its port since
			s.answer(e, a, syn)
		}
		s.mu.Unlock()
	}
	if err == nil {
		select {
		case tool := <-a.accepted:
			carry(tool)
		case <-s.closed:
			carry(nil)
		}
	}
}

// settle ends an attempt, with the tool's connection or without.
func (s *tcpServer) settle(e ends, a *attempt, tool net.Conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempts[e] == a {
		delete(s.attempts, e)
	}
	if a.settled {
		return false
	}
	a.settled = true
	a.nextLook.Stop()
	a.accepted <- tool
	return true
}

func (s *tcpServer) accept() {
	for tool := range loopback.Accepted(s.connections.AcceptTCP) {
		e := ends{tool.RemoteAddr().(*net.TCPAddr).AddrPort(), tool.LocalAddr().(*net.TCPAddr).AddrPort()}
		s.mu.Lock()
		a := s.attempts[e]
		s.mu.Unlock()
		if a == nil || !s.settle(e, a, tool) {
			_ = tool.SetLinger(0)
			_ = tool.Close()
		}
	}
}
