package prose

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/remit/remit/internal/text"
)

var (
	blockMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[-+=:>]|\d+[.)])`) })
	entity      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^&#?\w+;`) })
)

// Literal is Markdown that shows s as it is, on one line: in a heading, a table cell or a sentence.
func Literal(s string) string { return Escape(text.Line(s)) }

// Escape is Literal for text that has no control characters. It keeps line breaks.
func Escape(s string) string {
	var out strings.Builder
	for i := range len(s) {
		switch {
		case s[i] == '<': // not every dialect honours a backslash here
			out.WriteString("&lt;")
			continue
		case isMarkup(s, i):
			out.WriteByte('\\')
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// isMarkup leaves alone what it can, since Markdown is read unrendered too.
func isMarkup(s string, i int) bool {
	switch s[i] {
	case '\\', '`', '*', '[', ']', '|', '~', '#', '$', '{':
		return true
	case '_':
		return i == 0 || i == len(s)-1 || !text.IsAlphanumeric(s[i-1]) || !text.IsAlphanumeric(s[i+1])
	case '&':
		return entity().MatchString(s[i:])
	case ':': // a viewer that linked a bare address would take the escape after it into the link
		return strings.HasPrefix(s[i:], "://")
	case '.':
		return i >= 3 && strings.EqualFold(s[i-3:i], "www")
	}
	return false
}

// ParagraphLine keeps escaped text from starting a list, a quotation or a heading's underline.
func ParagraphLine(line string) string {
	line = strings.TrimSpace(line)
	if n := len(blockMarker().FindString(line)); n > 0 {
		return line[:n-1] + `\` + line[n-1:]
	}
	return line
}

// CellCode is Literal in a fixed-width font, fit for a table's cell.
func CellCode(s string) string {
	s = strings.TrimSpace(text.Line(s))
	if s == "" || strings.Contains(s, "|") { // a bar ends a table cell, even inside a code span
		return Escape(s)
	}
	return CodeSpan(s)
}

// CodeSpan is a Markdown code span that s, which is one line, cannot end.
func CodeSpan(s string) string {
	ticks := text.Fence(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// Fenced is a Markdown code block that s cannot end.
func Fenced(language, s string) string {
	s = strings.TrimRight(text.Printable(s), "\n")
	ticks := text.Fence(s, 3)
	return ticks + language + "\n" + s + "\n" + ticks
}

// ListItem makes Markdown an item of a list. Only an ordered one shows the number.
func ListItem(ordered bool, number int, markdown string) string {
	const maxNumber = 999_999_999 // CommonMark's
	marker := "- "
	if ordered {
		marker = strconv.Itoa(min(number, maxNumber)) + ". "
	}
	return marker + strings.ReplaceAll(markdown, "\n", "\n"+strings.Repeat(" ", len(marker)))
}
