package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/remit/remit"
)

// tabs are a session's pages, in the order of its navigation.
var tabs = []struct{ Path, Name string }{
	{"live", "Live"}, {"traffic", "Traffic"}, {"paths", "Paths"}, {"findings", "Findings"}, {"notes", "Notes"}, {"tasks", "Tasks"},
	{"notebook", "Notebook"}, {"diff", "Diff"}, {"verify", "Verify"}, {"reports", "Reports"},
}

func (v *viewer) routes() {
	v.mux.Handle("GET /static/{file}", http.FileServerFS(files))
	missing := func(*call) error { return fmt.Errorf("this page was %w", remit.ErrNotFound) }
	v.handle("/", missing)
	v.handle("GET /{$}", (*call).sessions)
	for pattern, serve := range map[string]func(*call) error{
		"GET {rest...}":                missing,
		"GET {$}":                      func(c *call) error { return c.redirect("live") },
		"GET status":                   (*call).status,
		"POST status":                  (*call).setStatus,
		"GET live":                     (*call).live,
		"GET paths":                    (*call).paths,
		"GET traffic":                  (*call).traffic,
		"GET traffic/{id}":             (*call).exchange,
		"GET traffic/{id}/{side}":      (*call).body,
		"POST traffic/{id}/attach":     (*call).attachRequest,
		"GET findings":                 (*call).findings,
		"GET findings/new":             (*call).newFinding,
		"POST findings/new":            (*call).addFinding,
		"GET findings/merge":           (*call).chooseMerge,
		"POST findings/merge":          (*call).merge,
		"GET findings/{id}":            (*call).finding,
		"GET findings/{id}/edit":       (*call).editFinding,
		"POST findings/{id}/edit":      (*call).saveFinding,
		"GET findings/{id}/files":      (*call).sendAttachment,
		"POST findings/{id}/files":     (*call).changeAttachments,
		"POST findings/{id}/replay":    (*call).replayFinding,
		"POST preview":                 (*call).preview,
		"POST score":                   (*call).previewScore,
		"GET notes":                    (*call).notes,
		"POST notes":                   (*call).addNote,
		"GET tasks":                    (*call).tasks,
		"POST tasks":                   (*call).addTask,
		"POST tasks/plan/{id}/approve": (*call).approvePlan,
		"POST tasks/plan/{id}/reject":  (*call).rejectPlan,
		"GET notebook":                 (*call).notebook,
		"GET diff":                     (*call).diff,
		"POST diff":                    (*call).compareSessions,
		"GET verify":                   (*call).verdict,
		"POST verify":                  (*call).verify,
		"GET reports":                  (*call).reports,
		"GET reports/{format}":         (*call).sendReport,
		"POST reports/{format}":        (*call).writeReport,
		"GET job":                      (*call).jobProgress,
	} {
		v.inSession(pattern, serve)
	}
}

func (v *viewer) handle(pattern string, serve func(*call) error) {
	v.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := &call{viewer: v, w: w, r: r}
		if err := serve(c); err != nil {
			c.fail(err)
		}
	})
}

// inSession takes a pattern under a session's path, such as "GET findings/{id}".
func (v *viewer) inSession(pattern string, serve func(*call) error) {
	method, path, _ := strings.Cut(pattern, " ")
	v.handle(method+" /s/{session}/"+path, func(c *call) error {
		s, err := c.store.Get(c.r.PathValue("session"))
		if err != nil {
			return err
		}
		c.session = s
		if err := c.hideSecretsOf(s); err != nil {
			c.session = nil // its name could hold one
			return err
		}
		if err := c.readForm(); err != nil {
			return err
		}
		return serve(c)
	})
}

func sessionPath(id string) string { return "s/" + url.PathEscape(id) + "/" }
