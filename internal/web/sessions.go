package web

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/remit/remit"
)

// manySessions take so long to read that a page starts from the last reading, or from a glance.
const manySessions = 1000

type catalog struct{ last atomic.Pointer[survey] }

type survey struct {
	sessions []*remit.Session
	skipped  int
	unread   int // folders, after a glance
}

type sessionsPage struct {
	Query, Status, Home string
	Statuses            []remit.Status
	Rows                []sessionRow
	Sheet               sheet[*remit.Session]
	All, Skipped        int
	Stale               bool
}

type sessionRow struct {
	*remit.Session
	Findings []severityCount
	Problem  error
}

type severityCount struct {
	Severity remit.Severity
	Count    int
}

func (c *call) sessions() error {
	known, stale, err := c.knownSessions()
	if err != nil {
		return err
	}
	page := sessionsPage{
		Query: c.field("q"), Status: c.field("status"), Statuses: []remit.Status{remit.Active, remit.Paused, remit.Closed},
		Home: c.store.Home(), All: len(known.sessions) + known.unread, Skipped: known.skipped, Stale: stale,
	}
	search, status := searchFor(page.Query), remit.Status(page.Status)
	page.Sheet = sheetOf(c, "./", slices.DeleteFunc(slices.Clone(known.sessions), func(s *remit.Session) bool {
		return status != "" && s.Status != status || !search.finds(append([]string{s.Name, s.ID, s.Objective}, s.Targets...)...)
	}))
	page.Sheet.Total += known.unread
	for _, s := range page.Sheet.Items {
		page.Rows = append(page.Rows, c.sessionRow(s))
	}
	return c.renderOrPart("sessions", "list", page)
}

// knownSessions reads them all, unless there are many and the script will ask again.
func (c *call) knownSessions() (_ *survey, stale bool, _ error) {
	switch last := c.catalog.last.Load(); {
	case c.fromScript():
	case last != nil && len(last.sessions) > manySessions:
		return last, true, nil
	case last == nil && c.r.URL.RawQuery == "":
		// More than a page holds, so that it leads on to the next even if some folders are no sessions.
		if newest, folders, _ := c.store.Glance(2 * pageRows); folders > manySessions && len(newest) > pageRows {
			return &survey{sessions: newest, unread: folders - len(newest)}, true, nil
		}
	}
	sessions, skipped, err := c.store.Survey()
	if err != nil {
		return nil, false, err
	}
	known := &survey{sessions: sessions, skipped: len(skipped)}
	c.catalog.last.Store(known)
	return known, false, nil
}

func (c *call) sessionRow(s *remit.Session) sessionRow {
	if err := c.hideSecretsOf(s); err != nil { // its name could hold one
		return sessionRow{Session: &remit.Session{ID: s.ID, Status: s.Status, Created: s.Created}, Problem: err}
	}
	counts, err := s.FindingCounts()
	row := sessionRow{Session: s, Problem: err}
	for _, severity := range remit.Severities {
		if counts[severity] > 0 {
			row.Findings = append(row.Findings, severityCount{severity, counts[severity]})
		}
	}
	return row
}

func (r sessionRow) Title() string { return cmp.Or(r.Name, r.ID) }
