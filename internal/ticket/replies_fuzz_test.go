package ticket

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func FuzzATrackersMarkersLinksAndWaitsReadBack(f *testing.F) {
	f.Add("<!-- remit a b active -->\r\n<!-- remit c d settled -->", int64(60))
	f.Add(`https://a.test/?page=2,3;rel="next"`, int64(1_800_000_030))
	f.Add("-1", int64(1_800_000_030_000))
	c := &client{now: func() time.Time { return time.Unix(1_800_000_000, 0) }}
	f.Fuzz(func(t *testing.T, text string, number int64) {
		own := marker{digest(text), digest(number), fmt.Sprint("reproduced", number)}
		for _, body := range []string{own.above(text), strings.ReplaceAll(own.above(text), "\n", "\r\n")} {
			if got := markerIn(body); got != own {
				t.Errorf("%q has the marker %q", body, got)
			}
		}
		if got := markerIn("\n" + text); got != (marker{}) {
			t.Errorf("the marker %q was found below the first line", got)
		}
		if got := markerIn(text); got != (marker{}) && (!strings.HasPrefix(text, "<!--") || markerIn(got.above("")) != got) {
			t.Errorf("the marker %q was found in other text, or does not read back", got)
		}

		if links := `<a>; rel="prev", <` + text + `>; rel="next", <b>; rel="last"`; !strings.ContainsAny(text, "<>") {
			if got := nextLink(http.Header{"Link": {links}}); got != text {
				t.Errorf("%s leads on to %q", links, got)
			}
		}

		for _, value := range []string{text, fmt.Sprint(number)} {
			for _, name := range []string{"Retry-After", "Ratelimit-Reset"} {
				if wait, limited := c.rateLimit(http.StatusTooManyRequests, http.Header{name: {value}, "Ratelimit-Remaining": {"0"}}, nil); !limited || wait < time.Second {
					t.Errorf("%s: %s gives a wait of %s", name, value, wait)
				}
			}
		}
	})
}
