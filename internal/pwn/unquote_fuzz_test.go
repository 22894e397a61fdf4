//go:build linux

package pwn

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzGdbsStringsReadBack(f *testing.F) {
	f.Add("a\"\\e\x1b\n\xffé\\")
	f.Fuzz(func(t *testing.T, text string) {
		if got := unquote(text); len(got) > len(text) {
			t.Fatalf("it grew to %q", got)
		}
		quoted := []byte(`"`)
		for _, c := range []byte(text) {
			if i := strings.IndexByte("\"\\\n\t\x1b", c); i >= 0 {
				quoted = append(quoted, '\\', `"\nte`[i])
			} else if c < ' ' || c > '~' {
				quoted = fmt.Appendf(quoted, `\%03o`, c)
			} else {
				quoted = append(quoted, c)
			}
		}
		if got := unquote(string(quoted) + `",more`); got != text {
			t.Fatalf("%s was read as %q", quoted, got)
		}
	})
}
