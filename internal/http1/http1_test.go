package http1

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func reader(s string) *bufio.Reader { return bufio.NewReaderSize(strings.NewReader(s), 16) }

var untidy = []string{
	"GET /a/../%2e/%zz?q=a b HTTP/1.1\r\nhOsT:a.test\r\nX-B:  2 \r\nX-A: 1\r\nx-b:\r\n\r\n",
	"PURGE * HTTP/1.0\r\n\r\n",
	"GET / HTTP/1.0\nHost: a.test\n\n",
	"POST / HTTP/1.1\r\nContent-Length: 03\r\nContent-Length: 3\r\n\r\n",
}

func TestRequestsComeOutAsTheyWentIn(t *testing.T) {
	for _, raw := range untidy {
		req, err := ReadRequest(reader(raw))
		if err != nil {
			t.Fatalf("%q: %v", raw, err)
		}
		if got := string(req.Append(nil)); got != raw {
			t.Errorf("got %q, want %q", got, raw)
		}
	}
}

func TestSetChangesOneFieldInPlace(t *testing.T) {
	req, _ := ReadRequest(reader(untidy[0]))
	req.Set("X-b", "3")
	req.Set("X-New", "4")
	want := "GET /a/../%2e/%zz?q=a b HTTP/1.1\r\nhOsT:a.test\r\nX-B: 3\r\nX-A: 1\r\nX-New: 4\r\n\r\n"
	if got := string(req.Append(nil)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

var ambiguous = []string{
	"POST / HTTP/1.1\r\nContent-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n",
	"POST / HTTP/1.1\r\nContent-Length: 3\r\nContent-Length: 4\r\n\r\n",
	"POST / HTTP/1.1\r\nContent-Length: +3\r\n\r\n",
	"POST / HTTP/1.1\r\nContent-Length: 3, 3\r\n\r\n",
	"POST / HTTP/1.1\r\nTransfer-Encoding : chunked\r\n\r\n",
	"POST / HTTP/1.1\r\nTransfer-Encoding: xchunked\r\n\r\n",
	"POST / HTTP/1.1\r\nTransfer-Encoding: chun\u212aed\r\n\r\n",
	"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nTransfer-Encoding: identity\r\n\r\n",
	"POST / HTTP/1.1\r\nX: a\r\n Transfer-Encoding: chunked\r\n\r\n",
	"POST / HTTP/1.1\r\nX: a\nTransfer-Encoding: chunked\r\n\r\n",
	"POST / HTTP/1.1\r\nX: a\rTransfer-Encoding: chunked\r\n\r\n",
	"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
	"POST / HTTP/1.1\nContent-Length: 3\n\n",
	"GET / HTTP/1.1\r\nHost: a.test\r\nHost: b.test\r\n\r\n",
	"GET / HTTP/1.1\r\nno-colon\r\n\r\n",
	"GET /admin x HTTP/1.1\r\n\r\n",
}

func TestAmbiguousRequestsAreNamed(t *testing.T) {
	for _, raw := range ambiguous {
		if _, err := ReadRequest(reader(raw)); !errors.As(err, new(AmbiguousError)) {
			t.Errorf("%q: got %v", raw, err)
		}
	}
}

func TestMalformedRequestsAreNamed(t *testing.T) {
	long := "GET / HTTP/1.1\r\nX: " + strings.Repeat("a", MaxHead)
	for _, raw := range []string{"GET /\r\n\r\n", "GET / HTTP/11\r\n\r\n", "GET / HTTP/1.1\r\nHo", strings.Repeat("\r\n", 9), long} {
		if _, err := ReadRequest(reader(raw)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%.40q: got %v", raw, err)
		}
	}
}

func TestResponseBodies(t *testing.T) {
	for _, c := range []struct {
		method, raw, body, trailer string
		keepAlive                  bool
		err                        error
	}{
		{"GET", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nabc", "ab", "", true, nil},
		{"HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n", "", "", true, nil},
		{"GET", "HTTP/1.1 304\r\n\r\nabc", "", "", true, nil},
		{"GET", "HTTP/1.0 200 OK\n\nabc", "abc", "", false, nil},
		{"GET", "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nabc", "abc", "", false, nil},
		{"GET", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\nSum: 7\r\n\r\n", "ab", "7", true, nil},
		{"GET", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab", "ab", "", true, io.ErrUnexpectedEOF},
		{"GET", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n", "a", "", true, io.ErrUnexpectedEOF},
	} {
		conn := reader(c.raw)
		resp, err := ReadResponse(conn, c.method)
		if err != nil {
			t.Fatalf("%q: %v", c.raw, err)
		}
		body := new(NewBody(conn, resp.Length))
		got, err := io.ReadAll(body)
		if string(got) != c.body || !errors.Is(err, c.err) || body.Trailer().Get("Sum") != c.trailer || resp.KeepAlive() != c.keepAlive {
			t.Errorf("%q: got %q, %v, trailer %v, keep-alive %v", c.raw, got, err, body.Trailer(), resp.KeepAlive())
		}
	}
}

// Whatever is accepted goes out unchanged, and net/http finds the same body in it.
func FuzzRequest(f *testing.F) {
	for _, raw := range append(untidy, ambiguous...) {
		f.Add([]byte(raw + "3\r\nabc\r\n0\r\n\r\n"))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		req, err := ReadRequest(reader(string(raw)))
		if err != nil {
			return
		}
		head := req.Append(nil)
		if !bytes.HasPrefix(bytes.TrimLeft(raw, "\r\n"), head) {
			t.Fatalf("%q became %q", raw, head)
		}
		if std, err := http.ReadRequest(reader(string(head))); err == nil && std.ContentLength != req.Length && req.Method != "PRI" {
			t.Fatalf("%q: length %d, net/http reads %d", head, req.Length, std.ContentLength)
		}
	})
}

func FuzzResponse(f *testing.F) {
	f.Add([]byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nSum: 7\r\n\r\n"))
	f.Add([]byte("HTTP/1.0 200\n folded\nContent-Length:1\n\nab"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		conn := reader(string(raw))
		resp, err := ReadResponse(conn, "GET")
		if err != nil {
			return
		}
		if head := resp.Append(nil); !bytes.Contains(raw, head) {
			t.Fatalf("%q became %q", raw, head)
		}
		if body, err := io.ReadAll(new(NewBody(conn, resp.Length))); err == nil && resp.Length >= 0 && int64(len(body)) != resp.Length {
			t.Fatalf("read %d bytes of %d", len(body), resp.Length)
		}
	})
}
