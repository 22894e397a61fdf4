package guard

import (
	"context"
	"net"
	"net/http"

	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/scope"
)

// ownServers are those that a confined tool has started, such as a browser's driver. What it sends them through
// the proxy goes back in, as a direct connection would stay in. It reaches no target, so it is neither decided nor logged.
type ownServers struct {
	dial   func(address string) (net.Conn, error)
	vacant recent[scope.Target, struct{}] // spares a target on loopback a look for each request
}

type ownServersKey struct{}

// ownServer gives nil unless the tool listens at dest.
func (g *Guard) ownServer(ctx context.Context, dest scope.Target) *peer {
	own, confined := ctx.Value(ownServersKey{}).(*ownServers)
	if addr, _ := dest.Host.Addr(); !confined || !addr.IsLoopback() && dest.Host.String() != "localhost" {
		return nil
	}
	if _, vacant := own.vacant.get(dest); vacant {
		return nil
	}
	conn, err := own.dial(dest.HostPort())
	if err == nil {
		return new(newPeer(conn, conn))
	}
	if _, refused := g.rules.Load().decide(dest); refused == nil {
		own.vacant.put(dest, struct{}{}, vacancyLife)
	}
	return nil
}

// A passage is what a tool gets when it asks a proxy for a connection.
type passage interface {
	carry(tool *peer)
	close()
}

func (g *Guard) openPassage(ctx context.Context, dest scope.Target) (passage, error) {
	if server := g.ownServer(ctx, dest); server != nil {
		return inward{ctx, server}, nil
	}
	return g.openTunnel(ctx, dest)
}

type inward struct {
	ctx    context.Context
	server *peer
}

func (i inward) carry(tool *peer) { _ = splice(i.ctx, tool, i.server, nil, nil) } // both ends are the tool's
func (i inward) close()           { i.server.cut() }

// relayInOrOut is relay for a proxy's request. It passes one exchange only, since the next may be for a target.
func (c *client) relayInOrOut(req *request) bool {
	if req.flaw != nil || req.route.tls {
		return c.relay(req)
	}
	server := c.g.ownServer(c.ctx, req.route.connection())
	if server == nil {
		return c.relay(req)
	}
	defer server.cut()
	defer context.AfterFunc(c.ctx, server.cut)()
	if req.HasToken("Expect", "100-continue") {
		req.Del("Expect")
		c.inform(http1.NewResponse(req.Proto, http.StatusContinue))
	}
	sendErr := http1.Send(server, req.Append(nil), new(http1.NewBody(c.tool.in, req.Length)), req.Length)
	for {
		head, err := http1.ReadResponse(server.in, req.Method)
		if err != nil || c.answer(&reply{Response: head, body: new(http1.NewBody(server.in, head.Length))}, req.Method) != nil {
			return false
		}
		if head.Status == http.StatusSwitchingProtocols {
			inward{c.ctx, server}.carry(c.tool)
			return false
		} else if head.Status >= http.StatusOK {
			return sendErr == nil && req.KeepAlive() && head.KeepAlive()
		}
	}
}
