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

	"github.com/remit/remit/internal/loopback"
)

const (
	// maxAttempts bounds the connections that are being tried. The kernel asks again for the rest.
	maxAttempts = 8192
	// patience is how long to wait for a sign of a tool that may have given up.
	patience = 2 * time.Second
)

var errGaveUp = fmt.Errorf("no answer before the tool gave up: %w", context.DeadlineExceeded)

// A Connector tries a tool's connection for real, while that is wanted. If it works, carry
// is called once: with the tool's end, or with nil if the tool has given up meanwhile.
type Connector func(wanted context.Context, to netip.AddrPort) (carry func(tool net.Conn), err error)

type tcpServer struct {
	*stack
	connect Connector
	workers *sync.WaitGroup

	mu       sync.Mutex
	attempts map[ends]*attempt
}

type attempt struct {
	sequence uint32
	since    time.Time
	// silence ends the attempt when the tool's kernel stops asking, so that a scan of filtered ports leaves no crowd of dials.
	silence  *time.Timer
	mark     uint32 // the answer, once there is one
	settled  bool
	accepted chan net.Conn
}

// ServeTCP returns once the Tap is closed and every carry has returned.
func (t *Tap) ServeTCP(connect Connector) {
	var workers sync.WaitGroup
	for _, s := range t.stacks {
		server := &tcpServer{stack: s, connect: connect, workers: &workers, attempts: map[ends]*attempt{}}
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
	case a != nil && a.sequence == sequence && a.mark != 0: // the answer was lost
		_ = s.injectSegment(e.tool.Addr(), e.target.Addr(), syn, a.mark)
	case a != nil && a.sequence == sequence:
		a.silence.Reset(time.Since(a.since) + patience) // the kernel at most doubles its pauses
	case len(s.attempts) < maxAttempts:
		wanted, giveUp := context.WithCancelCause(context.Background())
		a = &attempt{sequence: sequence, since: time.Now(), accepted: make(chan net.Conn, 1)}
		a.silence = time.AfterFunc(patience, func() {
			s.settle(e, a, nil)
			giveUp(errGaveUp)
		})
		s.attempts[e] = a
		s.workers.Go(func() { s.try(wanted, e, a, syn) })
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
			_ = s.injectSegment(e.tool.Addr(), e.target.Addr(), syn, mark)
		}
		s.mu.Unlock()
	}
	a.silence.Reset(patience)
	if err == nil {
		select {
		case tool := <-a.accepted:
			a.silence.Stop()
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
