package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/scope"
)

// Transport holds a Go client to the rules. A refusal is a response with
// status 451 and RefusedHeader. A target that cannot be reached is an error.
// Each call gives a client of its own, for NTLM and Negotiate.
func (g *Guard) Transport() http.RoundTripper { return &transport{g: g} }

type transport struct {
	g       *Guard
	kept    atomic.Pointer[link] // between its requests
	keeping sync.Once
}

func (t *transport) keep(l *link) {
	if before := t.kept.Swap(l); before != nil {
		before.cut()
	}
	if l != nil {
		t.keeping.Do(func() { context.AfterFunc(t.g.ctx, func() { t.keep(nil) }) })
	}
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	req, err := t.request(r)
	if err != nil {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, err
	}
	kept := t.kept.Swap(nil)
	req.kept = &kept
	x := t.g.exchange(r.Context(), req)
	finish := func(err error) {
		x.finish(err)
		_ = req.body.Close()
		if kept != nil {
			t.keep(kept)
		}
	}
	body := &responseBody{x: x, finish: finish}
	if x.failure != nil && !errors.As(x.failure, new(*refusal)) {
		return nil, errors.Join(x.failure, body.Close())
	}
	resp := &http.Response{
		Status: strconv.Itoa(x.reply.Status) + " " + http.StatusText(x.reply.Status), StatusCode: x.reply.Status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: headerOf(x.reply.Fields), Trailer: http.Header{}, ContentLength: max(x.reply.Length, -1), Body: body,
		Request: withLogID(r, cmp.Or(x.entry.ID, x.wholeID)),
	}
	resp.Header.Del("Transfer-Encoding")
	body.trailer = resp.Trailer
	if resp.StatusCode == http.StatusSwitchingProtocols { // its body is the connection, as net/http has it
		var own net.Conn
		resp.Body, own = net.Pipe()
		tool := newPeer(closesWhole{own}, own)
		go func() { finish(x.carryUpgrade(&tool)) }()
	} else { // a body that nobody closes must not hold up the guard's own end
		context.AfterFunc(x.ctx, func() { body.end(context.Cause(x.ctx)) })
	}
	return resp, nil
}

// closesWhole is a connection that cannot be closed one way.
type closesWhole struct{ net.Conn }

func (c closesWhole) CloseWrite() error { return c.Close() }

func (t *transport) request(r *http.Request) (*request, error) {
	if r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return nil, fmt.Errorf("remit: %q is not an http or https URL", r.URL.Redacted())
	}
	dest, err := scope.ParseTarget(r.URL.Scheme + "://" + r.URL.Host)
	if err != nil {
		return nil, err
	}
	req := fromStandard(r, r.URL.RequestURI(), routeTo(dest, t.g.options.Role))
	req.inform = func(*http1.Response) {}
	if !httpguts.ValidHeaderFieldName(req.Method) || req.Method == http.MethodConnect || strings.ContainsAny(req.Target, " \t\r\n") {
		return nil, fmt.Errorf("remit: %q is not a request that can be sent", req.Method+" "+req.Target)
	}
	for _, f := range req.Fields {
		if !httpguts.ValidHeaderFieldName(f.Name) || !httpguts.ValidHeaderFieldValue(f.Value) {
			return nil, fmt.Errorf("remit: the header %q has a character that HTTP does not allow", f.Name)
		}
	}
	if isGRPC(req.Fields) {
		req.route.protocol = http2Protocol
	} else if req.Length == http1.Chunked {
		req.Set("Transfer-Encoding", "chunked")
	}
	return req, nil
}

// responseBody finishes the exchange when it has been read or closed.
type responseBody struct {
	mu      sync.Mutex
	x       *exchange
	finish  func(error)
	trailer http.Header
	ended   error
}

var errBodyClosed = errors.New("the body was closed before its end")

func (b *responseBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended != nil {
		return 0, b.ended
	}
	n, err := b.x.reply.body.Read(p)
	if errors.Is(err, io.EOF) {
		maps.Copy(b.trailer, headerOf(b.x.reply.body.Trailer()))
	}
	if err != nil {
		b.endLocked(err)
	}
	return n, err
}

func (b *responseBody) Close() error {
	if b.mu.TryLock() { // else a Read is waiting, which only the cut below ends
		if reply := b.x.reply; b.ended == nil && (reply.atHand || reply.Length == 0) && reply.Length <= freelyHeld {
			_, err := io.Copy(io.Discard, reply.body) // for the record
			b.endLocked(cmp.Or(err, io.EOF))
		}
		b.mu.Unlock()
	}
	b.x.flow.cut(errBodyClosed)
	b.end(errBodyClosed)
	return nil
}

func (b *responseBody) end(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endLocked(err)
}

func (b *responseBody) endLocked(err error) {
	if b.ended != nil {
		return
	}
	if b.ended = err; errors.Is(err, io.EOF) {
		err = nil
	}
	b.finish(err)
}
