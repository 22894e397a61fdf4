package guard

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/publicsuffix"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/scope"
)

// oneLookUp is how long questions for a name's addresses count as one: a
// resolver asks for both kinds, and once more when it is refused.
const oneLookUp = time.Second

// A nameServer is the one that a confined tool asks.
type nameServer struct {
	*Guard
	mu      sync.Mutex
	refused recent[string, struct{}]
}

// serveNames answers until the sockets close.
func (g *Guard) serveNames(queries net.PacketConn, listener net.Listener) {
	s := &nameServer{Guard: g}
	handler := dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetRcode(query, dns.RcodeFormatError)
		reply.RecursionAvailable = true
		if len(query.Question) == 1 { // a header can promise one that is not there
			s.answer(query.Question[0], reply)
		}
		if w.LocalAddr().Network() == "udp" {
			size := dns.MinMsgSize
			if options := query.IsEdns0(); options != nil {
				size = int(options.UDPSize())
			}
			reply.Truncate(size)
		}
		_ = w.WriteMsg(reply)
	})
	for _, server := range []*dns.Server{{PacketConn: queries, Handler: handler}, {Listener: listener, Handler: handler}} {
		go func() { _ = server.ActivateAndServe() }() // each query is a flow, which Close waits for
	}
}

// answer takes a question through the pipeline: decide, pace, log, ask.
func (s *nameServer) answer(q dns.Question, reply *dns.Msg) {
	g := s.Guard
	reply.Rcode = dns.RcodeRefused
	name := strings.ToLower(strings.TrimSuffix(q.Name, "."))
	host := askedAbout(name)
	ctx, cut := context.WithCancelCause(g.ctx)
	f := &flow{cut, func(r *rules) error { _, refused := g.decideQuestion(r, host); return refused.err() }}
	if !g.flows.add(f) {
		cut(nil)
		return
	}
	defer g.flows.remove(f)

	shown := g.rules.Load().keyring.scrubber.String(strings.TrimSuffix(q.Name, ".")) // a secret has its own letter case
	shown = g.rules.Load().keyring.scrubber.String(strings.ToLower(shown))
	entry := audit.Entry{Kind: audit.DNS, Actor: g.actor, Task: g.task(), Method: dns.Type(q.Qtype).String(), URL: "dns:" + shown, Host: shown}
	p, refused := g.decideQuestion(g.rules.Load(), host)
	var err error
	if refused == nil {
		if entry.Waited, err = g.pace(ctx, p, (*rules).connectionBudgets, queueStretch); err != nil {
			refused, _ = errors.AsType[*refusal](err)
		}
	}
	if entry.Allowed, entry.Rule = true, p.rule; refused == nil && err == nil {
		if err := g.log.Begin(&entry); err != nil {
			refused = logFailed(err)
		}
	}
	if refused != nil && !s.justRefused(q) {
		g.logRefusal(&entry, refused)
	}
	if refused != nil || err != nil {
		return
	}
	since, heard := time.Now(), g.newTap(nil)
	err = g.ask(ctx, p, q, reply)
	for _, record := range reply.Answer {
		_, _ = heard.Write([]byte(record.String() + "\n"))
	}
	g.end(entry.ID, &audit.Outcome{Protocol: dns.RcodeToString[reply.Rcode]}, recording{received: heard}, since, err)
}

func asksForAddress(q dns.Question) bool { return q.Qtype == dns.TypeA || q.Qtype == dns.TypeAAAA }

