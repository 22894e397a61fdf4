package cli

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/remit/remit/internal/text"
)

const gutter = 2

// table lines up columns. On a terminal it shortens those that may give way; in a pipe it is complete.
type table struct {
	rows    [][]span
	elastic []int // the columns that may be cut short
}

func newTable(headings ...string) *table {
	row := make([]span, len(headings))
	for i, heading := range headings {
		row[i] = faint.of(heading)
	}
	return &table{rows: [][]span{row}}
}

func (t *table) cutting(columns ...int) *table {
	t.elastic = columns
	return t
}

func (t *table) add(cells ...span) {
	for i := range cells {
		cells[i].text = text.Line(cells[i].text)
	}
	t.rows = append(t.rows, cells)
}

func (t *table) print(c *console) {
	widths := t.widths(c.width)
	var out strings.Builder
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			shown := displaywidth.TruncateString(cell.text, widths[i], "…")
			line.WriteString(c.paint(cell.style, shown) + strings.Repeat(" ", widths[i]-displaywidth.String(shown)+gutter))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	c.printf("%s", verbatim(out.String()))
}

// widths narrows the widest elastic column until the table fits, or none can give more.
func (t *table) widths(limit int) []int {
	const narrowest = 8
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], displaywidth.String(cell.text))
		}
	}
	total := -gutter
	for _, width := range widths {
		total += width + gutter
	}
	for ; limit > 0 && total > limit && len(t.elastic) > 0; total-- {
		widest := slices.MaxFunc(t.elastic, func(i, j int) int { return widths[i] - widths[j] })
		if widths[widest] <= narrowest {
			break
		}
		widths[widest]--
	}
	return widths
}
