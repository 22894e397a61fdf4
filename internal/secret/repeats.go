package secret

import "math/big"

// A secret that repeats itself can nearly match from every position of a text, or in very many
// readings from one. These passes try them all together, 64 at a step. Bit n of a set stands for
// the last n bytes of the pattern.

// byPosition holds the sets of nearby positions. No escape is longer than it.
type byPosition [256]big.Int

func (b *byPosition) at(position int) *big.Int { return &b[uint8(position)] }

// endings gives for each byte the pattern's endings that begin with it.
func (p *pattern) endings() *[256]big.Int {
	var sets [256]big.Int
	for i, c := range []byte(p.text) {
		sets[c].SetBit(&sets[c], len(p.text)-i, 1)
	}
	return &sets
}

func readings(b []byte) [3]unit {
	once := unescape(b)
	return [...]unit{byteUnit(b[0], 1), once, unescapeTwice(b, once)}
}

// possibleStarts tells for each position whether a pattern can match from there, or run
// into the end of a text that may go on.
func (s *search) possibleStarts(p *pattern) []bool {
	var matching byPosition
	var open, next big.Int
	if s.more {
		open.Sub(open.SetBit(&open, len(p.text)+1, 1), big.NewInt(1))
	}
	matching.at(len(s.text)).SetBit(&open, 0, 1)
	starts, endings := make([]bool, len(s.text)), p.endings()
	for at := len(s.text) - 1; at >= 0; at-- {
		here := matching.at(at).SetInt64(1)
		for _, u := range readings(s.text[at:]) {
			if u.short {
				here.Or(here, &open)
			} else if u.size != 0 {
				rest := matching.at(at + int(u.size))
				for i := int(u.length) - 1; i >= 0; i-- {
					rest = next.And(next.Lsh(rest, 1), &endings[u.byteAt(i)])
				}
				here.Or(here, rest)
			}
		}
		if after := s.skipWrap(at); p.base64 && after > at {
			here.Or(here, matching.at(after))
		}
		starts[at] = here.Bit(len(p.text)) == 1
	}
	return starts
}

// sweep gives what a matcher would. It takes no wrapped lines, since base64 has only one reading.
func (s *search) sweep(p *pattern, start int) (end int, ranOut bool) {
	var wanted byPosition
	var next big.Int
	wanted.at(start).SetBit(&next, len(p.text), 1)
	for at, furthest, endings := start, start, p.endings(); at <= furthest; at++ {
		here := wanted.at(at)
		if here.Bit(0) == 1 {
			end = at
		}
		if at == len(s.text) {
			return end, ranOut || here.BitLen() > 1
		}
		for _, u := range readings(s.text[at:]) {
			ranOut = ranOut || u.short && here.BitLen() > 1
			rest := here
			for i := range int(u.length) {
				rest = next.Rsh(next.And(rest, &endings[u.byteAt(i)]), 1)
			}
			if after := at + int(u.size); after > at && rest.Sign() != 0 {
				wanted.at(after).Or(wanted.at(after), rest)
				furthest = max(furthest, after)
			}
		}
		here.SetInt64(0)
	}
	return end, ranOut
}
