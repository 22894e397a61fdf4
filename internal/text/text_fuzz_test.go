package text

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

func FuzzTextIsDecodedAndCannotCommandATerminal(f *testing.F) {
	f.Add("a\x1b[2J\r\n\u202e\u009b\xff😀")
	f.Fuzz(func(t *testing.T, s string) {
		shown := Line(s) + strings.NewReplacer("\n", "", "\t", "").Replace(Printable(s))
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("it is shown as %q", shown)
		}
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			file, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+s)))
			if decoded, err := Decode(file); err != nil || string(decoded) != string([]rune(s)) {
				t.Fatalf("as %s it was decoded to %q: %v", order, decoded, err)
			}
		}
	})
}
