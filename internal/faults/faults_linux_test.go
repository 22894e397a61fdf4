package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/remit/remit/internal/testenv"
)

var (
	kills     = flag.Int("kills", 24, "processes to kill at random moments")
	everyStep = flag.Bool("every-step", false, "try every fault at every step, instead of one for each writer")
	seed      = flag.Uint64("seed", 1, "seed for the choice of writers, moments and steps")
)

// go test logs the files that a test opens, for its cache. If the thread that starts a
// command on a disk were the one to write that log, it would wait for the disk for ever.
func TestMain(m *testing.M) {
	flag.Parse()
	_ = flag.Set("test.testlogfile", "")
	m.Run()
}

func TestAFaultAtAStepOfAnyWriterLosesNothingAcknowledged(t *testing.T) {
	testenv.Need(t, "curl")
	place := testenv.NewWorkplace(t)
	for i, w := range writers {
		t.Run(w.title, func(t *testing.T) {
			t.Parallel()
			sound := &disk{}
			e := newEngagement(place.In(t))
			if printed, err := e.runOn(sound, e.prepare(w)); err != nil || len(sound.steps) == 0 {
				t.Fatalf("with no fault, after %d steps: %v\n%s", len(sound.steps), err, printed)
			}
			var disks []*disk
			for step := range sound.steps {
				for _, f := range []fault{fullDisk, ioError, crash} {
					disks = append(disks, &disk{fault: f, at: step + 1})
				}
			}
			if !*everyStep {
				disks = disks[rand.New(rand.NewPCG(*seed, uint64(i))).IntN(len(disks)):][:1]
			}
			for _, d := range disks {
				t.Run(fmt.Sprint(d.fault, " at ", d.at), func(t *testing.T) { newEngagement(place.In(t)).survive(w, d) })
			}
		})
	}
}

func TestARuleChangeCutShortIsUndoneAndLeavesNoCopy(t *testing.T) {
	place := testenv.NewWorkplace(t)
	set := writers[slices.IndexFunc(writers, func(w writer) bool { return w.title == "set" })]
	e, sound := newEngagement(place), &disk{}
	_, err := e.runOn(sound, e.prepare(set))
	e.Check(err)
	storing := 1 + slices.IndexFunc(sound.steps, func(step string) bool { return strings.HasPrefix(step, "rename /store/sessions/") })
	for _, f := range []fault{fullDisk, crash} {
		e := newEngagement(place)
		e.survive(set, &disk{fault: f, at: storing})
		if log := e.Must("remit", "log", "--json"); strings.Count(log, `"action":"undo"`) != 1 {
			t.Errorf("after a %s, the log is:\n%s", f, log)
		}
	}
}

func (e *engagement) runOn(d *disk, c command) (printed string, err error) {
	d.root = e.Root
	var served <-chan error
	printed, err = e.run(c, func(cmd *exec.Cmd) (err error) {
		served, err = d.start(cmd)
		e.Check(err)
		return nil
	}, fewRequests)
	e.Check(<-served)
	return printed, err
}

func (e *engagement) survive(w writer, d *disk) {
	c := e.prepare(w)
	printed, err := e.runOn(d, c)
	if len(d.steps) < d.at {
		e.Log("this run took fewer steps")
	} else {
		e.Logf("%s: %v\n%s", d.steps[d.at-1], err, printed)
	}
	cause := map[fault]string{fullDisk: "no space left on device", ioError: "input/output error"}[d.fault]
	if err != nil && !strings.Contains(printed+err.Error(), cause) {
		e.Error("the error does not name its cause")
	}
	if e.check().held(c) == 0 && c.again {
		e.must(c)
	}
	e.must(e.prepare(w))
	if held := e.check().held(c); held != 0 && held != len(c.makes) {
		e.Errorf("only %d of %q came about", held, c.makes)
	}
	e.wantTidy()
}

// A tally is how one writer has fared.
type tally struct {
	acknowledged, killed int
	landed               int           // killed, and its change shows
	takes                time.Duration // the last time that it finished
}

func TestKillsAtRandomMomentsLoseNothingAcknowledged(t *testing.T) {
	const together = 6
	testenv.Need(t, "curl")
	e := newEngagement(testenv.NewWorkplace(t))
	random := rand.New(rand.NewPCG(*seed, 0))
	tallies := make([]tally, len(writers))
	var turns []int
	for left := *kills; left > 0 && !t.Failed(); left -= together {
		// The guard is in every round, and the others take turns. Two that set the plan never meet.
		round := []int{0}
		for len(round) < min(together, left) {
			if len(turns) == 0 {
				turns = random.Perm(len(writers))
			}
			if !slices.ContainsFunc(round, func(i int) bool { return i == turns[0] || setsPlan(i) && setsPlan(turns[0]) }) {
				round = append(round, turns[0])
			}
			turns = turns[1:]
		}
		cut := make([]command, len(writers))
		var running sync.WaitGroup
		for _, i := range round {
			moments := rand.New(rand.NewPCG(random.Uint64(), 0))
			running.Go(func() { cut[i] = e.repeatUntilKilled(writers[i], &tallies[i], moments) })
		}
		running.Wait()
		found := e.check()
		for i, c := range cut {
			if found.held(c) > 0 {
				tallies[i].landed++
			}
		}
	}
	for _, w := range writers {
		e.must(e.prepare(w))
	}
	found := e.check()
	e.wantTidy()
	for i, w := range writers {
		t.Logf("%-14s %4d acknowledged, %3d killed, of which %3d show", w.title, tallies[i].acknowledged, tallies[i].killed, tallies[i].landed)
	}
	t.Logf("%d requests reached the site, and the session holds %d facts", len(e.site.Requests()), len(found))
	t.Log(e.Must("remit", "verify"))
}

func setsPlan(i int) bool { return strings.Contains(writers[i].title, "plan") }

// repeatUntilKilled aims at a moment within the time that the writer last took, or a little after.
func (e *engagement) repeatUntilKilled(w writer, tally *tally, moments *rand.Rand) command {
	for !e.Failed() {
		c := e.prepare(w)
		began := time.Now()
		printed, err := e.run(c, func(cmd *exec.Cmd) error {
			err := cmd.Start()
			if err == nil && tally.takes > 0 {
				time.AfterFunc(time.Duration(1.25*moments.Float64()*float64(tally.takes)), func() { _ = cmd.Process.Kill() })
			}
			return err
		}, manyRequests)
		switch {
		case killed(err):
			tally.killed++
			tally.takes += tally.takes / 4 // or one quick run would keep the kills early for good
			return c
		case err != nil:
			e.Errorf("remit %.80s: %v\n%s", c.line, err, printed)
		}
		tally.acknowledged++
		tally.takes = time.Since(began)
	}
	return command{}
}
