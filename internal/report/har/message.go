package har

import (
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/internal/redact"
)

// A message is a request or a reply, decoded and redacted.
type message struct{ head, body, remark string }

// readMessage redacts a binary body too, since an upload may carry a password beside its file.
func readMessage(read func(*audit.Entry) (*describe.Message, error), e *audit.Entry, hider *redact.Redactor) message {
	whole, err := read(e)
	if whole == nil {
		return message{}
	}
	body, _ := whole.Text()
	m := message{head: hider.Text(whole.Head), body: hider.Text(body)}
	switch {
	case err != nil:
		m.remark = "The body could not be read from the log."
	case whole.Undecoded != nil:
		m.remark = "The body did not decompress to its end."
	case whole.Cut:
		m.remark = "This is only the start of the body."
	}
	return m
}

func (m message) content(head *http1.Head) content {
	c := content{Size: len(m.body), Type: cmp.Or(head.Get("Content-Type"), "x-unknown"), Text: m.body, Comment: m.remark}
	if !utf8.ValidString(m.body) {
		c.Text, c.Encoding = base64.StdEncoding.EncodeToString([]byte(m.body)), "base64"
	}
	return c
}

// parseHead gives an empty head for an exchange that got no reply.
func parseHead(raw string) *http1.Head {
	head, err := http1.ParseHead([]byte(raw))
	if err != nil {
		return &http1.Head{}
	}
	return head
}

func newEnvelope(protocol string, head *http1.Head, body audit.Blob) envelope {
	e := envelope{Protocol: protocol, Cookies: []pair{}, Headers: []pair{}, HeadersSize: -1, BodySize: body.Size}
	for _, field := range head.Fields {
		e.Headers = append(e.Headers, pair{field.Name, field.Value})
		if field.Is("Cookie") {
			e.Cookies = append(e.Cookies, cookies(field.Value)...)
		} else if cookie, _, _ := strings.Cut(field.Value, ";"); field.Is("Set-Cookie") {
			e.Cookies = append(e.Cookies, cookies(cookie)...)
		}
	}
	return e
}
