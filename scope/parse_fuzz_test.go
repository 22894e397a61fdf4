package scope_test

import (
	"net/netip"
	"net/url"
	"testing"

	"github.com/remit/remit/scope"
)

func FuzzTargetsHaveTheHostThatGoReads(f *testing.F) {
	for _, target := range []string{"https://u:p@App.test.:8443/a?b#c", "http://0x7f.1/", "[::ffff:127.0.0.1]:80", "http://bücher.test", `http://a.test\@b.test/`} {
		f.Add(target)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := scope.ParseTarget(text)
		if err != nil {
			return
		}
		if again, err := scope.ParseHost(target.Host.String()); err != nil || again != target.Host {
			t.Fatalf("%q reads back as %q: %v", target.Host, again, err)
		}
		if addr, err := netip.ParseAddr(text); err == nil && scope.HostOf(addr) != target.Host {
			t.Fatalf("got %q, and net/netip %q", target.Host, addr)
		}
		if u, err := url.Parse(text); err == nil && target.Scheme != "" && u.Scheme == target.Scheme {
			if host, err := scope.ParseHost(u.Hostname()); err == nil && host != target.Host {
				t.Fatalf("got %q, and net/url %q", target.Host, host)
			}
		}
	})
}
