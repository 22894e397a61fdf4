package netns

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"time"

	"github.com/remit/remit/internal/sockdiag"
)

// Home is the address at which the namespace's proxy and name server listen.
const Home = "127.77.0.1"

// ProxyAddress is where Tap.Proxy listens: on a port that no tool wants for a server of its own.
const ProxyAddress = Home + ":4"

const (
	namesAddress = Home + ":53"
	sinkPort     = 1
	// lastWords is how long Close waits for what a tool sent just before it ended.
	lastWords = 500 * time.Millisecond
)

// A packet's mark tells the namespace's rules what to do with it. Tools cannot set marks.
const (
	markHeld = iota + 1
	markOpen
	markClosed
	markUnreachable
	markPass
)

// Tap is the outside's hold on a namespace.
type Tap struct {
	Proxy       net.Listener
	Names       net.Listener
	NameQueries net.PacketConn

	stacks  []*stack
	table   *sockdiag.Table
	sockets []io.Closer
	closed  context.CancelFunc
}

// A stack is the sockets for one version of IP.
type stack struct {
	connections    *net.TCPListener
	datagrams      *net.UDPConn
	rawTCP, rawUDP *net.IPConn
	closed         <-chan struct{}
	busy           atomic.Int64 // goroutines that may hold bytes of the tool's
}

func (s *stack) sink() netip.AddrPort { return s.datagrams.LocalAddr().(*net.UDPAddr).AddrPort() }

// Attach takes over the files that Create gave.
func Attach(files []*os.File) (*Tap, error) {
	a := attacher{files: files[1:], sockets: []io.Closer{files[0]}}
	open, closed := context.WithCancel(context.Background())
	t := &Tap{
		closed:      closed,
		table:       &sockdiag.Table{File: files[0]},
		Proxy:       attach[*net.TCPListener](&a, net.FileListener),
		Names:       attach[*net.TCPListener](&a, net.FileListener),
		NameQueries: attach[*net.UDPConn](&a, net.FilePacketConn),
	}
	for len(a.files) > 0 {
		t.stacks = append(t.stacks, &stack{
			connections: attach[*net.TCPListener](&a, net.FileListener),
			datagrams:   attach[*net.UDPConn](&a, net.FilePacketConn),
			rawTCP:      attach[*net.IPConn](&a, net.FilePacketConn),
			rawUDP:      attach[*net.IPConn](&a, net.FilePacketConn),
			closed:      open.Done(),
		})
	}
	if t.sockets = a.sockets; a.err != nil {
		t.cut()
		return nil, fmt.Errorf("take over the tool's network: %w", a.err)
	}
	return t, nil
}

type attacher struct {
	files   []*os.File
	sockets []io.Closer
	err     error
}

func attach[T any, S io.Closer](a *attacher, open func(*os.File) (S, error)) (socket T) {
	file := a.files[0]
	a.files = a.files[1:]
	defer file.Close()
	opened, err := open(file)
	if err != nil {
		a.err = err
		return socket
	}
	a.sockets = append(a.sockets, opened)
	return any(opened).(T)
}

// Close ends every Serve, and leaves the namespace with no way out.
// What the tool has already sent gets a moment to leave, as it would on any machine.
func (t *Tap) Close() {
	for _, s := range t.stacks {
		_ = s.injectDatagram(s.sink(), s.sink(), nil, markPass) // it queues behind the tool's last
	}
	deadline := time.Now().Add(lastWords)
	for _, s := range t.stacks {
		for s.busy.Load() > 0 && time.Now().Before(deadline) {
			time.Sleep(100 * time.Microsecond)
		}
	}
	t.cut()
}

func (t *Tap) cut() {
	t.closed()
	for _, socket := range t.sockets {
		_ = socket.Close() // its server may have done so
	}
}

// ends name a connection, or a stream of datagrams.
type ends struct{ tool, target netip.AddrPort }
