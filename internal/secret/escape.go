package secret

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// introducers are the bytes that can start an escape.
const introducers = `%\&+`

// longestEscape is the length of a surrogate pair, \uD83D\uDE00.
const longestEscape = 12

func isIntroducer(c byte) bool { return c == '%' || c == '\\' || c == '&' || c == '+' }

// unit is what one escape stands for. The zero unit says that there is no escape.
type unit struct {
	value  uint32 // its bytes, the first lowest: unlike an array, this stays in a register
	length uint8  // of the value
	size   uint8  // of the escape
	short  bool   // the input ended where an escape could still follow
}

func byteUnit(c byte, size int) unit {
	return unit{value: uint32(c), length: 1, size: uint8(size)}
}

func runeUnit(r rune, size int) unit {
	var b [utf8.UTFMax]byte
	n := utf8.EncodeRune(b[:], r)
	return unit{value: binary.LittleEndian.Uint32(b[:]), length: uint8(n), size: uint8(size)}
}

func (u unit) first() byte       { return byte(u.value) }
func (u unit) byteAt(i int) byte { return byte(u.value >> (8 * i)) }

// begins reports whether text starts with what the unit stands for.
func (u unit) begins(text string) bool {
	for i := range int(u.length) {
		if i == len(text) || text[i] != u.byteAt(i) {
			return false
		}
	}
	return u.size != 0
}

// unescape reads the URL, JSON, JavaScript or HTML escape that b starts with.
func unescape(b []byte) unit {
	switch b[0] {
	case '+':
		return byteUnit(' ', 1)
	case '%':
		return hexByte(b, 1)
	case '\\':
		return unescapeBackslash(b)
	case '&':
		return unescapeEntity(b)
	}
	return unit{}
}

// unescapeTwice reads an escape that was itself escaped, such as %2540 or \\\",
// given the unit that b starts with.
func unescapeTwice(b []byte, outer unit) unit {
	if outer.size == 0 && len(b) > 1 && isIntroducer(b[1]) { // as in \&quot;
		outer = byteUnit(b[0], 1)
	}
	if outer.size == 0 || !isIntroducer(outer.first()) {
		return unit{}
	}
	inner, at := append(make([]byte, 0, longestEscape), outer.first()), int(outer.size)
	for {
		u := unescape(inner)
		if u.size != 0 {
			u.size = uint8(at)
		}
		if !u.short || at == len(b) {
			return u
		}
		switch next := unescape(b[at:]); {
		case next.short:
			return next
		case next.size == 0:
			inner, at = append(inner, b[at]), at+1
		default:
			inner, at = append(inner, next.first()), at+int(next.size)
		}
	}
}

func unescapeBackslash(b []byte) unit {
	if len(b) < 2 {
		return unit{short: true}
	}
	switch b[1] {
	case 'x':
		return hexByte(b, 2)
	case 'u':
		return unescapeUTF16(b)
	}
	if i := strings.IndexByte(`"'\/bfnrt`, b[1]); i >= 0 {
		return byteUnit("\"'\\/\b\f\n\r\t"[i], 2)
	}
	return unit{}
}

func unescapeUTF16(b []byte) unit {
	const size = len(`\uXXXX`)
	high, n := number(b[2:], 16, 4)
	if n < 4 {
		return unit{short: 2+n == len(b)}
	}
	if !utf16.IsSurrogate(high) {
		return runeUnit(high, size)
	}
	rest, ok := bytes.CutPrefix(b[size:], []byte(`\u`))
	if !ok {
		return unit{short: len(rest) == 0 || string(rest) == `\`}
	}
	low, n := number(rest, 16, 4)
	if n < 4 {
		return unit{short: n == len(rest)}
	}
	return runeUnit(utf16.DecodeRune(high, low), 2*size)
}

var entities = [...]string{"&amp;", "&quot;", "&lt;", "&gt;", "&apos;"}

func unescapeEntity(b []byte) unit {
	if len(b) > 1 && b[1] == '#' {
		start, base := 2, rune(10)
		if len(b) > 2 && b[2]|0x20 == 'x' {
			start, base = 3, 16
		}
		r, n := number(b[start:], base, 7)
		if end := start + n; n == 0 || end == len(b) || b[end] != ';' {
			return unit{short: end == len(b)}
		}
		return runeUnit(r, start+n+1)
	}
	for i, name := range &entities {
		if n := min(len(b), len(name)); b[n-1] == name[n-1] && string(b[:n]) == name[:n] {
			if n < len(name) {
				return unit{short: true}
			}
			return byteUnit(`&"<>'`[i], n)
		}
	}
	return unit{}
}

func hexByte(b []byte, start int) unit {
	c, n := number(b[start:], 16, 2)
	if n < 2 {
		return unit{short: start+n == len(b)}
	}
	return byteUnit(byte(c), start+2)
}

// number reads up to limit digits. Unlike strconv it allocates no error for the
// many percent signs that start no escape.
func number(b []byte, base rune, limit int) (value rune, n int) {
	for ; n < min(len(b), limit); n++ {
		switch c := rune(b[n]); {
		case '0' <= c && c <= '9':
			value = value*base + c - '0'
		case base == 16 && 'a' <= c|0x20 && c|0x20 <= 'f':
			value = value*base + (c | 0x20) - 'a' + 10
		default:
			return value, n
		}
	}
	return value, n
}
