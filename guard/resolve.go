package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/remit/remit/scope"
)

const nameLife = 30 * time.Second

// addresses have been checked. Only resolve makes them, and the dialer takes nothing else.
type addresses struct{ checked []netip.Addr }

func (a addresses) has(addr netip.Addr) bool { return slices.Contains(a.checked, addr) }

// resolve needs a pass, so a name that is out of scope is never looked up.
// One refused address refuses the name: which of them a client would pick is chance.
func (r *rules) resolve(ctx context.Context, p pass, to route) (_ addresses, err error) {
	var addrs []netip.Addr
	if to.dialed.IsValid() {
		addrs = []netip.Addr{to.dialed}
	} else if addrs, err = r.network.lookUp(ctx, p.target.Host); err != nil {
		return addresses{}, err
	}
	for _, addr := range addrs {
		if refused := r.decideAddr(p, addr); refused != nil {
			return addresses{}, refused
		}
		if err := r.network.own.foresee(netip.AddrPortFrom(addr, to.port)); err != nil {
			return addresses{}, err
		}
	}
	return addresses{addrs}, nil
}

// lookUpName is replaced in tests, which have no name server to ask.
var lookUpName = func(ctx context.Context, name string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

// askNameServer is for the questions that are not about addresses. It too is replaced in tests.
var askNameServer = func(ctx context.Context, query *dns.Msg) (answer *dns.Msg, err error) {
	config, err := dns.ClientConfigFromFile("/etc/resolv.conf")
	if err != nil {
		return nil, err
	}
	err = errors.New("this machine has no name server")
	for _, server := range config.Servers {
		at := net.JoinHostPort(server, config.Port)
		if answer, _, err = new(dns.Client).ExchangeContext(ctx, query, at); err == nil && answer.Truncated {
			answer, _, err = (&dns.Client{Net: "tcp"}).ExchangeContext(ctx, query, at)
		}
		if err == nil {
			break
		}
	}
	return answer, err
}

func (n *network) lookUp(ctx context.Context, host scope.Host) ([]netip.Addr, error) {
	if addr, ok := host.Addr(); ok {
		return []netip.Addr{addr}, nil
	}
	if addrs, ok := n.pinned[host]; ok {
		return addrs, nil
	}
	if addrs, ok := n.names.get(host); ok {
		return addrs, nil
	}
	addrs, err := lookUpName(ctx, host.String())
	if err != nil {
		return nil, fmt.Errorf("%w; `remit set resolve.%s ADDRESS` gives a name an address", err, host)
	}
	for i, addr := range addrs {
		addrs[i] = addr.Unmap()
	}
	n.names.put(host, addrs, nameLife)
	return addrs, nil
}
