package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/testenv"
)

// record logs entries as they are, each with this body on both sides.
func (f *fixture) record(body string, entries ...*audit.Entry) {
	f.Helper()
	w, err := f.session.Log().NewWriter()
	f.check(err)
	blob, err := w.Put([]byte(body))
	f.check(err)
	for _, e := range entries {
		e.Body, e.ReplyBody = blob, blob
		f.check(w.Record(e))
	}
	f.check(w.Close())
}

func (f *fixture) extract(path, pattern string) string {
	f.Helper()
	_, page := f.get(path)
	match := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(page)
	if match == nil {
		f.Fatalf("%s lacks %s:\n%s", path, pattern, page)
	}
	return html.UnescapeString(match[1])
}

func TestNoStoredSecretReachesTheBrowser(t *testing.T) {
	const password = `Zq7<k>&'"+ \pX9wLm`
	f := newFixture(t, remit.Config{}, nil)
	// It was logged before it was stored, and then stored in plaintext, as Pensar Apex does.
	quoted, _ := json.Marshal(password)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = fmt.Fprintf(z, `{"password":%s}`, quoted)
	f.check(z.Close())
	head := []byte("POST / HTTP/1.1\r\nContent-Encoding: gzip\r\nX-Echo: " + password + "\r\n\r\n")
	request := &audit.Entry{Kind: audit.HTTP, Allowed: true, Method: "POST", URL: f.target("/" + url.PathEscape(password)), Head: head}
	request.ReplyHead, request.Error = head, password
	f.record(zipped.String(), request)
	command := &audit.Entry{Kind: audit.Command, Data: fmt.Appendf(nil, `{"args":["login",%s]}`, quoted)}
	f.record("\x00"+password, command)

	file := filepath.Join(f.session.RootPath, "session.json")
	data, err := os.ReadFile(file)
	f.check(err)
	var stored map[string]any
	f.check(json.Unmarshal(data, &stored))
	stored["name"] = "Login " + password
	stored["config"].(map[string]any)["authCredentials"] = map[string]string{"username": "ann", "password": password}
	data, _ = json.Marshal(stored)
	f.check(os.WriteFile(file, data, 0o600))

	for _, path := range []string{"/", "live", "paths", "traffic", "traffic?show=log", "traffic/" + request.ID, "traffic/" + request.ID + "?view=raw",
		"traffic/" + request.ID + "/reply", "traffic/" + command.ID, "traffic/" + command.ID + "/reply"} {
		if status, page := f.get(path); status != 200 || strings.Contains(page, "Zq7") || strings.Contains(page, "pX9wLm") || !strings.Contains(page, "cred_") {
			t.Errorf("%s: status %d\n%s", path, status, page)
		}
	}
}

