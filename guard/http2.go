package guard

import (
	"context"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/remit/remit/internal/http1"
)

const http2Protocol = "h2"

func onlyHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

// serveHTTP2 relays the requests of one HTTP/2 connection.
func (g *Guard) serveHTTP2(ctx context.Context, tool *peer, to route) {
	tool.readAtLeisure()
	only := &oneConnection{conn: wrapPaths(tool), closed: make(chan struct{})}
	server := &http.Server{
		Protocols:                    onlyHTTP2(),
		IdleTimeout:                  idleTimeout,
		ReadHeaderTimeout:            headTimeout,
		MaxHeaderBytes:               http1.MaxHead,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0),
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				_ = only.Close()
			}
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.relayStream(w, r, to) }),
	}
	_ = server.Serve(only) // it ends with the connection
}

func (g *Guard) relayStream(w http.ResponseWriter, r *http.Request, to route) {
	req := fromStandard(r, unwrapPath(r.URL), to)
	if path, _, _ := strings.Cut(req.Target, "?"); strings.ContainsAny(path, " \t") || !httpguts.ValidHeaderFieldValue(req.Target) {
		req.flaw = ambiguous("the path holds white space or a control character")
	}
	if req.Length != 0 && !isGRPC(req.Fields) { // whose calls may rest between messages
		req.body = promptBody{req.body}
	}
	req.inform = func(head *http1.Response) {
		if head.Status != http.StatusContinue { // net/http says that when the body is first read
			maps.Copy(w.Header(), headerOf(head.Fields))
			w.WriteHeader(head.Status)
			clear(w.Header())
		}
	}
	if r.Method == http.MethodConnect {
		req.flaw = ambiguous("it asks the target for a tunnel, which could lead anywhere")
	}
	x := g.exchange(r.Context(), req)
	err := answerStream(w, x.reply, r.Method)
	if x.finish(err); err != nil {
		panic(http.ErrAbortHandler) // net/http's way to reset the stream
	}
}

// promptBody gives up on a tool that stops sending.
type promptBody struct{ requestBody }

func (b promptBody) Read(p []byte) (int, error) {
	silence := time.AfterFunc(idleTimeout, func() { _ = b.Close() })
	n, err := b.requestBody.Read(p)
	if !silence.Stop() {
		err = errToolSilent
	}
	return n, err
}

func answerStream(w http.ResponseWriter, r *reply, method string) error {
	header := w.Header()
	header["Date"], header["Content-Type"], header["Content-Length"] = nil, nil, nil // or net/http adds them
	maps.Copy(header, headerOf(r.Fields))
	w.WriteHeader(r.Status)
	if !r.HasBody(method) {
		return nil
	}
	if err := sendGathered(w, r); err != nil {
		return err
	}
	for name, values := range headerOf(r.body.Trailer()) {
		header[http.TrailerPrefix+name] = values
	}
	return nil
}

func (x *exchange) sendHTTP2() (*reply, error) {
	conn, reused := x.rules.network.pool.reserveStream(x.out.route, x.addrs)
	if !reused {
		var err error
		if conn, err = x.startHTTP2(); err != nil {
			return nil, err
		}
	}
	if err := x.connected(conn.link); err != nil {
		conn.Release()
		return nil, err
	}
	resp, err := conn.RoundTrip(x.standardRequest()) //nolint:bodyclose // endSending does
	if err != nil && reused && conn.Available() == 0 {
		return nil, errStaleLink
	} else if err != nil {
		return nil, err
	}
	x.sending.stream = resp.Body
	head := http1.NewResponse("HTTP/2", resp.StatusCode)
	head.Fields, head.Length = fieldsOf(resp.Header, true), resp.ContentLength
	if len(resp.Trailer) > 0 {
		head.Set("trailer", strings.Join(slices.Sorted(maps.Keys(resp.Trailer)), ", "))
	}
	if !head.HasBody(x.req.Method) {
		head.Length = 0
	}
	return &reply{Response: head, body: source{resp.Body, func() http1.Fields { return fieldsOf(resp.Trailer, true) }}}, nil
}

// startHTTP2 gives a new connection, with room reserved for this request.
func (x *exchange) startHTTP2() (multiplexed, error) {
	network := x.rules.network
	l := network.pool.take(x.out.route, x.addrs)
	var err error
	if l == nil {
		if l, err = network.connect(x.ctx, x.out.route, x.addrs); err != nil {
			return multiplexed{}, err
		}
	}
	conn := multiplexed{link: l}
	if conn.ClientConn, err = speakHTTP2(x.ctx, l); err == nil {
		err = conn.Reserve()
	}
	if err != nil {
		l.cut()
		return multiplexed{}, err
	}
	network.pool.addStreams(conn)
	return conn, nil
}

func (x *exchange) standardRequest() *http.Request {
	out := x.out.request
	req := &http.Request{Method: out.Method, Host: out.Get("Host"), Header: headerOf(out.Fields), Trailer: x.req.announced}
	if req.Host == "" {
		req.Host = x.target.HostPort()
	}
	// An opaque URL goes out as it is. It starts with the host, or "//a" would be taken for one.
	req.URL = &url.URL{Scheme: x.out.route.scheme(), Host: req.Host, Opaque: "//" + req.Host + out.Target}
	if out.Target == "*" {
		req.URL.Opaque = "*"
	}
	if !out.Has("User-Agent") {
		req.Header.Set("User-Agent", "") // or net/http adds its own
	}
	if out.Length != 0 {
		req.ContentLength, req.Body = out.Length, struct {
			io.Reader
			io.Closer
		}{x.outgoingBody(), x.req.body}
	}
	return req.WithContext(httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{
		Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
			head := http1.NewResponse("HTTP/2", status)
			head.Fields = fieldsOf(http.Header(header), true)
			x.inform(head)
			return nil
		},
	}))
}

// oneConnection is a listener that hands over a connection which is already open.
type oneConnection struct {
	conn   net.Conn
	taken  bool
	once   sync.Once
	closed chan struct{}
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if !l.taken {
		l.taken = true
		return l.conn, nil
	}
	<-l.closed
	return nil, net.ErrClosed
}

func (l *oneConnection) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }
