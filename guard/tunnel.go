package guard

import (
	"context"
	"errors"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/scope"
)

// knownFor is how long what one connection showed of a target is taken to hold for the next.
const knownFor = 5 * time.Second

// A tunnel is a tool's connection to one host and port, whatever it turns out to carry.
type tunnel struct {
	g     *Guard
	ctx   context.Context
	flow  flow
	route route
	pass  pass
	dest  atomic.Pointer[scope.Target] // the route's, for when the rules change
	addr  atomic.Pointer[netip.Addr]
	raw   atomic.Bool // it carries bytes that are not read as requests

	support atomic.Bool // it is unread only because it leads to a support host

	// While the tunnel has a connection of its own to the target, it has an open entry.
	link    *link
	network *network
	entry   audit.Entry
	outcome audit.Outcome
	record  recording
	since   time.Time
}

// openTunnel connects before the tool is answered, so that a closed port looks
// closed. A port that has just served HTTP is spared that.
func (g *Guard) openTunnel(ctx context.Context, dest scope.Target) (*tunnel, error) {
	return g.openRoute(ctx, route{host: dest.Host, port: dest.Port, role: g.options.Role})
}

func (g *Guard) openRoute(ctx context.Context, to route) (*tunnel, error) {
	t, dest := &tunnel{g: g, route: to}, to.connection()
	t.ctx, t.flow.cut = context.WithCancelCause(ctx)
	t.dest.Store(&dest)
	t.flow.refusedBy = t.refusedBy
	if !g.flows.add(&t.flow) {
		t.flow.cut(errStopped)
		return nil, errStopped
	}
	r := g.rules.Load()
	var refused *refusal
	t.pass, refused = r.decide(dest)
	t.support.Store(t.pass.standing == supportHost && !g.options.NoIntercept)
	t.raw.Store(g.options.NoIntercept || to.datagrams || t.pass.standing == supportHost)
	err := refused.err()
	if _, known := r.network.servesHTTP.get(dest); err == nil && (!known || t.raw.Load()) {
		err = t.connect()
	}
	if err != nil {
		t.fail(err)
		t.close()
		return nil, err
	}
	return t, nil
}

// refusedBy decides the tunnel again, when the rules have changed.
func (t *tunnel) refusedBy(r *rules) error {
	dest := *t.dest.Load()
	if t.support.Load() && r.scope.Decide(dest).Allowed {
		return errors.New("the support host is now in scope, so its traffic has to be read")
	}
	return r.stillAllows(dest, t.addr.Load(), t.raw.Load())
}

func (t *tunnel) close() {
	t.logEnd(nil)
	t.g.flows.remove(&t.flow)
}

// connect takes a connection through the pipeline: decide, pace, log, dial.
func (t *tunnel) connect() (err error) {
	budgets := (*rules).connectionBudgets
	if t.g.options.NoIntercept {
		budgets = (*rules).requestBudgets
	}
	if _, err := t.check(); err != nil {
		return err
	}
	waited, err := t.g.pace(t.ctx, t.pass, budgets, queueStretch)
	if err != nil {
		return err
	}
	addrs, err := t.check() // the wait may have been long
	if err != nil {
		return err
	}
	entry := t.describe()
	entry.Allowed, entry.Waited = true, waited
	if err := t.g.log.Begin(&entry); err != nil {
		return logFailed(err)
	}
	t.entry, t.outcome, t.since = entry, audit.Outcome{}, time.Now()
	if t.link, err = t.network.dial(t.ctx, t.route, addrs); err != nil {
		return err
	}
	t.addr.Store(new(t.link.addr)) // a copy, since the tunnel may outlive the link
	t.outcome.Addr = t.link.remote
	return t.refusedBy(t.g.rules.Load()) // they may have changed before the address was known
}

func (t *tunnel) check() (addresses, error) {
	r := t.g.rules.Load()
	var refused *refusal
	if t.pass, refused = r.decide(t.route.connection()); refused != nil {
		return addresses{}, refused
	}
	if t.pass.unread = t.raw.Load(); t.pass.unread && t.pass.perRequest {
		return addresses{}, mustBeRead(t.pass)
	}
	if _, _, refused := r.decideName(t.pass, t.route.serverName); refused != nil {
		return addresses{}, refused
	}
	if t.route.protocol == quicProtocol && !t.g.options.NoIntercept && t.pass.standing != supportHost {
		return addresses{}, refuse(reasonAmbiguous, "remit cannot read the requests in QUIC (HTTP/3); most tools then use TCP", "remit run --no-intercept")
	}
	t.network = r.network
	return r.resolve(t.ctx, t.pass, t.route)
}

