package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/remit/remit/internal/http1"
)

// replyTimeout leaves room for long polls and for tests that make a target sleep.
const replyTimeout = 5 * time.Minute

// errStaleLink is a target closing an idle connection just as a request goes out on it.
var errStaleLink = errors.New("the target closed the connection without answering")

// sending is the part of an exchange that holds a connection to the target.
type sending struct {
	link     *link
	upload   chan bool // set while a large body may still be going out
	body     *http1.Body
	reusable bool
	stream   io.Closer // over HTTP/2, in place of all the above
}

func (x *exchange) send() (*reply, error) {
	if x.out.route.protocol == http2Protocol {
		return x.sendHTTP2()
	}
	l, err := x.takeLink()
	if err != nil {
		return nil, err
	}
	x.sending = sending{link: l}
	x.link.Store(l) // if the lane has been cut already, connected says so
	if err := x.connected(l); err != nil {
		return nil, err
	}
	head, err := x.writeAndReadHead(l)
	if err != nil {
		x.endSending(err)
		return nil, err
	}
	x.scratch.gotBody = http1.NewBody(l.in, head.Length)
	x.sending.body = &x.scratch.gotBody
	x.sending.reusable = head.KeepAlive() && x.out.request.KeepAlive() && head.Status != http.StatusSwitchingProtocols
	r := &x.scratch.reply
	*r = reply{Response: head, body: x.sending.body, atHand: head.Length > 0 && l.in.Buffered() > 0}
	if r.atHand && head.Length <= int64(l.in.Buffered()) {
		r.whole, _ = l.in.Peek(int(head.Length))
	}
	return r, nil
}

func (x *exchange) takeLink() (*link, error) {
	if kept := x.req.kept; kept != nil && *kept != nil {
		l := *kept
		*kept = nil
		if l.route == x.out.route && x.addrs.has(l.addr) && l.usable() {
			return l, nil
		}
		l.cut()
	}
	if l := x.rules.network.pool.take(x.out.route, x.addrs); l != nil {
		return l, nil
	}
	return x.rules.network.connect(x.ctx, x.out.route, x.addrs)
}

// connected notes where the request is going, and takes its turn on the wire.
func (x *exchange) connected(l *link) error {
	x.addr.Store(&l.addr)
	x.outcome.Addr = l.remote
	_, err := x.g.pace(x.ctx, x.pass, (*rules).requestBudgets, wireStretch)
	if r := x.g.rules.Load(); err == nil && r != x.rules { // they changed before the address was known
		err = x.refusedBy(r)
	}
	x.sentAt = time.Now()
	return cmp.Or(err, context.Cause(x.ctx))
}

// outgoingBody is what was held and then the rest, which is recorded as it passes.
func (x *exchange) outgoingBody() http1.Source {
	body := io.Reader(bytes.NewReader(x.out.body))
	if x.held.whole {
		x.noteTrailer()
	} else {
		body = io.MultiReader(body, x.req.body)
		if x.pass.standing != supportHost {
			x.record.sent = x.g.newTap(x.rules.keyring)
			_, _ = x.record.sent.Write(x.held.data)
			body = io.MultiReader(bytes.NewReader(x.out.body), io.TeeReader(x.req.body, x.record.sent), atEnd(x.noteTrailer))
		}
	}
	return source{body, x.req.body.Trailer}
}

// noteTrailer keeps what follows the request's body for the log. It may run beside the reply.
func (x *exchange) noteTrailer() {
	if trailer := x.req.body.Trailer(); len(trailer) > 0 && x.pass.standing != supportHost {
		x.sentTrailer.Store(new(x.rules.keyring.inRecord(trailer.Append(nil))))
	}
}

// atEnd is an empty reader that tells when those before it have ended.
type atEnd func()

func (tell atEnd) Read([]byte) (int, error) {
	tell()
	return 0, io.EOF
}

