package guard

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/remit/remit/internal/inspect"
)

const (
	repeatLimit  = 30
	repeatWindow = 10 * time.Second

	sideEffectLimit  = 5
	sideEffectWindow = 10 * time.Minute

	markSafe = "remit set safeEndpoints ENDPOINTS"
)

// inspect reads the request as the target would get it, with the session's headers and secrets in.
func (x *exchange) inspect() error {
	if x.pass.standing == supportHost {
		return nil
	}
	sent := &inspect.Request{Method: x.out.request.Method, Target: x.out.request.Target, Fields: x.out.request.Fields, Body: x.out.body}
	if x.req.Target != x.target.Path { // a whole URL, whose host is no path segment
		sent.Target, _, _ = (&request{Request: x.out.request}).split()
	}
	x.inspected.Store(sent)
	x.verdict = x.rules.inspector.Inspect(sent)
	return x.rules.permit(x.verdict)
}

func (r *rules) permit(v inspect.Verdict) error {
	if v.Destructive == "" || r.config.AllowDestructiveActions {
		return nil
	}
	return refuse(reasonDestructive, v.Destructive, markSafe+", or remit set allowDestructiveActions true")
}

// refusedBy decides an exchange that is under way again, when the rules have changed.
func (x *exchange) refusedBy(r *rules) error {
	if err := r.stillAllows(x.target, x.addr.Load(), false); err != nil {
		return err
	}
	if sent := x.inspected.Load(); sent != nil {
		return r.permit(r.inspector.Inspect(sent))
	}
	return nil
}

// count refuses a request that has been sent too often.
func (x *exchange) count() error {
	if x.pass.standing == supportHost {
		return nil
	}
	if err := x.countSideEffect(); err != nil {
		return err
	}
	return x.countRepeat()
}

func (x *exchange) countSideEffect() error {
	if x.verdict.SideEffect == "" {
		return nil
	}
	return x.admit("effect "+x.target.Host.String()+" "+x.verdict.Endpoint, sideEffectLimit, sideEffectWindow, func() *refusal {
		why := fmt.Sprintf("this endpoint %s, and has had %d requests in %g minutes", x.verdict.SideEffect, sideEffectLimit, sideEffectWindow.Minutes())
		return refuse(reasonSideEffect, why, markSafe)
	})
}

func (x *exchange) countRepeat() error {
	unread := !x.held.whole && x.held.data == nil // gRPC calls that differ would all look the same
	if x.rules.config.AllowRateLimitTesting || unread {
		return nil
	}
	body := sha256.Sum256(x.held.data)
	key := "repeat " + x.req.Method + " " + x.req.Get("Host") + " " + string(x.req.route.appendURL(nil, x.req.Target)) + string(body[:])
	return x.admit(key, repeatLimit, repeatWindow, func() *refusal {
		why := fmt.Sprintf("the same request was sent %d times in %v", repeatLimit, repeatWindow)
		return refuse(reasonRepeat, why, "remit set allowRateLimitTesting true")
	})
}

// admit counts one event across all the session's processes.
func (x *exchange) admit(key string, limit int, window time.Duration, otherwise func() *refusal) error {
	ok, err := x.g.admit(key, limit, window)
	if ok && err == nil {
		return nil
	}
	if refused, is := errors.AsType[*refusal](err); is {
		return refused
	}
	refused := otherwise()
	if err != nil {
		refused.why = err.Error()
	}
	return refused
}
