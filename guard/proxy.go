package guard

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/remit/remit/scope"
)

// serveProxy serves a tool that knows that it is talking to a proxy.
func (g *Guard) serveProxy(ctx context.Context, tool *peer, token string) {
	tool.readWithin(idleTimeout)
	if first, err := tool.in.Peek(1); err != nil {
		return
	} else if first[0] == socksVersion {
		g.serveSOCKS(ctx, tool, token)
		return
	}
	want := []byte(base64.StdEncoding.EncodeToString([]byte(proxyUser + ":" + token)))
	g.serveHTTPProxy(ctx, tool, func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), want) == 1 })
}

// serveHTTPProxy serves the requests whose proxy credentials it admits.
func (g *Guard) serveHTTPProxy(ctx context.Context, tool *peer, admits func(credentials string) bool) {
	c := g.newClient(ctx, tool)
	defer c.close()
	for req := c.next(); req != nil; req = c.next() {
		_, given, _ := strings.Cut(req.Get("Proxy-Authorization"), " ")
		req.Del("Proxy-Authorization")
		req.Del("Proxy-Connection")
		switch {
		case !admits(given):
			c.answerAndClose(needToken())
		case req.Method == http.MethodConnect:
			g.serveConnect(c, req)
		default:
			if err := g.aim(req); err != nil {
				c.answerAndClose(ownReply(err))
			} else if c.relayInOrOut(req) {
				continue
			}
		}
		return
	}
}

func needToken() *reply {
	r := textReply(http.StatusProxyAuthRequired, "remit: this guard needs its token. Use the whole proxy URL that `remit proxy` printed.\n")
	r.Set("Proxy-Authenticate", `Basic realm="remit"`)
	return r
}

// aim routes a proxy request by its URL, and leaves it the target that a server expects.
func (g *Guard) aim(req *request) error {
	t, err := scope.ParseTarget(req.Target)
	if err != nil || t.Scheme == "" || !strings.Contains(req.Target, "://") {
		return badRequest(errors.Join(fmt.Errorf("a proxy needs an http or https URL, not %.100q", req.Target), err))
	}
	if refused, ok := errors.AsType[*refusal](req.flaw); ok { // outside a tunnel, only reading tells where the next request is bound
		refused.remedy += ", with the tool using a tunnel (curl --proxytunnel) or, when confined, no proxy"
	}
	req.route, req.Target = routeTo(t, g.options.Role), originForm(req.Target, t)
	return nil
}

func (g *Guard) serveConnect(c *client, req *request) {
	dest, err := scope.ParseTarget(req.Target)
	if err != nil || dest.Scheme != "" || dest.Port == 0 {
		c.answerAndClose(ownReply(badRequest(fmt.Errorf("CONNECT needs HOST:PORT, not %.100q", req.Target))))
		return
	}
	t, err := g.openPassage(c.ctx, dest)
	if err != nil {
		c.answerAndClose(ownReply(err))
		return
	}
	defer t.close()
	if _, err := c.tool.Write([]byte("HTTP/1.1 200 Connection established\r\n\r\n")); err == nil {
		t.carry(c.tool)
	}
}
