package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/remit/remit/internal/http1"
)

// A client is a tool's HTTP/1 connection.
type client struct {
	g     *Guard
	ctx   context.Context
	leave context.CancelCauseFunc
	tool  *peer
	lane  *lane // from its first exchange on
	kept  *link

	// One request at a time uses these.
	request  request
	asked    http1.Request
	answered buffer

	// Watching for the tool to leave costs a goroutine, so it starts only when an exchange is slow.
	watch    *time.Timer
	watching bool
	watched  chan struct{}
}

const watchAfter = time.Second

var (
	errToolLeft   = errors.New("the tool closed its connection")
	errToolSilent = errors.New("the tool sent nothing for " + idleTimeout.String())
)

func (g *Guard) newClient(ctx context.Context, tool *peer) *client {
	c := &client{g: g, tool: tool}
	c.ctx, c.leave = context.WithCancelCause(ctx)
	c.request.inform = c.inform
	return c
}

func (c *client) close() {
	if c.lane != nil {
		c.lane.close()
	}
	c.leave(nil)
	if c.kept != nil {
		c.kept.cut()
	}
}

// serveHTTP1 relays the requests of a connection that leads to one place.
func (g *Guard) serveHTTP1(ctx context.Context, tool *peer, to route) {
	c := g.newClient(ctx, tool)
	defer c.close()
	for req := c.next(); req != nil; req = c.next() {
		if req.route = to; req.Method == http.MethodConnect {
			req.flaw = ambiguous("it asks the target for a tunnel, which could lead anywhere")
		}
		if !c.relay(req) {
			return
		}
	}
}

// next gives nil when the connection is over.
func (c *client) next() *request {
	head, err := c.readHead()
	if head == nil {
		if errors.Is(err, http1.ErrMalformed) {
			c.answerAndClose(ownReply(badRequest(err)))
		}
		return nil
	}
	req := &c.request
	*req = request{Request: head, inform: req.inform, kept: &c.kept}
	req.body = &clientBody{Body: http1.NewBody(c.tool.in, head.Length), client: c}
	if err != nil {
		req.flaw = ambiguous(err.Error())
	}
	return req
}

// readHead waits long for a request to begin, and less long for the rest of its head.
func (c *client) readHead() (*http1.Request, error) {
	c.tool.readWithin(idleTimeout)
	defer c.tool.readAtLeisure()
	if !speaks(c.tool) {
		return nil, io.EOF
	}
	start, _ := c.tool.in.Peek(c.tool.in.Buffered())
	if bytes.Contains(start, []byte("\r\n\r\n")) || len(bytes.TrimSpace(start)) == 0 {
		return c.asked.Renew(c.tool.in)
	}
	if heard, _ := classify(start); heard == speechTLS || heard == speechOther {
		return nil, fmt.Errorf("%w: %.60q does not start a request", http1.ErrMalformed, start)
	}
	c.tool.readWithin(headTimeout)
	head, err := c.asked.Renew(c.tool.in)
	if isTimeout(err) {
		err = fmt.Errorf("%w: the head did not end within %v", http1.ErrMalformed, headTimeout)
	}
	return head, err
}

// relay reports whether the connection can take another request.
func (c *client) relay(req *request) bool {
	body := req.body.(*clientBody)
	if req.Length == 0 {
		c.startWatch()
	}
	if c.lane == nil || c.lane.ctx.Err() != nil {
		c.lane = c.g.newLane(c.ctx, c.tool)
	}
	x := c.lane.start(req)
	defer c.forgetExchange()
	unfinished := !x.sendsOn() && !body.Done() || req.flaw != nil
	if unfinished && x.reply.own {
		x.reply.Set("Connection", "close")
	}
	err := c.answer(x.reply, req.Method)
	upgraded := err == nil && x.reply.Status == http.StatusSwitchingProtocols
	if upgraded {
		c.stopWatch()
		err = x.carryUpgrade(c.tool)
	}
	x.finish(err)
	c.stopWatch()
	switch {
	case err != nil:
		c.tool.cut() // a clean end could pass for the end of the body
		return false
	case upgraded:
		return false
	case unfinished || !body.Done() || body.closed.Load():
		c.tool.linger()
		return false
	}
	return req.KeepAlive() && x.reply.KeepAlive()
}

func (c *client) forgetExchange() {
	c.lane.current = exchange{}
	c.lane.scratch.empty()
	c.request, c.asked, c.answered = request{inform: c.request.inform}, http1.Request{Head: c.asked.Emptied()}, c.answered.emptied()
}

func (c *client) answer(r *reply, method string) error {
	head := c.answered.fill(r.Append)
	if !r.HasBody(method) || r.Length == 0 || !r.atHand {
		if _, err := c.tool.Write(head); err != nil || !r.HasBody(method) || r.Length == 0 {
			return err
		}
		head = nil
	}
	return http1.Send(c.tool, head, r.body, r.Length)
}

func (c *client) answerAndClose(r *reply) {
	r.Set("Connection", "close")
	if c.answer(r, "") == nil {
		c.tool.linger()
	}
}

func (c *client) inform(head *http1.Response) {
	_, _ = c.tool.Write(head.Append(nil)) // the final reply finds out if the tool is gone
}

// startWatch notices a tool that gives up, so that its request is not sent, or waited on, for nobody.
func (c *client) startWatch() {
	c.watching = true
	if c.watch != nil {
		c.watch.Reset(watchAfter)
		return
	}
	c.watched = make(chan struct{}, 1)
	c.watch = time.AfterFunc(watchAfter, func() {
		if _, err := c.tool.in.Peek(1); err != nil && !isTimeout(err) {
			c.leave(errToolLeft)
		}
		c.watched <- struct{}{}
	})
}

func (c *client) stopWatch() {
	if c.watching && !c.watch.Stop() {
		c.tool.interruptRead()
		<-c.watched
	}
	c.watching = false
}

type clientBody struct {
	http1.Body
	client *client
	closed atomic.Bool
}

func (b *clientBody) Read(p []byte) (int, error) {
	if b.Done() {
		return 0, io.EOF
	}
	b.client.tool.readWithin(idleTimeout)
	if b.closed.Load() {
		return 0, os.ErrClosed
	}
	n, err := b.Body.Read(p)
	if b.Done() {
		b.client.tool.readAtLeisure()
		b.client.startWatch()
	} else if isTimeout(err) && !b.closed.Load() {
		err = errToolSilent
	}
	return n, err
}

func (b *clientBody) Close() error {
	b.closed.Store(true)
	b.client.tool.interruptRead()
	return nil
}
