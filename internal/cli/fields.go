package cli

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/remit/remit/internal/text"
)

// field prints a label with its values in a column beside it, and nothing if there are none.
func (c *console) field(label string, values ...string) { c.labelled(faint.of(label), values...) }

func (c *console) labelled(label span, values ...string) {
	const labelWidth = 14
	for _, value := range values {
		if value == "" {
			continue
		}
		for _, line := range wrap(text.Line(value), c.width-labelWidth) {
			c.printf("%s%s%s\n", label, strings.Repeat(" ", max(labelWidth-len(label.text), 1)), line)
			label.text = ""
		}
	}
}

// wrap breaks a line between words. Without a useful width it leaves it whole.
func wrap(line string, width int) []string {
	if width < 20 {
		return []string{line}
	}
	var lines []string
	for word := range strings.SplitSeq(line, " ") {
		if last := len(lines) - 1; last >= 0 && displaywidth.String(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
