package findingdoc

import (
	"slices"
	"strings"

	"github.com/remit/remit/internal/text"
)

// Parse reads any text. What is no field is kept, and given by Others.
func Parse(markdown string) *Doc {
	markdown = text.Printable(markdown)
	if !strings.HasSuffix(markdown, "\n") {
		markdown += "\n"
	}
	p := parser{lines: slices.Collect(strings.Lines(markdown)), last: map[string]int{}}
	for i, line := range p.lines {
		p.last[fieldHeading(line)] = i
	}
	current, start := part{kind: loose}, 0
	end := func(i int) {
		if current.raw = strings.Join(p.lines[start:i], ""); current.raw != "" {
			p.doc.parts = append(p.doc.parts, current)
		}
	}
	for i := range p.lines {
		if next, ok := p.partAt(i, current.kind); ok {
			end(i)
			current, start = next, i
		}
	}
	end(len(p.lines))
	return &p.doc
}

type parser struct {
	doc    Doc
	lines  []string
	last   map[string]int // the last line that has each field's heading
	seen   []string
	fence  fence
	inBody bool
}

// partAt reports whether a part starts at line i. A field's heading counts even
// in a code fence, unless it comes again later: so a fence that someone left
// open cannot swallow the fields after it.
func (p *parser) partAt(i int, current kind) (part, bool) {
	line := p.lines[i]
	if name := fieldHeading(line); name != "" && (p.fence == "" || p.last[name] == i) && p.first(name) {
		p.fence, p.inBody = "", true
		return part{kind: section, name: name}, true
	}
	if isRule(line) && i+2 < len(p.lines) && isSignature(p.lines[i+2]) && strings.TrimSpace(p.lines[i+1]) == "" {
		p.fence, p.inBody = "", true
		return part{kind: footer}, true
	}
	ended := current <= label || current == footer && isSignature(p.lines[i-1])
	if p.fence.holds(line) {
		return part{kind: loose}, ended
	}
	level, name := heading(line)
	if level == 2 && name != "" && fieldHeading(line) == "" {
		p.inBody = true
		return part{kind: other, name: name}, true
	}
	if !p.inBody {
		if level == 1 && p.first(Title) {
			return part{kind: title, name: Title}, true
		}
		if name, _ := labelled(line); name != "" && p.first(name) {
			return part{kind: label, name: name}, true
		}
	}
	return part{kind: loose}, ended && (current != title || strings.TrimSpace(line) != "")
}

func (p *parser) first(name string) bool {
	if slices.Contains(p.seen, name) {
		return false
	}
	p.seen = append(p.seen, name)
	return true
}

// heading gives the level and text of a heading's first line, or level 0.
func heading(s string) (level int, name string) {
	line, _, _ := strings.Cut(s, "\n")
	rest := strings.TrimLeft(line, "#")
	if rest != "" && rest[0] != ' ' && rest[0] != '\t' {
		return 0, ""
	}
	return len(line) - len(rest), strings.TrimSpace(rest)
}

func fieldHeading(line string) string {
	if level, name := heading(line); level == 2 {
		return known(Headings, strings.TrimSuffix(name, ":"))
	}
	return ""
}

// labelled reads "**Name:** value", also with the colon outside, as a list item
// or without emphasis.
func labelled(line string) (name, value string) {
	name, value, ok := strings.Cut(line, ":")
	if !ok {
		return "", ""
	}
	if strings.Count(name, "**") == 1 {
		value = strings.Replace(value, "**", "", 1)
	}
	value = strings.TrimSpace(value)
	for _, mark := range []string{"**", "`"} {
		rest, opened := strings.CutPrefix(value, mark)
		if inner, after, closed := strings.Cut(rest, mark); opened && closed && after == "" {
			value = inner
		}
	}
	if name = strings.Trim(name, "-* \t"); name == "Vector" { // as Pensar Apex has it
		name = "CVSS"
	}
	return known(Labels, name), value
}

func known(names []string, name string) string {
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

func isRule(line string) bool { return strings.TrimSpace(line) == "---" }

func isSignature(line string) bool {
	const emphasis = "*_ \t\n"
	line = strings.Trim(line, emphasis)
	return line == strings.Trim(signature, emphasis) || line == apexSignature
}
