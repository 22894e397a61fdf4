package guard

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/scope"
)

func FuzzNoReadSpansTwoTLSRecords(f *testing.F) {
	f.Add([]byte("\x16\x03\x01\x00\x02hi\x17\x03\x03\x00\x00\x17\x03\x03\x00\x20"+strings.Repeat("a", 32)+"\x15\x03"), uint8(3), uint8(200))
	f.Fuzz(func(t *testing.T, sent []byte, piece, room uint8) {
		// The smallest buffer makes short records borrow one too.
		r := beneathTLS(peer{in: bufio.NewReaderSize(&fitful{rest: sent, sizes: []int{int(piece), 0, 64}}, 16)})
		var got []byte
		buffer, end := make([]byte, int(room)+1), 0
		for err := error(nil); !errors.Is(err, io.EOF); {
			if len(got) == end {
				if end += 5; end <= len(sent) {
					end += int(binary.BigEndian.Uint16(sent[end-2:]))
				}
			}
			var n int
			n, err = r.Read(buffer)
			if got = append(got, buffer[:n]...); len(got) > end {
				t.Fatalf("a read went past the end of a record at %d", end)
			}
		}
		if !bytes.Equal(got, sent) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzARequestsHostAndCookiesAreThoseThatGoReads(f *testing.F) {
	for _, value := range []string{"App.test:8443", "[::1]:80", "http://ann@a.test:81/b?c#d", "sid=1; theme=dark"} {
		f.Add(value, "sid =2; csrf=a=b")
	}
	f.Fuzz(func(t *testing.T, value, stored string) {
		same := func(got scope.Host, name string) bool {
			want, err := scope.ParseHost(name)
			return got == scope.Host{} || err != nil || got == want
		}
		if name, _, err := net.SplitHostPort(value); err == nil && !same(hostIn(value), name) {
			t.Errorf("as a Host header it names %s, not %s", hostIn(value), name)
		}
		req := request{Request: &http1.Request{Target: value}}
		if path, authority, err := req.split(); err == nil && !strings.HasPrefix(path, "/") {
			t.Errorf("as a target it has the path %q", path)
		} else if u, goErr := url.Parse(value); authority != "" && goErr == nil && !same(hostIn(authority), u.Hostname()) {
			t.Errorf("as a target it names %s, not %s", authority, u.Hostname())
		}

		sent, sentErr := http.ParseCookie(value)
		want, storedErr := http.ParseCookie(stored)
		if sentErr != nil || storedErr != nil {
			return
		}
		want = slices.DeleteFunc(want, func(c *http.Cookie) bool {
			return slices.ContainsFunc(sent, func(own *http.Cookie) bool { return own.Name == c.Name })
		})
		got, _ := http.ParseCookie(cookiesNotIn(value, stored))
		if !slices.EqualFunc(got, want, func(a, b *http.Cookie) bool { return a.Name == b.Name && a.Value == b.Value }) {
			t.Errorf("the cookies %s are added, not %s", got, want)
		}
	})
}