// justRefused notes a refusal, and reports whether it belongs to a look-up that is on the record.
func (s *nameServer) justRefused(q dns.Question) bool {
	if asksForAddress(q) {
		q.Qtype = dns.TypeA
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.refused.get(q.String())
	if !known {
		s.refused.put(q.String(), struct{}{}, oneLookUp)
	}
	return known
}

// askedAbout gives a name's host, and for a reverse look-up, the address.
func askedAbout(name string) scope.Host {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	text := name
	switch {
	case strings.HasSuffix(name, ".in-addr.arpa") && len(labels) == 2+4:
		text = strings.Join(labels[2:], ".")
	case strings.HasSuffix(name, ".ip6.arpa") && len(labels) == 2+32:
		var groups []string
		for group := range slices.Chunk(labels[2:], 4) {
			groups = append(groups, strings.Join(group, ""))
		}
		text = strings.Join(groups, ":")
	}
	host, _ := scope.ParseHost(text)
	if addr, isAddr := host.Addr(); isAddr { // another spelling of it would be a name that nobody decided on
		if reverse, _ := dns.ReverseAddr(addr.String()); reverse != name+"." {
			return scope.Host{}
		}
	} else if text != name { // it only looks like a reverse look-up
		host, _ = scope.ParseHost(name)
	}
	return host
}

// decideQuestion gives a pass with no standing for a name that may only be looked up.
func (g *Guard) decideQuestion(r *rules, host scope.Host) (pass, *refusal) {
	p, refused := r.decide(scope.Target{Host: host})
	if refused == nil || refused.reason != reasonOutOfScope {
		return p, refused
	}
	if host == (scope.Host{}) {
		return pass{}, refuse(reasonOutOfScope, "it is not a host's name", "remit scope")
	}
	if addr, reverse := host.Addr(); reverse { // nmap asks this of every target that it was given by name
		for _, name := range g.namesOf(r, addr) {
			if p, refused := r.decide(scope.Target{Host: name}); refused == nil {
				return pass{target: scope.Target{Host: host}, rule: p.rule}, nil
			}
		}
	}
	if domain := r.targetDomainOf(host); domain != "" && r.config.EnumerateSubdomains {
		return pass{target: scope.Target{Host: host}, rule: "enumerateSubdomains under " + domain}, nil
	}
	return pass{}, refuse(reasonOutOfScope, "no rule allows "+host.String(), "remit scope add "+host.String())
}

func (r *rules) targetDomainOf(host scope.Host) string {
	for _, written := range r.session.Targets {
		t, _ := scope.ParseTarget(strings.Replace(written, "*.", "", 1))
		domain, err := publicsuffix.EffectiveTLDPlusOne(t.Host.String())
		if _, isAddr := t.Host.Addr(); err == nil && !isAddr && strings.HasSuffix("."+host.String(), "."+domain) {
			return domain
		}
	}
	return ""
}

// ask gives addresses as the guard's own connections would find them, and passes other questions on.
func (g *Guard) ask(ctx context.Context, p pass, q dns.Question, reply *dns.Msg) error {
	r, host := g.rules.Load(), p.target.Host
	isPinned := func(name scope.Host) bool { return r.network.pinned[name] != nil }
	addr, reverse := host.Addr()
	pinned := isPinned(host) || slices.ContainsFunc(g.namesOf(r, addr), isPinned)
	if reverse || !asksForAddress(q) {
		if reply.Rcode = dns.RcodeSuccess; pinned { // no name server need know it
			return nil
		}
		answer, err := askNameServer(ctx, new(dns.Msg).SetQuestion(q.Name, q.Qtype))
		if err != nil {
			reply.Rcode = dns.RcodeServerFailure
			return err
		}
		reply.Rcode, reply.Answer, reply.Ns = answer.Rcode, answer.Answer, answer.Ns
		return nil
	}
	addrs, err := r.network.lookUp(ctx, host)
	if unknown, ok := errors.AsType[*net.DNSError](err); ok && unknown.IsNotFound {
		reply.Rcode = dns.RcodeNameError
		return nil
	} else if err != nil {
		reply.Rcode = dns.RcodeServerFailure
		return err
	}
	reply.Rcode = dns.RcodeSuccess
	for _, addr := range addrs {
		g.answered.add(addr, answeredName{host, pinned}, p.standing != 0)
		if record := addressRecord(q.Name, addr); record.Header().Rrtype == q.Qtype {
			reply.Answer = append(reply.Answer, record)
		}
	}
	return nil
}

func addressRecord(name string, addr netip.Addr) dns.RR {
	header := dns.RR_Header{Name: name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: uint32(nameLife.Seconds())}
	if addr.Is4() {
		return &dns.A{Hdr: header, A: addr.AsSlice()}
	}
	header.Rrtype = dns.TypeAAAA
	return &dns.AAAA{Hdr: header, AAAA: addr.AsSlice()}
}
