package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/priority"
	"github.com/remit/remit/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var check = testenv.Check

func newSession(t *testing.T) *remit.Session {
	t.Helper()
	return must(must(remit.Open(t.TempDir())).Create(t.Context(), remit.NewSession{Targets: []string{"https://shop.test"}, Name: "Shop"}))
}

// logExchange logs a POST to shop.test, with the header lines and bodies given, and returns its ID.
func logExchange(t *testing.T, s *remit.Session, target, headers, body, replyHeaders, replyBody string) string {
	t.Helper()
	w := must(s.Log().NewWriter())
	e := &audit.Entry{
		Kind: audit.HTTP, Allowed: true, Method: "POST", URL: "https://shop.test" + target, Host: "shop.test",
		Head: []byte("POST " + target + " HTTP/1.1\r\n" + headers + "\r\n"), Body: must(w.Put([]byte(body))),
	}
	check(t, w.Begin(e))
	check(t, w.End(e.ID, &audit.Outcome{
		Status: 200, ReplyHead: []byte("HTTP/1.1 200 OK\r\n" + replyHeaders + "\r\n"), ReplyBody: must(w.Put([]byte(replyBody))),
	}))
	check(t, w.Close())
	return e.ID
}

func render(t *testing.T, s *remit.Session, format string) string {
	t.Helper()
	var out strings.Builder
	check(t, must(ChooseFormat(format, "")).Write(&out, must(Build(s, time.Now()))))
	return out.String()
}

func wantAll(t *testing.T, document string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(document, part) {
			t.Errorf("%q is missing from:\n%.6000s", part, document)
		}
	}
}

