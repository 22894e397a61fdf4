package team

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/remit/remit"
)

func TestThreeHomesAtOnceEndAlike(t *testing.T) {
	p := newPlace(t)
	ann, bob, cy := p.three()
	shared := must(ann.AddFinding(remit.Finding{Title: "Shared", Severity: remit.Low}))
	meet(ann, bob, cy)

	var written sync.Map
	var working sync.WaitGroup
	for n, h := range []home{ann, bob, cy} {
		random := rand.New(rand.NewPCG(9, uint64(n)))
		working.Go(func() {
			for step := range 16 {
				word := fmt.Sprintf("word-%d-%d.", n, step)
				written.Store(word, true)
				switch random.IntN(4) {
				case 0:
					h.note(word)
				case 1:
					must(h.AddFinding(remit.Finding{Title: fmt.Sprint("Finding ", n, " ", step), Severity: remit.High}, remit.File{Name: "proof.txt", Content: strings.NewReader(word)}))
				case 2:
					must(h.EditFinding(shared.ID, func(f *remit.Finding) error {
						*[]*string{&f.Description, &f.Impact, &f.Remediation}[n] += word
						return nil
					}))
				case 3:
					logExchanges(h.Session, []byte(word))
				}
				if random.IntN(2) == 0 {
					if report, err := Sync(t.Context(), h.Session, Options{}); err != nil || report.Problems != nil {
						t.Error(err, report.Problems)
					}
				}
			}
		})
	}
	working.Wait()
	meet(ann, bob, cy)
	late := ann.invite("di")
	wantAlike(t, ann.Session, bob.Session, cy.Session, late.Session)

	var visible strings.Builder
	for name, content := range record(late.Session) {
		if !strings.HasPrefix(filepath.ToSlash(name), "logs/history/") {
			visible.WriteString(content)
		}
	}
	for word := range written.Range {
		if !strings.Contains(visible.String(), word.(string)) {
			t.Errorf("%s was lost", word)
		}
	}
}

func TestVerifyCoversTheTrafficOfOthers(t *testing.T) {
	ann, bob, _ := newPlace(t).three()
	logExchanges(bob.Session, []byte("reply"))
	meet(bob, ann)
	for _, file := range must(filepath.Glob(filepath.Join(ann.LogsPath, "traffic", "*"))) {
		ann.p.check(os.Remove(file))
	}
	if ann.CheckWhole() == nil {
		t.Fatal("verify misses the loss of a member's traffic")
	}
	must(Sync(t.Context(), ann.Session, Options{Repair: true}))
	bob.sync()
	wantAlike(t, bob.Session, ann.Session)
}

func TestOnlyWhatChangedIsSent(t *testing.T) {
	p := newPlace(t)
	ann, bob, _ := p.three()
	logExchanges(ann.Session, noise(1<<20))
	meet(ann, bob)
	requests := func(h home) (int64, Report) {
		p.requests.Store(0)
		report := h.sync()
		return p.requests.Load(), report
	}
	if n, report := requests(ann); n != 1 || report.Sent != 0 {
		t.Errorf("with nothing new: %d requests, %d bytes", n, report.Sent)
	}
	must(ann.AddFinding(remit.Finding{Title: "New", Severity: remit.Low}))
	if n, report := requests(ann); n != 3 || report.Sent > 2000 {
		t.Errorf("to send a finding: %d requests, %d bytes", n, report.Sent)
	}
	if n, report := requests(bob); n != 3 || len(report.Added) != 1 {
		t.Errorf("to receive it: %d requests, %+v", n, report)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(data))
	return data
}

func TestTheStoreHoldsNoPlaintext(t *testing.T) {
	p := newPlace(t)
	ann := p.found(remit.Config{AuthCredentials: []remit.Credential{{Role: "admin", Password: "quokka-password"}}})
	bob := ann.invite("quokka-keeper")
	must(bob.AddFinding(remit.Finding{Title: "Quokka leaks", Severity: remit.Low}, remit.File{Name: "quokka.txt", Content: strings.NewReader("quokka")}))
	incompressible := noise(100_000) // compression would leave it as it is
	logExchanges(bob.Session, incompressible)
	_, _, err := Share(t.Context(), ann.Session, Identity{}, []string{"quokka-keeper"})
	p.check(err)
	meet(ann, bob)

	opaque := regexp.MustCompile(`^(index/[0-9a-f]{32}|data/[0-9a-f]{64})$`)
	for name, content := range p.objects() {
		if !opaque.MatchString(name) || !bytes.HasPrefix(content, []byte("age-encryption.org/v1\n")) {
			t.Errorf("%s is not opaque", name)
		}
	}
	p.put("control", []byte("planted-"+p.prefix))
	planted := false
	p.check(filepath.WalkDir(running.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // the server is at work in there
		}
		content, _ := os.ReadFile(path)
		planted = planted || bytes.Contains(content, []byte("planted-"+p.prefix))
		for _, secret := range []string{"quokka", "Quokka", ann.ID, "AGE-SECRET-KEY", string(incompressible[500:532])} {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds %q", path, secret)
			}
		}
		return nil
	}))
	if !planted {
		t.Error("this search would not find plaintext")
	}
}

