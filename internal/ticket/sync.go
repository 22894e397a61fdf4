package ticket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/report"
)

const (
	// settling is how long a service may go on making a ticket after its client has gone.
	settling = time.Minute
	// slack allows for wrong clocks and time zones.
	slack = 48 * time.Hour
)

// ErrPublic means that anybody can read the project.
var ErrPublic = errors.New("is public, so its tickets may show weaknesses to anybody: choose a private project, or give --allow-public")

// Options choose what a run does.
type Options struct {
	Findings    []string       // whole IDs; none means all
	Severity    remit.Severity // the least that gets a new ticket, if set
	DryRun      bool
	AllowPublic bool
	Refile      bool         // replace tickets that are gone
	Tell        func(string) // of a wait
	Done        func(Result) // after each finding
}

// An Action is what was done for a finding, or in a dry run what would be.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Closed    Action = "closed"
	Reopened  Action = "reopened"
	Unchanged Action = "unchanged"
	Skipped   Action = "skipped"
	Failed    Action = "failed"
)

// A Result tells of one finding.
type Result struct {
	Finding string `json:"finding"`
	Title   string `json:"title"`
	Action  Action `json:"action"`
	URL     string `json:"url,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Draft   *Draft `json:"draft,omitempty"` // in a dry run
}

type run struct {
	*Tracker
	Options
	session *remit.Session
	state   *os.Root
	marked  map[string]ticket // by their markers' Finding
	taken   map[string]bool   // the IDs of tickets that have a finding
}

// Sync brings the tracker in line with the session. A finding that the tracker refuses is a
// Failed result. Any other failure ends the run, and the next run goes on from there.
func (t *Tracker) Sync(ctx context.Context, s *remit.Session, o Options) error {
	t.api.tell = o.Tell
	if public, err := t.public(ctx); err != nil {
		return err
	} else if public && !o.AllowPublic {
		return fmt.Errorf("%s %w", t.Name, ErrPublic)
	}
	dir, err := s.StateDir()
	if err != nil {
		return err
	}
	lock := filepath.Join(dir, "tickets.lock")
	unlock, err := durable.TryLock(lock)
	if errors.Is(err, durable.ErrLocked) {
		o.Tell("waiting for another run of 'remit ticket'")
		unlock, err = durable.Lock(lock)
	}
	if err != nil {
		return err
	}
	defer unlock()
	r := run{Tracker: t, Options: o, session: s}
	if r.state, err = durable.OpenDir(dir); err != nil {
		return err
	}
	defer r.state.Close()

	findings, err := presented(s)
	if err != nil {
		return err
	}
	if err := r.survey(ctx, findings); err != nil {
		return err
	}
	for _, f := range findings {
		if len(o.Findings) > 0 && !slices.Contains(o.Findings, f.ID) {
			continue
		}
		result, err := r.finding(ctx, f)
		result.Finding, result.Title = f.ID, f.Title
		if f.Status == remit.FindingFalsePositive { // it has no title to go by
			result.Reason = cmp.Or(result.Reason, string(f.Status))
		}
		if hasStatus(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity) {
			result.Action, result.Reason = Failed, err.Error()
		} else if err != nil {
			return fmt.Errorf("finding %s: %w", f.ID, err)
		}
		o.Done(result)
	}
	return nil
}

// presented gives the report's findings, and then the false positives with none of their text.
func presented(s *remit.Session) ([]report.Finding, error) {
	model, err := report.Build(s, time.Now())
	if err != nil {
		return nil, err
	}
	stored, err := s.Findings()
	if err != nil {
		return nil, err
	}
	findings, byID := model.Findings, map[string]remit.Finding{}
	for _, f := range stored {
		byID[f.ID] = f
	}
	for i, f := range findings {
		findings[i].Problem, findings[i].Tickets = byID[f.ID].Problem, byID[f.ID].Tickets
		delete(byID, f.ID)
	}
	for _, f := range stored {
		if byID[f.ID].Status == remit.FindingFalsePositive {
			var withdrawn report.Finding
			withdrawn.ID, withdrawn.Status, withdrawn.Tickets = f.ID, f.Status, f.Tickets
			findings = append(findings, withdrawn)
		}
	}
	return findings, nil
}

func (r *run) key(f report.Finding) string { return digest(r.session.ID, f.ID) }

// intent names a file that exists from just before a ticket is asked for until the answer is known.
func (r *run) intent() string { return "ticket-" + digest(r.Name) }

// survey lists the tickets. If a run ended without an answer, it gives that ticket time to appear.
func (r *run) survey(ctx context.Context, findings []report.Finding) error {
	tickets, err := r.list(ctx, r.session.Created.Add(-slack))
	if err != nil {
		return err
	}
	r.marked, r.taken = map[string]ticket{}, map[string]bool{}
	for _, t := range slices.Backward(tickets) { // the oldest is the original
		r.marked[t.marker.Finding] = t
	}
	for _, f := range findings {
		if t, ok := r.marked[r.key(f)]; ok {
			r.taken[t.id] = true
		}
	}
	asked, err := r.state.Stat(r.intent())
	if r.DryRun || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	key, err := r.state.ReadFile(r.intent())
	if err != nil {
		return err
	}
	left := min(settling-r.api.now().Sub(asked.ModTime()), settling)
	if _, found := r.marked[string(key)]; found || left <= 0 {
		return r.state.Remove(r.intent())
	}
	if err := r.api.wait(ctx, left, "the last run asked for a ticket that may yet appear"); err != nil {
		return err
	}
	if err := r.state.Remove(r.intent()); err != nil {
		return err
	}
	return r.survey(ctx, findings)
}

func (r *run) finding(ctx context.Context, f report.Finding) (Result, error) {
	link := f.Tickets[r.Name]
	if f.Problem != "" {
		return Result{Action: Failed, URL: link, Reason: "its files cannot be read in full: " + f.Problem}, nil
	}
	t, found := r.marked[r.key(f)]
	if id := url.PathEscape(path.Base(link)); !found && link != "" && !r.taken[id] {
		var err error
		t, err = r.get(ctx, id)
		gone := hasStatus(err, http.StatusMovedPermanently, http.StatusNotFound, http.StatusGone)
		switch {
		case gone && !r.Refile:
			return Result{Action: Skipped, URL: link, Reason: "its ticket is deleted, moved or hidden: --refile makes another"}, nil
		case err != nil && !gone:
			return Result{}, err
		case !gone && t.marker == marker{}:
			return Result{Action: Skipped, URL: link, Reason: "somebody has replaced the ticket's text, marker and all"}, nil
		}
		found, r.taken[id] = !gone, true
	}
	if found {
		return r.refresh(ctx, f, t)
	}
	return r.file(ctx, f)
}

func (r *run) file(ctx context.Context, f report.Finding) (Result, error) {
	switch {
	case phase(f.Finding) == settled:
		return Result{Action: Skipped, Reason: string(f.Status)}, nil
	case f.OutOfScope && len(r.Findings) == 0:
		return Result{Action: Skipped, Reason: "outside the scope"}, nil
	case r.Severity != "" && f.Severity.Rank() > r.Severity.Rank():
		return Result{Action: Skipped, Reason: "below --severity"}, nil
	}
	d := r.draft(r.key(f), f)
	if r.DryRun {
		return Result{Action: Created, Draft: &d}, nil
	}
	if err := durable.WriteFile(r.state, r.intent(), []byte(r.key(f))); err != nil {
		return Result{}, err
	}
	t, err := r.create(ctx, d)
	if err == nil || didNothing(err) {
		defer r.state.Remove(r.intent()) //nolint:errcheck // left behind, it costs one wait at most
	}
	if err != nil {
		return Result{}, err
	}
	r.taken[t.id] = true
	return Result{Action: Created, URL: t.url}, r.keepLink(f, t)
}

func (r *run) refresh(ctx context.Context, f report.Finding, t ticket) (Result, error) {
	d, m := r.draft(r.key(f), f), t.moveFor(f.Finding)
	result := Result{Action: [...]Action{stay: Updated, reopen: Reopened, resolve: Closed, dismiss: Closed}[m], URL: t.url}
	switch {
	case d.marker == t.marker:
		result.Action = Unchanged
	case r.DryRun:
		result.Draft = &d
	default:
		if err := r.update(ctx, t, d, m); err != nil {
			return result, err
		}
	}
	return result, r.keepLink(f, t)
}

// keepLink leaves a closed session as it is. Its tickets are found by their markers.
func (r *run) keepLink(f report.Finding, t ticket) error {
	if r.DryRun || f.Tickets[r.Name] == t.url || r.session.Status == remit.Closed {
		return nil
	}
	_, err := r.session.EditFinding(f.ID, func(f *remit.Finding) error {
		links := map[string]string{}
		maps.Copy(links, f.Tickets)
		links[r.Name], f.Tickets = t.url, links
		return nil
	})
	return err
}
