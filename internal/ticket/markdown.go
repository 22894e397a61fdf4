package ticket

import (
	"regexp"
	"strings"
	"sync"

	"github.com/remit/remit/internal/prose"
	"github.com/remit/remit/internal/text"
)

const (
	joiner     = "\u2060" // cannot be seen, and ends a reference
	markerRoom = 200
)

var (
	plainWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[("']*(?:(?:[\pL\d]|[^[:ascii:]])+(?:[-'/.,](?:[\pL\d]|[^[:ascii:]])+)*)?[.,;:!?)"']*$`)
	})
	// Such as GH-1, a commit, or an address.
	plainReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\pL-\d|[\da-f]{7}|www\.`) })
	quoteFence     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ *>>>+ *$`) })
	titleReference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[@#!~%$&^*\[<]|:/|\bgh-|\b[\da-f]{6}[\da-f]+\b`)
	})
)

// A markdownWriter holds the limits of a service that takes Markdown.
type markdownWriter struct{ maxTitle, maxBody int }

func (w markdownWriter) write(title string, body []node) (Draft, bool) {
	// A title has no code spans to keep a reference in.
	title = titleReference().ReplaceAllStringFunc(title, func(s string) string {
		if len(s) > 6 {
			return strings.Join(strings.Split(s, ""), joiner)
		}
		return s + joiner
	})
	written := markdown(body)
	return Draft{Title: text.Shorten(title, w.maxTitle), Body: written, Text: written}, len(written)+markerRoom <= w.maxBody
}

func (d Draft) markdownFields(body string) object {
	fields := object{body: d.marker.above(d.Body)}
	if d.Title != "" {
		fields["title"] = d.Title
	}
	return fields
}

func markdown(blocks []node) string {
	var parts []string
	for _, n := range blocks {
		switch n.Type {
		case "heading":
			parts = append(parts, "### "+inlines(n.Content))
		case "paragraph":
			parts = append(parts, inlines(n.Content))
		case "codeBlock":
			// Some versions of GitLab look for quick actions and >>> quotations without regard to long
			// fences. So no line starts with a slash: a fence's own indent is not shown in its lines.
			code := quoteFence().ReplaceAllString(n.Content[0].Text, joiner+"$0")
			parts = append(parts, " "+strings.ReplaceAll(prose.Fenced("", code), "\n", "\n "))
		default:
			parts = append(parts, listItems(n))
		}
	}
	return strings.Join(parts, "\n\n")
}

func listItems(list node) string {
	var items []string
	for i, item := range list.Content {
		content := markdown(item.Content)
		if item.Content[0].Type == "codeBlock" { // or its indent would count as the item's
			content = "…\n\n" + content
		}
		items = append(items, prose.ListItem(list.Type == "orderedList", list.Attrs["order"]+i, content))
	}
	return strings.Join(items, "\n")
}

func inlines(nodes []node) string {
	var out strings.Builder
	var last byte
	for _, n := range nodes {
		var s string
		switch {
		case n.Type == "hardBreak":
			s = "  \n"
		case n.Marks == nil:
			s = inert(n.Text)
		case n.Marks[0].Type == "code":
			s = prose.CodeSpan(n.Text)
		default:
			s = emphasized(n, last)
		}
		// A backtick could be read with the one before it, or as part of a mail address.
		if s[0] == '`' && (last == '`' || last > ' ' && strings.Contains(s, "@")) {
			out.WriteByte(' ')
		}
		out.WriteString(s)
		last = s[len(s)-1]
	}
	return out.String()
}

// emphasized does without the emphasis wherever its stars could be read as something else.
func emphasized(n node, after byte) string {
	s := inert(n.Text)
	if s != n.Text || s != strings.TrimSpace(s) || after == '*' {
		return s
	}
	stars := map[string]string{"em": "*", "strong": "**"}[n.Marks[0].Type]
	return stars + s + stars
}

// inert puts every word that is not plainly a word in a code span. Escapes would not do:
// trackers look for mentions and references after they have rendered the Markdown.
func inert(s string) string {
	parts := strings.Split(s, " ")
	for i, word := range parts {
		alone := i > 0 && len(word) == 1 && strings.ContainsAny(word, "-/&+=")
		if !alone && (!plainWord().MatchString(word) || plainReference().MatchString(word)) {
			core := strings.TrimRight(word, ".,;:") // the sentence's own
			parts[i] = prose.CodeSpan(core) + word[len(core):]
		}
	}
	return strings.Join(parts, " ")
}
