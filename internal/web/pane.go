package web

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/remit/remit/internal/coding"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/internal/text"
)

const (
	maxShown  = 256 << 10
	maxDumped = 1 << 10
	maxIndent = 32
)

// A pane is one side of an exchange, as text.
type pane struct {
	Title, Download       string
	Head, Body            string
	Parsed                *http1.Head // in the formatted view
	Size                  int
	Trailer, Remark, Note string
	Binary                bool
}

func newPane(title, download string, m *describe.Message, raw bool) pane {
	p := pane{Title: title, Download: download}
	if m == nil {
		return p
	}
	body, contentType := m.Bytes(), ""
	p.Head, p.Trailer, p.Remark, p.Size = strings.TrimRight(m.Head, "\r\n"), m.Trailer, m.Remark, len(body)
	p.Body, p.Binary = string(body), coding.IsBinary(body)
	if head, err := http1.ParseHead([]byte(m.Head)); err == nil && !raw {
		p.Parsed, contentType = head, head.Get("Content-Type")
		p.Body, p.Binary = m.Text()
	}
	switch {
	case p.Binary:
		p.Note = fmt.Sprintf("Binary data of type %s. Up to %s bytes are shown.", http.DetectContentType(body), number(maxDumped))
		p.Body = hex.Dump([]byte(p.Body[:min(len(p.Body), maxDumped)]))
	case len(p.Body) > maxShown:
		p.Body, p.Note = p.Body[:text.CharacterStart(p.Body, maxShown)], fmt.Sprintf("The first %s bytes are shown. The download has them all.", number(maxShown))
	case strings.HasPrefix(strings.ToLower(contentType), "application/x-www-form-urlencoded") && !json.Valid(body):
		p.Body = formFields(p.Body)
	case !raw:
		p.Body = indented(p.Body)
	}
	return p
}

// indented lays JSON out, unless it is so deep that the indents would dwarf it. Other text stays as it is.
func indented(s string) string {
	depth := 0
	for d := json.NewDecoder(strings.NewReader(s)); depth <= maxIndent; {
		switch token, err := d.Token(); {
		case err != nil:
			var out bytes.Buffer
			if json.Indent(&out, []byte(s), "", "  ") != nil {
				return s
			}
			return out.String()
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
	return s
}

func formFields(body string) string {
	fields := strings.Split(body, "&")
	for i, field := range fields {
		if plain, err := url.QueryUnescape(field); err == nil {
			fields[i] = plain
		}
	}
	return strings.Join(fields, "\n")
}
