package remit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"github.com/remit/remit/internal/findingdoc"
)

// Markdown gives the finding as a document that a person can edit. Read the result
// with [Finding.Revise].
func (f Finding) Markdown() string { return f.document(findingdoc.New()).String() }

// Revise gives the finding with the changes that were made to its Markdown. The
// other fields stay exact, also where Markdown cannot show them exactly.
func (f Finding) Revise(markdown string) (Finding, error) {
	before, after := f.document(findingdoc.New()), findingdoc.Parse(strings.TrimPrefix(markdown, "\ufeff"))
	f = f.clone()
	err := f.take(after, func(m markdownField) bool { return m.digest(before) != m.digest(after) })
	return f, err
}

// A markdownField ties a field of a finding to its place in the Markdown.
type markdownField struct {
	name string
	get  func(*Finding) string
	set  func(*Finding, string) error // changes nothing if it fails
}

// ownSections is the field that holds all that is no other field.
const ownSections = "Sections"

var markdownFields = []markdownField{
	parsedField(findingdoc.Title, func(f *Finding) *string { return &f.Title }, parseTitle),
	parsedField("Severity", func(f *Finding) *Severity { return &f.Severity }, ParseSeverity),
	{"Date", showCreated, setCreated},
	parsedField("Status", func(f *Finding) *FindingStatus { return &f.Status }, func(s string) (FindingStatus, error) {
		return ParseFindingStatus(cmp.Or(s, string(FindingOpen)))
	}),
	textField("Endpoint", func(f *Finding) *string { return &f.Endpoint }),
	textField("Parameter", func(f *Finding) *string { return &f.Parameter }),
	{"Needs login", showNeedsLogin, setNeedsLogin},
	{"Out of scope", showOutOfScope, setOutOfScope},
	textField("Source", func(f *Finding) *string { return &f.Source }),
	textField("Rule", func(f *Finding) *string { return &f.Rule }),
	textField("Class", func(f *Finding) *string { return &f.Class }),
	{"CVEs", func(f *Finding) string { return strings.Join(f.CVEs, ", ") }, setCVEs},
	parsedField("CWE", func(f *Finding) *string { return &f.CWE }, parseCWE),
	parsedField("CVSS", func(f *Finding) *string { return &f.CVSS }, ParseCVSS),
	{"Requests", func(f *Finding) string { return strings.Join(f.Requests, ", ") }, setRequests},
	{"Attachments", showAttachments, setAttachments},
	textField("POC", func(f *Finding) *string { return &f.PocPath }),
	{"Expected status", showExpectedStatus, setExpectedStatus},
	textField("Expected body", func(f *Finding) *string { return &f.Expect.Body }),
	shownField("Last retest", showRetest),
	shownField("Tickets", showTickets),
	textField("Description", func(f *Finding) *string { return &f.Description }),
	textField("Impact", func(f *Finding) *string { return &f.Impact }),
	textField("Evidence", func(f *Finding) *string { return &f.Evidence }),
	textField("Remediation", func(f *Finding) *string { return &f.Remediation }),
	textField("References", func(f *Finding) *string { return &f.References }),
	{findingdoc.Endpoints, showEndpoints, setEndpoints},
	{findingdoc.Conflicts, showConflicts, setConflicts},
	{name: ownSections},
}

func textField(name string, field func(*Finding) *string) markdownField {
	return parsedField(name, field, func(s string) (string, error) { return s, nil })
}

// shownField is for the reader alone: only the JSON file can change it.
func shownField(name string, show func(*Finding) string) markdownField {
	return markdownField{name, show, func(*Finding, string) error { return nil }}
}

func parsedField[T ~string](name string, field func(*Finding) *T, parse func(string) (T, error)) markdownField {
	return markdownField{name, func(f *Finding) string { return string(*field(f)) }, func(f *Finding, s string) error {
		value, err := parse(s)
		if err == nil {
			*field(f) = value
		}
		return err
	}}
}

func (m markdownField) write(doc *findingdoc.Doc, f *Finding) {
	if m.name != ownSections {
		doc.Set(m.name, m.get(f))
		return
	}
	var others []findingdoc.Section
	for _, s := range f.Sections {
		others = append(others, findingdoc.Section(s))
	}
	doc.SetOthers(others)
}

func (m markdownField) read(doc *findingdoc.Doc, f *Finding) error {
	if m.name != ownSections {
		return m.set(f, doc.Get(m.name))
	}
	f.Sections = nil
	for _, s := range doc.Others() {
		f.Sections = append(f.Sections, Section(s))
	}
	return nil
}

// digest changes when the field is edited, and is "" when it is empty. Spaces at
// the ends of lines do not count, since editors strip them unasked.
func (m markdownField) digest(doc *findingdoc.Doc) string {
	value := doc.Get(m.name)
	if m.name == ownSections {
		var lines []string
		for _, s := range doc.Others() {
			lines = append(lines, "## "+s.Heading, s.Text)
		}
		value = strings.Join(lines, "\n")
	}
	if value == "" {
		return ""
	}
	h := sha256.New()
	for line := range strings.Lines(value) {
		_, _ = io.WriteString(h, strings.TrimRight(line, " \t\n")+"\n")
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

func (f *Finding) document(doc *findingdoc.Doc) *findingdoc.Doc {
	for _, m := range markdownFields {
		m.write(doc, f)
	}
	return doc
}

// take reads the fields that were edited. One that makes no sense keeps its value.
func (f *Finding) take(doc *findingdoc.Doc, edited func(markdownField) bool) error {
	var errs []error
	for _, m := range markdownFields {
		if edited(m) {
			errs = append(errs, m.read(doc, f))
		}
	}
	return errors.Join(errs...)
}
