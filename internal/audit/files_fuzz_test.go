package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func splice(b []byte, at uint16, drop uint8, with []byte) []byte {
	start := int(at) % len(b)
	return slices.Concat(b[:start], with, b[min(start+int(drop), len(b)):])
}

// spliced replaces a stretch of a file until the test ends.
func spliced(t *testing.T, path string, at uint16, drop uint8, with []byte) (changed bool) {
	before := must(os.ReadFile(path))
	after := splice(before, at, drop, with)
	check(os.WriteFile(path, after, 0o600))
	t.Cleanup(func() { check(os.WriteFile(path, before, 0o600)) })
	return !bytes.HasPrefix(after, before)
}

func FuzzVerifyFindsEveryChangeToALog(f *testing.F) {
	l := logIn(f.TempDir(), 1)
	w := must(l.NewWriter())
	send(w, "/a", "first body")
	send(w, "/b", "second body")
	check(w.Close())
	check(l.Append(note("a note")))
	files := must(filepath.Glob(filepath.Join(l.dir, "*", "[^.]*")))
	for n := range files {
		f.Add(uint8(n), uint16(300), uint8(1), []byte("\n{}"))
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, drop uint8, with []byte) {
		changed := spliced(t, files[int(file)%len(files)], at, drop, with)
		if verdict, err := l.Verify(); changed && err == nil && verdict.OK() {
			t.Fatal("the change was not found")
		}
		for e, err := range l.Entries(Filter{}) {
			if err != nil {
				continue
			}
			if body, err := l.ReadBlob(e.ReplyBody); err == nil && len(body) > 0 && !e.ReplyBody.matches(body) {
				t.Fatalf("%s gave the body %q", e.ID, body)
			}
		}
	})
}

func FuzzADamagedIndexChangesNoAnswer(f *testing.F) {
	home := f.TempDir()
	l := logIn(home, 1)
	w := must(l.NewWriter())
	for _, page := range []string{"/a", "/b", "/c"} {
		send(w, page+strings.Repeat("x", worthCaching/2), "body")
	}
	check(w.Close())
	past := time.Now().Add(-time.Hour) // a file that was just written is not indexed
	check(os.Chtimes(filepath.Join(l.dir, w.chain.segmentFile(0)), past, past))
	answers := func() []any {
		l := logIn(home, 1)
		return []any{must(l.Stats()), must(l.Count(Filter{})), idsOf(must(l.Newest(Filter{}, "", 9)))}
	}
	want, index := answers(), must(filepath.Glob(filepath.Join(home, "*", "*.index")))[0]
	f.Add(uint16(24), uint8(1), []byte{0})
	f.Add(uint16(24), uint8(118), []byte{0}) // a size and a sum of zero
	f.Add(uint16(70), uint8(9), []byte("\n"))
	f.Fuzz(func(t *testing.T, at uint16, drop uint8, with []byte) {
		spliced(t, index, at, drop, with)
		if got := answers(); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func FuzzOnlySignedHistoryIsReceived(f *testing.F) {
	sender, key := logIn(f.TempDir(), 1), publicKey(testKey(1))
	check(sender.Append(note("one")))
	check(sender.Append(note("two")))
	name := filepath.ToSlash(historyChain(key).segmentFile(0))
	signed := must(os.ReadFile(filepath.Join(sender.dir, name)))
	f.Add(name, uint16(0), uint8(0), []byte{})
	f.Add(name, uint16(400), uint8(1), []byte("\n"))
	f.Add("traffic/../../abcdefgh.0.pack", uint16(0), uint8(0), []byte{})
	f.Fuzz(func(t *testing.T, name string, at uint16, drop uint8, with []byte) {
		data := splice(signed, at, drop, with)
		l, part := logIn(t.TempDir(), 2), Part{Name: name, Key: key, Data: data}
		if l.Receive(part) != nil {
			return
		}
		if !filepath.IsLocal(name) || part.IsHistory() && !bytes.HasPrefix(signed, data) {
			t.Fatal("it was received")
		}
	})
}
