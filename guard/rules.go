package guard

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/inspect"
	"github.com/remit/remit/scope"
)

// rules are a session's settings at one moment, ready to decide with. They never change.
type rules struct {
	session    *remit.Session
	config     *remit.Config
	scope      *scope.Scope
	support    *scope.Scope
	inspector  inspect.Inspector
	keyring    *keyring
	network    *network
	gate       *gate
	limiter    *limiterWatch
	unreadable error // why the session's present settings could not replace these
}

func compile(session *remit.Session) (_ *rules, err error) {
	if err := session.Check(); err != nil {
		return nil, err
	}
	r := &rules{session: session, config: &session.Config, gate: new(gate)}
	if r.scope, err = session.Scope(); err != nil {
		return nil, err
	}
	if r.support, err = scope.New(scope.Options{Allow: r.config.SupportHosts}); err != nil {
		return nil, fmt.Errorf("supportHosts: %w", err)
	}
	if r.inspector, err = inspect.New(r.config.SafeEndpoints, r.config.SideEffectEndpoints); err != nil {
		return nil, err
	}
	if r.keyring, err = newKeyring(session); err != nil {
		return nil, err
	}
	r.network, err = newNetwork(r.config, r.keyring, r.session.Store().Listeners())
	return r, err
}

// reload gives r itself while nothing has changed.
func (r *rules) reload() *rules {
	session, err := r.session.Reload()
	if err == nil && session == r.session && r.unreadable == nil {
		return r
	}
	var next *rules
	if err == nil {
		next, err = compile(session)
	}
	switch {
	case err == nil:
		next.gate.task, next.limiter = r.gate.task, r.limiter
		return next
	case r.unreadable != nil:
		return r
	}
	broken := *r
	broken.unreadable = err
	return &broken
}

// halted says why nothing at all may pass just now.
func (r *rules) halted() *refusal {
	window := &r.config.Window
	switch stopped := r.stopped(); {
	case r.unreadable != nil:
		return refuse(reasonPaused, "the session's rules cannot be read: "+r.unreadable.Error(), "remit doctor")
	case stopped != nil:
		return stopped
	case !window.From.IsZero() && time.Now().Before(window.From):
		return refuse(reasonOutsideWindow, "testing starts at "+window.From.Format(time.RFC3339), "remit set window.from TIME")
	case !window.Until.IsZero() && !time.Now().Before(window.Until):
		return refuse(reasonOutsideWindow, "testing ended at "+window.Until.Format(time.RFC3339), "remit set window.until TIME")
	}
	return r.unplanned()
}

// A standing is why a host may be reached.
type standing int

const (
	targetHost  standing = iota + 1
	supportHost          // what a tool itself needs: passed unread
	loginHost            // where a credential signs in: not to be tested
)

// A pass is the rules' consent to one request or connection.
type pass struct {
	standing   standing
	target     scope.Target
	under      *scope.Scope
	rule       string
	perRequest bool // a connection may carry only requests that are read
	unread     bool // the connection carries bytes that are not read as requests
}

// decide is the one place that lets anything through.
func (r *rules) decide(t scope.Target) (pass, *refusal) {
	if refused := r.halted(); refused != nil {
		return pass{}, refused
	}
	d := r.scope.Decide(t)
	if d.Allowed {
		return pass{standing: targetHost, target: t, under: r.scope, rule: d.Rule, perRequest: d.PerRequest}, nil
	}
	if d.Reason != scope.Excluded {
		if s := r.support.Decide(t); s.Allowed {
			return pass{standing: supportHost, target: t, under: r.support, rule: "support host " + s.Rule, perRequest: s.PerRequest}, nil
		}
		if c := r.keyring.signsInAt(t); c != nil && !r.config.ScopeConstraints.StrictScope {
			return pass{standing: loginHost, target: t, under: c.login, rule: "login host of " + c.ID, perRequest: true}, nil
		}
	}
	return pass{}, outOfScope(t, d)
}

// decideAddr checks the address that a pass's host has resolved to.
func (r *rules) decideAddr(p pass, addr netip.Addr) *refusal {
	at := p.target
	at.Host = scope.HostOf(addr)
	if at.Host == p.target.Host {
		return nil
	}
	_, pinned := r.network.pinned[p.target.Host]
	d := p.under.DecideAddr(p.target, addr, pinned)
	if p.standing != targetHost {
		if own := r.scope.Decide(at); own.Reason == scope.Excluded {
			d = own
		}
	}
	if d.Allowed && d.PerRequest && p.unread {
		return mustBeRead(p)
	} else if d.Allowed {
		return nil
	}
	refused := outOfScope(at, d)
	refused.why = fmt.Sprintf("%s resolves to %s, and %s", p.target.Host, addr, refused.why)
	return refused
}

// decideName checks a host that is named inside the traffic, by Host or by SNI.
// A foreign one is not in scope, and is sent with nothing of the session's.
func (r *rules) decideName(p pass, name string) (named scope.Host, foreign bool, _ *refusal) {
	t := p.target
	if name != "" {
		t.Host = hostIn(name)
	}
	if t.Host == p.target.Host {
		return t.Host, false, nil
	}
	other, refused := r.decide(t)
	_, byAddress := p.target.Host.Addr()
	switch {
	case refused == nil && other.standing == p.standing:
		return t.Host, false, nil
	case refused != nil && refused.reason != reasonOutOfScope:
		return t.Host, false, refused
	case byAddress: // the whole machine is in scope, under any of its names
		return t.Host, false, nil
	case r.config.AllowHostOverride && p.standing == targetHost:
		return t.Host, true, nil
	}
	why := fmt.Sprintf("the connection is to %s, but the traffic names %.100q, which is not in scope", p.target.Host, name)
	return t.Host, false, refuse(reasonOutOfScope, why, "remit set allowHostOverride true")
}

// stillAllows decides again on a flow that is connected to addr, if it has got that far.
func (r *rules) stillAllows(t scope.Target, addr *netip.Addr, unread bool) error {
	p, refused := r.decide(t)
	if p.unread = unread; refused == nil && unread && p.perRequest {
		refused = mustBeRead(p)
	}
	if refused == nil && addr != nil {
		refused = r.decideAddr(p, *addr)
	}
	return refused.err()
}
