package guard

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// A wire is a TCP connection whose reads and writes skip the scheduler's care for
// calls that block. These never do, and that care costs more than a small request's checks.
type wire struct {
	*net.TCPConn
	raw           syscall.RawConn
	reads, writes transfer

	impatient atomic.Bool  // a read that would wait times out
	coming    atomic.Int64 // at least this much more is about to be written
}

// A transfer is the call that is under way in one direction.
type transfer struct {
	sync.Mutex
	try   func(fd uintptr) (done bool)
	flags uintptr
	data  []byte
	moved int
	errno syscall.Errno

	deadline lazyDeadline
}

// quicken gives a faster form of a connection and of the socket beneath it, where there is one.
func quicken(conn, socket net.Conn) (_, _ net.Conn) {
	switch conn := conn.(type) {
	case *net.TCPConn:
		if raw, err := conn.SyscallConn(); err == nil {
			w := newWire(conn, raw)
			return w, w
		}
	case *tls.Conn: // older versions may renegotiate within a read, which an impatient one would break
		if w, ok := socket.(*wire); ok && conn.ConnectionState().Version >= tls.VersionTLS13 {
			return records{conn, w}, w
		}
	}
	return conn, socket
}

func newWire(tcp *net.TCPConn, raw syscall.RawConn) *wire {
	if to, ok := tcp.RemoteAddr().(*net.TCPAddr); ok && to.IP.IsLoopback() { // the machine's default may pace, with a timer for each packet
		_ = raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptString(int(fd), syscall.IPPROTO_TCP, syscall.TCP_CONGESTION, "reno")
		})
	}
	w := &wire{TCPConn: tcp, raw: raw}
	w.reads.deadline.arm, w.writes.deadline.arm = tcp.SetReadDeadline, tcp.SetWriteDeadline
	w.reads.try = func(fd uintptr) bool { return w.reads.call(syscall.SYS_RECVFROM, fd) || w.impatient.Load() }
	w.writes.try = func(fd uintptr) bool {
		for w.writes.call(syscall.SYS_SENDTO, fd) {
			if w.writes.errno != 0 || w.writes.moved == len(w.writes.data) {
				return true
			}
		}
		return false
	}
	return w
}

// call reports false if it would have had to wait.
func (t *transfer) call(trap, fd uintptr) bool {
	rest := t.data[t.moved:]
	n, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)), t.flags, 0, 0)
	if t.errno = errno; errno == 0 {
		t.moved += int(n)
	}
	return errno != syscall.EAGAIN
}

func (t *transfer) run(name string, data []byte, flags uintptr, wait func(func(uintptr) bool) error) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	t.Lock()
	defer t.Unlock()
	t.data, t.flags, t.moved, t.errno = data, flags, 0, 0
	err := wait(t.try)
	for err != nil && isTimeout(err) && t.deadline.wasEarly() {
		err = wait(t.try)
	}
	switch t.data = nil; {
	case err != nil || t.errno == 0:
		return t.moved, err
	case t.errno == syscall.EAGAIN:
		return t.moved, os.ErrDeadlineExceeded
	}
	return t.moved, os.NewSyscallError(name, t.errno)
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.reads.run("read", p, 0, w.raw.Read)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (w *wire) Write(p []byte) (int, error) {
	flags := uintptr(syscall.MSG_NOSIGNAL)
	if w.coming.Add(-int64(len(p))) > 0 {
		flags |= syscall.MSG_MORE
	}
	return w.writes.run("write", p, flags, w.raw.Write)
}

// peekNow is peekWithin without the wait.
func (p *peer) peekNow() error {
	w, ok := p.socket.(*wire)
	if !ok {
		return p.peekWithin(time.Millisecond)
	}
	w.impatient.Store(true)
	defer w.impatient.Store(false)
	_, err := p.in.Peek(1)
	return err
}

func (w *wire) SetReadDeadline(t time.Time) error  { return w.reads.deadline.set(t) }
func (w *wire) SetWriteDeadline(t time.Time) error { return w.writes.deadline.set(t) }
func (w *wire) SetDeadline(t time.Time) error {
	return errors.Join(w.SetReadDeadline(t), w.SetWriteDeadline(t))
}

// records is TLS over a wire, which moves many records at a time. One by one,
// each would be a packet of its own and wake the peer.
type records struct {
	*tls.Conn
	wire *wire
}

const recordSize = 16 << 10

// Read adds the records that have already come.
func (r records) Read(p []byte) (int, error) {
	n, err := r.Conn.Read(p)
	if err != nil || len(p)-n < recordSize {
		return n, err
	}
	r.wire.impatient.Store(true)
	defer r.wire.impatient.Store(false)
	for more := 0; err == nil && len(p)-n >= recordSize; n += more {
		more, err = r.Conn.Read(p[n:])
	}
	if isTimeout(err) {
		err = nil
	}
	return n, err
}

func (r records) Write(p []byte) (int, error) {
	r.wire.coming.Store(int64(len(p))) // the records are longer, so the last one is sent at once
	defer r.wire.coming.Store(0)
	return r.Conn.Write(p)
}
