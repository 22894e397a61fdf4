package secret

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/remit/remit/internal/text"
)

// A search does not look at every byte. If the head of a pattern, its first few
// bytes, stands in the text as it is, then one of the grams sampled at each
// stride is from that head. If not, an escape or a line break lies within the
// head, and those are found with vector instructions.
const (
	gramSize   = 4
	gramBits   = 15
	longStride = 13
	// wrapWidth is the shortest line of base64 that can have been wrapped.
	wrapWidth = 60
	// glance is how much of a pattern is matched wherever it may be. The rest waits until the
	// hits before it are known, as a secret that repeats itself could start at each of its bytes.
	glance = 24
)

// place is an offset in the head of a pattern.
type place struct {
	*pattern
	offset int
}

// sieve tells where in a text a pattern may be.
type sieve struct {
	stride, head int
	hasGram      [1 << gramBits]bool
	hasPair      [256][256]bool // by a byte of a head, and the one before it
	byGram       map[uint32][]place
	byByte       [256][]place
	byFirst      [256][]place
}

func newSieve(patterns []pattern) *sieve {
	s := &sieve{stride: longStride, byGram: map[uint32][]place{}}
	for _, p := range patterns {
		s.stride = min(s.stride, len(p.text)-gramSize+1)
	}
	s.head = s.stride + gramSize - 1
	for i := range patterns {
		p := &patterns[i]
		head := []byte(p.text[:s.head])
		s.byFirst[head[0]] = append(s.byFirst[head[0]], place{p, 0})
		for offset, c := range head {
			s.byByte[c] = append(s.byByte[c], place{p, offset})
			if offset > 0 {
				s.hasPair[c][head[offset-1]] = true
			}
			if offset < s.stride {
				gram := binary.LittleEndian.Uint32(head[offset:])
				s.hasGram[hash(gram)] = true
				s.byGram[gram] = append(s.byGram[gram], place{p, offset})
			}
		}
	}
	return s
}

func hash(gram uint32) uint32 { return gram * 0x9E3779B1 >> (32 - gramBits) }

// nextGram gives the first sampled position from at whose gram may be in a head, or -1.
func (s *sieve) nextGram(text []byte, at int) int {
	for has, stride := &s.hasGram, s.stride; at+gramSize <= len(text); at += stride {
		if has[hash(binary.LittleEndian.Uint32(text[at:at+gramSize]))] {
			return at
		}
	}
	return -1
}

// hit is a stretch of the text to hide.
type hit struct {
	*pattern
	start, end int // end is 0 while only a glance has matched
}

// search is one pass over one text.
type search struct {
	*sieve
	text []byte
	more bool // the text may go on
	lead int  // how many base64 characters came just before it

	hits    []hit
	settled int // no further text can change what is found before this
	tail    int // a pattern's head may be cut short from here on

	wasted int                 // steps in matches that failed after the glance
	starts map[*pattern][]bool // what possibleStarts gave
}

// run finds the hits, leftmost and longest first, without overlaps.
func (s *search) run() {
	s.settled, s.tail = len(s.text), max(len(s.text)-s.head, 0)
	for at := s.nextGram(s.text, 0); at >= 0; at = s.nextGram(s.text, at+s.stride) {
		s.try(s.byGram[binary.LittleEndian.Uint32(s.text[at:])], at)
	}
	for _, c := range []byte(introducers + "\n") {
		for at := 0; ; at++ {
			i := bytes.IndexByte(s.text[at:], c)
			if i < 0 {
				break
			}
			if at += i; c == '\n' {
				s.tryLineBreak(at)
			} else {
				s.tryEscape(at)
			}
		}
	}
	if s.more {
		s.tryStarts(s.tail, len(s.text))
	}
	s.settle()
}

func (s *search) tryEscape(at int) {
	once := unescape(s.text[at:])
	s.tryUnit(once, at)
	s.tryUnit(unescapeTwice(s.text[at:], once), at)
}

func (s *search) tryUnit(u unit, at int) {
	switch c := u.first(); {
	case u.short && s.more:
		s.tail = min(s.tail, max(at-s.head, 0))
		s.settled = min(s.settled, at)
	case u.size == 0:
	case at > 0 && s.hasPair[c][s.text[at-1]]:
		s.try(s.byByte[c], at)
	case s.byFirst[c] != nil:
		s.try(s.byFirst[c], at)
	}
}

