package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/secret"
)

// An agent is one connection's place in the session.
type agent struct {
	ctx     context.Context // ends when its client has gone
	dismiss context.CancelFunc
	calls   sync.WaitGroup

	mu       sync.Mutex
	name     string
	session  *remit.Session
	scrubber *secret.Scrubber // of that session's secrets
	seat     *remit.Seat      // nil until it has one
	roles    map[string]*role // by credential ID

	cookies heldCookies

	claiming sync.Mutex // held to change claim
	claim    atomic.Pointer[remit.Claim]
}

func newAgent(session *remit.Session, name string) *agent {
	a := &agent{name: name, session: session, roles: map[string]*role{}}
	a.ctx, a.dismiss = context.WithCancel(context.Background())
	return a
}

// clientName makes an actor's name of whatever a client calls itself.
func clientName(given string) string {
	words := strings.FieldsFunc(strings.ToLower(given), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return cmp.Or(fmt.Sprintf("%.40s", strings.Join(words, "-")), "agent")
}

// A call is an agent at work, in the session as it is now.
type call struct {
	*agent
	session  *remit.Session // files its findings and notes under the agent's name and task
	scrubber *secret.Scrubber
}

// admit seats the agent at its first call, so that one who is turned away is told why and can try again.
func (a *agent) admit() (call, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	session, err := a.session.Reload()
	if err != nil {
		return call{}, err
	}
	a.dropLapsed(session.Config.RateLimiter != a.session.Config.RateLimiter)
	if session != a.session || a.seat == nil {
		secrets, err := session.Secrets()
		if err != nil && !errors.Is(err, remit.ErrSealed) {
			return call{}, err
		}
		a.session, a.scrubber = session, secret.NewScrubber(secrets)
	}
	if a.seat == nil {
		switch seated, seat, err := session.Join(a.name); {
		case err == nil:
			a.name, a.seat = seated.Actor(), seat
		case !errors.Is(err, remit.ErrUnreachable) || session.Config.DisableSubagents: // else it can still write up its work
			return call{}, err
		}
	}
	if session.Config.DisableSubagents { // it may have been turned on since
		seated, err := session.Agents()
		if err != nil {
			return call{}, err
		}
		if slices.Index(seated, a.name) > 0 {
			a.release()
			return call{}, fmt.Errorf("%w: the session takes one agent at a time (disableSubagents), and %s holds it", remit.ErrInUse, seated[0])
		}
	}
	return call{a, session.As(a.name).UnderTask(a.task()), a.scrubber}, nil
}

// dropLapsed gives up a claim and a seat that other machines no longer see.
func (a *agent) dropLapsed(limiterChanged bool) {
	if claim := a.claim.Load(); claim != nil && (limiterChanged || claim.Lapsed()) {
		a.release()
	}
	if a.seat != nil && (limiterChanged || a.seat.Lapsed()) {
		a.seat.Leave()
		a.seat = nil
	}
}

// task is the ID of the task that the agent holds, if any.
func (a *agent) task() string {
	if claim := a.claim.Load(); claim != nil && !claim.Lapsed() {
		return claim.Task.ID
	}
	return ""
}

func (a *agent) release() {
	a.claiming.Lock()
	defer a.claiming.Unlock()
	if claim := a.claim.Swap(nil); claim != nil {
		claim.Release()
	}
}

// close stops the agent's work, and then frees its claim and its seat.
func (a *agent) close(count func(guard.Totals)) (err error) {
	a.dismiss()
	a.calls.Wait()
	for _, r := range a.roles {
		if err = errors.Join(err, r.guard.Close()); count != nil {
			count(r.guard.Totals())
		}
	}
	a.release()
	if a.seat != nil {
		a.seat.Leave()
	}
	return err
}
