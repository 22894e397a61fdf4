// Package findingdoc reads and edits a finding's Markdown. An edit touches only
// the field that it sets, so everything else that a person wrote stays as it is.
package findingdoc

import (
	"slices"
	"strings"

	"github.com/remit/remit/internal/text"
)

// Title is the field that the top heading holds.
const Title = "Title"

// These sections are left out while they are empty.
const (
	Endpoints = "Other endpoints"
	Conflicts = "Conflicting edits"
)

// Labels are the one-line fields under the title, and Headings the fields that
// are sections, each in the order in which they are written.
var (
	Labels = []string{
		"Severity", "Target", "Date", "Session", "ID", "Status", "Endpoint",
		"Parameter", "Needs login", "Out of scope", "Source", "Rule", "Class", "CVEs", "CWE", "CVSS",
		"Requests", "Attachments", "POC", "Expected status", "Expected body", "Last retest", "Tickets",
	}
	Headings = []string{"Description", "Impact", "Evidence", "Remediation", "References", Endpoints, Conflicts}
)

const (
	signature     = "_This finding was recorded with remit._"
	apexSignature = "This finding was automatically documented by the Pensar penetration testing agent."
	// looseHeading stands in for the heading of text that has none.
	looseHeading = "Remarks"
)

// A Doc is the parts of a file, which add up to its text.
type Doc struct{ parts []part }

type part struct {
	kind kind
	name string
	raw  string
}

// Kinds are in the order of a new file.
type kind int

const (
	title kind = iota
	label
	loose // text under no heading
	section
	other // a section that is no field
	footer
)

// A Section is text under a heading that is not one of Headings.
type Section struct{ Heading, Text string }

// New gives a document with empty sections.
func New() *Doc {
	d := &Doc{parts: make([]part, 0, 3+len(Labels)+len(Headings))}
	d.parts = append(d.parts, part{kind: loose, raw: "\n"}, part{kind: footer, raw: "---\n\n" + signature + "\n"})
	for _, name := range Headings {
		d.Set(name, "")
	}
	return d
}

func (d *Doc) String() string {
	raws := make([]string, len(d.parts))
	for i, p := range d.parts {
		raws[i] = p.raw
	}
	return strings.Join(raws, "")
}

// Get gives a field's text, or "" if it is missing.
func (d *Doc) Get(name string) string {
	i := d.index(name)
	if i < 0 {
		return ""
	}
	switch p := d.parts[i]; p.kind {
	case title:
		_, value := heading(p.raw)
		return value
	case label:
		_, value := labelled(p.raw)
		return value
	default:
		return p.body()
	}
}

// Shown gives what Get would give after Set: Markdown holds neither control
// characters nor outer white space.
func Shown(name, value string) string {
	var d Doc
	d.Set(name, value)
	return d.Get(name)
}

// Set replaces a field. No value can be read back as another field.
func (d *Doc) Set(name, value string) {
	p := part{name: name}
	switch line := strings.TrimSpace(text.Line(value)); {
	case name == Title:
		p.kind, p.raw = title, "# "+line+"\n\n"
	case (name == Endpoints || name == Conflicts) && line == "":
		p.kind = section
	case slices.Contains(Headings, name):
		p.kind, p.raw = section, sectionText(name, value)
	case line == "":
		p.kind = label
	default:
		p.kind, p.raw = label, "**"+name+":** "+line+"  \n"
	}
	if i := d.index(name); i >= 0 {
		d.parts[i] = p
	} else {
		d.insert(p)
	}
}

// Others gives the text that belongs to no field.
func (d *Doc) Others() []Section {
	var others []Section
	for _, p := range d.parts {
		if p.kind == other {
			others = append(others, Section{p.name, p.body()})
		} else if p.kind == loose && strings.TrimSpace(p.raw) != "" {
			others = append(others, Section{looseHeading, trimBlank(p.raw)})
		}
	}
	return others
}

// SetOthers replaces the text that belongs to no field.
func (d *Doc) SetOthers(others []Section) {
	d.parts = slices.DeleteFunc(d.parts, func(p part) bool {
		return p.kind == other || p.kind == loose && strings.TrimSpace(p.raw) != ""
	})
	for _, s := range others {
		name := strings.TrimSpace(text.Line(s.Heading))
		d.insert(part{other, name, sectionText(name, s.Text)})
	}
}

// Reserved reports whether a section with this heading would be read as a field.
func Reserved(name string) bool { return fieldHeading("## "+name) != "" }

func (d *Doc) index(name string) int {
	return slices.IndexFunc(d.parts, func(p part) bool { return p.name == name && p.kind != other })
}

// insert puts a field where a new file has it, so that the order of edits does not show.
func (d *Doc) insert(p part) {
	order := [footer][]string{label: Labels, section: Headings}[p.kind]
	at, rank := 0, slices.Index(order, p.name)
	for i, q := range d.parts {
		if q.kind == footer || p.kind <= label && q.kind >= section {
			break
		}
		if q.kind == p.kind && slices.Index(order, q.name) > rank {
			at = i
			break
		}
		if q.kind <= p.kind {
			at = i + 1
		}
	}
	d.parts = slices.Insert(d.parts, at, p)
}

func (p part) body() string {
	_, body, _ := strings.Cut(p.raw, "\n")
	return unescape(trimBlank(body))
}

func sectionText(name, value string) string {
	body := escape(trimBlank(text.Printable(value)))
	return strings.TrimRight("## "+name+"\n\n"+body, "\n") + "\n\n"
}

// trimBlank drops the blank lines around text, and keeps its first indent.
func trimBlank(s string) string {
	s = strings.TrimRight(s, " \t\n")
	indented := len(s) - len(strings.TrimLeft(s, " \t\n"))
	return s[strings.LastIndexByte(s[:indented], '\n')+1:]
}
