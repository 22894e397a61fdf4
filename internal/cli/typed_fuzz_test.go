package cli

import (
	"strings"
	"testing"
	"time"
)

func FuzzTimesAndHeadersAsTyped(f *testing.F) {
	for _, typed := range []string{"15m", "2 D", "14:30", "2026-01-31 14:30", "2026-01-31t14:30:00+01:00", "X-Pentest : a:b"} {
		f.Add(typed)
	}
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.FixedZone("", 3600))
	f.Fuzz(func(t *testing.T, typed string) {
		if since, err := parseSince(typed, now); err == nil {
			if !strings.Contains(typed, "-") && since.After(now) {
				t.Fatalf("an age or a time of day gave %s", since)
			}
			if again, err := parseSince(since.Format(time.RFC3339Nano), now); err != nil || !again.Equal(since) {
				t.Fatalf("%s reads back as %s: %v", since, again, err)
			}
		}
		if strings.HasPrefix(typed, "@") { // a file
			return
		}
		headers, _ := new(app).readHeaders(headerInput{lines: []string{typed, typed}})
		for name, value := range headers {
			if squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }; len(headers) != 1 || squeeze(name+":"+value) != squeeze(typed) {
				t.Fatalf("got %q", headers)
			}
		}
	})
}