func gzipped(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func TestFindingsAreOrderedAndCounted(t *testing.T) {
	s := newSession(t)
	for _, f := range []remit.Finding{
		{Title: "Banner", Severity: remit.Low},
		{Title: "Mistaken", Severity: remit.Critical, Status: remit.FindingFalsePositive},
		{Title: "Mended", Severity: remit.High, Status: remit.FindingFixed},
		{Title: "Lived with", Severity: remit.Medium, Status: remit.FindingAccepted},
	} {
		must(s.AddFinding(f))
	}
	var r Report
	document := render(t, s, "json")
	check(t, json.Unmarshal([]byte(document), &r))
	var titles []string
	for _, f := range r.Findings {
		titles = append(titles, f.Title)
	}
	if want := []string{"Banner", "Lived with", "Mended"}; !slices.Equal(titles, want) {
		t.Errorf("findings are %q, want %q", titles, want)
	}
	if want := []Count{{remit.Critical, 0, 0}, {remit.High, 1, 1}, {remit.Medium, 1, 0}, {remit.Low, 1, 0}, {remit.Informational, 0, 0}}; !slices.Equal(r.Summary, want) {
		t.Errorf("the summary is %v, want %v", r.Summary, want)
	}
	if medium, low := r.Outstanding(remit.Medium), r.Outstanding(remit.Low); medium != 0 || low != 1 {
		t.Errorf("outstanding: %d from medium up and %d from low up, want 0 and 1", medium, low)
	}
	if strings.Contains(document, s.RootPath) {
		t.Error("the report names a folder of the tester's")
	}
}

func TestQuotedTrafficIsDecodedAndRedacted(t *testing.T) {
	s := newSession(t)
	id := logExchange(t, s, "/login?token=SECRET-1111", "Cookie: id=SECRET-2222\r\n", "user=ann&password=SECRET-3333",
		"Content-Encoding: gzip\r\nContent-Type: text/html; charset=iso-8859-1\r\n", gzipped("caf\xe9 SECRET-2222 {\"jwt\":\"SECRET-4444\"}"))
	must(s.AddFinding(remit.Finding{
		Title: "Login", Severity: remit.High, Requests: []string{id}, Endpoint: "https://shop.test/login?token=SECRET-1111",
		Description: "SECRET-2222 never expires, nor does `sid=SECRET-6666`. Try password=' OR 1=1", Evidence: "Authorization: Bearer SECRET-5555",
	}, remit.File{Name: "shot.png", Content: strings.NewReader("abc")}))
	for _, format := range []string{"md", "json", "sarif", "defectdojo"} {
		document := render(t, s, format)
		wantAll(t, document, "user=ann&password=[redacted]", "Cookie: id=[redacted]", "café [redacted]", "password=' OR 1=1", "shot.png", "ba7816bf8f01cfea")
		if strings.Contains(document, "SECRET") {
			t.Errorf("a secret is in the %s report:\n%s", format, document)
		}
	}
}

func TestBodiesAreCutToWhatMatters(t *testing.T) {
	s := newSession(t)
	for name, c := range map[string]struct{ body, expect, shown string }{
		"long":        {"start " + strings.Repeat("é", 100_000), "", "start éé"},
		"far":         {strings.Repeat("a", 100_000) + " proof " + strings.Repeat("b", 100_000), "proof", "aaa proof bbb"},
		"many lines":  {strings.Repeat("a\n", 300) + "proof" + strings.Repeat("\nb", 300), "proof", "a\nproof\nb"},
		"cut secret":  {strings.Repeat(" ", maxBody-15) + "token=SECRET" + strings.Repeat("7", 100), "", "token=["},
		"name is cut": {strings.Repeat(" ", 50_000) + "token=" + strings.Repeat("SECRET", 500) + " proof", "proof", "proof"},
	} {
		id := logExchange(t, s, "/", "", "", "", c.body)
		reply := present(describe.Reader{Log: s.Log()}, priority.Ranked{Finding: remit.Finding{Requests: []string{id}, Expect: remit.Expectation{Body: c.expect}}}).Exchanges[0].Reply
		if !strings.Contains(reply.Body, c.shown) || !reply.Cut || len(reply.Body) > maxBody+20 || strings.Count(reply.Body, "\n") > maxLines ||
			strings.Contains(reply.Body, "SECRET") || strings.ToValidUTF8(reply.Body, "") != reply.Body {
			t.Errorf("%s: got %+v", name, reply)
		}
	}
}

func TestWhatCannotBeQuotedIsNamed(t *testing.T) {
	s := newSession(t)
	f := present(describe.Reader{Log: s.Log()}, priority.Ranked{Finding: remit.Finding{Requests: []string{logExchange(t, s, "/", "", "", "", "\x89PNG\x00\x01"), "gone"}}})
	wantAll(t, f.Exchanges[0].Reply.Remark, "binary (6 bytes)")
	wantAll(t, f.Exchanges[1].Remark, "could not be read")
}

func TestHostileTextChangesNoStructure(t *testing.T) {
	s := newSession(t)
	w := must(s.Log().NewWriter())
	check(t, w.Record(&audit.Entry{Kind: audit.HTTP, Method: "GET", URL: "https://a.test/", Host: "a.test", Reason: "excluded"}))
	check(t, w.Close())
	logExchange(t, s, "/", "", "", "", "")
	base := must(Build(s, time.Now()))

	markdown := func(text string) string {
		r := *base
		r.Session, r.Name, r.Objective, r.Targets = text, text, text, []string{text}
		r.Rules = Rules{InScope: []string{text}, Excluded: []string{text}, Settings: []Setting{{"Header", text}}}
		r.Summary = []Count{{remit.High, 1, 0}}
		m := Message{Head: text, Body: text}
		r.Findings = []Finding{{
			Ranked: priority.Ranked{Reasons: []string{text}, Finding: remit.Finding{
				Endpoints: []string{text + "2"}, Parameter: text, Rule: text, Class: text, CVEs: []string{text}, Source: text,
				Retest: &remit.Retest{Verdict: text, Detail: text},
				ID:     text, Title: text, Severity: remit.High, Endpoint: text, Description: text, Impact: text, Evidence: text,
				Remediation: text, References: text, CWE: text, CVSS: text, PocPath: text + ".sh",
				Sections: []remit.Section{{Heading: text, Text: text}}, Attachments: []remit.Attachment{{Path: text, SHA256: text}},
			}},
			Exchanges: []Exchange{{ID: text, Method: text, URL: text, Role: text, Remark: text, Request: m, Reply: m}},
		}}
		r.Attestation.Hosts = []Host{{Name: text}}
		r.Attestation.Refusals = []Tally{{Name: text}}
		r.Attestation.Untested = []Untested{{Method: text, URL: text, Reason: text}}
		r.Attestation.Changes = []Change{{Actor: text, Change: text}}
		r.Attestation.Unconfined = []Tally{{Name: text}}
		r.Attestation.Commands = 1
		var out strings.Builder
		check(t, writeMarkdown(&out, &r))
		r.Attestation.Problems = []string{text}
		check(t, writeMarkdown(&out, &r))
		return out.String()
	}
	for _, viewer := range viewers {
		want := outline(t, viewer, markdown("plain"))
		for _, text := range hostileTexts {
			if got := outline(t, viewer, markdown(text)); !slices.Equal(got, want) {
				t.Errorf("%.80q changes the headings or tables from %v to %v", text, want, got)
			}
		}
	}
}

func TestAFailedWriteKeepsTheEarlierFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.md")
	check(t, os.WriteFile(path, []byte("earlier"), 0o600))
	failing := Format{Write: func(w io.Writer, _ *Report) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	}}
	if err := failing.Save(path, nil); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	if got := string(must(os.ReadFile(path))); got != "earlier" {
		t.Errorf("the file holds %q", got)
	}
}

func TestApexSessionsReport(t *testing.T) {
	home := filepath.Join(t.TempDir(), "apex")
	check(t, os.CopyFS(home, os.DirFS(testenv.Samples(t, "apex"))))
	findings := 0
	for s := range must(remit.Open(home)).List() {
		markdown := render(t, s, "md")
		wantAll(t, markdown, "has no log of traffic")
		for _, level := range outline(t, viewers[1], markdown) {
			if level == 3 {
				findings++
			}
		}
	}
	if findings != 55 {
		t.Errorf("the reports hold %d findings, want 55", findings)
	}
}