// tryLineBreak tries the patterns that start on the line before.
func (s *search) tryLineBreak(at int) {
	if at > 0 && s.text[at-1] == '\r' {
		at--
	}
	if s.wrapsAt(at) {
		s.tryStarts(max(at-s.head, 0), at)
	}
}

func (s *search) tryStarts(from, to int) {
	for at := from; at < to; at++ {
		s.try(s.byFirst[s.text[at]], at)
	}
}

// wrapsAt reports whether a long line of base64 ends at this position.
func (s *search) wrapsAt(at int) bool { return base64Run(s.lead, s.text[:at]) == wrapWidth }

// base64Run counts, up to wrapWidth, the base64 characters that end a text, which itself followed lead of them.
func base64Run(lead int, b []byte) int {
	for n := range min(len(b), wrapWidth) {
		if c := b[len(b)-1-n]; !text.IsAlphanumeric(c) && c != '+' && c != '/' && c != '-' && c != '_' {
			return n
		}
	}
	return min(lead+len(b), wrapWidth)
}

// try matches each place against the text at this position. What comes before
// it in the pattern has to be there unescaped.
func (s *search) try(places []place, at int) {
	for _, p := range places {
		start := at - p.offset
		if start < 0 || s.text[start] != p.text[0] && p.offset > 0 || string(s.text[start:at]) != p.text[:p.offset] {
			continue
		}
		if p.offset > 0 && bytes.HasPrefix(s.text[start:], []byte(`\\`)) {
			continue // that is an escape, which is tried in its own turn
		}
		want := p.glimpse()
		if end, _ := s.match(p.pattern, want, start); end > 0 && len(want) == len(p.text) {
			s.hits = append(s.hits, hit{p.pattern, start, end})
		} else if end > 0 {
			s.hits = append(s.hits, hit{pattern: p.pattern, start: start})
		}
	}
}

// glimpse is the part of a pattern that a glance takes in, up to a whole character.
func (p *pattern) glimpse() string {
	n := min(len(p.text), glance)
	for n < min(len(p.text), glance+utf8.UTFMax) && !utf8.RuneStart(p.text[n]) {
		n++
	}
	return p.text[:n]
}

// match gives the end of the longest match of want, which is a pattern or its start, or 0.
func (s *search) match(p *pattern, want string, start int) (end, steps int) {
	m := matcher{search: s, want: want, partial: len(want) < len(p.text), wrapped: p.base64}
	if m.follow(start, 0); m.tangled() {
		m.end, m.ranOut = s.sweep(p, start)
	}
	if m.ranOut && s.more {
		s.settled = min(s.settled, start)
	}
	return m.end, m.steps
}

// finish gives the end of a hit of which a glance has matched, or 0.
func (s *search) finish(h hit) int {
	if s.wasted > len(s.text) {
		if s.starts == nil {
			s.starts = map[*pattern][]bool{}
		}
		if s.starts[h.pattern] == nil {
			s.starts[h.pattern] = s.possibleStarts(h.pattern)
		}
		if !s.starts[h.pattern][h.start] {
			return 0
		}
	}
	end, steps := s.match(h.pattern, h.text, h.start)
	if end == 0 {
		s.wasted += steps
	}
	return end
}

func (s *search) settle() {
	slices.SortFunc(s.hits, func(a, b hit) int { return cmp.Or(a.start-b.start, cmp.Compare(a.ref, b.ref)) })
	kept, last := s.hits[:0], hit{start: -1}
	for _, h := range slices.Compact(s.hits) {
		if h.start >= s.settled || last.start < h.start && h.start < last.end {
			continue
		}
		if h.end == 0 {
			h.end = s.finish(h)
		}
		switch {
		case h.end <= last.end:
		case h.start == last.start:
			kept[len(kept)-1], last = h, h
		default:
			kept, last = append(kept, h), h
		}
	}
	if last.end > s.settled {
		// The last hit covers the earliest open match, but others may be open after it.
		s.settled, kept = last.start, kept[:len(kept)-1]
	}
	s.hits = kept
}
