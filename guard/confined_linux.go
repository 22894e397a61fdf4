package guard

import (
	"context"
	"net"
	"net/netip"

	"github.com/remit/remit/internal/netns"
)

// confinedToken is no secret: only the tool can reach that proxy.
const confinedToken = "confined"

// Confine serves all the traffic of a confined tool, until the tap or the guard is closed.
// Inside connects to a loopback address at which the tool itself listens.
func (g *Guard) Confine(t *netns.Tap, inside func(address string) (net.Conn, error)) {
	stop := context.AfterFunc(g.ctx, t.Close)
	g.workers.Go(func() {
		defer stop()
		t.ServeTCP(g.connectFor)
	})
	g.workers.Go(func() { t.ServeUDP(g.carryDatagrams) })
	g.serveNames(t.NameQueries, t.Names)
	own := &ownServers{dial: inside}
	g.accept(t.Proxy, func(ctx context.Context, tool *peer) {
		g.serveProxy(context.WithValue(ctx, ownServersKey{}, own), tool, confinedToken)
	})
}

// ConfinedEndpoint is where a confined tool finds the guard, if it cares to.
func (g *Guard) ConfinedEndpoint() (Endpoint, error) {
	return g.endpoint(netns.ProxyAddress, confinedToken)
}

// connectFor takes a connection that a tool believes to be direct.
func (g *Guard) connectFor(wanted context.Context, to netip.AddrPort) (func(net.Conn), error) {
	ctx, cut := context.WithCancelCause(g.ctx)
	defer context.AfterFunc(wanted, func() { cut(context.Cause(wanted)) })()
	t, err := g.openRoute(ctx, g.dialedRoute(to))
	if err != nil {
		cut(nil)
		return nil, err
	}
	return func(conn net.Conn) {
		defer cut(nil)
		defer t.close()
		if conn == nil {
			g.tally.connections.Add(1)
			return
		}
		tool := newPeer(conn, conn)
		defer tool.cut()
		t.carry(&tool)
	}, nil
}
