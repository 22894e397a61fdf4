package ticket

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/remit/remit"
)

// A marker ties a ticket to its finding, and tells what was last sent. It lies where no
// finding's text can: on the first line of Markdown, or in a property of a Jira issue.
type marker struct {
	Finding string `json:"finding"`
	Text    string `json:"text"`
	Phase   string `json:"phase"`
}

// Between these phases lies one for each retest that reproduced the finding.
const (
	active  = "active"
	settled = "settled"
)

const markerLine = "<!-- remit %s %s %s -->"

func digest(values ...any) string { return fmt.Sprintf("%.12x", sha256.Sum256(encode(values))) }

func (m marker) above(markdown any) string {
	return fmt.Sprintf(markerLine+"\n\n%s", m.Finding, m.Text, m.Phase, markdown)
}

func markerIn(markdown string) (m marker) {
	first, _, _ := strings.Cut(markdown, "\n")
	if _, err := fmt.Sscanf(first, markerLine, &m.Finding, &m.Text, &m.Phase); err != nil {
		return marker{}
	}
	return m
}

func phase(f remit.Finding) string {
	switch {
	case f.Status == remit.FindingFixed, f.Status == remit.FindingAccepted, f.Status == remit.FindingFalsePositive:
		return settled
	case f.Retest != nil && f.Retest.Verdict == remit.VerdictReproduced:
		return "reproduced" + strconv.FormatInt(f.Retest.Time.Unix(), 10)
	}
	return active
}

// moveFor follows news of the finding only, so a ticket that its team closed or reopened stays so.
func (t ticket) moveFor(f remit.Finding) move {
	was, now := t.marker.Phase, phase(f)
	switch {
	case was == now, t.closed == (now == settled):
		return stay
	case f.Status == remit.FindingFixed:
		return resolve
	case now == settled:
		return dismiss
	case was == settled, now != active:
		return reopen
	}
	return stay
}
