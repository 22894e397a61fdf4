package faults

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/templates"
	"github.com/remit/remit/notebook"
)

// A ledger has the values that each fact may have: the last acknowledged, and those tried since.
type ledger struct {
	sync.Mutex
	possible map[string][]string
}

func (l *ledger) settle(made facts, acknowledged bool) {
	l.Lock()
	defer l.Unlock()
	if l.possible == nil {
		l.possible = map[string][]string{}
	}
	for fact, value := range made {
		if acknowledged {
			l.possible[fact] = nil
		} else if l.possible[fact] == nil {
			l.possible[fact] = []string{""}
		}
		l.possible[fact] = append(l.possible[fact], value)
	}
}

// check opens the session afresh, verifies it, and holds it to the ledger and to what the site saw.
func (e *engagement) check() facts {
	e.Helper()
	store, err := remit.Open(e.RemitHome)
	e.Check(err)
	sessions, skipped, err := store.Survey()
	e.Check(err)
	if len(skipped) > 0 {
		e.Errorf("sessions do not open: %v", skipped)
	}
	found := facts{}
	for _, s := range sessions {
		verdict, err := s.Verify()
		e.Check(err)
		if !verdict.OK() {
			e.Errorf("verify of %s: %v", s.Name, verdict.Problems)
		}
		found["session "+s.Name] = "whole"
		e.readLogin(s, found)
	}
	s := e.session()
	for _, read := range []func(*remit.Session, facts){e.readRecord, e.readRules, e.readWork, e.readTraffic, e.readOutputs, e.readDefaults, e.readNotebook} {
		read(s, found)
	}
	for fact, possible := range e.ledger.possible {
		if !slices.Contains(possible, found[fact]) {
			e.Errorf("%s is %.200q, want one of %q", fact, found[fact], possible)
		}
	}
	reached := map[string]string{}
	for _, seen := range e.site.Requests() {
		if name, ours := strings.CutPrefix(seen.RequestURI, "/"+e.id+"/"); ours {
			reached[name] += name
		}
	}
	for name, bodies := range reached {
		replayUnsent := len(e.ledger.possible["retest "+name]) > 1 && found["request "+name] == name+name
		if found["request "+name] != bodies && !replayUnsent {
			e.Errorf("%s reached the site, and the log has %q", bodies, found["request "+name])
		}
	}
	return found
}

// wantTidy wants no trace of a fault in the session or beside the home's settings, once a later write has succeeded.
func (e *engagement) wantTidy() {
	e.Helper()
	e.Check(filepath.WalkDir(filepath.Join(e.RemitHome, "sessions", e.id), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".lock" {
			e.Errorf("%s was left behind", name)
		}
		return err
	}))
	if copies, _ := filepath.Glob(e.RemitHome + "/.tmp-*"); copies != nil {
		e.Errorf("%s was left behind, and may hold a secret default header", copies)
	}
	for event := range strings.Lines(e.Must("remit", "log", "--json")) {
		if strings.Contains(event, `"byHand"`) || strings.Contains(event, `"hand-edit"`) {
			e.Errorf("the log blames a person: %.400s", event)
		}
	}
}

// held counts those of a command's facts that are true.
func (f facts) held(c command) (n int) {
	for fact, value := range c.makes {
		if f[fact] == value {
			n++
		}
	}
	return n
}

func (e *engagement) readRecord(s *remit.Session, found facts) {
	findings, err := s.Findings()
	e.Check(err)
	for _, f := range findings {
		value := string(f.Status) + f.Problem
		for _, a := range f.Attachments {
			content, err := s.ReadAttachment(a)
			e.Check(err)
			value += " " + strings.TrimSuffix(string(content), filler)
		}
		found["finding "+f.Title] += value
		if f.Retest != nil {
			found["retest "+f.Title] = f.Retest.Verdict
		}
		e.readTickets(f, found)
	}
	notes, err := s.Notes()
	e.Check(err)
	for _, n := range notes {
		name, whole := strings.CutSuffix(n.Note, filler)
		if found["note "+name] += "whole"; !whole {
			e.Errorf("a torn note shows: %.40q", n.Note)
		}
	}
}

func (e *engagement) readRules(s *remit.Session, found facts) {
	found["objective"] = s.Objective
	for _, rule := range s.Config.ScopeConstraints.AllowedHosts {
		found["rule "+rule] += "allowed"
	}
	secrets, err := s.Secrets()
	e.Check(err)
	for _, c := range s.Config.AuthCredentials {
		if found["cred "+c.Role] += secrets[c.Password]; secrets[c.Password] == "" {
			e.Errorf("credential %s has no password", c.Role)
		}
	}
}

// readLogin reads the password of a session that Apex began.
func (e *engagement) readLogin(s *remit.Session, found facts) {
	if s.ID != "ses_"+s.Name || len(s.Config.AuthCredentials) == 0 {
		return
	}
	secrets, err := s.Secrets()
	e.Check(err)
	file, err := os.ReadFile(filepath.Join(s.RootPath, "session.json"))
	e.Check(err)
	password := secrets[s.Config.AuthCredentials[0].Password]
	if found["login "+s.Name] = password; !bytes.Contains(file, []byte(password)) {
		found["login "+s.Name] += " sealed"
	}
}

func (e *engagement) readDefaults(s *remit.Session, found facts) {
	headers, err := s.Store().DefaultHeaders()
	e.Check(err)
	for name, value := range headers {
		found["header "+name] = value
	}
	library := templates.In(e.RemitHome)
	for _, name := range library.Names() {
		template, err := library.Get(name)
		e.Check(err)
		found["template "+name] = strings.TrimSuffix(template.Description, filler)
	}
}

func (e *engagement) readNotebook(s *remit.Session, found facts) {
	saved, err := notebook.Saved(s)
	if !errors.Is(err, notebook.ErrNone) {
		e.Check(err)
	}
	for _, b := range saved.Blocks {
		found["block "+strings.TrimSuffix(b.Source, filler)] += "whole"
	}
}

func (e *engagement) readWork(s *remit.Session, found facts) {
	tasks, err := s.Tasks()
	e.Check(err)
	for _, task := range tasks {
		found["task "+task.Title] += string(task.Status)
	}
	plan, err := s.Plan()
	if e.Check(err); plan != nil {
		found["plan"] = plan.Text + " " + string(plan.Status)
	}
}

func (e *engagement) readTraffic(s *remit.Session, found facts) {
	log := s.Log()
	for entry, err := range log.Entries(audit.Filter{}) {
		e.Check(err)
		switch {
		case entry.Kind == audit.HTTP:
			body, err := log.ReadBlob(entry.Body)
			e.Check(err)
			found["request "+path.Base(entry.URL)] += string(body)
		case entry.Kind == audit.Command && entry.ExitCode != nil:
			var run struct{ Args []string }
			e.Check(json.Unmarshal(entry.Data, &run))
			found["run "+path.Base(run.Args[len(run.Args)-1])] += "ended"
		}
	}
}

func (e *engagement) readOutputs(_ *remit.Session, found facts) {
	files, err := os.ReadDir(e.Path("out"))
	e.Check(err)
	for _, file := range files {
		content, err := os.ReadFile(e.Path("out/" + file.Name()))
		e.Check(err)
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		if err == nil {
			_, err = io.Copy(io.Discard, unzipped)
		}
		if err == nil || json.Valid(content) {
			content = []byte("whole")
		}
		found["file "+file.Name()] = string(content)
	}
}