func (x *exchange) writeAndReadHead(l *link) (*http1.Response, error) {
	var err error
	switch length := x.out.request.Length; {
	case length == 0:
		_, err = l.Write(x.out.head)
	case x.held.whole && len(x.out.body) <= freelyHeld:
		err = http1.Send(l, x.out.head, x.outgoingBody(), length)
	default: // the target may answer, and stop reading, before it has the whole body
		upload, body := make(chan bool, 1), x.outgoingBody()
		x.sending.upload = upload
		answered := make(chan struct{})
		defer close(answered)
		go func() {
			err := http1.Send(l, x.out.head, body, length)
			if err != nil {
				l.closeWrite()
			}
			upload <- err == nil
			select {
			case <-answered:
			case <-time.After(replyTimeout):
				l.interruptRead()
			}
		}()
	}
	if x.sending.upload == nil {
		_ = l.SetReadDeadline(time.Now().Add(replyTimeout))
		defer func() { _ = l.SetReadDeadline(time.Time{}) }()
	}
	if err == nil {
		_, err = l.in.Peek(1)
	}
	switch {
	case isTimeout(err):
		return nil, fmt.Errorf("the target did not answer in %v", replyTimeout)
	case err != nil && l.reused:
		return nil, errStaleLink
	case err != nil:
		return nil, fmt.Errorf("the target closed the connection without answering: %w", err)
	}
	return x.readFinalHead(l)
}

func (x *exchange) readFinalHead(l *link) (*http1.Response, error) {
	const maxInformational = 100
	for range maxInformational {
		head, err := x.scratch.got.Renew(l.in, x.req.Method)
		switch {
		case err != nil:
			return nil, fmt.Errorf("the target's reply: %w", err)
		case head.Status == http.StatusSwitchingProtocols && !x.out.request.Has("Upgrade"):
			return nil, errors.New("the target switched protocols unasked")
		case head.Status >= http.StatusOK || head.Status == http.StatusSwitchingProtocols:
			return head, nil
		}
		x.inform(head)
	}
	return nil, errors.New("the target sends informational replies without end")
}

func (x *exchange) inform(head *http1.Response) {
	if head.Status != http.StatusContinue { // the guard has said that already
		x.rules.keyring.scrubHead(head)
		x.req.inform(head)
	}
}

// sendsOn reports whether the request's body may still be going out.
func (x *exchange) sendsOn() bool { return x.sending.upload != nil }

// endSending gives the link back if it is fit for another request, and otherwise closes it.
func (x *exchange) endSending(failure error) {
	s := x.sending
	x.sending = sending{}
	if s.stream != nil {
		_ = s.stream.Close()
	}
	if s.link == nil {
		return
	}
	fit := x.link.Swap(nil) != nil && failure == nil && s.reusable && s.body.Done()
	if s.upload != nil {
		select {
		case whole := <-s.upload:
			fit = fit && whole
		case <-time.After(50 * time.Millisecond): // the target answered early
			fit = false
			s.link.cut()
			_ = x.req.body.Close()
			<-s.upload
		}
	}
	s.link.reused = true
	s.link.private = s.link.private || logsInConnection(x.out.request.Get("Authorization"))
	switch {
	case fit && !s.link.private:
		x.rules.network.pool.put(s.link)
	case fit && x.req.kept != nil:
		*x.req.kept = s.link
	default:
		s.link.cut()
	}
}

// logsInConnection reports a login that holds for every later request on its connection.
func logsInConnection(authorization string) bool {
	scheme, _, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "NTLM") || strings.EqualFold(scheme, "Negotiate")
}

// carryUpgrade passes on what follows a 101, such as a WebSocket.
func (x *exchange) carryUpgrade(tool *peer) error {
	if x.record.waitForReply != nil {
		x.record.waitForReply()
	}
	x.outcome.Protocol = strings.ToLower(x.reply.Get("Upgrade"))
	if x.pass.standing == supportHost {
		return splice(x.ctx, tool, &x.sending.link.peer, nil, nil)
	}
	return x.g.spliceRecorded(x.ctx, tool, &x.sending.link.peer, &x.record, x.rules.keyring)
}
