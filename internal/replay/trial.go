package replay

import (
	"context"
	"slices"

	"github.com/remit/remit"
)

// A trial is the replay of one finding.
type trial struct {
	*Replayer
	finding remit.Finding
	expect  remit.Expectation
	pairs   []pair
	sent    []string // the new log entries: one for each pair, and then the checks
}

// A pair is an exchange as it was recorded, and as it went today.
type pair struct{ then, now *exchange }

func (t *trial) run(ctx context.Context) (verdict, detail string) {
	recorded, err := t.cited()
	if err != nil {
		return remit.VerdictInconclusive, err.Error()
	}
	if len(recorded) == 0 {
		return remit.VerdictInconclusive, "it cites no request that was sent: add one with 'remit finding edit --request'"
	}
	if i := slices.IndexFunc(recorded, t.changesState); i >= 0 && !t.AllowWrites {
		return remit.VerdictSkipped, recorded[i].String() + " changes state: send it with --allow-writes"
	}
	cookies := renewedCookies{}
	for _, then := range recorded {
		now, err := t.send(ctx, cookies.putIn(t.today(then)))
		if err != nil {
			return remit.VerdictInconclusive, err.Error()
		}
		cookies.learn(then, now)
		t.pairs = append(t.pairs, pair{then, now})
	}
	return t.judge(ctx)
}

// cited leaves out commands, connections, and requests that the guard refused.
func (t *trial) cited() (recorded []*exchange, err error) {
	log := t.From.Log()
	for _, id := range t.finding.Requests {
		e, err := log.Get(id)
		if err != nil {
			return nil, err
		}
		if !wasSent(e) {
			continue
		}
		x, err := load(log, e)
		if err != nil {
			return nil, err
		}
		recorded = append(recorded, x)
	}
	slices.SortStableFunc(recorded, func(a, b *exchange) int { return a.Time.Compare(b.Time) })
	return recorded, nil
}

func (t *trial) send(ctx context.Context, x *exchange) (*exchange, error) {
	now, id, err := t.resend(ctx, x)
	if id != "" {
		t.sent = append(t.sent, id)
	}
	return now, err
}
