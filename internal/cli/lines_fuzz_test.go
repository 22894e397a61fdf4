package cli

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"testing"
)

func FuzzAFilteredLineEndsAtEveryCROrLF(f *testing.F) {
	f.Add("a.test\rb.test\r\n\nc.test", uint8(2))
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		var pieces []io.Reader
		for piece := range slices.Chunk([]byte(input), int(size)+1) {
			pieces = append(pieces, strings.NewReader(string(piece)))
		}
		lines := bufio.NewScanner(io.MultiReader(pieces...))
		lines.Buffer(nil, len(input)+1)
		lines.Split(anyLines())
		var got []string
		for lines.Scan() {
			if lines.Text() != "" {
				got = append(got, lines.Text())
			}
		}
		if want := strings.FieldsFunc(input, func(r rune) bool { return r == '\r' || r == '\n' }); lines.Err() != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q: %v", got, want, lines.Err())
		}
	})
}
