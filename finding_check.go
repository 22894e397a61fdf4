package remit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/findingdoc"
)

const (
	maxTitle        = 1000    // characters
	maxFindingText  = 4 << 20 // bytes in all its fields
	maxFindingLinks = 1000    // requests, attachments and sections together
	maxFindingFile  = 32 << 20
)

// checked gives f as it is to be stored. Only what differs from old is judged, so
// that an oddity in a finding from elsewhere does not block a change of status.
func (s *Session) checked(f, old Finding) (Finding, error) {
	clean, err := s.cleaner()
	if err != nil {
		return f, err
	}
	return s.checkedWith(clean, f, old)
}

func (s *Session) checkedWith(clean cleaner, f, old Finding) (Finding, error) {
	f = f.clone()
	f.Status = cmp.Or(f.Status, FindingOpen)
	if err := f.checkSize(old); err != nil {
		return f, err
	}
	if _, err := parseTitle(f.Title); err != nil {
		return f, err
	}
	if _, err := ParseSeverity(string(f.Severity)); err != nil {
		return f, err
	}
	for _, m := range markdownFields {
		if slices.Contains([]string{ownSections, "Requests", "Attachments", findingdoc.Endpoints}, m.name) || m.get(&f) == m.get(&old) {
			continue
		}
		if err := m.set(&f, m.get(&f)); err != nil {
			return f, err
		}
	}
	for _, section := range f.Sections {
		if !slices.Contains(old.Sections, section) && (strings.TrimSpace(section.Heading) == "" || findingdoc.Reserved(section.Heading)) {
			return f, invalidf("a section cannot be headed %q: give it a heading that is no field's name", section.Heading)
		}
	}
	for _, id := range f.Requests {
		if slices.Contains(old.Requests, id) {
			continue
		}
		cited, err := s.Log().Get(id)
		if err != nil {
			return f, invalidf("request %.60q cannot be cited (%v): `remit log` lists the IDs", id, err)
		}
		if f.Endpoint == "" && cited.Kind == audit.HTTP {
			f.Endpoint, _, _ = strings.Cut(cited.URL, "?") // the query may hold a token
		}
	}
	f.Conflicts = f.unsettled(&old)
	return clean.finding(f), nil
}

func (f *Finding) checkSize(old Finding) error {
	size := 0
	for _, t := range f.texts() {
		size += len(*t)
	}
	links := len(f.Requests) + len(f.Attachments) + len(f.Sections)
	switch title := utf8.RuneCountInString(f.Title); {
	case title > maxTitle && f.Title != old.Title:
		return invalidf("the title has %d characters and the limit is %d: move the rest to the description", title, maxTitle)
	case size > maxFindingText:
		return invalidf("the finding has %d bytes of text and the limit is %d MiB: attach long output as a file", size, maxFindingText>>20)
	case links > maxFindingLinks:
		return invalidf("the finding has %d requests, attachments and sections, and the limit is %d: keep those that show the weakness", links, maxFindingLinks)
	}
	return nil
}

func checkUTF8(data []byte) error {
	if !utf8.Valid(data) {
		return errors.New("it is not UTF-8: save it again with that encoding")
	}
	return nil
}

func parseTitle(s string) (string, error) {
	if strings.TrimSpace(s) == "" {
		return "", invalidf("a finding needs a title")
	}
	return s, nil
}

func parseCWE(s string) (string, error) {
	if s = strings.TrimSpace(s); s == "" {
		return "", nil
	}
	number, _, _ := strings.Cut(strings.TrimPrefix(strings.ToUpper(s), "CWE"), ":") // a name may follow
	n, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(number, "-")), 10, 16)
	if err != nil || n == 0 || s[0] == '-' {
		return "", invalidf("CWE %.40q is not a CWE: write one number, as in CWE-79", s)
	}
	return fmt.Sprintf("CWE-%d", n), nil
}

// ParseCVSS reads a vector in any case. The empty string is no vector, and no error.
func ParseCVSS(s string) (string, error) {
	vector := strings.ToUpper(strings.TrimSpace(s))
	var err error
	switch version, _, _ := strings.Cut(vector, "/"); version {
	case "CVSS:3.0":
		_, err = cvss30.ParseVector(vector)
	case "CVSS:3.1":
		_, err = cvss31.ParseVector(vector)
	case "CVSS:4.0":
		vector = strings.NewReplacer("/U:CLEAR", "/U:Clear", "/U:GREEN", "/U:Green", "/U:AMBER", "/U:Amber", "/U:RED", "/U:Red").Replace(vector)
		_, err = cvss40.ParseVector(vector)
	default:
		if vector != "" {
			err = errors.New("it must start with version 3.0, 3.1 or 4.0")
		}
	}
	if err != nil {
		return "", invalidf("CVSS %.200q is not a vector (%v): write it as in CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N", s, err)
	}
	return vector, nil
}

// contentDigest is the same for two findings that say the same thing, whoever
// added them and whatever has become of them since.
func (f Finding) contentDigest() string {
	f.ID, f.Status, f.Actor, f.Task, f.Created, f.Path, f.Problem = "", "", "", "", time.Time{}, "", ""
	f.Retest, f.Tickets, f.SameAs, f.Conflicts = nil, nil, nil, nil
	data, _ := json.Marshal(f)
	return hashOf(data)[:24]
}

func (f Finding) sameAs(g Finding) bool {
	return f.Status == g.Status && f.Created.Equal(g.Created) && f.Actor == g.Actor && f.Task == g.Task && showConflicts(&f) == showConflicts(&g) &&
		f.Retest.equal(g.Retest) && maps.Equal(f.Tickets, g.Tickets) && slices.Equal(f.SameAs, g.SameAs) && f.contentDigest() == g.contentDigest()
}

func (r *Retest) equal(o *Retest) bool {
	if r == nil || o == nil {
		return r == o
	}
	return r.Verdict == o.Verdict && r.Time.Equal(o.Time) && r.Detail == o.Detail && slices.Equal(r.Requests, o.Requests)
}

// differs reports whether the field has another value in the two findings.
func (m markdownField) differs(f, g *Finding) bool {
	if m.name == ownSections {
		return !slices.Equal(f.Sections, g.Sections)
	}
	return m.get(f) != m.get(g)
}
