package replay

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/coding"
)

// The outcomes of a [Step].
const (
	Same    = "same"
	Differs = "differs"
	Skipped = "skipped"
	Failed  = "failed"
)

// A Step is one request of a stretch of the log, sent again.
type Step struct {
	Recorded  string `json:"recorded"`           // the old log entry
	Replayed  string `json:"replayed,omitempty"` // the new one
	Method    string `json:"method"`
	URL       string `json:"url"`
	Outcome   string `json:"outcome"`
	OldStatus int    `json:"oldStatus"`
	NewStatus int    `json:"newStatus,omitempty"`
	Detail    string `json:"detail,omitempty"` // why it was skipped or failed
	Diff      string `json:"diff,omitempty"`   // of the replies, in unified format
}

// Stretch sends the requests from one log entry to another again, in order. An empty
// ID stands for that end of the log as it is now.
func (r *Replayer) Stretch(ctx context.Context, first, last string) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		entries, err := between(r.From.Log(), first, last)
		if err != nil {
			yield(Step{}, err)
			return
		}
		cookies := renewedCookies{}
		for _, e := range entries {
			step := r.step(ctx, e, cookies)
			if err := cmp.Or(ctx.Err(), r.broken); !yield(step, err) || err != nil {
				return
			}
		}
	}
}

func between(log *remit.Log, first, last string) (entries []*remit.Entry, err error) {
	var filter audit.Filter
	for i, id := range []string{last, first} {
		if id == "" {
			continue
		}
		e, err := log.Get(id)
		if err != nil {
			return nil, fmt.Errorf("%w: %w: 'remit log' lists the IDs", remit.ErrInvalid, err)
		}
		if i == 1 {
			filter.Since = e.Time
		}
	}
	started := first == ""
	for e, err := range log.Entries(filter) {
		if err != nil {
			return nil, err
		}
		if started = started || e.ID == first; started && wasSent(e) {
			entries = append(entries, e)
		}
		if started && e.ID == last {
			return entries, nil
		}
	}
	if last != "" {
		return nil, fmt.Errorf("%w: log entry %s comes before %s: swap them", remit.ErrInvalid, last, first)
	}
	return entries, nil
}

func (r *Replayer) step(ctx context.Context, e *remit.Entry, cookies renewedCookies) Step {
	step := Step{Recorded: e.ID, Method: e.Method, URL: e.URL, OldStatus: e.Status, Outcome: Failed}
	then, err := load(r.From.Log(), e)
	if err == nil && !r.AllowWrites && r.changesState(then) {
		step.Outcome, step.Detail = Skipped, "it changes state: send it with --allow-writes"
		return step
	}
	var now *exchange
	if err == nil {
		now, step.Replayed, err = r.resend(ctx, cookies.putIn(r.today(then)))
	}
	if err != nil {
		step.Detail = err.Error()
		return step
	}
	cookies.learn(then, now)
	step.Outcome, step.NewStatus = Same, now.Status
	if step.Diff = udiff.Unified(then.ID, now.ID, then.comparable(), now.comparable()); step.Diff != "" {
		step.Outcome = Differs
	}
	return step
}

// volatile headers differ from one reply to the next, or only repeat what the body shows.
var volatile = strings.Fields(`date age expires etag last-modified content-length content-encoding transfer-encoding connection
	keep-alive x-request-id x-correlation-id x-runtime server-timing cf-ray x-amzn-requestid x-amzn-trace-id`)

// comparable gives the reply as text, without what changes by itself.
func (x *exchange) comparable() string {
	const longest = 256 << 10
	var headers []string
	for _, f := range x.reply {
		name, value := strings.ToLower(f.Name), f.Value
		if name == "set-cookie" {
			cookie, _, _ := strings.Cut(value, "=")
			attributes := slices.DeleteFunc(strings.Split(value, ";")[1:], func(a string) bool { return hasAny(a, []string{"expires="}) })
			value = cookie + "=…;" + strings.Join(attributes, ";")
		}
		if !slices.Contains(volatile, name) {
			headers = append(headers, name+": "+value+"\n")
		}
	}
	slices.Sort(headers)
	body := x.text()
	if len(body) > longest || coding.IsBinary(body) {
		body = fmt.Appendf(nil, "(%d bytes with SHA-256 %s)", len(x.body), x.ReplyBody.SHA256)
	}
	if x.partial != nil {
		body = fmt.Appendf(bytes.Clone(body), "\n(not whole: %v)", x.partial)
	}
	return fmt.Sprintf("%d\n%s\n%s\n", x.Status, strings.Join(headers, ""), bytes.ToValidUTF8(body, []byte("\uFFFD")))
}
