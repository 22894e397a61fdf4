package guard

import (
	"cmp"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/scope"
)

// A route is where a tool's connection leads, and how it is to be made.
type route struct {
	host       scope.Host
	port       uint16
	tls        bool
	serverName string // the tool's SNI
	protocol   string // what the tool and the target agreed on, such as "h2"
	untrusted  bool   // the tool was shown a bad certificate, and went on
	role       string
	dialed     netip.Addr // what a confined tool connected to, which host then stands for
	datagrams  bool
}

const quicProtocol = "quic"

func (r route) network() string {
	if r.datagrams {
		return "udp"
	}
	return "tcp"
}

func (r route) scheme() string {
	if r.tls {
		return "https"
	}
	return "http"
}

// certifiedName is what the target's certificate has to be good for.
func (r route) certifiedName() string {
	if r.serverName != "" {
		return r.serverName
	}
	return r.host.String()
}

func (r route) connection() scope.Target { return scope.Target{Host: r.host, Port: r.port} }

func (r route) appendURL(b []byte, path string) []byte {
	host := r.host.String()
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	b = append(append(append(b, r.scheme()...), "://"...), host...)
	if r.tls && r.port != 443 || !r.tls && r.port != 80 {
		b = strconv.AppendUint(append(b, ':'), uint64(r.port), 10)
	}
	if !strings.HasPrefix(path, "/") {
		b = append(b, '/')
	}
	return append(b, path...)
}

// routeTo is the route of a request that names its own destination, outside any tunnel.
func routeTo(t scope.Target, role string) route {
	r := route{host: t.Host, port: t.Port, tls: t.Scheme == "https", role: role}
	if _, isAddr := t.Host.Addr(); r.tls && !isAddr {
		r.serverName = t.Host.String()
	}
	return r
}

// hostIn reads HOST[:PORT], and gives the zero Host for anything else.
func hostIn(authority string) scope.Host {
	if colon := strings.LastIndexByte(authority, ':'); colon > strings.LastIndexByte(authority, ']') {
		if _, err := strconv.ParseUint(authority[colon+1:], 10, 16); err == nil {
			authority = authority[:colon]
		}
	}
	host, err := scope.ParseHost(authority)
	if err != nil {
		return scope.Host{}
	}
	return host
}

// A request is what a tool wants sent, in whichever protocol it asked.
type request struct {
	*http1.Request
	route route
	body  requestBody
	// announced is the trailer of an HTTP/2 request, whose names come before the body.
	announced http.Header
	// flaw is set by an adapter that could not make sense of the request.
	flaw error
	// inform passes an informational (1xx) reply to the tool.
	inform func(*http1.Response)
	// kept is the tool's own link, for logins that belong to a connection.
	kept **link
}

// A requestBody's Close makes a Read that is waiting return.
type requestBody interface {
	http1.Source
	io.Closer
}

// split gives the path that the request is for, and the host of a target that is a whole URL.
func (r *request) split() (path, authority string, err error) {
	if strings.HasPrefix(r.Target, "/") {
		return r.Target, "", nil
	}
	if r.Target == "*" {
		return "/", "", nil
	}
	t, err := scope.ParseTarget(r.Target)
	if err != nil || !strings.Contains(r.Target, "://") {
		return "/", "", ambiguous("its target is neither a path nor a URL")
	}
	return originForm(r.Target, t), t.HostPort(), nil
}

// originForm is all of a URL after its host. A fragment stays, because some servers take it for more path.
func originForm(url string, parsed scope.Target) string {
	path := cmp.Or(parsed.Path, "/")
	if i := strings.IndexByte(url, '#'); i >= 0 {
		return path + url[i:]
	}
	return path
}

// A reply is what the tool gets: the target's answer, or the guard's own.
type reply struct {
	*http1.Response
	body   http1.Source
	atHand bool   // the body's first bytes can be read without waiting
	whole  []byte // the body too, if all of it has come. It is good until body is read.
	own    bool   // the guard's, and not the target's
}

// source is a body with the trailer of another, or with none.
type source struct {
	io.Reader
	trailer func() http1.Fields
}

func (s source) Trailer() http1.Fields {
	if s.trailer == nil {
		return nil
	}
	return s.trailer()
}
