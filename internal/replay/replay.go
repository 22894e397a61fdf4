// Package replay sends recorded requests again, through the guard and with today's
// credentials, and says whether a finding is still there.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/inspect"
)

// Options are the operator's choices for a replay.
type Options struct {
	// From is the session that holds the findings and requests, if it is another.
	From *remit.Session
	// AllowWrites sends requests that change state too. The session's rules still hold.
	AllowWrites bool
	// Role replaces the login that each request was recorded with.
	Role string
}

// A Replayer sends under one session's rules. It is not safe for concurrent use.
type Replayer struct {
	Options
	session   *remit.Session
	guard     *guard.Guard
	inspector inspect.Inspector
	refs      references
	copies    map[string]string // the ID here of each finding of From; see counterpart
	broken    error             // the log failed, so no verdict can be trusted
}

// New starts a guard for the session. The caller must Close it.
func New(s *remit.Session, o Options) (r *Replayer, err error) {
	if s.Status == remit.Closed { // every request would be refused, and that would replace the last verdicts
		return nil, fmt.Errorf("%w: the session is closed: retest in a new one, with `remit replay --from %s`", remit.ErrInvalid, s.ID)
	}
	if o.From == nil || o.From.ID == s.ID {
		o.From = s
	}
	r = &Replayer{Options: o, session: s}
	if r.refs, err = referencesBetween(o.From, s); err != nil {
		return nil, err
	}
	if r.inspector, err = inspect.New(nil, s.Config.SideEffectEndpoints); err != nil {
		return nil, err
	}
	r.guard, err = guard.New(s, guard.Options{Role: o.Role})
	return r, err
}

// Close stops the guard.
func (r *Replayer) Close() error { return r.guard.Close() }

// A Result is the verdict on one finding.
type Result struct {
	Finding string              `json:"finding"` // its ID in the session that it came from
	Title   string              `json:"title"`
	Status  remit.FindingStatus `json:"status"`           // from now on
	KeptIn  string              `json:"keptIn,omitempty"` // the finding of this session that holds the verdict
	remit.Retest
}

// Choose gives the named findings, or with no names, all but the false positives.
func Choose(s *remit.Session, names ...string) ([]remit.Finding, error) {
	if len(names) == 0 {
		all, err := s.Findings()
		return slices.DeleteFunc(all, func(f remit.Finding) bool { return f.Status == remit.FindingFalsePositive }), err
	}
	var chosen []remit.Finding
	for _, name := range names {
		f, err := s.Finding(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chosen, func(g remit.Finding) bool { return g.ID == f.ID }) {
			chosen = append(chosen, f)
		}
	}
	return chosen, nil
}

// Finding sends a finding's requests again in the order of the log, and keeps the verdict.
func (r *Replayer) Finding(ctx context.Context, f remit.Finding) (Result, error) {
	t := &trial{Replayer: r, finding: f, expect: f.Expect}
	t.expect.Body = string(r.refs.update([]byte(f.Expect.Body)))
	verdict, detail := t.run(ctx)
	if err := cmp.Or(ctx.Err(), r.broken); err != nil {
		return Result{}, err
	}
	retest := remit.Retest{Verdict: verdict, Time: time.Now().UTC().Truncate(time.Millisecond), Detail: detail, Requests: t.sent}
	result := Result{Finding: f.ID, Title: f.Title, Status: f.Status, Retest: retest}
	kept, err := t.keep(retest)
	if err != nil {
		return result, fmt.Errorf("finding %s is %s, but that was not recorded: %w", f.ID, verdict, err)
	}
	if kept.ID != "" {
		result.KeptIn, result.Status = kept.ID, kept.Status
	}
	return result, nil
}

func wasSent(e *audit.Entry) bool { return e.Kind == audit.HTTP && e.Allowed }

// patience bounds a reply that never ends, and leaves room for a target that is made to sleep.
const patience = 2 * time.Minute

// resend gives an error unless the target itself answered. The ID is of whatever was logged.
func (r *Replayer) resend(ctx context.Context, x *exchange) (now *exchange, id string, err error) {
	if x.Body.Cut {
		return nil, "", fmt.Errorf("the log holds only the start of what %s sent", x)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	e := x.Entry
	e.Head = x.request.Append(nil)
	if id, err = r.guard.Resend(ctx, &e, x.sent); err != nil {
		if errors.Is(err, guard.ErrNotRecorded) {
			r.broken = err
		}
		return nil, id, fmt.Errorf("%s failed: %w", x, err)
	}
	log := r.session.Log()
	entry, err := log.Get(id)
	switch {
	case err != nil:
	case !entry.Allowed:
		err = fmt.Errorf("remit refused %s (%s): %s", x, entry.Reason, entry.Rule)
	case entry.Status == 0:
		err = fmt.Errorf("%s failed: %s", x, entry.Error)
	default:
		now, err = load(log, entry)
	}
	return now, id, err
}

// changesState goes by the method, by a method that the request asks for in its place,
// and by what the guard knows to destroy something or to have a side effect.
func (r *Replayer) changesState(x *exchange) bool {
	methods := []string{x.Method, x.query().Get("_method")}
	for _, name := range []string{"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"} {
		methods = append(methods, x.request.Get(name))
	}
	writes := func(method string) bool {
		return !slices.Contains([]string{"", "GET", "HEAD", "OPTIONS", "TRACE"}, strings.ToUpper(method))
	}
	verdict := r.inspector.Inspect(&inspect.Request{Method: x.Method, Target: x.target(), Fields: x.request.Fields, Body: x.sent})
	return slices.ContainsFunc(methods, writes) || verdict.Destructive != "" || verdict.SideEffect != ""
}
