package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestFiltersAndLookups(t *testing.T) {
	l := logIn(t.TempDir(), 1)
	var ids []string
	for i := range 2 * fewChains {
		w := must(l.NewWriter())
		ids = append(ids, send(w, fmt.Sprint("/Page/", i), fmt.Sprintf("Hello, \"Wörld\" %d", i)))
		check(w.Close())
	}
	w := must(l.NewWriter())
	refusal := &Entry{Kind: HTTP, Actor: "agent", Host: "other.test", Reason: "out-of-scope", Outcome: Outcome{Status: 451}}
	noted := note(`\u003cscript\u003e`)
	check(errors.Join(w.Record(refusal), l.Append(noted), w.Close()))
	check(os.WriteFile(filepath.Join(l.dir, trafficDir, "foreign.jsonl"), []byte("x\n"), 0o600))

	for _, c := range []struct {
		filter Filter
		want   []string
	}{
		{Filter{}, append(slices.Clone(ids), refusal.ID, noted.ID)},
		{Filter{Refused: true}, []string{refusal.ID}},
		{Filter{Actor: "agent"}, []string{refusal.ID}},
		{Filter{Host: "APP.test"}, ids},
		{Filter{Kinds: []Kind{Note, DNS}}, []string{noted.ID}},
		{Filter{Since: refusal.Time}, []string{refusal.ID, noted.ID}},
		{Filter{Grep: "page/3"}, ids[3:4]},
		{Filter{Grep: `"WÖRLD" 5`}, ids[5:6]},
		{Filter{Grep: "ok\r\ncontent-TYPE"}, ids},
		{Filter{Grep: "<SCRIPT>"}, []string{noted.ID}},
		{Filter{Grep: "sha256"}, nil},
	} {
		var got []string
		for _, e := range collect(l.Entries(c.filter)) {
			got = append(got, e.ID)
		}
		if n := must(l.Count(c.filter)); !slices.Equal(got, c.want) || n != len(c.want) {
			t.Errorf("%+v gives %v and counts %d, want %v", c.filter, got, n, c.want)
		}
	}
	if e := must(l.Last("tester")); e.ID != ids[len(ids)-1] || e.Status != 200 {
		t.Errorf("the last exchange is %+v", e)
	}
	if _, err := l.Last("agent"); !errors.Is(err, ErrNotFound) {
		t.Errorf("a refusal counts as the last exchange: %v", err)
	}
	for _, id := range []string{"", "../../x-0", ids[0] + "0", ids[0][:writerNameLen] + "-0", "aaaaaaaa-1"} {
		if _, err := l.Get(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("Get(%q): %v", id, err)
		}
	}
	if e := must(l.Get(noted.ID)); !bytes.Equal(e.Data, noted.Data) || !l.LastActivity().Equal(e.Time) {
		t.Errorf("got %+v, last active %v", e, l.LastActivity())
	}
	if s := must(l.Stats()); s.Sent != len(ids) || s.ByReason["out-of-scope"] != 1 || s.ByHost["app.test"].Sent != len(ids) {
		t.Errorf("got %+v", s)
	}
	if v, n := wantWhole(t, l), len(must(l.Checkpoints())); len(v.Remarks) > 0 || n != len(ids)+2 {
		t.Errorf("got %+v and %d checkpoints", v, n)
	}
}

func TestPeakRateSlides(t *testing.T) {
	l := logIn(t.TempDir(), 1)
	w := must(l.NewWriter())
	for _, ms := range []int64{0, 800, 900, 1100, 1200, 1900} {
		check(w.Record(&Entry{Kind: HTTP, Allowed: true, Time: time.UnixMilli(ms)}))
	}
	check(w.Close())
	if got := must(l.PeakRate()); got != 4 {
		t.Errorf("got %d, want 4", got)
	}
}

func TestReadingAMissingLogCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	l := logIn(dir, 1)
	wantWhole(t, l)
	if must(l.Count(Filter{})) != 0 || !l.LastActivity().IsZero() || len(must(os.ReadDir(dir))) != 0 {
		t.Error("the log is not empty")
	}
}