func TestAStoreThatFailsAtAnyRequestLosesNothing(t *testing.T) {
	p := newPlace(t)
	ann, bob, _ := p.three()
	for allowed, failed := int64(0), true; failed; allowed++ {
		for _, h := range []home{bob, ann} {
			h.note(fmt.Sprint("note ", allowed))
			logExchanges(h.Session, []byte("reply"))
		}
		ann.sync()
		p.requests.Store(0)
		p.setGate(func(w http.ResponseWriter, _ *http.Request) bool {
			if p.requests.Load() > allowed {
				w.WriteHeader(http.StatusForbidden) // which is not retried
			}
			return p.requests.Load() > allowed
		})
		_, err := Sync(t.Context(), bob.Session, Options{})
		if failed = err != nil; failed && !errors.As(err, new(storeError)) {
			t.Fatalf("after %d requests: %v", allowed, err)
		}
		p.gate.Store(nil)
		p.check(bob.CheckWhole())
		meet(bob, ann)
		wantAlike(t, ann.Session, bob.Session)
	}
}

func TestWatchSendsAPauseAfterAnOutage(t *testing.T) {
	p := newPlace(t)
	ann, bob, _ := p.three()
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	failed, paused := make(chan error, 100), make(chan struct{})
	p.setGate(hangUp)
	watching.Go(func() {
		_ = Watch(ctx, ann.As("watcher"), Options{}, func(_ Report, err error) {
			if err != nil {
				failed <- err
			}
		})
	})
	if err := <-failed; !strings.Contains(err.Error(), "try again when the store is back") {
		t.Error(err)
	}
	p.check(ann.SetStatus(remit.Paused))
	p.gate.Store(nil)
	watching.Go(func() {
		_ = Watch(ctx, bob.Session, Options{}, func(report Report, _ error) {
			if report.Rules != nil && bob.Status == remit.Paused {
				close(paused)
			}
		})
	})
	<-paused
}

func flipped(data []byte) []byte {
	data = bytes.Clone(data)
	data[len(data)-20] ^= 1
	return data
}

func TestADamagedObjectHoldsUpOnlyItsWriter(t *testing.T) {
	for name, c := range map[string]struct {
		head   bool
		damage func(now, earlier, others []byte) []byte
		want   string
	}{
		"bundle changed":   {false, func(now, _, _ []byte) []byte { return flipped(now) }, "was changed"},
		"bundle deleted":   {false, func(_, _, _ []byte) []byte { return nil }, "is missing"},
		"bundle replayed":  {false, func(_, earlier, _ []byte) []byte { return earlier }, "was changed"},
		"head changed":     {true, func(now, _, _ []byte) []byte { return flipped(now) }, "was changed"},
		"head deleted":     {true, func(_, _, _ []byte) []byte { return nil }, "is missing"},
		"head rolled back": {true, func(_, earlier, _ []byte) []byte { return earlier }, "rolled back"},
		"head swapped":     {true, func(_, _, others []byte) []byte { return others }, "another machine's"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlace(t)
			ann, bob, cy := p.three()
			object := func(h home) string {
				if c.head {
					return h.headName()
				}
				return h.lastBundle(history)
			}
			bob.note("one")
			bob.sync()
			earlier := p.get(object(bob))
			bob.note("two")
			meet(bob, ann)
			bob.note("three")
			bob.sync()
			cy.note("four")
			cy.sync()
			p.put(object(bob), c.damage(p.get(object(bob)), earlier, p.get(object(cy))))

			ann.sync(c.want)
			ann.sync("bob")
			ann.wantNotes("one two four")
			p.check(ann.CheckWhole())
			if c.head {
				bob.sync(c.want)
			} else {
				must(Sync(t.Context(), bob.Session, Options{Repair: true}))
			}
			meet(ann, bob, cy)
			ann.wantNotes("one two three four")
			wantAlike(t, ann.Session, bob.Session, cy.Session)
		})
	}
}

func TestAMachineJoinsAgainAfterDeletingTheSession(t *testing.T) {
	p := newPlace(t)
	ann, bob, _ := p.three()
	bob.note("one")
	logExchanges(bob.Session, []byte("reply"))
	meet(bob, ann)
	before, address := record(bob.Session), must(ParseAddress(must(Describe(bob.Session)).URL, ""))
	p.check(bob.Store().Remove(bob.ID))
	bob = p.join(bob.Store(), address)
	if diff := cmp.Diff(before, record(bob.Session)); diff != "" {
		t.Fatal(diff)
	}
	bob.note("two")
	meet(bob, ann)
	ann.wantNotes("one two")
}

func TestAnEmptiedBucketIsFilledAgain(t *testing.T) {
	p := newPlace(t)
	ann, bob, cy := p.three()
	must(bob.AddFinding(remit.Finding{Title: "Kept", Severity: remit.Low}, remit.File{Name: "proof.txt", Content: strings.NewReader("proof")}))
	logExchanges(bob.Session, []byte("reply"))
	meet(bob, ann, cy)
	for name := range p.objects() {
		p.put(name, nil)
	}
	for _, h := range []home{ann, bob, cy} {
		must(Sync(t.Context(), h.Session, Options{Repair: true}))
	}
	meet(ann, bob, cy)
	wantAlike(t, bob.Session, ann.Session, cy.Session, ann.invite("di").Session)
}

func TestACopiedHomeIsStoppedBeforeItForksTheRecord(t *testing.T) {
	p := newPlace(t)
	ann, bob, _ := p.three()
	bob.note("one")
	bob.sync()
	dir := t.TempDir()
	p.check(os.CopyFS(dir, os.DirFS(bob.Store().Home())))
	copied := home{must(must(remit.Open(dir)).Get(bob.ID)), p}
	bob.note("two")
	bob.sync()
	copied.note("forked")
	for range 2 {
		if report := must(Sync(t.Context(), copied.Session, Options{})); report.Sent > 0 || !strings.Contains(fmt.Sprint(report.Problems), "a copy of another") {
			t.Fatalf("%+v", report)
		}
	}
	ann.sync()
	ann.wantNotes("one two")
}
