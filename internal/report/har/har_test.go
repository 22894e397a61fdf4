package har

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/report/reporttest"
	"github.com/remit/remit/internal/testenv"
)

// writes keeps each write apart.
type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestTrafficIsWholeRedactedAndStreamed(t *testing.T) {
	s := reporttest.Session(t)
	w, err := s.Log().NewWriter()
	testenv.Check(t, err)
	record := func(e audit.Entry, replyHeaders, body string) {
		e.Kind, e.Method, e.Head = audit.HTTP, "GET", []byte("GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n")
		if body != "" {
			e.Status, e.ReplyHead = 200, []byte("HTTP/1.1 200 All right\r\n"+replyHeaders+"\r\n")
			e.ReplyBody, err = w.Put([]byte(body))
			testenv.Check(t, err)
		}
		testenv.Check(t, w.Record(&e))
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(`{"data":"` + reporttest.Secret + `"}`))
	testenv.Check(t, packer.Close())
	record(audit.Entry{Allowed: true, URL: "https://shop.test/login?a=b%20c&token=short"}, "Content-Encoding: gzip\r\n", packed.String())
	record(audit.Entry{Allowed: true, URL: "https://shop.test/logo"}, "Content-Type: image/png\r\n", "\x89PNG\x00\xff")
	record(audit.Entry{Allowed: true, URL: "https://shop.test/down", Outcome: audit.Outcome{Error: "reset"}}, "", "")
	record(audit.Entry{URL: "https://other.test/", Reason: "out-of-scope"}, "", "")
	testenv.Check(t, w.Close())
	reporttest.Exchange(t, s, "/search", reporttest.Line, reporttest.Text())

	var out writes
	reader, err := describe.NewReader(s)
	testenv.Check(t, err)
	testenv.Check(t, Write(t.Context(), &out, reader, "1", func(int, int) {}))
	document := strings.Join(out, "")
	var file struct{ Log struct{ Entries []entry } }
	testenv.Check(t, json.Unmarshal([]byte(document), &file))
	all := file.Log.Entries
	if len(all) != 4 || len(out) != 5 || strings.Contains(document, reporttest.Secret) || strings.Contains(document, "null") {
		t.Fatalf("%d entries in %d writes:\n%.3000s", len(all), len(out), document)
	}
	if _, err := time.Parse(time.RFC3339, all[0].Started); err != nil || all[0].Response.StatusText != "All right" ||
		all[0].Response.Content.Text != `{"data":"[redacted]"}` || !slices.Equal(all[0].Request.Query, []pair{{"a", "b c"}, {"token", "[redacted]"}}) {
		t.Errorf("the login is %+v", all[0])
	}
	if c := all[1].Response.Content; c.Encoding != "base64" || c.Text != base64.StdEncoding.EncodeToString([]byte("\x89PNG\x00\xff")) {
		t.Errorf("the image is %+v", c)
	}
	if r := all[2].Response; r.Status != 0 || r.Error != "reset" {
		t.Errorf("the failure is %+v", r)
	}
	if e := all[3]; e.Request.PostData.Text != reporttest.Line || e.Response.Content.Text != reporttest.Text() ||
		!slices.Equal(e.Response.Cookies, []pair{{"sid", "[redacted]"}}) {
		t.Errorf("the hostile exchange is %.500v", e)
	}

	// The fields that HAR 1.2 requires, as the barest entry has them.
	for key := range strings.FieldsSeq(`startedDateTime time request method url httpVersion cookies headers queryString headersSize
		bodySize response status statusText content size mimeType redirectURL cache timings send wait receive`) {
		if !strings.Contains(out[2], `"`+key+`":`) {
			t.Errorf("%s is missing from %s", key, out[2])
		}
	}
}

func TestTooManySecretsToHideAreRefusedBeforeAnyIsWritten(t *testing.T) {
	defer func(limit int) { maxRemembered = limit }(maxRemembered)
	maxRemembered = 2
	s := reporttest.Session(t)
	w, err := s.Log().NewWriter()
	testenv.Check(t, err)
	head := "GET / HTTP/1.1\r\nCookie: a=0123456789a; b=0123456789b; c=0123456789c\r\n\r\n"
	testenv.Check(t, w.Record(&audit.Entry{Kind: audit.HTTP, Allowed: true, Head: []byte(head)}))
	testenv.Check(t, w.Close())
	reader, err := describe.NewReader(s)
	testenv.Check(t, err)
	var out writes
	if err := Write(t.Context(), &out, reader, "1", func(int, int) {}); err == nil || !strings.Contains(err.Error(), "too many") || out != nil {
		t.Errorf("got %v, after writing %q", err, out)
	}
}
