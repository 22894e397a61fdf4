//go:build linux

package guard

import (
	"strings"
	"testing"

	"github.com/miekg/dns"
)

func FuzzADNSQuestionIsAboutTheHostThatItNames(f *testing.F) {
	for _, name := range []string{"app.test", "1.0.0.127.in-addr.arpa", "test.app.www.x.in-addr.arpa", "0x7f.1", `a\.b.test`, "1" + strings.Repeat(".0", 31) + ".ip6.arpa"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, spelling string) {
		var query dns.Msg
		wire, err := query.SetQuestion(dns.Fqdn(spelling), dns.TypeA).Pack()
		if err != nil || query.Unpack(wire) != nil || len(query.Question) != 1 {
			return
		}
		name := strings.ToLower(strings.TrimSuffix(query.Question[0].Name, "."))
		host := askedAbout(name)
		decided := host.String() + "."
		if addr, isAddr := host.Addr(); isAddr {
			decided, _ = dns.ReverseAddr(addr.String())
		}
		if host.String() != "" && decided != name+"." {
			t.Fatalf("%q would be asked, and %q decided on", name, decided)
		}
	})
}
