package remit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/remit/remit/internal/fingerprint"
)

// Places gives Endpoint and Endpoints, without repeats.
func (f Finding) Places() []string { return union([]string{f.Endpoint}, f.Endpoints) }

// Kinds gives the names that the finding has for its kind of weakness, the most
// exact first: its rule, its CWE and its class.
func (f Finding) Kinds() []string {
	var kinds []string
	cwe, _ := parseCWE(f.CWE) // one that cannot be read names nothing
	for _, kind := range [][2]string{{"rule", f.Rule}, {"cwe", cwe}, {"class", strings.Join(fingerprint.TitleOf(f.Class), " ")}} {
		if name := strings.ToLower(strings.TrimSpace(kind[1])); name != "" {
			kinds = append(kinds, kind[0]+":"+name)
		}
	}
	return kinds
}

// Fingerprint identifies the weakness from one test to the next, by its kind, host,
// path pattern and parameter. The title's words count only where the kind or the
// place is missing.
func (f Finding) Fingerprint() string {
	place := fingerprint.PlaceOf(f.Endpoint)
	if place.Path == "" && len(f.Endpoints) > 0 {
		place = fingerprint.PlaceOf(f.Endpoints[0])
	}
	kinds, title := append(f.Kinds(), ""), ""
	if kinds[0] == "" || place.Path == "" {
		title = cmp.Or(strings.Join(fingerprint.TitleOf(f.Title), " "), f.Title)
	}
	return hashOf(fmt.Appendf(nil, "%q", []string{kinds[0], place.Host, place.Path, strings.TrimSpace(f.Parameter), title}))[:32]
}

// Alias names the finding in another's SameAs, as ID:FINGERPRINT.
func (f Finding) Alias() string { return f.ID + ":" + f.Fingerprint() }

// Fingerprints gives the finding's own, and those of the findings that were merged
// into it or confirmed to be the same.
func (f Finding) Fingerprints() []string {
	all := []string{f.Fingerprint()}
	for _, alias := range f.SameAs {
		all = append(all, alias[strings.LastIndexByte(alias, ':')+1:])
	}
	return union(all)
}