func TestARecordedPageIsOnlyEverADownload(t *testing.T) {
	f := newFixture(t, remit.Config{}, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>"+hostile) })
	reply, err := f.client.Get(f.url("traffic/" + f.send("GET", f.target("/"), "") + "/reply"))
	_, body := f.read(reply, err)
	if h := reply.Header; body != "<html>"+hostile || h.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(h.Get("Content-Disposition"), "attachment") {
		t.Errorf("got %q with %v", body, h)
	}
}

func TestTheCopiedCurlSendsTheSameRequest(t *testing.T) {
	testenv.Need(t, "curl")
	f := newFixture(t, remit.Config{}, nil)
	const odd = "it's $(touch ran) `touch ran` \\' \"!x\" 100%s é"
	for _, body := range []string{"", "@file", odd, "-\x00\x1b[201~\r\n\xff\u202e" + odd + "\n"} {
		id := f.send("PUT", f.target("/a/../b[1-2]?q={x,y}&r='$(x)'"), body, "X-Odd", odd, "X-Tab", "a\t\u202e"+odd, "X-Empty", "")
		want := f.site.Last(t)
		for _, shell := range []string{"sh", "bash"} {
			before := len(f.site.Requests())
			cmd := exec.Command(testenv.Need(t, shell), "-c", f.extract("traffic/"+id, `id="curl" hidden>(.*?)</pre>`))
			cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
			out, err := cmd.CombinedOutput()
			if left, _ := os.ReadDir(cmd.Dir); err != nil || len(left) > 0 || len(f.site.Requests()) != before+1 {
				t.Fatalf("%s: %v, left %v\n%s", cmd, err, left, out)
			}
			got := f.site.Last(t)
			got.Header.Del("Accept")
			if got.Method != want.Method || got.RequestURI != want.RequestURI || got.Body != body ||
				fmt.Sprint(got.Header["X-Odd"], got.Header["X-Tab"], got.Header["X-Empty"], got.Header["Content-Type"]) != fmt.Sprint(want.Header["X-Odd"], want.Header["X-Tab"], []string{""}, []string{}) {
				t.Errorf("%s sent %s %s %q %q", cmd, got.Method, got.RequestURI, got.Header, got.Body)
			}
		}
	}
}

func TestTrafficIsFilteredAndPaged(t *testing.T) {
	f := newFixture(t, remit.Config{}, nil)
	var entries []*audit.Entry
	for i := range 120 {
		entries = append(entries, &audit.Entry{Kind: audit.HTTP, Actor: fmt.Sprint("a", i%2), Allowed: i%10 != 0, Host: fmt.Sprint("h", i%3, ".test"), URL: fmt.Sprintf("http://x.test/n%d;", i)})
	}
	f.record("", entries...)
	for query, want := range map[string]int{"": 120, "actor=a1": 60, "host=H0.test": 40, "show=refused": 12, "q=/N11": 11, "q=absent": 0, "before=absent": 0} {
		got := 0
		for path := "traffic?" + query; path != ""; {
			_, page := f.get(path)
			got += strings.Count(page, "x.test/n")
			if path = ""; strings.Contains(page, `id="older"`) {
				path = html.UnescapeString(regexp.MustCompile(`id="older" href="(.*?)"`).FindStringSubmatch(page)[1])
			}
		}
		if got != want {
			t.Errorf("%q lists %d, want %d", query, got, want)
		}
	}
	if status, _ := f.get("traffic/absent"); status != 404 {
		t.Errorf("an absent entry got %d", status)
	}
}

func TestBodiesAreFormatted(t *testing.T) {
	f := newFixture(t, remit.Config{}, nil)
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for _, tc := range []struct{ kind, body, view, want string }{
		{"application/json", `{"a":1e400}`, "", "{\n  \"a\": 1e400\n}"},
		{"application/json", `{"a":1}`, "raw", `{"a":1}`},
		{"application/json", deep, "", deep},
		{"application/x-www-form-urlencoded", "a=b+c&d=%1b", "", "a=b c\nd=\\x1b"},
		{"text/plain; charset=latin1", "un caf\xe9 noir", "", "un café noir"},
		{"text/plain", "a\u202eb\u200fc\x07", "", `a\u202eb\u200fc\a`},
	} {
		id := f.send("POST", f.target("/"), tc.body, "Content-Type", tc.kind)
		if got := f.extract("traffic/"+id+"?view="+tc.view, "<pre>\n(.*?)</pre>"); got != tc.want {
			t.Errorf("%.40q is shown as %.40q", tc.body, got)
		}
	}
}

func TestSessionsAreSearched(t *testing.T) {
	f := newFixture(t, remit.Config{}, nil)
	other, err := f.store.Create(t.Context(), remit.NewSession{Name: "Globex", Targets: []string{"https://shop.test"}})
	f.check(err)
	f.check(other.SetStatus(remit.Paused))
	_, err = other.AddFinding(remit.Finding{Title: "Open door", Severity: remit.High})
	f.check(err)
	for query, want := range map[string][2]bool{"": {true, true}, "q=SHOP+glob": {false, true}, "status=active": {true, false}, "q=absent&page=9": {}} {
		_, page := f.get("/?" + query)
		if got := [2]bool{strings.Contains(page, "Acme Q1"), strings.Contains(page, "1 high")}; got != want {
			t.Errorf("%q shows %v, want %v", query, got, want)
		}
	}
}

func TestPathsCoverTheWholeSession(t *testing.T) {
	f := newFixture(t, remit.Config{}, nil)
	visit := func(allowed bool, path string, times int) {
		entries := make([]*audit.Entry, times)
		for i := range entries {
			entries[i] = &audit.Entry{Kind: audit.HTTP, Allowed: allowed, Method: "GET", URL: fmt.Sprintf("https://shop.test%s?n=%d", path, i)}
		}
		f.record("", entries...)
	}
	visit(true, "/early", 3)
	visit(false, "/refused", 1)
	visit(true, "/late", 250)
	f.get("live") // a slow machine counts in two steps
	for _, page := range []string{"live", "paths", "paths?q=SHOP+early"} {
		if got := f.extract(page, `/early</a></td><td class="number">(\d+)`); got != "3" {
			t.Errorf("%s counts %s", page, got)
		}
	}
	if _, page := f.get("paths"); strings.Contains(page, "/refused") {
		t.Error("a refused request counts as a visit")
	}
}

func TestStoppingDoesNotWaitForAReader(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	_, err := unlessStopped(ctx, func() (int, error) { stop(); <-t.Context().Done(); return 0, nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("it ended with %v", err)
	}
}

func TestDeadEndsKeepTheSessionInView(t *testing.T) {
	f := newFixture(t, remit.Config{}, nil)
	if status, page := f.get("no/such/page"); status != 404 || !strings.Contains(page, `id="pause"`) {
		t.Errorf("status %d, or no Pause:\n%s", status, page)
	}
	// Pensar Apex's sessions have no name, and their target may be a folder.
	apex := filepath.Join(f.store.Home(), "sessions", "from-apex")
	f.check(os.Mkdir(apex, 0o700))
	stored := `{"id":"from-apex","targets":["./repo"],"time":{"created":1,"updated":1}}`
	f.check(os.WriteFile(filepath.Join(apex, "session.json"), []byte(stored), 0o600))
	if got := f.extract("/s/from-apex/live", `<span class="session clip"><b>(.*?)</b>`) + f.extract("/s/from-apex/live", `-- curl( .*?)<`); got != "from-apex URL" {
		t.Errorf("its name and the suggested target are %q", got)
	}
	f.check(f.session.SetStatus(remit.Closed))
	if _, page := f.get("live"); strings.Contains(page, "remit run") {
		t.Error("a closed session is told to send traffic")
	}
}

func TestTheDiffOffersAnEarlierSessionFirst(t *testing.T) {
	f := newFixture(t, remit.Config{}, nil)
	var ids []string
	for _, name := range []string{"Middle", "Latest"} {
		s, err := f.store.Create(t.Context(), remit.NewSession{Name: name, Targets: f.session.Targets})
		f.check(err)
		ids = append(ids, s.ID)
	}
	if got := f.extract("/"+sessionPath(ids[0])+"diff", `<option value="(ses.*?)"`); got != f.session.ID {
		t.Errorf("the first on offer is %s", got)
	}
}
