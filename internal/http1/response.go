package http1

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Response is the head of a response.
type Response struct {
	Proto  string
	Status int
	Head
	Length int64 // of the body, or Chunked or UntilClose
}

// NewResponse starts a head that has no fields and no body.
func NewResponse(proto string, status int) *Response {
	line := proto + " " + strconv.Itoa(status) + " " + http.StatusText(status)
	return &Response{Proto: proto, Status: status, Head: Head{Line: line}}
}

// ReadResponse reads the head of the response to a request with this method.
// Framing that cannot be trusted is read until the connection closes.
func ReadResponse(conn *bufio.Reader, method string) (*Response, error) {
	return new(Response).Renew(conn, method)
}

// Renew is ReadResponse in the memory of a response that is no longer needed.
func (r *Response) Renew(conn *bufio.Reader, method string) (*Response, error) {
	head, err := readHead(conn, r.Fields)
	if err != nil {
		return nil, err
	}
	proto, rest, _ := strings.Cut(head.Line, " ")
	code, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
	status, err := strconv.Atoi(code)
	if err != nil || status < 100 || status > 999 || !strings.HasPrefix(proto, "HTTP/") {
		return nil, fmt.Errorf("%w: %.60q is not a status line", ErrMalformed, head.Line)
	}
	*r = Response{Proto: proto, Status: status, Head: head}
	length, sized, ok := contentLength(head.Fields)
	switch {
	case !r.HasBody(method):
	case strings.HasSuffix(strings.ToLower(head.List("Transfer-Encoding")), "chunked"):
		r.Length = Chunked
	case sized && ok && !head.Has("Transfer-Encoding"):
		r.Length = length
	default:
		r.Length = UntilClose
	}
	return r, nil
}

// HasBody reports whether a body may follow, whatever the fields say.
func (r *Response) HasBody(method string) bool {
	return method != http.MethodHead && r.Status >= http.StatusOK &&
		r.Status != http.StatusNoContent && r.Status != http.StatusNotModified
}

// KeepAlive reports whether another response may follow on the connection.
func (r *Response) KeepAlive() bool { return r.Length != UntilClose && keepAlive(r.Proto, r.Fields) }
