package report

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/coding"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/redact"
	"github.com/remit/remit/internal/text"
)

const (
	maxHead    = 4 << 10
	maxBody    = 2 << 10
	maxLines   = 40
	maxDecoded = 10 << 20
	// margin is redacted on each side of what is shown, since a secret's name may lie outside it.
	margin = 8 << 10
)

// An Exchange is a log entry as a finding quotes it: decoded, redacted and cut to a readable length.
type Exchange struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time,omitzero"`
	Method  string    `json:"method,omitempty"`
	URL     string    `json:"url,omitempty"`
	Status  int       `json:"status,omitempty"`
	Role    string    `json:"role,omitempty"`
	Request Message   `json:"request,omitzero"`
	Reply   Message   `json:"reply,omitzero"`
	Remark  string    `json:"remark,omitempty"` // why it is not an ordinary exchange
}

// A Message is a request or a reply.
type Message struct {
	Head   string `json:"head,omitempty"`
	Body   string `json:"body,omitempty"`
	Size   int64  `json:"size"` // of the body as it travelled
	Cut    bool   `json:"cut,omitempty"`
	Remark string `json:"remark,omitempty"` // why the body is not shown as it travelled
}

// quote tells of an entry that cannot be read, so that one lost file does not hold up a report.
func quote(reader describe.Reader, id, focus string, hider *redact.Redactor) Exchange {
	e, err := reader.Log.Get(id)
	if err != nil {
		return Exchange{ID: id, Remark: "This entry could not be read from the log."}
	}
	e, reader.MaxBody = reader.Entry(e), maxDecoded
	x := Exchange{ID: id, Time: e.Time.UTC(), Method: e.Method, URL: hider.Text(e.URL), Status: e.Status, Role: e.Role}
	x.Request = message(reader.Request, e, "", hider)
	x.Reply = message(reader.Reply, e, focus, hider)
	x.Request.Size, x.Reply.Size = e.Body.Size, e.ReplyBody.Size
	switch {
	case e.Kind == audit.Command:
		program, _ := command(e)
		x.Remark = "The output of " + program + "."
	case !e.Allowed && e.Reason != "":
		x.Remark = "Refused as " + e.Reason + ", and never sent."
	case e.Error != "":
		x.Remark = "The exchange failed: " + hider.Text(e.Error)
	}
	return x
}

func message(read func(*audit.Entry) (*describe.Message, error), e *audit.Entry, focus string, hider *redact.Redactor) Message {
	whole, err := read(e)
	if whole == nil {
		return Message{}
	}
	head := hider.Text(whole.Head[:min(len(whole.Head), maxHead+margin)])
	m := Message{Head: strings.TrimSpace(strings.ReplaceAll(head, "\r\n", "\n")), Cut: whole.Cut}
	body, binary := whole.Text()
	switch {
	case err != nil:
		m.Remark = "The body could not be read from the log."
	case binary:
		m.Remark = fmt.Sprintf("The body is binary (%s), and is not shown.", text.Count(len(body), "byte"))
		return m
	case whole.Undecoded != nil && !errors.Is(whole.Undecoded, coding.ErrTooLong):
		m.Remark = "The body is shown as far as it could be decompressed."
	case whole.Compressed:
		m.Remark = "The body is shown decompressed."
	}
	m.Body = hider.Text(excerpt(body, focus, maxBody+2*margin, margin))
	return m
}

// shorten cuts a body to its start, or to the part around focus.
func (m *Message) shorten(focus string) {
	m.Head = excerpt(m.Head, "", maxHead, 0)
	body := excerpt(m.Body, focus, maxBody, maxBody/4)
	if lines := strings.SplitAfter(body, "\n"); len(lines) > maxLines+1 {
		before, _, found := strings.Cut(body, focus)
		first := 0
		if at := strings.Count(before, "\n"); found && at >= maxLines {
			first = at - maxLines/4
			lines[first] = ellipsis + lines[first]
		}
		if len(lines) > first+maxLines {
			lines = append(lines[:first+maxLines], ellipsis)
		}
		body = strings.Join(lines[first:], "")
	}
	m.Body, m.Cut = body, m.Cut || body != m.Body
}

const ellipsis = "[…]"

// excerpt is about size bytes of s: its start, or else what follows lead bytes before focus.
func excerpt(s, focus string, size, lead int) string {
	if len(s) <= size {
		return s
	}
	start := 0
	if at := strings.Index(s, focus); at > lead && at+len(focus) > size-lead {
		start = text.CharacterStart(s, at-lead)
	}
	end := text.CharacterStart(s, min(len(s), start+size))
	part := s[start:end]
	if start > 0 {
		part = ellipsis + part
	}
	if end < len(s) {
		part += ellipsis
	}
	return part
}

func shortURL(url string) string { return excerpt(url, "", 200, 0) }
