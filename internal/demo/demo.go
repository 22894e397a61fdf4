// Package demo runs a whole test, from the rules to the report, against a practice site on loopback.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/report"
)

const actor = "demo"

// A Result is what the demo did.
type Result struct {
	Session  *remit.Session
	Visits   []Visit
	Findings []remit.Finding
	Note     remit.Note
	Report   string // its path
}

// A Visit is one request through the guard.
type Visit struct {
	URL     string
	Status  int
	Refusal string // the reason, if the guard refused it

	entry   string // in the log
	cookies []*http.Cookie
}

// Run makes a session in the given home, and touches nothing outside it.
func Run(ctx context.Context, home string) (*Result, error) {
	site, err := startSite()
	if err != nil {
		return nil, err
	}
	defer site.server.Close()

	var r Result
	if r.Session, err = createSession(ctx, home, site); err != nil {
		return nil, err
	}
	if r.Visits, err = browse(ctx, r.Session, site.url); err != nil {
		return nil, err
	}
	for _, v := range r.Visits {
		if err := r.document(v); err != nil {
			return nil, err
		}
	}

	r.Report = filepath.Join(home, "report.md")
	format, err := report.ChooseFormat("", r.Report)
	if err != nil {
		return nil, err
	}
	model, err := report.Build(r.Session, time.Now())
	if err != nil {
		return nil, err
	}
	return &r, format.Save(r.Report, model)
}

func createSession(ctx context.Context, home string, site *site) (*remit.Session, error) {
	store, err := remit.Open(home)
	if err != nil {
		return nil, err
	}
	s, err := store.Create(ctx, remit.NewSession{
		Name:      "Demo",
		Objective: "Check how the shop protects its visitors' sessions.",
		Targets:   []string{site.url},
		Config: remit.Config{
			RequestsPerSecond: 10,
			Headers:           map[string]string{"X-Pentest": "remit-demo"},
			Resolve:           map[string]string{siteHost: "127.0.0.1"},
			TargetCAs:         []string{site.certificate},
		},
	})
	if err != nil {
		return nil, err
	}
	return s.As(actor), nil
}

// browse follows redirects wherever they lead, as a careless tool would.
func browse(ctx context.Context, s *remit.Session, site string) (visits []Visit, err error) {
	g, err := guard.New(s, guard.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	for _, path := range []string{"/", "/login", "/partner"} {
		for url := site + path; url != ""; {
			var v Visit
			if v, url, err = visit(ctx, g.Transport(), s.Log(), url); err != nil {
				return nil, err
			}
			visits = append(visits, v)
		}
	}
	return visits, nil
}

func visit(ctx context.Context, transport http.RoundTripper, log *remit.Log, url string) (v Visit, redirect string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return v, "", err
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return v, "", fmt.Errorf("get %s: %w", url, err)
	}
	defer reply.Body.Close()
	if _, err := io.Copy(io.Discard, reply.Body); err != nil {
		return v, "", fmt.Errorf("read %s: %w", url, err)
	}
	entry, err := log.Last(actor)
	if err != nil {
		return v, "", err
	}
	v = Visit{URL: url, Status: reply.StatusCode, Refusal: reply.Header.Get(guard.RefusedHeader), entry: entry.ID, cookies: reply.Cookies()}
	return v, reply.Header.Get("Location"), nil
}

// document records what a tester would make of a visit.
func (r *Result) document(v Visit) (err error) {
	if v.Refusal != "" {
		r.Note, err = r.Session.AddNote("The shop redirects to "+otherHost+". Ask the client whose it is.", "todo")
		return err
	}
	for _, cookie := range v.cookies {
		if cookie.Secure {
			continue
		}
		f, err := r.Session.AddFinding(remit.Finding{
			Title:       fmt.Sprintf("The %s cookie lacks Secure", cookie.Name),
			Severity:    remit.Medium,
			CWE:         "CWE-614",
			Endpoint:    v.URL,
			Description: fmt.Sprintf("The shop sets its `%s` cookie without the `Secure` attribute, so browsers also send it over plain HTTP.", cookie.Name),
			Impact:      "Anyone who can watch a visitor's network traffic can take over their session.",
			Remediation: "Add `Secure` to the cookie, and send `Strict-Transport-Security`.",
			Requests:    []string{v.entry},
		})
		if err != nil {
			return err
		}
		r.Findings = append(r.Findings, f)
	}
	return nil
}
