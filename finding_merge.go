package remit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/remit/remit/internal/findingdoc"
	"github.com/remit/remit/internal/staged"
)

// MergeFindings makes one finding of several, in one logged change. The first keeps
// its ID and its words. It gains the others' places, requests and files, whatever it
// lacked, and the worst severity. All else that they said goes in a section for each.
func (s *Session) MergeFindings(into string, others ...string) (Finding, error) {
	if len(others) == 0 {
		return Finding{}, invalidf("a merge needs two findings or more")
	}
	return s.changeFinding(func(w *writer, index *findingIndex) (*storedFinding, error) {
		kept, err := w.lookUpWhole(index, into)
		if err != nil {
			return nil, err
		}
		next, change := kept.clone(), staged.New()
		event := findingEvent{Action: actionMerged, Replaced: logged(kept.Finding)}
		cited := kept.clone() // what needs no new check
		for _, id := range others {
			other, err := w.lookUpWhole(index, id)
			if err != nil {
				return nil, err
			}
			if other.ID == kept.ID || slices.ContainsFunc(event.Merged, func(f *Finding) bool { return f.ID == other.ID }) {
				return nil, invalidf("finding %s is named twice: name each once", other.ID)
			}
			next.absorb(other)
			cited.Requests = next.Requests
			event.Merged = append(event.Merged, logged(other.Finding))
			for _, name := range other.paths() {
				change.Remove(name)
			}
		}
		if next, err = w.checked(next, cited); err != nil {
			return nil, err
		}
		for _, other := range event.Merged {
			index.remove(other.ID)
		}
		return kept, w.saveFinding(index, change, kept, next, event)
	})
}

// byConcern puts first the statuses that leave the most to do.
var byConcern = []FindingStatus{FindingConfirmed, FindingOpen, FindingPartlyFixed, FindingAccepted, FindingFixed, FindingFalsePositive}

func (f *Finding) absorb(stored *storedFinding) {
	other, identity := stored.clone(), f.Alias()
	places := union(f.Places(), other.Places())
	if len(places) > 0 {
		f.Endpoint, f.Endpoints = places[0], union(places[1:])
	}
	f.Requests, f.CVEs, f.Attachments = union(f.Requests, other.Requests), union(f.CVEs, other.CVEs), union(f.Attachments, other.Attachments)
	f.Expect, f.NeedsLogin, f.OutOfScope = cmp.Or(f.Expect, other.Expect), cmp.Or(f.NeedsLogin, other.NeedsLogin), f.OutOfScope && other.OutOfScope
	if other.Severity.Rank() < f.Severity.Rank() {
		f.Severity, f.CVSS = other.Severity, cmp.Or(other.CVSS, f.CVSS)
	}
	if slices.Index(byConcern, other.Status) < slices.Index(byConcern, f.Status) {
		f.Status, f.Retest = other.Status, other.Retest
	}
	if tickets := maps.Clone(other.Tickets); tickets != nil {
		maps.Copy(tickets, f.Tickets)
		f.Tickets = tickets
	}
	if f.PocPath != "" && other.PocPath != "" && !f.refersTo(other.PocPath) {
		f.Attachments = append(f.Attachments, Attachment{Path: other.PocPath})
	}
	rest := f.takeMissing(&other)
	f.Sections = union(f.Sections, []Section{{"Merged from " + other.ID, rest + stored.foreignKeys()}}, other.Sections)
	f.SameAs = union(f.SameAs, []string{other.Alias()}, other.SameAs)
	if f.Alias() != identity { // it has gained a kind or a place
		f.SameAs = append(f.SameAs, identity)
	}
}

// takeMissing fills f's empty fields from another finding, and gives the text of those that differ.
func (f *Finding) takeMissing(other *Finding) string {
	joined := []string{ownSections, findingdoc.Endpoints, findingdoc.Conflicts, "Endpoint", "Requests", "Attachments", "CVEs"}
	var rest []string
	for _, m := range markdownFields {
		if slices.Contains(joined, m.name) || m.get(other) == "" {
			continue
		}
		if m.get(f) == "" && m.name != "Out of scope" && !strings.HasPrefix(m.name, "Expected") {
			_ = m.set(f, m.get(other)) // one that does not parse stays as text below
		}
		if m.get(f) == m.get(other) && m.name != findingdoc.Title {
			continue
		}
		gap := " "
		if slices.Contains(findingdoc.Headings, m.name) {
			gap = "\n\n"
		}
		rest = append(rest, "**"+m.name+":**"+gap+m.get(other))
	}
	return strings.Join(rest, "\n\n")
}

// foreignKeys gives what another program keeps in the finding's JSON file.
func (f *storedFinding) foreignKeys() string {
	if f.twin == nil {
		return ""
	}
	var out strings.Builder
	for _, key := range f.twin.unknownKeys() {
		fmt.Fprintf(&out, "\n\n**%s:** %s", key, f.twin.keys[key])
	}
	return out.String()
}
