package http1

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

const crlf = "\r\n"

// MaxHead is the longest head or trailer that is read.
const MaxHead = 256 << 10

// ErrMalformed marks bytes that are not an HTTP/1 message.
var ErrMalformed = errors.New("malformed HTTP")

// Head is the first line and the fields of a request or a response.
type Head struct {
	Line string
	Fields
	lineEnd, end string // how the first and the last line ended, if they were read
}

// ParseHead splits a head into its lines. It takes whatever a peer may send.
func ParseHead(raw []byte) (*Head, error) {
	if len(raw) == 0 {
		return nil, fmt.Errorf("%w: the head is empty", ErrMalformed)
	}
	head := splitHead(string(raw), nil)
	return &head, nil
}

// Emptied gives a head that holds none of this one's text, and its memory unless that is unusually large.
func (h *Head) Emptied() Head {
	const usualFields = 64
	if cap(h.Fields) > usualFields {
		return Head{}
	}
	clear(h.Fields[:cap(h.Fields)])
	return Head{Fields: h.Fields[:0]}
}

// Append writes the head as it came, but for the fields that were changed.
func (h *Head) Append(b []byte) []byte { return h.appendRest(append(b, h.Line...)) }

func (h *Head) appendRest(b []byte) []byte {
	if h.end == "" {
		return h.Fields.Append(append(b, crlf...))
	}
	return append(h.appendLines(append(b, h.lineEnd...)), h.end...)
}

func splitHead(raw string, room Fields) Head {
	first := raw[:strings.IndexByte(raw, '\n')+1]
	h := Head{Line: trimEnding(first)}
	h.lineEnd = first[len(h.Line):]
	h.Fields, h.end = splitFields(raw[len(first):], room)
	return h
}

func splitFields(raw string, room Fields) (fields Fields, end string) {
	fields = room.Room(strings.Count(raw, "\n"))
	for line := range strings.Lines(raw) {
		content := trimEnding(line)
		if content == "" {
			return fields, line
		}
		name, value, _ := strings.Cut(content, ":")
		fields = append(fields, Field{Name: name, Value: strings.Trim(value, " \t"), raw: line})
	}
	return fields, ""
}

func trimEnding(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// readHead skips the empty lines that peers leave between messages.
func readHead(r *bufio.Reader, room Fields) (Head, error) {
	for range 8 {
		raw, err := readThroughEmptyLine(r)
		if err != nil {
			return Head{}, err
		}
		if trimEnding(raw) != "" {
			return splitHead(raw, room), nil
		}
	}
	return Head{}, fmt.Errorf("%w: nothing but empty lines", ErrMalformed)
}

func readThroughEmptyLine(r *bufio.Reader) (string, error) {
	raw := make([]byte, 0, 1024)
	for lineStart := 0; ; {
		piece, err := r.ReadSlice('\n')
		if raw = append(raw, piece...); len(raw) > MaxHead {
			return "", fmt.Errorf("%w: the head is longer than %d KiB", ErrMalformed, MaxHead>>10)
		}
		switch line := raw[lineStart:]; {
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF) && len(raw) > 0:
			return "", fmt.Errorf("%w: it ends inside the head, after %.60q", ErrMalformed, string(raw))
		case err != nil:
			return "", err
		case len(line) == 1 || len(line) == 2 && line[0] == '\r':
			return string(raw), nil
		default:
			lineStart = len(raw)
		}
	}
}
