package guard

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/testsite"
)

// lookedUp is every name that a guard asked DNS for.
var lookedUp sync.Map

// No test asks a real name server: names under outside.test lead to the outside address, the rest inside.
func TestMain(m *testing.M) {
	lookUpName = func(_ context.Context, name string) ([]netip.Addr, error) {
		lookedUp.Store(name, true)
		switch {
		case strings.HasPrefix(name, "missing."):
			return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
		case strings.HasSuffix(name, "outside.test"):
			return []netip.Addr{netip.MustParseAddr(testsite.Outside)}, nil
		}
		return []netip.Addr{netip.MustParseAddr(testsite.Inside)}, nil
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var check = testenv.Check

// rig is a session with a listening guard.
type rig struct {
	*Guard
	t        testing.TB
	session  *remit.Session
	endpoint Endpoint
	client   *http.Client // through the proxy; it follows no redirect

	mu      sync.Mutex
	notices []Notice
}

func newSession(t testing.TB, config remit.Config, targets ...string) *remit.Session {
	t.Helper()
	if config.TargetCAs == nil {
		config.TargetCAs = []string{testsite.CA(t)}
	}
	session, err := must(remit.Open(t.TempDir())).Create(t.Context(), remit.NewSession{Targets: targets, Config: config})
	check(t, err)
	return session
}

func newRig(t testing.TB, config remit.Config, targets ...string) *rig {
	t.Helper()
	return guarding(t, newSession(t, config, targets...), Options{})
}

func guarding(t testing.TB, session *remit.Session, options Options) *rig {
	t.Helper()
	r := &rig{t: t, session: session}
	options.Notify = func(n Notice) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.notices = append(r.notices, n)
	}
	var err error
	r.Guard, err = New(session, options)
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	r.endpoint = must(r.Listen(""))
	r.client = &http.Client{
		Timeout:       20 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyURL(must(url.Parse(r.endpoint.Proxy))), TLSClientConfig: r.trust(), ForceAttemptHTTP2: true, DisableCompression: true,
			OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
				if resp.StatusCode == http.StatusOK {
					return nil
				}
				return tunnelRefused{resp}
			},
		},
	}
	return r
}

type tunnelRefused struct{ *http.Response }

func (e tunnelRefused) Error() string { return e.Status }

func (r *rig) trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(r.endpoint.CA)))
	return &tls.Config{RootCAs: roots}
}

// answered is a reply, read to its end.
type answered struct {
	*http.Response
	body    string
	refused string
}

// do sends a request through the proxy. Headers are "Name: value".
func (r *rig) do(method, target, body string, headers ...string) answered {
	r.t.Helper()
	req := must(http.NewRequest(method, target, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header.Add(name, value); name == "Host" {
			req.Host = value
		}
	}
	resp, err := r.client.Do(req)
	if failed, ok := err.(*url.Error); ok { //nolint:errorlint // Do gives exactly this
		if refused, ok := failed.Err.(tunnelRefused); ok { //nolint:errorlint // as above
			return answered{Response: refused.Response, refused: refused.Header.Get(RefusedHeader)}
		}
	}
	check(r.t, err)
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	check(r.t, err)
	return answered{resp, string(content), resp.Header.Get(RefusedHeader)}
}

func (r *rig) get(target string, headers ...string) answered {
	r.t.Helper()
	return r.do(http.MethodGet, target, "", headers...)
}

// talk is a tool that speaks for itself.
type talk struct {
	net.Conn
	in *bufio.Reader
}

func (c talk) Read(p []byte) (int, error) { return c.in.Read(p) }

// dial connects to the guard's port, and gives the header line that holds its token.
func (r *rig) dial() (talk, string) {
	proxy := must(url.Parse(r.endpoint.Proxy))
	conn := must(net.Dial("tcp", proxy.Host))
	r.t.Cleanup(func() { _ = conn.Close() })
	check(r.t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	return talk{conn, bufio.NewReader(conn)}, "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(proxy.User.String())) + "\r\n"
}

// connect asks for a tunnel, and gives the guard's answer.
func (r *rig) connect(hostPort string) (talk, answered) {
	conn, token := r.dial()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\n%s\r\n", hostPort, token)
	resp := must(http.ReadResponse(conn.in, &http.Request{Method: http.MethodHead})) //nolint:bodyclose // HEAD has none
	return conn, answered{Response: resp, refused: resp.Header.Get(RefusedHeader)}
}

func (r *rig) tunnel(hostPort string) talk {
	r.t.Helper()
	conn, answer := r.connect(hostPort)
	if answer.StatusCode != http.StatusOK {
		r.t.Fatalf("CONNECT %s: %s %v", hostPort, answer.Status, answer.Header)
	}
	return conn
}

// ask sends a request exactly as it is written.
func (c talk) ask(raw string) answered {
	must(io.WriteString(c, raw))
	resp, err := http.ReadResponse(c.in, nil)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	return answered{resp, string(must(io.ReadAll(resp.Body))), resp.Header.Get(RefusedHeader)}
}

// entries closes the guard, and gives its log.
func (r *rig) entries(kinds ...audit.Kind) (entries []*audit.Entry) {
	r.t.Helper()
	check(r.t, r.Close())
	for e, err := range r.session.Log().Entries(audit.Filter{Kinds: kinds}) {
		check(r.t, err)
		entries = append(entries, e)
	}
	return entries
}

func (r *rig) blob(b audit.Blob) string { return string(must(r.session.Log().ReadBlob(b))) }

func (r *rig) told(kind string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.notices, func(n Notice) bool { return n.Kind == kind })
}

// eventually waits for what another goroutine or process brings about.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
