package report

import (
	"cmp"
	"io"
	"strings"

	"github.com/remit/remit/internal/prose"
	"github.com/remit/remit/internal/report/document"
)

func writeMarkdown(w io.Writer, r *Report) error {
	d := compose(r, nil)
	blocks := append([]prose.Block{document.Heading{Text: d.FullTitle()}, d.Facts}, d.Blocks...)
	_, err := io.WriteString(w, markdownBlocks(blocks, false)+"\n")
	return err
}

// inertMarkdown rewrites the Markdown that somebody typed or pasted.
func inertMarkdown(s string) string { return markdownBlocks(prose.Parse(s), false) }

func (d *draft) markdown() string { return markdownBlocks(d.Blocks, false) }

func markdownBlocks(blocks []prose.Block, inItem bool) string {
	var out strings.Builder
	for _, b := range blocks {
		block := markdownBlock(b)
		if block == "" {
			continue
		}
		if list, ok := b.(prose.List); out.Len() > 0 && ok && !list.Ordered && inItem {
			out.WriteString("\n")
		} else if out.Len() > 0 {
			out.WriteString("\n\n")
		}
		out.WriteString(block)
	}
	return out.String()
}

func markdownBlock(b prose.Block) string {
	switch b := b.(type) {
	case prose.Paragraph:
		return markdownParagraph(b)
	case prose.Code:
		return prose.Fenced(b.Language, b.Text)
	case prose.List:
		return markdownList(b)
	case prose.Quote:
		return "> " + strings.ReplaceAll(markdownBlocks(b, false), "\n", "\n> ")
	case prose.Rule:
		return "___"
	case document.Heading:
		return strings.Repeat("#", b.Level+1) + " " + prose.Literal(b.Text)
	case document.Label:
		return "**" + prose.Literal(string(b)) + "**"
	case document.Note:
		return markdownParagraph(b)
	case document.Listing:
		return markdownBlock(b.Code)
	case document.Facts:
		var items []string
		for _, f := range b {
			items = append(items, "- **"+f.Name+":** "+markdownCell(f.Value))
		}
		return strings.Join(items, "\n")
	case document.Table:
		return markdownTable(b)
	case document.Chart:
		return markdownTable(b.Table)
	}
	return ""
}

func markdownTable(t document.Table) string {
	var out strings.Builder
	for _, c := range t.Columns {
		out.WriteString("| " + c.Name + " ")
	}
	out.WriteString("|\n" + strings.Repeat("| --- ", len(t.Columns)) + "|")
	for _, row := range t.Rows {
		out.WriteString("\n|")
		for _, cell := range row {
			out.WriteString(" " + markdownCell(cell) + " |")
		}
	}
	return out.String()
}

func markdownCell(c document.Cell) string {
	var out strings.Builder
	for _, s := range c.Spans {
		if s.Kind == prose.Fixed {
			out.WriteString(prose.CellCode(s.Text))
		} else {
			out.WriteString(prose.Escape(strings.ReplaceAll(s.Text, "\n", ", ")))
		}
	}
	return out.String()
}

func markdownList(list prose.List) string {
	var items []string
	for i, blocks := range list.Items {
		item := cmp.Or(markdownBlocks(blocks, true), "&nbsp;") // empty items change how the lines around them are read
		items = append(items, prose.ListItem(list.Ordered, list.Start+i, item))
	}
	return strings.Join(items, "\n")
}

func markdownParagraph(spans []prose.Span) string {
	var lines []string
	for line := range strings.Lines(markdownSpans(spans)) {
		if line = prose.ParagraphLine(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "  \n")
}

func markdownSpans(spans []prose.Span) string {
	var out strings.Builder
	for _, s := range spans {
		switch s.Kind {
		case prose.Plain:
			out.WriteString(prose.Escape(s.Text))
		case prose.Link:
			out.WriteString("<" + s.Text + ">")
		case prose.Fixed:
			if strings.Contains(s.Text, "@") && out.Len() > 0 && !strings.HasSuffix(out.String(), " ") {
				out.WriteByte(' ') // or the opening backtick could be read as part of a mail address
			}
			out.WriteString(prose.CodeSpan(s.Text))
		case prose.Emphasis:
			out.WriteString("*" + strings.TrimSpace(markdownSpans(s.Spans)) + "*")
		case prose.Strong:
			out.WriteString("**" + strings.TrimSpace(markdownSpans(s.Spans)) + "**")
		}
	}
	return out.String()
}
