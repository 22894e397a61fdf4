package remit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/remit/remit/internal/filename"
	"github.com/remit/remit/internal/notefile"
	"github.com/remit/remit/internal/staged"
	"github.com/remit/remit/internal/text"
)

const (
	readmeFile  = "README.md"
	summaryFile = "findings-summary.md"
	derivedMark = "<!-- remit rewrites this file at every change. -->\n"
)

// refreshOverview brings the README and the summary up to date.
func (w *writer) refreshOverview() error {
	index, err := w.catchUp()
	if err != nil {
		return err
	}
	return w.commitFindings(index, staged.New())
}

func (w *writer) stageOverview(change *staged.Change, index *findingIndex) error {
	return errors.Join(
		w.stageDerived(change, summaryFile, w.findingsSummary(index)),
		w.stageDerived(change, readmeFile, w.readme(index)))
}

// stageDerived keeps a copy of a file that remit did not write as it stands:
// Apex's summary may be all that is left of a finding.
func (w *writer) stageDerived(change *staged.Change, name string, content []byte) error {
	content = append(content, "\n"+derivedMark...)
	old, err := w.root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || bytes.Equal(old, content) {
		return err
	}
	for n := 1; len(old) > 0 && !bytes.HasSuffix(old, []byte(derivedMark)); n++ {
		kept := filename.Numbered(stemOf(name)+".kept.md", n)
		if free, err := isMissing(w.root, kept); err != nil {
			return err
		} else if free {
			change.Write(kept, old)
			break
		}
	}
	change.Write(name, content)
	return nil
}

func (s *Session) targetLine() string { return text.Line(strings.Join(s.Targets, ", ")) }

func (s *Session) findingsSummary(index *findingIndex) []byte {
	out := make([]byte, 0, 512+160*len(index.rows))
	out = fmt.Appendf(out, "# Findings Summary\n\n**Target:** %s  \n**Session:** %s\n\n## All Findings\n\n", s.targetLine(), s.ID)
	for _, row := range index.rows {
		for _, piece := range [...]string{"- [", row.severity, "] ", row.title, " - `", text.Line(row.file), "`"} {
			out = append(out, piece...)
		}
		if row.status != string(FindingOpen) {
			out = fmt.Appendf(out, " (%s)", row.status)
		}
		out = append(out, '\n')
	}
	if len(index.rows) == 0 {
		out = append(out, "None yet.\n"...)
	}
	return out
}

func (s *Session) readme(index *findingIndex) []byte {
	out := fmt.Appendf(nil, "# %s\n\n**Session:** %s  \n**Target:** %s  \n", text.Line(s.Name), s.ID, s.targetLine())
	if s.Objective != "" {
		out = fmt.Appendf(out, "**Objective:** %s  \n", text.Line(s.Objective))
	}
	out = fmt.Appendf(out, "**Started:** %s  \n**Status:** %s\n\n", s.Created.UTC().Format(notefile.TimeLayout), s.Status)
	out = append(out, "## Findings\n\n| Severity | Count |\n| --- | --- |\n"...)
	counts := index.counts()
	for _, severity := range Severities {
		out = fmt.Appendf(out, "| %s | %d |\n", severity, counts[severity])
	}
	return append(out, "\n## Files\n\n"+
		"- `session.json`: the targets and the rules\n"+
		"- `findings-summary.md`: every finding, most severe first\n"+
		"- `findings/`: each finding as Markdown, which you can edit, and as JSON\n"+
		"- `evidence/`, `pocs/`: attachments and proofs of concept\n"+
		"- `scratchpad/notes.md`: notes\n"+
		"- `logs/`: every request, command and change; `remit verify` checks it\n"...)
}