func (t *tunnel) describe() audit.Entry {
	dest := t.route.connection()
	e := audit.Entry{Kind: audit.Connection, Actor: t.g.actor, Task: t.g.task(), URL: t.route.network() + "://" + dest.HostPort(), Host: dest.Host.String(), Rule: t.pass.rule}
	if t.pass.standing == supportHost {
		e.Unread = unreadSupport
	} else if t.g.options.NoIntercept {
		e.Unread = "everything: --no-intercept"
	}
	return e
}

// fail records why the tunnel goes no further.
func (t *tunnel) fail(err error) {
	if t.ctx.Err() != nil {
		err = context.Cause(t.ctx)
	}
	entry := t.describe()
	if refused, ok := errors.AsType[*refusal](err); ok {
		t.g.logRefusal(&entry, refused)
	} else if t.entry.ID == "" {
		entry.Allowed, entry.Error = true, err.Error()
		_ = t.g.log.Record(&entry) // nothing was sent
	}
	if t.foundPortShut(err) {
		t.g.tally.connections.Add(1)
	} else if !errors.As(err, new(*refusal)) && t.ctx.Err() == nil {
		t.g.tally.tell("unreachable", entry.URL+" failed: "+err.Error())
	}
	t.logEnd(err)
}

// logEnd closes the tunnel's own connection to the target, and its entry.
func (t *tunnel) logEnd(failure error) {
	if t.link != nil {
		t.link.cut()
		t.link = nil
	}
	if t.entry.ID != "" {
		t.g.end(t.entry.ID, &t.outcome, t.record, t.since, failure)
		t.entry.ID = ""
	}
}

// carry serves the tool until its connection ends.
func (t *tunnel) carry(tool *peer) {
	defer context.AfterFunc(t.ctx, tool.cut)()
	var err error
	if t.raw.Load() {
		t.g.tally.connections.Add(1)
		err = splice(t.ctx, tool, &t.link.peer, nil, nil)
		t.logEnd(err)
	} else if err = t.carryRead(tool); err != nil {
		t.fail(err)
	}
}

func (t *tunnel) carryRead(tool *peer) error {
	heard := speechHTTP2
	if t.route.protocol != http2Protocol {
		heard = sniff(tool, t.link)
	} else if tool.readWithin(idleTimeout); !speaks(tool) {
		heard = speechNone
	}
	switch {
	case heard == speechTLS && !t.route.tls:
		inner, err := t.intercept(tool)
		if inner == nil {
			return err
		}
		defer inner.closeWrite()
		return t.carryRead(inner)
	case heard == speechHTTP1:
		t.handOver("http/1.1")
		t.g.serveHTTP1(t.ctx, tool, t.route)
	case heard == speechHTTP2:
		t.route.protocol = http2Protocol
		t.handOver(http2Protocol)
		t.g.serveHTTP2(t.ctx, tool, t.route)
	case heard == speechNone && t.route.tls:
		t.noteEmptyHandshake()
	case heard == speechNone && (t.link == nil || t.pass.perRequest):
	case heard == speechEnded:
		t.g.tally.connections.Add(1)
	default:
		return t.carryRaw(tool)
	}
	return nil
}

// handOver gives the tunnel's connection to the requests that follow, which have entries of their own.
func (t *tunnel) handOver(protocol string) {
	if t.link == nil {
		return
	}
	t.network.servesHTTP.put(t.route.connection(), struct{}{}, knownFor)
	t.link.route, t.link.reused = t.route, true
	t.network.pool.put(t.link)
	t.link, t.outcome.Protocol = nil, protocol
	t.logEnd(nil)
}

func (t *tunnel) carryRaw(tool *peer) error {
	t.raw.Store(true)
	if _, err := t.check(); err != nil {
		return err
	}
	if t.link == nil {
		if err := t.connect(); err != nil {
			return err
		}
		if t.route.tls {
			if err := t.network.secure(t.ctx, t.link); err != nil {
				return err
			}
		}
	}
	if t.outcome.Protocol = "tcp"; t.route.tls {
		t.outcome.Protocol = "tls"
	}
	t.g.tally.connections.Add(1)
	watchFirstLine(tool)
	err := t.g.spliceRecorded(t.ctx, tool, &t.link.peer, &t.record, t.network.keyring)
	if t.ctx.Err() == nil && errors.As(err, new(*refusal)) {
		return err
	}
	t.logEnd(err)
	return nil
}
