package guard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/internal/inspect"
	"github.com/remit/remit/scope"
)

// An exchange takes one request through the pipeline. Its adapter passes the
// reply on to the tool, and then calls finish.
type exchange struct {
	*lane
	req    *request
	target scope.Target
	addr   atomic.Pointer[netip.Addr] // once connected

	rules *rules
	pass  pass
	held  heldBody // the start of the request's body, which the checks read
	out   outgoing
	addrs addresses

	inspected atomic.Pointer[inspect.Request] // for when the rules change
	verdict   inspect.Verdict

	sentTrailer atomic.Pointer[[]byte] // as the log shows it

	entry   audit.Entry
	wholeID string // of an entry that was written whole, and gets no end
	outcome audit.Outcome
	record  recording
	sentAt  time.Time
	sending sending
	reply   *reply
	failure error // why the reply is the guard's own
	begun   bool
}

// exchange always gives a reply: the target's, or the guard's own.
func (g *Guard) exchange(ctx context.Context, req *request) *exchange {
	return g.newLane(ctx, nil).start(req)
}

func (l *lane) start(req *request) *exchange {
	g, x := l.g, &l.current
	x.lane, x.req = l, req
	path, authority, err := req.split()
	req.route = g.aimAt(req.route, cmp.Or(req.route.serverName, req.Get("Host")))
	x.target = scope.Target{Scheme: req.route.scheme(), Host: req.route.host, Port: req.route.port, Path: path}
	if req.flaw == nil {
		req.flaw = err
	}
	if x.begun = g.flows.add(&x.flow); !x.begun {
		x.reply, x.failure = ownReply(errStopped), errStopped
		return x
	}
	g.tally.exchanging.Add(1)

	err = x.run(authority)
	if errors.Is(err, errStaleLink) && x.canRepeat() { // as any client would, and on the record
		x.logEnd(err)
		x.entry, x.outcome = audit.Entry{}, audit.Outcome{}
		err = x.run(authority)
	}
	if err != nil {
		x.fail(err)
	}
	return x
}

func (x *exchange) run(authority string) error {
	if err := x.check(authority); err != nil {
		return err
	}
	if err := x.waitTurn(); err != nil {
		return err
	}
	if x.g.rules.Load() != x.rules { // they changed during the wait
		if err := x.check(authority); err != nil {
			return err
		}
	}
	if err := x.count(); err != nil {
		return err
	}
	if err := x.logAhead(); err != nil {
		return err
	}
	reply, err := x.send()
	if err != nil {
		return err
	}
	x.reply, err = x.receive(reply)
	return err
}

// check holds the request against the present rules, and works out what to send.
func (x *exchange) check(authority string) (err error) {
	r := x.g.rules.Load()
	x.rules = r
	var refused *refusal
	if x.pass, refused = r.decide(x.target); refused != nil {
		return refused
	}
	if x.req.flaw != nil {
		return x.req.flaw
	}
	to := recipient{pass: x.pass, route: x.req.route}
	for i, name := range [...]string{x.req.Get("Host"), x.req.route.serverName, authority} {
		var foreign bool
		if to.named[i], foreign, refused = r.decideName(x.pass, name); refused != nil {
			return refused
		}
		to.foreign = to.foreign || foreign
	}
	if err := x.holdBody(); err != nil {
		return err
	}
	spare := &x.scratch
	if x.inspected.Load() != nil { // a change of the rules may be reading the first form
		spare = new(scratch)
	}
	if x.out, err = r.keyring.prepare(x.req, x.held.data, to, spare); err != nil {
		return err
	}
	if err := x.inspect(); err != nil {
		return err
	}
	x.addrs, err = r.resolve(x.ctx, x.pass, x.req.route)
	return err
}

func (x *exchange) holdBody() (err error) {
	switch {
	case x.held.whole || x.held.data != nil:
		return nil
	case x.req.Length == 0:
		x.held.whole = true
		return nil
	}
	if x.req.HasToken("Expect", "100-continue") { // the checks need the body before the target can be asked
		x.req.inform(http1.NewResponse("HTTP/1.1", http.StatusContinue))
	}
	if isGRPC(x.req.Fields) && x.req.route.protocol == http2Protocol { // its calls may wait on their replies
		return nil
	}
	body := x.req.body
	defer context.AfterFunc(x.ctx, func() { _ = body.Close() })()
	if x.held, err = x.hold(x.g.held.requests, body, x.req.Length); err != nil {
		return badRequest(errors.New("its body could not be read: " + err.Error()))
	}
	return nil
}

func (x *exchange) canRepeat() bool {
	return x.held.whole && x.ctx.Err() == nil && slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, x.req.Method)
}

// fail answers the tool in the target's place.
func (x *exchange) fail(err error) {
	if x.ctx.Err() != nil {
		err = context.Cause(x.ctx)
	}
	refused, isRefusal := errors.AsType[*refusal](err)
	if isRefusal && x.entry.ID == "" {
		x.describe()
		x.g.logRefusal(&x.entry, refused)
		x.wholeID, x.entry.ID = x.entry.ID, ""
	} else {
		err = x.rules.keyring.scrubError(err)
		if x.entry.ID == "" {
			x.describe()
			x.entry.Allowed, x.entry.Error = true, err.Error()
			_ = x.g.log.Record(&x.entry) // nothing was sent, and the tool is told why
			x.entry.ID = ""
		}
		x.outcome.Error = err.Error()
		if x.ctx.Err() == nil {
			x.g.tally.tell("unreachable", x.entry.Method+" "+x.entry.URL+" failed: "+err.Error())
		}
	}
	x.reply, x.failure = ownReply(err), err
}

// finish ends the exchange. The error is what kept the reply from reaching the tool whole.
func (x *exchange) finish(err error) {
	if !x.kept {
		defer x.close()
	}
	if !x.begun {
		return
	}
	if err != nil && x.ctx.Err() != nil {
		err = context.Cause(x.ctx)
	}
	x.endSending(cmp.Or(err, x.failure))
	if trailer := x.sentTrailer.Load(); trailer != nil {
		x.outcome.SentTrailer = *trailer
	}
	x.logEnd(err)
	x.held.release()
	if x.g.tally.exchanging.Add(-1) == 0 { // no later request is there to carry this entry to the file
		_ = x.g.log.Flush()
	}
	x.g.flows.forget(&x.flow)
}
