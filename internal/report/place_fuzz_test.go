package report

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/remit/remit/internal/fingerprint"
)

func FuzzAnEndpointIsWhereGoReadsIt(f *testing.F) {
	for _, typed := range []string{"https://ann:p@ss@App.test.:443/users/17/a%20b?next=http://b.test/#/x", "http://[::1]:8080#a/b", "POST /a/:id", "XSS in /users/17"} {
		f.Add(typed, "a.test/users/18")
	}
	f.Fuzz(func(t *testing.T, typed, other string) {
		title := fingerprint.TitleOf(typed)
		if likeness, bound := title.Likeness(fingerprint.TitleOf(other)), title.LikenessAtMost(other); likeness > bound {
			t.Errorf("as titles their likeness is %g, above its bound of %g", likeness, bound)
		}
		place, located := fingerprint.PlaceOf(typed), parsePlace(typed)
		if strings.ContainsAny(place.Host+located.Host, "/?#@") {
			t.Errorf("the hosts are %q and %q", place.Host, located.Host)
		}

		u, err := url.Parse(typed)
		if err != nil || u.Scheme == "" || u.Hostname() == "" || strings.ContainsFunc(typed, unicode.IsSpace) {
			return
		}
		host := strings.ToLower(u.Host)
		if located.Host != "" && located.Host != host || located.Path != cmp.Or(u.Path, "/") {
			t.Errorf("a report has it at %q and %q, not at %q and %q", located.Host, located.Path, host, u.Path)
		}
		if fingerprint.PlaceOf("post "+typed) != place || parsePlace("post "+typed) != located {
			t.Error("a method moves it")
		}
		if plain := !strings.Contains(typed, "%") && strings.Count(host, ":") < 2; plain {
			if rest, ok := strings.CutPrefix(host, place.Host); !ok || !slices.Contains([]string{"", ":80", ":443"}, strings.TrimPrefix(rest, ".")) {
				t.Errorf("its fingerprint has the host %q, not %q", place.Host, host)
			}
		}
	})
}
