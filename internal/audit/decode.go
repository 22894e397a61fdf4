package audit

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"time"
	"unicode/utf8"
)

// A parser reads the fields of a line in the order that they are written. It is
// several times as fast as encoding/json, and keeps bytes that are not UTF-8.
type parser struct {
	rest []byte
	bad  bool
}

func newParser(line []byte) parser {
	content, _, ok := cutSeal(line)
	return parser{content, !ok}
}

func (p *parser) skip(literal string) bool {
	if !starts(p.rest, literal) {
		return false
	}
	p.rest = p.rest[len(literal):]
	return true
}

func (p *parser) need(literal string) {
	if !p.skip(literal) {
		p.bad = true
	}
}

func (p *parser) done() bool { return !p.bad && len(p.rest) == 0 }

// raw returns the inside of the string after key, still escaped, or nil if key is not next.
func (p *parser) raw(key string) []byte {
	if !p.skip(key) {
		return nil
	}
	p.need(`"`)
	for end := 0; ; end++ {
		i := bytes.IndexByte(p.rest[end:], '"')
		if i < 0 {
			p.bad = true
			return nil
		}
		end += i
		slashes := 0
		for slashes < end && p.rest[end-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			s := p.rest[:end]
			p.rest = p.rest[end+1:]
			return s
		}
	}
}

func (p *parser) bytes(key string) []byte { return p.unescape(p.raw(key)) }

func (p *parser) string(key string) string { return p.text(p.raw(key)) }

func (p *parser) text(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw)
	}
	return string(p.unescape(raw))
}

// unescape undoes appendEscaped.
func (p *parser) unescape(raw []byte) []byte {
	if len(raw) == 0 {
		return nil
	}
	out := make([]byte, 0, len(raw))
	for {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 || i == len(raw)-1 {
			return append(out, raw...)
		}
		c := raw[i+1]
		out, raw = append(out, raw[:i]...), raw[i+2:]
		switch c {
		case 'r':
			c = '\r'
		case 'n':
			c = '\n'
		case '"', '\\':
		default:
			var unit [2]byte
			n, _ := hex.Decode(unit[:], raw[:min(4, len(raw))])
			if c != 'u' || n != 2 || !escapesByte(unit) {
				p.bad = true
				return nil
			}
			c, raw = unit[1], raw[4:]
		}
		out = append(out, c)
	}
}

func escapesByte(unit [2]byte) bool {
	if unit[1] < utf8.RuneSelf {
		return unit[0] == 0
	}
	return unit[0] == 0xdc
}

func (p *parser) number(key string) int64 {
	if !p.skip(key) {
		return 0
	}
	end := 0
	for end < len(p.rest) && p.rest[end] != ',' && p.rest[end] != '}' {
		end++
	}
	n, err := strconv.ParseInt(string(p.rest[:end]), 10, 64)
	p.rest, p.bad = p.rest[end:], p.bad || err != nil
	return n
}

func (p *parser) blob(key string) (b Blob) {
	if !p.skip(key) {
		return b
	}
	b.Size = p.number(blobStart)
	err := b.SHA256.UnmarshalText(p.raw(`,"sha256":`))
	if b.Cut = b.Size > MaxBody; b.Cut && err == nil {
		err = b.kept.UnmarshalText(p.raw(`,"kept":`))
	}
	b.writer = chain(p.raw(`,"pack":`))
	b.at = p.number(`,"at":`)
	p.need("}")
	if err != nil || b.Size <= 0 || b.at < 0 || !b.writer.valid() {
		p.bad = true
	}
	return b
}

// A summary is the start of an entry's line, still escaped: enough to filter and
// count without allocating.
type summary struct {
	id, time, kind, actor, host, reason []byte
	labels                              []byte // the text from kind to reason
	allowed, refused, open              bool
}

func (p *parser) summary(s *summary) {
	s.id = p.raw(entryStart)
	s.time = p.raw(`,"time":`)
	p.labels(s)
	s.open = p.skip(`,"open":true`)
	if s.id == nil || len(s.time) != len(timestamp{}) {
		p.bad = true
	}
}

func (p *parser) labels(s *summary) {
	start := p.rest
	s.kind = p.raw(`,"kind":`)
	s.actor = p.raw(`,"actor":`)
	s.host = p.raw(`,"host":`)
	s.allowed = p.skip(`,"allowed":true`)
	s.refused = p.skip(`,"allowed":false`)
	s.reason = p.raw(`,"reason":`)
	s.labels = start[:len(start)-len(p.rest)]
}

