package faults

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/remit/remit"
)

// fileTickets also takes up the findings of runs that were cut short, since only they are critical.
func fileTickets(e *engagement, name string) []command {
	state, err := e.session().StateDir()
	e.Check(err)
	intents, err := filepath.Glob(state + "/ticket-*")
	e.Check(err)
	for _, intent := range intents { // or the run would wait a minute for a ticket that may yet appear
		e.Check(os.Chtimes(intent, time.Time{}, longAgo))
	}
	return []command{
		{line: "finding add --severity critical --title " + name, makes: facts{"finding " + name: "open"}},
		{line: "ticket gitlab --severity critical --project acme/web/shop --url " + e.tracker.URL, makes: facts{"ticket " + name: "filed"}},
	}
}

func (e *engagement) readTickets(f remit.Finding, found facts) {
	var issues int
	for _, title := range e.tracker.Titles() {
		if strings.Contains(title, f.Title) {
			issues++
		}
	}
	if issues > 1 || issues < len(f.Tickets) {
		e.Errorf("finding %s has %d issues, and links to %q", f.Title, issues, f.Tickets)
	}
	found["ticket "+f.Title] = strings.Repeat("filed", len(f.Tickets))
}
