package audit

import (
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func seeded() {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(flag.Set("rapid.seed", "1"))
	}
}

var anyText = rapid.Map(rapid.SliceOf(rapid.OneOf(
	rapid.String(),
	rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
	rapid.SampledFrom([]string{`\`, `"`, "plain ASCII text", blobStart, dataKey, sealKey, `\udc80`, "\xed\xb2\x80"}),
)), func(parts []string) string { return strings.Join(parts, "") })

func TestLinesAreJSONAndKeepEveryByte(t *testing.T) {
	seeded()
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return anyText.Draw(t, "text") }
		blob := Blob{Size: MaxBody + 1, SHA256: Digest{1}, Cut: true, kept: Digest{2}, writer: "abcdefgh", at: 7}
		e := &Entry{
			ID: "abcdefgh-1", Time: time.Unix(0, rapid.Int64Min(0).Draw(t, "time")).UTC(), Kind: HTTP,
			Actor: text(), Task: text(), Allowed: rapid.Bool().Draw(t, "allowed"), Reason: text(), Rule: text(),
			Method: text(), URL: text(), Host: text(), Role: text(), Added: []string{text(), text()},
			Head: []byte("h" + text()), Body: blob, Unread: text(), Waited: 5, Data: []byte(`{"a":{"size":1}}`),
		}
		line := must(appendEntry(nil, e, true))
		e.Outcome = Outcome{
			Status: rapid.Int().Draw(t, "status"), Addr: text(), Protocol: text(), Error: text(), Took: 9, ExitCode: new(0),
			ReplyHead: []byte("r" + text()), ReplyTrailer: []byte("t" + text()), SentTrailer: []byte("s" + text()), ReplyBody: blob,
		}
		end := must(appendEnd(nil, e.ID, &e.Outcome))
		if got, ok := decodeEntry(line, end); !ok || !reflect.DeepEqual(got, e) {
			t.Fatalf("got %+v, want %+v", got, e)
		}
		var std struct {
			URL, Error string
			Time       time.Time
		}
		check(json.Unmarshal(line, &std))
		check(json.Unmarshal(end, &std))
		if std.URL != string([]rune(e.URL)) || std.Error != string([]rune(e.Error)) || !std.Time.Equal(e.Time) {
			t.Fatalf("encoding/json reads %+v from %s", std, line)
		}
		if blobs, ok := appendBlobs(nil, line); !ok || len(blobs) != 1 || blobs[0] != blob {
			t.Fatalf("found blobs %v in %s", blobs, line)
		}
	})
}

func TestSearchAgreesWithTheStandardLibrary(t *testing.T) {
	seeded()
	letters := rapid.SampledFrom([]rune("aAbB@`éÉßẞ"))
	rapid.Check(t, func(t *rapid.T) {
		hay := rapid.StringOfN(letters, 0, 150, -1).Draw(t, "hay")
		text := strings.ToLower(rapid.StringOfN(letters, 1, 5, -1).Draw(t, "needle"))
		if got := newNeedle([]byte(text)).in([]byte(hay)); got != strings.Contains(strings.ToLower(hay), text) {
			t.Fatalf("got %v", got)
		}
	})
}

func FuzzLine(f *testing.F) {
	e := request("/\xff")
	e.stamp("abcdefgh", 1)
	e.Body = Blob{Size: 1, writer: "abcdefgh"}
	f.Add(must(appendEntry(nil, e, true)))
	f.Add(checkpoint{Chain: "abcdefgh"}.sign(testKey(1)))
	f.Add([]byte(strings.Replace(string(must(appendEntry(nil, e, true))), e.ID, "abcdefgh-\x1b", 1)))
	f.Fuzz(func(t *testing.T, line []byte) {
		appendBlobs(nil, line)
		endedPosition(line)
		parseCheckpoint(line)
		e, ok := decodeEntry(line, nil)
		if !ok || e.Data != nil || e.Time.Location() != time.UTC {
			return
		}
		if again, ok := decodeEntry(must(appendEntry(nil, e, e.Unfinished)), nil); !ok || !reflect.DeepEqual(again, e) {
			t.Fatalf("got %+v, then %+v", e, again)
		}
	})
}
