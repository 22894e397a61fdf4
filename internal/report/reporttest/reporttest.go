// Package reporttest makes the sessions that each format of the report is tested on.
package reporttest

import (
	"strings"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/testenv"
)

// The parts of the hostile text.
const (
	Formula  = "=cmd()|' /C calc'!A0"
	Script   = "<script>alert(1)</script>"
	Fence    = "```"
	Image    = "![x](https://evil.test/a.png) <img src=https://evil.test/b.png>"
	Controls = "\x1b[31m\x07\x08"
	Arabic   = "ثغرة أمنية"
	Chinese  = "跨站脚本漏洞"
	Accented = "Zoë Ångström"
)

// Secret is the cookie and token of the cited traffic. No format may show it.
const Secret = "s3cr3t-7f3a9c1e5b8d2046"

// Line has every part on one line, and starts with the formula.
const Line = Formula + " " + Script + " " + Fence + " " + Image + " " + Controls + " " + Arabic + " " + Chinese + " " + Accented

// LongLine is 100 KB with no place to break.
func LongLine() string { return "START" + strings.Repeat("W", 100<<10) + "END" }

// Text is Line, an open code fence and LongLine.
func Text() string { return Line + "\n\n" + Fence + "\n" + Script + "\n" + LongLine() }

// Session is an empty session about https://shop.test.
func Session(t testing.TB) *remit.Session {
	t.Helper()
	store, err := remit.Open(t.TempDir())
	testenv.Check(t, err)
	s, err := store.Create(t.Context(), remit.NewSession{Targets: []string{"https://shop.test"}, Name: "Shop"})
	testenv.Check(t, err)
	return s
}

// Hostile is a session with one finding, which has Line in its short fields and Text in its long ones,
// and cites an exchange that holds Text and Secret.
func Hostile(t testing.TB) *remit.Session {
	t.Helper()
	s := Session(t)
	_, err := s.AddFinding(remit.Finding{
		Title: Line, Severity: remit.High, Endpoint: "https://shop.test/search?q=" + Script, Parameter: Formula,
		Description: Text(), Impact: Text(), Evidence: Text(), Remediation: Text(), References: Text(),
		Sections: []remit.Section{{Heading: Line, Text: Text()}},
		CWE:      "CWE-79", CVSS: "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:H/I:L/A:N",
		Requests: []string{Exchange(t, s, "/search?q="+Script, "q="+Line, Text())},
	})
	testenv.Check(t, err)
	return s
}

// Exchange logs a POST to shop.test that carries Secret both ways, and returns its ID.
func Exchange(t testing.TB, s *remit.Session, target, body, reply string) string {
	t.Helper()
	w, err := s.Log().NewWriter()
	testenv.Check(t, err)
	put := func(content string) audit.Blob {
		blob, err := w.Put([]byte(content))
		testenv.Check(t, err)
		return blob
	}
	e := &audit.Entry{
		Kind: audit.HTTP, Allowed: true, Method: "POST", URL: "https://shop.test" + target, Host: "shop.test", Body: put(body),
		Head: []byte("POST " + target + " HTTP/1.1\r\nHost: shop.test\r\nContent-Type: text/plain\r\n" +
			"Authorization: Bearer " + Secret + "\r\nCookie: sid=" + Secret + "\r\n\r\n"),
	}
	testenv.Check(t, w.Begin(e))
	testenv.Check(t, w.End(e.ID, &audit.Outcome{
		Status: 200, ReplyBody: put(reply),
		ReplyHead: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nSet-Cookie: sid=" + Secret + "; HttpOnly\r\n\r\n"),
	}))
	testenv.Check(t, w.Close())
	return e.ID
}
