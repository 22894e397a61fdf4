package har

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/http1"
)

func FuzzPairsAreThoseThatGoReads(f *testing.F) {
	for _, raw := range []string{"a=1&b=%26+%3d&&a=x=y?&c", "sid=a=b; theme=dark", "a=%zz&=", "q=東京\u3000&\u00a0=1", "sid =1; Path=/"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got := url.Values{}
		for _, p := range query("http://a.test/?" + raw) {
			got.Add(p.Name, p.Value)
		}
		if want, err := url.ParseQuery(raw); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("the query was read as %q, not %q", got, want)
		}

		agree := func(header string, cookies ...*http.Cookie) {
			var want []pair
			for _, c := range cookies {
				if c.Quoted {
					c.Value = `"` + c.Value + `"`
				}
				want = append(want, pair{c.Name, strings.TrimSpace(c.Value)}) // RFC 6265 trims it, and Go does not
			}
			head := &http1.Head{Fields: http1.Fields{{Name: header, Value: raw}}}
			if got := newEnvelope("", head, audit.Blob{}).Cookies; !slices.Equal(got, want) {
				t.Errorf("%s was read as %q, not %q", header, got, want)
			}
		}
		if cookies, err := http.ParseCookie(raw); err == nil {
			agree("Cookie", cookies...)
		}
		if cookie, err := http.ParseSetCookie(raw); err == nil {
			agree("Set-Cookie", cookie)
		}
	})
}
