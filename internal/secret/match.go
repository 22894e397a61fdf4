package secret

import (
	"bytes"
	"strings"
)

// matcher follows one pattern through the text, where each of its characters
// may be escaped, once or twice, or not.
type matcher struct {
	search  *search
	want    string // the pattern, or its start
	partial bool   // want is a start, so any match will do
	wrapped bool   // a line break may come between characters

	end    int  // of the longest match, or 0
	ranOut bool // the text ended before a match did

	steps, forks int
	tried        map[[2]int]bool
}

// follow matches the pattern from offset against the text from at.
func (m *matcher) follow(at, offset int) {
	if m.partial && m.end > 0 || m.tangled() {
		return
	}
	text, want := m.search.text, m.want
	for ; offset < len(want); at, offset = at+1, offset+1 {
		if m.steps++; m.wrapped && offset > 0 {
			at = m.search.skipWrap(at)
		}
		if at == len(text) {
			m.ranOut = true
			return
		}
		if text[at] == '\\' && want[offset] == '\\' && m.leap(at, offset) {
			return
		}
		if isIntroducer(text[at]) && !m.fork(at, offset) || text[at] != want[offset] {
			return
		}
	}
	m.end = max(m.end, at)
}

// tangled reports that a long pattern has too many readings to follow one by one.
func (m *matcher) tangled() bool { return len(m.want) > 2*glance && m.forks > 8*len(m.want) }

func (s *search) skipWrap(at int) int {
	text := s.text
	if at == len(text) || text[at] != '\r' && text[at] != '\n' || !s.wrapsAt(at) {
		return at
	}
	for _, c := range []byte("\r\n") {
		if at < len(text) && text[at] == c {
			at++
		}
	}
	return at
}

// leap crosses a long run of backslashes at once, and reports whether there was
// one. Before the run's last few, each backslash of the pattern takes up one, two
// or four, so n of them take up any number from n to 4n but 4n-1.
func (m *matcher) leap(at, offset int) bool {
	const widest, margin = 4, 7
	want := m.want[offset:]
	wanted := len(want) - len(strings.TrimLeft(want, `\`))
	text := m.search.text[at:min(at+widest*wanted+margin+1, len(m.search.text))]
	run := len(text) - len(bytes.TrimLeft(text, `\`))
	if m.steps += wanted; run <= margin {
		return false
	}
	if run-margin > widest*wanted {
		if wanted == len(want) {
			m.end = max(m.end, at+widest*wanted)
		}
		return true
	}
	fewest := wanted - margin
	if run == len(text) {
		m.ranOut = m.ranOut || run <= widest*wanted
	} else if strings.IndexByte(`%&ux`, text[run]) >= 0 {
		fewest = 0 // the rest may follow in another spelling
	}
	for taken := run - margin; taken <= run-widest; taken++ {
		for n := max(fewest, (taken+widest-1)/widest); n <= min(taken, wanted); n++ {
			if taken != widest*n-1 {
				m.follow(at+taken, offset+n)
			}
		}
	}
	return true
}

// fork follows the readings of an escape, and reports whether this point is new.
func (m *matcher) fork(at, offset int) bool {
	// A run of backslashes can be read in exponentially many ways, unless each point is tried once.
	const freeForks = 32
	if m.forks++; m.forks > freeForks {
		if m.tried == nil {
			m.tried = map[[2]int]bool{}
		}
		if m.tried[[2]int{at, offset}] {
			return false
		}
		m.tried[[2]int{at, offset}] = true
	}
	rest := m.search.text[at:]
	once := unescape(rest)
	for _, u := range [...]unit{once, unescapeTwice(rest, once)} {
		m.ranOut = m.ranOut || u.short
		if u.begins(m.want[offset:]) {
			m.follow(at+int(u.size), offset+int(u.length))
		}
	}
	return true
}
