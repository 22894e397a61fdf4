package secret

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var repeated = []string{"a", "+", "%", "&", `\`, "é", "ab", "%25", "aaab"}

// repetitions gives secrets that repeat a unit, each with a text that holds it and one that nearly does.
func repetitions(unit string, n int) map[string][2]string {
	run, short := strings.Repeat(unit, n), strings.Repeat(unit, n-1)
	return map[string][2]string{
		"whole":     {run, run + run},
		"escaped":   {run, percentEscape(run + run)},
		"too short": {run, short + "." + short + "."},
		"too long":  {run + "z", run + run + "y" + run + run + "z"},
	}
}

func TestASecretThatRepeatsItselfIsFollowedFromFewStarts(t *testing.T) {
	for _, unit := range repeated {
		for name, c := range repetitions(unit, 300) {
			found := search{sieve: scrubberOf(c[0]).sieve, text: []byte(c[1])}
			found.run()
			if (len(found.hits) == 0) != (name == "too short") || found.wasted > 4*len(c[1]) {
				t.Errorf("%q, %s: %d hits, and %d steps wasted on %d bytes", unit, name, len(found.hits), found.wasted, len(c[1]))
			}
		}
	}
}

func TestThePassesOverRepetitionAgreeWithTheMatcher(t *testing.T) {
	spellings := []func(string) string{strings.Clone, url.QueryEscape, percentEscape, jsonEscape, utf16Escape, func(s string) string {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(s, 4)))
		return encoded[:min(len(encoded), 64)] + "\r\n" + encoded[min(len(encoded), 64):]
	}}
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom(repeated).Draw(t, "unit")
		secret := strings.Repeat(unit, rapid.IntRange(5, 40).Draw(t, "n")) + rapid.SampledFrom([]string{"", "z"}).Draw(t, "end")
		var text string
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 40), 1, 3).Draw(t, "runs") {
			text += spellings[rapid.IntRange(0, len(spellings)-1).Draw(t, "spelling")](strings.Repeat(unit, n))
			text += rapid.SampledFrom([]string{"", "", "z", "%7"}).Draw(t, "after")
		}
		s := scrubberOf(secret)
		if whole, streamed := s.String(text), stream(s.Writer, text, rapid.IntRange(1, 99).Draw(t, "size")); whole != streamed {
			t.Fatalf("%s gave %s, and %s as a stream", text, whole, streamed)
		}
		for _, p := range patternsOf(map[string]string{ref: secret}) {
			found := search{text: []byte(text)}
			for at, possible := range found.possibleStarts(&p) {
				m := matcher{search: &found, want: p.text, wrapped: p.base64}
				if m.follow(at, 0); m.end > 0 && !possible {
					t.Fatalf("%q matches %q from %d", p.text, text, at)
				}
				if at%16 == 0 && !p.base64 && !m.tangled() {
					if end, _ := found.sweep(&p, at); end != m.end {
						t.Fatalf("%q in %q from %d ends at %d, not %d", p.text, text, at, m.end, end)
					}
				}
			}
		}
	})
}

func BenchmarkRepetition(b *testing.B) {
	for _, unit := range []string{"a", "+", `\`} {
		for _, n := range []int{2700, 27_000} {
			for name, c := range repetitions(unit, n) {
				s, text := scrubberOf(c[0]), []byte(c[1])
				b.Run(fmt.Sprintf("%s/%s/%d", unit, name, n), func(b *testing.B) {
					for b.Loop() {
						s.Bytes(text)
					}
				})
			}
		}
	}
}
