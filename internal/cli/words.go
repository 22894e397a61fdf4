package cli

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/text"
)

func count[N int | int64 | float64](n N, noun string) string { return text.Count(n, noun) }

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04")
}

func lower[S ~string](s S) string { return strings.ToLower(string(s)) }

func lowerAll[S ~string](values []S) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = lower(value)
	}
	return words
}

func pairs(m map[string]string, separator string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, key+separator+m[key])
	}
	return lines
}
