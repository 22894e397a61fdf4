package web

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/text"
)

const maxSubject = 400

// step is how long a page reads the log before it shows what it has. The script asks for the rest in longer steps.
func (c *call) step() time.Duration {
	if c.fromScript() {
		return 300 * time.Millisecond
	}
	return 20 * time.Millisecond
}

func activityKinds() []audit.Kind {
	return []audit.Kind{audit.HTTP, audit.Connection, audit.DNS, audit.Command}
}

// A view is a choice of what the list of traffic shows.
type view struct {
	Key, Name string
	filter    audit.Filter
}

func views() []view {
	only := func(kind audit.Kind) audit.Filter { return audit.Filter{Kinds: []audit.Kind{kind}} }
	return []view{
		{"", "All activity", audit.Filter{Kinds: activityKinds()}},
		{"refused", "Refused", audit.Filter{Refused: true}},
		{"http", "HTTP", only(audit.HTTP)},
		{"connection", "Connections", only(audit.Connection)},
		{"dns", "Look-ups", only(audit.DNS)},
		{"command", "Commands", only(audit.Command)},
		{"log", "The whole log", audit.Filter{}},
	}
}

type trafficPage struct {
	Filter   audit.Filter
	Show     string
	Views    []view
	Rows     []entryRow
	Found    int       // on this page, with its earlier steps
	Reached  time.Time // by a search that is not over
	Next     string    // the next step, or else the next page
	Newest   string
	Narrowed bool
	Problem  error
}

func (c *call) traffic() error {
	page := trafficPage{Show: c.field("show"), Views: views()}
	page.Filter = page.Views[0].filter
	for _, v := range page.Views {
		if v.Key == page.Show {
			page.Filter = v.filter
		}
	}
	f := &page.Filter
	f.Grep, f.Host, f.Actor = c.field("q"), strings.TrimSpace(c.field("host")), strings.TrimSpace(c.field("actor"))
	page.Narrowed = f.Grep+f.Host+f.Actor+page.Show != ""
	query := url.Values{"q": {f.Grep}, "host": {f.Host}, "actor": {f.Actor}, "show": {page.Show}}
	if c.field("before") != "" {
		page.Newest = "traffic?" + query.Encode()
	}

	earlier := 0
	if c.fromScript() {
		found, _ := strconv.Atoi(c.field("found"))
		earlier = max(0, min(found, pageRows-1))
	}
	var entries []*audit.Entry
	entries, page.Reached, page.Problem = c.session.Log().NewestWithin(c.step(), *f, c.field("before"), pageRows-earlier)
	page.Rows, page.Found = c.entryRows(entries), earlier+len(entries)
	switch {
	case page.Found == pageRows:
		query.Set("before", entries[len(entries)-1].ID)
	case !page.Reached.IsZero():
		query.Set("before", page.Reached.Format(time.RFC3339Nano))
		query.Set("found", strconv.Itoa(page.Found))
	}
	if query.Has("before") {
		page.Next = "traffic?" + query.Encode()
	}
	return c.renderOrPart("traffic", "results", page)
}

// An entryRow is an entry in a list.
type entryRow struct {
	*audit.Entry
	Subject, Outcome string
	Tone             describe.Tone
}

func newEntryRow(e *audit.Entry) entryRow {
	outcome, tone := describe.Outcome(e)
	return entryRow{e, describe.Subject(e), outcome, tone}
}

func (c *call) entryRows(entries []*audit.Entry) []entryRow {
	rows := make([]entryRow, len(entries))
	for i, e := range entries {
		rows[i] = newEntryRow(c.reader.Entry(e))
		if subject := rows[i].Subject; len(subject) > maxSubject {
			rows[i].Subject = subject[:text.CharacterStart(subject, maxSubject)] + "…"
		}
	}
	return rows
}

func (r entryRow) Bytes() int        { return int(r.ReplyBody.Size) }
func (r entryRow) Milliseconds() int { return int(r.Took.Milliseconds()) }

// Clock has the date too, unless that is today.
func (r entryRow) Clock() string {
	t := r.Time.Local()
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}
