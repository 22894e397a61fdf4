package guard

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/remit/remit/internal/secret"
)

const (
	headTimeout  = 30 * time.Second // for a handshake, or a head once it has begun
	idleTimeout  = 2 * time.Minute  // for a tool's next request, or the next bytes of its body
	stallTimeout = 5 * time.Minute  // for a peer that has stopped reading
	lastWords    = time.Second      // for what is being written when an exchange is cut
)

// A peer is a connection whose next bytes can be looked at before they are read.
type peer struct {
	net.Conn
	in     *bufio.Reader
	socket net.Conn // beneath any TLS
}

func newPeer(conn, socket net.Conn) peer {
	conn, socket = quicken(conn, socket)
	return peer{conn, bufio.NewReader(conn), socket}
}

func (p *peer) Read(b []byte) (int, error) { return p.in.Read(b) }

func (p *peer) Write(b []byte) (int, error) {
	p.writeWithin(stallTimeout)
	return p.Conn.Write(b)
}

// cut ends the connection at once, and any read or write that is waiting on it.
func (p *peer) cut() { _ = p.socket.Close() }

func (p *peer) closeWrite() {
	for _, conn := range []net.Conn{p.Conn, p.socket} {
		if c, ok := conn.(interface{ CloseWrite() error }); ok {
			_ = c.CloseWrite()
		}
	}
}

func (p *peer) writeWithin(limit time.Duration) { _ = p.SetWriteDeadline(time.Now().Add(limit)) }
func (p *peer) readWithin(limit time.Duration)  { _ = p.SetReadDeadline(time.Now().Add(limit)) }
func (p *peer) readAtLeisure()                  { _ = p.SetReadDeadline(time.Time{}) }
func (p *peer) interruptRead()                  { _ = p.SetReadDeadline(time.Unix(1, 0)) }

// peekWithin times out if there is nothing to read. It looks through every layer, since any may hold bytes.
func (p *peer) peekWithin(limit time.Duration) error {
	p.readWithin(limit)
	defer p.readAtLeisure()
	_, err := p.in.Peek(1)
	return err
}

// linger lets the peer read a last reply, which closing over its unread bytes would reset.
func (p *peer) linger() {
	p.closeWrite()
	p.readWithin(time.Second)
	_, _ = io.Copy(io.Discard, p)
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// A filter stands between a stream and its reader. Close ends it.
type filter func(io.Writer) io.WriteCloser

// splice carries bytes both ways, until both sides have finished or one fails.
func splice(ctx context.Context, tool, target *peer, up, down filter) error {
	cutBoth := func() { tool.cut(); target.cut() }
	defer context.AfterFunc(ctx, cutBoth)()
	tool.readAtLeisure()
	target.readAtLeisure()
	ended := make(chan error, 2)
	pump := func(to, from *peer, through filter) {
		var err error
		if through == nil {
			_, err = io.Copy(to, from)
		} else {
			w := through(to)
			_, err = io.Copy(w, from)
			err = errors.Join(err, w.Close())
		}
		ended <- err
		if to.closeWrite(); err != nil {
			cutBoth()
		}
	}
	go pump(target, tool, up)
	go pump(tool, target, down)
	first, second := <-ended, <-ended
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if first != nil {
		return first
	}
	return second
}

// spliceRecorded is splice on the record. Secrets in what the target sends are
// masked, not replaced, because the protocol's own lengths must stay true.
func (g *Guard) spliceRecorded(ctx context.Context, tool, target *peer, record *recording, k *keyring) error {
	if record.sent == nil {
		record.sent = g.newTap(k)
	}
	record.received = g.newTap(k)
	up := func(w io.Writer) io.WriteCloser { return writeCloser{io.MultiWriter(record.sent, w), nil} }
	down := func(w io.Writer) io.WriteCloser {
		if k.scrubber == nil || g.options.ForPerson {
			return writeCloser{io.MultiWriter(record.received, w), nil}
		}
		masked := secret.Promptly(k.scrubber.MaskWriter, w)
		return writeCloser{io.MultiWriter(record.received, masked), masked}
	}
	return splice(ctx, tool, target, up, down)
}

type writeCloser struct {
	io.Writer
	closer io.Closer
}

func (w writeCloser) Close() error {
	if w.closer == nil {
		return nil
	}
	return w.closer.Close()
}

// closers close last to first.
type closers []io.Closer

func (cs closers) Close() (err error) {
	for _, c := range slices.Backward(cs) {
		err = errors.Join(err, c.Close())
	}
	return err
}
