package guard

import (
	"net/http"
	"runtime"
	"testing"
	"weak"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/testsite"
)

func TestAToolsOpenTunnelKeepsNoClosedLink(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, testsite.TLS("http/1.1"), nil)
	r := newRig(t, remit.Config{}, site.URL("app.test"))
	equal(t, "status", r.do(http.MethodGet, site.URL("app.test"), "").StatusCode, http.StatusOK)
	p := &r.rules.Load().network.pool
	var pooled weak.Pointer[link]
	eventually(t, "the link is back in the pool", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, links := range p.idle {
			for _, l := range links {
				pooled = weak.Make(l)
			}
		}
		return pooled.Value() != nil
	})
	p.closeIdle(0)
	eventually(t, "the link is freed", func() bool {
		runtime.GC()
		return pooled.Value() == nil
	})
}