func TestEndsFindTheirEntriesAcrossSegments(t *testing.T) {
	l := logIn(t.TempDir(), 1)
	w := must(l.NewWriter())
	random := rand.New(rand.NewPCG(1, 2))
	var ids []string
	want := map[string]int{}
	for i := range 350 {
		e := request("/")
		e.Head = bytes.Repeat([]byte("x"), 100<<10)
		check(w.Begin(e))
		ids = append(ids, e.ID)
		if id := ids[max(0, i-random.IntN(1<<random.IntN(9)))]; want[id] == 0 && id != ids[0] {
			want[id] = i + 1
			check(w.End(id, &Outcome{Status: i + 1}))
		}
	}
	want[ids[0]] = 999
	check(errors.Join(w.End(ids[0], &Outcome{Status: 999}), w.Close()))
	all := collect(l.Entries(Filter{}))
	for i, id := range ids {
		found := all[i : i+1]
		if i%25 == 0 {
			found = []*Entry{all[i], must(l.Get(id))}
		}
		for _, e := range found {
			if e.ID != id || e.Status != want[id] || e.Unfinished != (want[id] == 0) {
				t.Fatalf("%s: got %s with status %d, want %d", id, e.ID, e.Status, want[id])
			}
		}
	}
	wantWhole(t, l)
	check(os.Remove(filepath.Join(l.dir, w.chain.segmentFile(1))))
	wantProblem(t, l, ".1.jsonl: the file is missing")
}

func TestFollowIsNotHeldBackByALongExchange(t *testing.T) {
	l := logIn(t.TempDir(), 1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	next, stop := iter.Pull2(l.Follow(ctx, Filter{}))
	defer stop()
	want := func(id string, unfinished bool) {
		t.Helper()
		if e, err, _ := next(); e == nil || e.ID != id || e.Unfinished != unfinished {
			t.Fatalf("got %+v, %v, want %s", e, err, id)
		}
	}
	w := must(l.NewWriter())
	defer w.Close()
	long := request("/socket")
	check(w.Begin(long))
	want(send(w, "/quick", "reply"), false)
	want(long.ID, true)
	noted := note("later")
	check(errors.Join(w.End(long.ID, &Outcome{}), l.Append(noted)))
	want(noted.ID, false)
}

func TestBodiesOfEverySizeStreamAtOnce(t *testing.T) {
	l := logIn(t.TempDir(), 1)
	w := must(l.NewWriter())
	content := make([]byte, MaxBody+99)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	var wg sync.WaitGroup
	for _, size := range []int{0, 1, streamStart, streamStart + 1, 3*chunkSize + 5, MaxBody, MaxBody + 99} {
		wg.Go(func() {
			stream := w.NewBlob()
			for piece := range slices.Chunk(content[:size], 5000) {
				must(stream.Write(piece))
			}
			b := must(stream.Finish())
			check(w.Record(&Entry{Kind: HTTP, Outcome: Outcome{StreamedBody: b}}))
			if b.Size != int64(size) || b.Cut != (size > MaxBody) || size > 0 && b.SHA256 != sha256.Sum256(content[:size]) {
				t.Errorf("size %d gives %+v", size, b)
			}
			if !bytes.Equal(must(l.ReadBlob(b)), content[:min(size, MaxBody)]) {
				t.Errorf("size %d comes back changed", size)
			}
		})
	}
	wg.Wait()
	first := must(w.Put(content))
	if again := must(w.Put(content)); again != first || len(spareChunks.returned) != spareChunks.used {
		t.Error("a body was stored twice, or chunks were not given back")
	}
	check(errors.Join(w.Record(&Entry{Kind: HTTP, Body: first}), w.Close()))
	wantWhole(t, l)
	if left := must(fs.Glob(os.DirFS(l.dir), "traffic/.spool*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
