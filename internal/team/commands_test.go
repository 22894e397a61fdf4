package team

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/teststore"
)

func (p *place) user() testenv.Workplace {
	w := testenv.NewWorkplace(p.T)
	w.Env = teststore.Env(p.endpoint)
	return w
}

func sessionOf(w testenv.Workplace) *remit.Session {
	return must(must(remit.Open(w.RemitHome)).Bound(w.Dir))
}

func joinURL(w testenv.Workplace, key string) string {
	var added struct{ URL string }
	w.Check(json.Unmarshal([]byte(w.Must("remit", "team", "add", strings.TrimSpace(key), "--json")), &added))
	return added.URL
}

func says(w testenv.Workplace, code int, want string, args ...string) {
	w.Helper()
	if out, got := w.Try(append([]string{"remit"}, args...)...); got != code || !strings.Contains(out, want) {
		w.Fatalf("%q: exit %d, want %d and %q:\n%s", args, got, code, want, out)
	}
}

func TestCommands(t *testing.T) {
	p := newPlace(t)
	testenv.Need(t, "ssh-keygen")
	ann, bob := p.user(), p.user()
	ann.Must("remit", "new", "https://quokka.test", "--name", "Acme")
	says(ann, 2, "remit team init", "sync")
	says(ann, 2, "s3://BUCKET/PREFIX", "team", "init", p.endpoint+"/team")
	says(ann, 1, "create it", "team", "init", "s3://absent/acme")
	says(ann, 0, "Shared Acme", "team", "init", p.url())
	says(ann, 2, "shared already", "team", "init", p.url())

	bob.Must("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "bob", "-f", "key")
	says(ann, 2, "that is a private key", "team", "add", bob.Path("key"))
	says(ann, 0, "Added bob", "team", "add", bob.Path("key.pub"))
	says(ann, 2, "has not joined", "team", "promote", "bob")
	url := joinURL(ann, bob.Must("cat", "key.pub"))
	says(bob, 2, "in quotes", "join", strings.Split(url, "&")[0])
	says(bob, 1, "--identity", "join", url)
	says(bob, 0, "Joined Acme", "join", url, "--identity", "key")
	says(bob, 2, "only an operator", "team", "remove", "tester")

	bob.Must("remit", "finding", "add", "--title", "Open redirect", "--severity", "low")
	p.setGate(hangUp)
	says(bob, 1, "try again when the store is back", "sync")
	p.gate.Store(nil)
	says(bob, 0, "in sync", "sync")
	says(ann, 0, "1 finding added", "sync")

	// A new key reaches an SSH member without their naming the file again.
	cy := p.user()
	key := cy.Must("remit", "team", "key")
	cy.Must("remit", "join", joinURL(ann, key))
	says(ann, 0, "Removed", "team", "remove", strings.TrimSpace(key))
	says(cy, 1, "you were removed", "sync", "--watch")
	ann.Must("remit", "pause")
	ann.Must("remit", "sync")
	says(bob, 0, "An operator changed status", "sync")
	says(bob, 0, "bob (you)", "team")
	says(bob, 0, "whole", "verify")
}

// killAt runs remit, and kills it while the store has its nth request. It reports whether there was one.
func (p *place) killAt(n int64, w testenv.Workplace, args ...string) bool {
	cmd := w.Command(append([]string{"remit"}, args...)...)
	started, carriedOut := make(chan struct{}), make(chan struct{})
	var seen atomic.Int64
	p.setGate(func(_ http.ResponseWriter, r *http.Request) bool {
		if seen.Add(1) == n {
			body := must(io.ReadAll(r.Body))
			<-started
			_ = cmd.Process.Kill()
			// The store still carries it out, and nobody hears the answer.
			r = r.WithContext(context.WithoutCancel(r.Context()))
			r.Body = io.NopCloser(bytes.NewReader(body))
			p.proxy.ServeHTTP(httptest.NewRecorder(), r)
			close(carriedOut)
			return true
		}
		return false
	})
	defer p.gate.Store(nil)
	p.check(cmd.Start())
	close(started)
	if err := cmd.Wait(); seen.Load() < n {
		p.check(err)
		return false
	}
	<-carriedOut
	return true
}

func TestASyncKilledAtAnyRequestLosesNothing(t *testing.T) {
	p := newPlace(t)
	ann, user := p.found(remit.Config{}), p.user()
	logExchanges(ann.Session, noise(300_000))
	ann.sync()
	ann.add("bob", user.Must("remit", "team", "key"))
	url := must(Describe(ann.Session)).URL
	for n := int64(1); p.killAt(n, user, "join", url); n++ { //nolint:revive // each turn gets further
	}
	bob := home{sessionOf(user), p}
	for n, killed := int64(1), true; killed; n++ {
		for _, h := range []home{bob, ann} {
			must(h.AddFinding(remit.Finding{Title: rand.Text(), Severity: remit.Low}))
			logExchanges(h.Session, []byte("reply"))
		}
		ann.sync()
		if killed = p.killAt(n, user, "sync"); !killed && n < 8 {
			t.Fatalf("a whole sync took only %d requests", n-1)
		}
		p.check(bob.CheckWhole())
		ann.sync()
		meet(bob, ann)
		wantAlike(t, ann.Session, bob.Session)
	}
}
