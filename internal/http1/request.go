package http1

import (
	"bufio"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// AmbiguousError says why two servers could read one request in two ways.
type AmbiguousError string

func (e AmbiguousError) Error() string { return string(e) }

// Request is the head of a request.
type Request struct {
	Method, Target, Proto string
	Head
	Length int64 // of the body, or Chunked
}

// ReadRequest reads a request's head. With an AmbiguousError it returns the
// request too, for the record.
func ReadRequest(conn *bufio.Reader) (*Request, error) { return new(Request).Renew(conn) }

// Renew is ReadRequest in the memory of a request that is no longer needed.
func (r *Request) Renew(conn *bufio.Reader) (*Request, error) {
	head, err := readHead(conn, r.Fields)
	if err != nil {
		return nil, err
	}
	*r = Request{Head: head}
	method, rest, _ := strings.Cut(head.Line, " ")
	last := strings.LastIndexByte(rest, ' ')
	if last <= 0 || !httpguts.ValidHeaderFieldName(method) || !isVersion(rest[last+1:]) {
		return nil, fmt.Errorf("%w: %.60q is not a request line", ErrMalformed, head.Line)
	}
	r.Method, r.Target, r.Proto = method, rest[:last], rest[last+1:]
	if err := r.findLength(); err != nil {
		return r, err
	}
	return r, r.checkLines()
}

func isVersion(s string) bool {
	return len(s) == len("HTTP/1.1") && strings.HasPrefix(s, "HTTP/") && s[6] == '.' &&
		'0' <= s[5] && s[5] <= '9' && '0' <= s[7] && s[7] <= '9'
}

func (r *Request) findLength() error {
	length, sized, ok := contentLength(r.Fields)
	switch {
	case !ok:
		return AmbiguousError("Content-Length is not one number")
	case !r.Has("Transfer-Encoding"):
		r.Length = length
	case sized:
		return AmbiguousError("it has both Content-Length and Transfer-Encoding")
	case r.Proto != "HTTP/1.1":
		return AmbiguousError(r.Proto + " has no Transfer-Encoding")
	case !strings.EqualFold(r.List("Transfer-Encoding"), "chunked") || !isASCII(r.List("Transfer-Encoding")):
		return AmbiguousError("Transfer-Encoding is not just chunked")
	default:
		r.Length = Chunked
	}
	return nil
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) }

func (r *Request) checkLines() error {
	path, _, _ := strings.Cut(r.Target, "?")
	if strings.ContainsAny(path, " \t\v\f") || strings.Contains(r.Line, "\r") {
		return AmbiguousError("the path holds white space")
	}
	if r.end != r.lineEnd || r.end != crlf && r.Length != 0 {
		return AmbiguousError("a line ends without a carriage return")
	}
	hosts := 0
	for i := range r.Fields {
		f := &r.Fields[i]
		content := trimEnding(f.raw)
		switch {
		case !httpguts.ValidHeaderFieldName(f.Name) || len(f.Name) == len(content):
			return AmbiguousError(fmt.Sprintf("%.60q is not a header line", content))
		case f.raw[len(content):] != r.end || strings.Contains(content, "\r"):
			return AmbiguousError("the line of " + f.Name + " ends in another way than the rest")
		case f.Is("Host"):
			hosts++
		}
	}
	if hosts > 1 {
		return AmbiguousError("it has more than one Host")
	}
	return nil
}

// Append writes the head as it came, but for what was changed.
func (r *Request) Append(b []byte) []byte {
	b = append(append(b, r.Method...), ' ')
	b = append(append(b, r.Target...), ' ')
	return r.appendRest(append(b, r.Proto...))
}

// KeepAlive reports whether another request may follow on the connection.
func (r *Request) KeepAlive() bool { return r.end != "\n" && keepAlive(r.Proto, r.Fields) }

func keepAlive(proto string, fields Fields) bool {
	if proto == "HTTP/1.1" {
		return !fields.HasToken("Connection", "close")
	}
	return fields.HasToken("Connection", "keep-alive")
}
