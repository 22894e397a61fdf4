// Package compare says what changed from one session to another.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/fingerprint"
)

// A Diff has each finding once, as the newer session has it if it does. False
// positives are left out. No list is nil.
type Diff struct {
	New        []remit.Finding `json:"new"`
	Persisting []remit.Finding `json:"persisting"`
	Fixed      []remit.Finding `json:"fixed"`   // a person or a replay said so
	NotSeen    []remit.Finding `json:"notSeen"` // merely absent

	// Suggestions pair one that was not seen with a new one whose title is alike. See [Confirm].
	Suggestions []Pair               `json:"suggestions"`
	Severities  []Pair               `json:"severities"` // the findings whose severity changed
	Rules       []remit.ConfigChange `json:"rules"`
	Endpoints   Endpoints            `json:"endpoints"`
}

// A Pair is a finding of each session.
type Pair struct {
	Old Brief `json:"old"`
	New Brief `json:"new"`
}

// A Brief names a finding.
type Brief struct {
	ID       string         `json:"id"`
	Title    string         `json:"title"`
	Severity remit.Severity `json:"severity"`
}

func pairOf(older, newer *item) Pair {
	return Pair{Brief{older.ID, older.Title, older.Severity}, Brief{newer.ID, newer.Title, newer.Severity}}
}

// Endpoints compares what answered in each session, as in "GET app.test/users/{id}".
type Endpoints struct {
	New        []string `json:"new"`
	NotVisited []string `json:"notVisited"`
	Both       int      `json:"both"`
}

// Sessions compares two sessions, and changes neither.
func Sessions(older, newer *remit.Session) (*Diff, error) {
	olds, news, err := matched(older, newer)
	if err != nil {
		return nil, err
	}
	d := sorted(olds, news)
	rules, badRules := older.RuleChangesTo(newer)
	before, badOld := visited(older)
	after, badNew := visited(newer)
	d.Rules = append([]remit.ConfigChange{}, rules...)
	d.Endpoints = Endpoints{New: missingFrom(before, after), NotVisited: missingFrom(after, before)}
	d.Endpoints.Both = len(after) - len(d.Endpoints.New)
	return d, cmp.Or(badRules, badOld, badNew)
}

func sorted(olds, news []*item) *Diff {
	none := []remit.Finding{}
	d := &Diff{New: none, Persisting: none, Fixed: none, NotSeen: none, Severities: []Pair{}, Suggestions: suggest(olds, news)}
	for _, f := range news {
		switch {
		case f.Status == remit.FindingFalsePositive:
			continue
		case f.Status == remit.FindingFixed:
			d.Fixed = append(d.Fixed, f.Finding)
		case f.match == nil:
			d.New = append(d.New, f.Finding)
		default:
			d.Persisting = append(d.Persisting, f.Finding)
		}
		if f.match != nil && f.match.Severity != f.Severity {
			d.Severities = append(d.Severities, pairOf(f.match, f))
		}
	}
	for _, f := range olds {
		switch {
		case f.match != nil || f.Status == remit.FindingFalsePositive:
		case f.Status == remit.FindingFixed:
			d.Fixed = append(d.Fixed, f.Finding)
		default:
			d.NotSeen = append(d.NotSeen, f.Finding)
		}
	}
	return d
}

// Counterparts gives the ID in the newer session of each older finding that it has.
func Counterparts(older, newer *remit.Session) (map[string]string, error) {
	olds, _, err := matched(older, newer)
	ids := map[string]string{}
	for _, f := range olds {
		if f.match != nil {
			ids[f.ID] = f.match.ID
		}
	}
	return ids, err
}

// Confirm records in the newer session that two findings are the same.
func Confirm(older, newer *remit.Session, oldID, newID string) (remit.Finding, error) {
	old, err := older.Finding(oldID)
	if err != nil {
		return remit.Finding{}, fmt.Errorf("in the older session, %w", err)
	}
	if _, err := newer.Finding(newID); err != nil {
		return remit.Finding{}, fmt.Errorf("in the newer session, %w", err)
	}
	return newer.EditFinding(newID, func(f *remit.Finding) error {
		if !slices.Contains(f.SameAs, old.Alias()) {
			f.SameAs = append(f.SameAs, old.Alias())
		}
		return nil
	})
}

func visited(s *remit.Session) (map[string]bool, error) {
	endpoints := map[string]bool{}
	for e, err := range s.Log().Entries(audit.Filter{Kinds: []audit.Kind{audit.HTTP}}) {
		if err != nil {
			return nil, err
		}
		if e.Allowed && e.Status != 0 {
			place := fingerprint.PlaceOf(e.URL)
			endpoints[e.Method+" "+place.Host+place.Path] = true
		}
	}
	return endpoints, nil
}

func missingFrom(have, all map[string]bool) []string {
	return append([]string{}, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(endpoint string) bool { return have[endpoint] })...)
}
