package guard

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/http1"
)

// describe fills in the request's entry, with references where its secrets are.
func (x *exchange) describe() {
	k, e := x.rules.keyring, &x.entry
	e.Kind, e.Actor, e.Task, e.Role = audit.HTTP, x.g.actor, x.g.task(), x.req.route.role
	e.Method, e.Host, e.Rule = x.req.Method, x.target.Host.String(), x.pass.rule
	if x.pass.standing == supportHost {
		e.Kind, e.Method, e.URL, e.Unread = audit.Connection, "", "tcp://"+x.target.HostPort(), unreadSupport
		return
	}
	e.URL = string(k.inRecord(x.scratch.url.fill(func(b []byte) []byte { return x.req.route.appendURL(b, x.target.Path) })))
	if e.Head, e.Added = x.out.shownHead, x.out.added; e.Head == nil {
		e.Head = k.inRecord(x.req.Append(nil))
	}
	switch {
	case x.req.Has("Upgrade"):
		e.Unread = "what follows an upgrade"
	case x.held.whole || x.req.Length == 0 || x.verdict.Unread != "":
		e.Unread = x.verdict.Unread
	case x.held.data == nil:
		e.Unread = "the body"
	default:
		e.Unread = "the body past 8 MiB"
	}
}

const unreadSupport = "everything: a support host"

// logAhead puts the request on the record. Nothing is sent unless it succeeds.
func (x *exchange) logAhead() (err error) {
	x.describe()
	x.entry.Allowed = true
	if x.held.whole && x.pass.standing != supportHost {
		x.entry.Body, err = x.g.log.Put(x.out.shownBody)
	}
	if err == nil {
		err = x.g.log.Begin(&x.entry)
	}
	if err != nil {
		x.entry.ID = ""
		return logFailed(err)
	}
	x.g.tally.requests.Add(1)
	return nil
}

// logRefusal records and counts a refusal. One that cannot be recorded is refused all the same.
func (g *Guard) logRefusal(e *audit.Entry, refused *refusal) {
	scrubber := g.rules.Load().keyring.scrubber
	refused = refuse(refused.reason, scrubber.String(refused.why), refused.remedy)
	e.Allowed, e.Reason, e.Rule, e.Status = false, refused.reason, refused.why, http.StatusUnavailableForLegalReasons
	_ = g.log.Record(e)
	what := e.URL
	if e.Kind == audit.DNS {
		what = "to look up " + e.Host
	} else if e.Method != "" {
		what = e.Method + " " + what
	}
	g.tally.countRefusal(what, refused)
}

// A recording keeps the bodies that pass after an entry is written.
type recording struct {
	sent, received *tap
	waitForReply   func() // for a reply that is recorded beside the tool's reading
	heldReply      heldBody
	unstored       error // why a whole reply is not on the record
}

// A tap stores a stream, without its secrets.
type tap struct {
	io.Writer
	flush func() error
	blob  *audit.BlobWriter
}

func (g *Guard) newTap(k *keyring) *tap {
	blob := g.log.NewBlob()
	if k == nil || k.scrubber == nil {
		return &tap{Writer: blob, blob: blob}
	}
	scrubbed := k.scrubber.Writer(blob)
	return &tap{scrubbed, scrubbed.Close, blob}
}

func (t *tap) finish(stored *audit.Blob) (err error) {
	if t == nil {
		return nil
	}
	if t.flush != nil {
		_ = t.flush() // a blob takes every write
	}
	*stored, err = t.blob.Finish()
	return err
}

// receive makes the target's reply ready for the tool, and has it recorded as it is read.
func (x *exchange) receive(from *reply) (*reply, error) {
	x.outcome.Status = from.Status
	if x.pass.standing == supportHost {
		return from, nil
	}
	if x.g.options.ForPerson && x.rules.keyring.scrubber != nil {
		return x.recordBeside(from), nil
	}
	return x.recorded(from)
}

func (x *exchange) recorded(from *reply) (*reply, error) {
	to, err := x.hideSecrets(from)
	if err != nil {
		return nil, err
	}
	x.outcome.ReplyHead = x.scratch.gotHead.fill(to.Append)
	if to.whole != nil {
		x.outcome.ReplyBody, x.record.unstored = x.g.log.Put(to.whole)
	} else if to.Length != 0 {
		x.record.received = x.g.newTap(nil)
		to.body = source{io.TeeReader(to.body, x.record.received), to.body.Trailer}
	}
	return to, nil
}

// recordBeside leaves the reply as it is, and records a copy without its secrets.
func (x *exchange) recordBeside(from *reply) *reply {
	head := *from.Response
	head.Fields = slices.Clone(head.Fields)
	copied, feed := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		if hidden, err := x.recorded(&reply{Response: &head, body: source{Reader: copied}}); err == nil {
			_, _ = io.Copy(io.Discard, hidden.body) // the tool's own reading reports what breaks
		}
		_, _ = io.Copy(io.Discard, copied)
	}()
	x.record.waitForReply = func() { _ = feed.Close(); <-done }
	return &reply{Response: from.Response, body: source{io.TeeReader(from.body, feed), from.body.Trailer}, atHand: from.atHand}
}

func (x *exchange) logEnd(failure error) {
	if x.record.waitForReply != nil {
		x.record.waitForReply()
	}
	x.record.heldReply.release()
	if x.entry.ID == "" {
		return
	}
	var trailer http1.Fields
	if x.outcome.ReplyHead != nil && failure == nil {
		trailer = x.reply.body.Trailer()
	}
	if len(trailer) > 0 {
		x.outcome.ReplyTrailer = x.rules.keyring.scrubber.Bytes(trailer.Append(nil))
	}
	x.g.end(x.entry.ID, &x.outcome, x.record, x.sentAt, x.rules.keyring.scrubError(failure))
}

// end writes an entry's outcome. The traffic has passed by now, so a log that
// fails here shows as the next request's refusal.
func (g *Guard) end(id string, outcome *audit.Outcome, record recording, since time.Time, failure error) {
	if errors.Is(failure, errHungUp) {
		failure = nil
	}
	sentErr, receivedErr := record.sent.finish(&outcome.StreamedBody), record.received.finish(&outcome.ReplyBody)
	if err := errors.Join(failure, sentErr, receivedErr, record.unstored); err != nil && outcome.Error == "" {
		outcome.Error = err.Error()
	}
	if !since.IsZero() {
		outcome.Took = time.Since(since)
	}
	_ = g.log.End(id, outcome)
}
