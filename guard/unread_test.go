package guard

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/testsite"
)

func echoBytes(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func TestARequestThatStartsSlowlyDoesNotPassAsBytes(t *testing.T) {
	t.Parallel()
	site := testsite.TCP(t, testsite.Inside, echoBytes)
	r := newRig(t, remit.Config{}, "app.test")
	for _, c := range [][3]string{
		{"\r\n", "DELETE /users/7 HTTP/1.1\r\n\r\n", ""},
		{"DEL", "ETE /users/7 HTTP/1.1\r\n\r\n", ""},
		{"PI", "NG\r\n", "NG\r\n"},
	} {
		conn := r.tunnel(site.At("app.test"))
		conn.say(c[0])
		conn.hear(t, c[0])
		conn.say(c[1])
		rest, _ := io.ReadAll(io.LimitReader(conn, int64(len(c[1]))))
		equal(t, "the target got", string(rest), c[2])
	}
	r.tunnel(site.At("app.test")).ask("DELETE /users/7\r\n\r\n").says(t, http.StatusBadRequest, "not a request line")
	refused := 0
	for _, e := range r.entries(audit.Connection) {
		if e.Reason == reasonAmbiguous {
			refused++
		}
	}
	equal(t, "refusals in the log", refused, 2)
}

func TestASupportHostThatComesIntoScopeLosesItsUnreadTunnel(t *testing.T) {
	site := testsite.TCP(t, testsite.Inside, echoBytes)
	r := newRig(t, remit.Config{SupportHosts: []string{"api.test"}}, "app.test")
	conn := r.tunnel(site.At("api.test"))
	r.operate("scopeConstraints.allowedHosts", `["app.test","api.test"]`)
	_, err := conn.Read(make([]byte, 1))
	equal(t, "the tunnel was cut", err != nil && !isTimeout(err), true)
}

func TestAnAddressThatIsExcludedWhileConnectingGetsNoRequest(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, nil, nil)
	r := newRig(t, remit.Config{}, "app.test")
	x := &exchange{lane: r.newLane(context.Background(), nil), rules: r.rules.Load()}
	x.target = route{host: hostIn("app.test"), port: netip.MustParseAddrPort(site.At(testsite.Inside)).Port()}.connection()
	r.operate("scopeConstraints.excluded", `["`+testsite.Inside+`"]`)
	err := x.connected(&link{addr: netip.MustParseAddr(testsite.Inside)})
	equal(t, "refused", strings.HasPrefix(fmt.Sprint(err), reasonExcluded), true)
}

func TestAnAmbiguousProxyRequestIsToldOfTunnels(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, nil, nil)
	for _, options := range []Options{{}, {NoIntercept: true}} {
		conn, token := guarding(t, newSession(t, remit.Config{}, "app.test"), options).dial()
		conn.ask("GET "+site.URL("app.test")+" HTTP/1.1\r\n"+token+"Host: a\r\nHost: b\r\n\r\n").
			says(t, http.StatusUnavailableForLegalReasons, "--no-intercept, with the tool using a tunnel")
	}
	equal(t, "connections", site.Connections(), 0)
}

func TestARequestsTrailerIsRecorded(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, nil, nil)
	for _, size := range []int64{1, maxHeld + 9} {
		r := newRig(t, remit.Config{}, "app.test")
		req := must(http.NewRequest(http.MethodPut, site.URL("app.test"), io.LimitReader(zeros{}, size)))
		req.Trailer = http.Header{"X-Sum": {"7"}}
		resp, err := r.client.Do(req)
		check(t, err)
		must(io.Copy(io.Discard, resp.Body))
		check(t, resp.Body.Close())
		equal(t, "recorded", string(r.entries(audit.HTTP)[0].SentTrailer), "X-Sum: 7\r\n\r\n")
	}
}