// parse reports whether the line starts as an entry does.
func (s *summary) parse(line []byte) bool {
	p := newParser(line)
	p.summary(s)
	return !p.bad
}

// A timestamp is a time as it is written, which sorts as text.
type timestamp [len("2006-01-02T15:04:05.000000000Z")]byte

func parseTime(text []byte) (t time.Time, ok bool) {
	err := t.UnmarshalText(text)
	return t, err == nil
}

// decodeEntry reads an entry's line and, if it is not empty, that of its end.
func decodeEntry(line, end []byte) (*Entry, bool) {
	var s summary
	p := newParser(line)
	p.summary(&s)
	e := &Entry{
		ID: string(s.id), Kind: Kind(p.text(s.kind)), Actor: p.text(s.actor), Host: p.text(s.host),
		Allowed: s.allowed, Reason: p.text(s.reason), Unfinished: s.open && len(end) == 0,
	}
	timeErr := e.Time.UnmarshalText(s.time)
	e.Rule = p.string(`,"rule":`)
	e.Task = p.string(`,"task":`)
	e.Role = p.string(`,"role":`)
	e.Method = p.string(`,"method":`)
	e.URL = p.string(`,"url":`)
	if p.skip(`,"added":[`) {
		for more := true; more; more = p.skip(",") {
			e.Added = append(e.Added, p.string(""))
		}
		p.need("]")
	}
	e.Unread = p.string(`,"unread":`)
	e.Waited = time.Duration(p.number(`,"waited":`))
	e.Head = p.bytes(`,"head":`)
	e.Body = p.blob(`,"body":`)
	p.outcome(&e.Outcome)
	if p.skip(dataKey) {
		e.Data, p.rest = bytes.Clone(p.rest), nil
	}
	if p.done() && len(end) > 0 {
		p = newParser(end)
		p.raw(endStart)
		p.outcome(&e.Outcome)
	}
	if e.StreamedBody.Size > 0 {
		e.Body, e.StreamedBody = e.StreamedBody, Blob{}
	}
	_, _, isID := parseID(e.ID)
	return e, p.done() && timeErr == nil && isID
}

func (p *parser) outcome(o *Outcome) {
	o.Status = int(p.number(`,"status":`))
	o.Addr = p.string(`,"addr":`)
	o.Protocol = p.string(`,"protocol":`)
	o.Error = p.string(`,"error":`)
	o.Took = time.Duration(p.number(`,"took":`))
	if p.skip(`,"exitCode":`) {
		o.ExitCode = new(int(p.number("")))
	}
	o.ReplyHead = p.bytes(`,"replyHead":`)
	o.ReplyTrailer = p.bytes(`,"replyTrailer":`)
	o.SentTrailer = p.bytes(`,"sentTrailer":`)
	o.ReplyBody = p.blob(`,"replyBody":`)
	o.StreamedBody = p.blob(`,"streamedBody":`)
}

// idOf returns the ID that an entry's or an end's line starts with.
func idOf(line []byte) []byte {
	p := parser{rest: line}
	if id := p.raw(entryStart); id != nil {
		return id
	}
	return p.raw(endStart)
}

// endedPosition returns the position of the entry that a line ends, or -1.
func endedPosition(line []byte) int64 {
	p := parser{rest: line}
	id := p.raw(endStart)
	if len(id) <= writerNameLen {
		return -1
	}
	position, err := strconv.ParseInt(string(id[writerNameLen+1:]), 36, 64)
	if err != nil {
		return -1
	}
	return position
}

// holdsDataKey first looks for less of the key, since commas and quotes are everywhere.
func holdsDataKey(text []byte) bool {
	return needle{text: []byte(dataKey[2:])}.in(text) && bytes.Contains(text, []byte(dataKey))
}

// appendBlobs appends the blobs that a line names, without decoding the rest of it.
// Quotes inside strings are escaped, so only a blob or the data can look like one.
func appendBlobs(blobs []Blob, line []byte) (_ []Blob, ok bool) {
	p := parser{rest: line}
	for {
		i := bytes.Index(p.rest, []byte(blobStart))
		if i < 0 || !starts(line, endStart) && holdsDataKey(p.rest[:i]) {
			return blobs, true
		}
		p.rest = p.rest[i:]
		b := p.blob("")
		if p.bad {
			return blobs, false
		}
		blobs = append(blobs, b)
	}
}
