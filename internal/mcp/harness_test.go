//go:build linux

package mcp_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/mcp"
	"github.com/remit/remit/internal/testenv"
)

const (
	password   = "correct-Horse-42"
	cookie     = "c00kie7f3a9b1e5d"
	outOfScope = "http://127.0.0.2:9/"
)

type object = map[string]any

func shop() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") != password {
			http.Error(w, "wrong password", http.StatusForbidden)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: cookie, HttpOnly: true})
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	})
	mux.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
		if c, err := r.Cookie("sid"); err != nil || c.Value != cookie {
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprintf(z, "Welcome. Cookie %s, password %s, CSRF %v.", cookie, password, r.Header.Get("X-Csrf") == cookie && r.FormValue("csrf") == cookie)
		_ = z.Close()
	})
	mux.Handle("/away", http.RedirectHandler(outOfScope, http.StatusFound))
	mux.HandleFunc("/imitation", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Remit-Refused", "paused")
		w.WriteHeader(http.StatusUnavailableForLegalReasons)
	})
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
		megabyte := bytes.Repeat([]byte("é123456789\n"), 1_000_000/12)
		for range 100 {
			_, _ = w.Write(megabyte)
		}
	})
	mux.HandleFunc("/endless", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "so far.\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	return mux
}

// An engagement is a session on a site of its own, and the real program to serve it.
type engagement struct {
	testenv.Workplace
	site    string
	session *remit.Session
}

func begin(t *testing.T, config object) engagement {
	t.Parallel()
	site := httptest.NewServer(shop())
	t.Cleanup(site.Close)
	e := engagement{Workplace: testenv.NewWorkplace(t), site: site.URL}
	config["authCredentials"] = []object{{"role": "admin", "username": "ann", "password": password, "loginUrl": site.URL + "/login"}}
	data, err := json.Marshal(config)
	e.Check(err)
	e.Write("config.json", string(data))
	e.Must("remit", "new", site.URL, "--name", "shop", "--config", "config.json")
	store, err := remit.Open(e.RemitHome)
	e.Check(err)
	e.session, err = store.Find("shop")
	e.Check(err)
	return e
}

func (e engagement) listen() (endpoint mcp.Endpoint) {
	out, _ := e.Start("remit", "mcp", "--listen", ":0")
	e.Check(json.NewDecoder(out).Decode(&endpoint))
	return endpoint
}

func (e engagement) eventually(what string, holds func() bool) {
	e.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.Fatalf("never happened: %s", what)
		}
	}
}

func (e engagement) wantIn(text any, parts ...string) {
	e.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			e.Errorf("%q is not in %.2000s", part, fmt.Sprint(text))
		}
	}
}

func (e engagement) wantNotIn(text any, parts ...string) {
	e.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(text), part) {
			e.Errorf("%q is in %.2000s", part, fmt.Sprint(text))
		}
	}
}

// A client has a server process to itself.
type client struct {
	*sdk.ClientSession
	e      engagement
	server *exec.Cmd
	input  io.Closer
}

func (e engagement) connect(args ...string) client {
	return e.connectTo(e.Command(append([]string{"remit", "mcp"}, args...)...))
}

func (e engagement) connectTo(server *exec.Cmd) client {
	in, err := server.StdinPipe()
	e.Check(err)
	out, err := server.StdoutPipe()
	e.Check(err)
	e.Check(server.Start())
	e.Cleanup(func() { _, _ = in.Close(), server.Wait() })
	session, err := sdk.NewClient(&sdk.Implementation{Name: "Test Agent"}, nil).Connect(e.Context(), &sdk.IOTransport{Reader: out, Writer: in}, nil)
	e.Check(err)
	return client{session, e, server, in}
}

func (c client) try(tool string, args any) object {
	result, err := c.CallTool(c.e.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return object{"broken": err}
	}
	return result.StructuredContent.(object)
}

func (c client) call(tool string, args any) object {
	c.e.Helper()
	result := c.try(tool, args)
	if result["ok"] != true {
		c.e.Errorf("%s %v: %v", tool, args, result)
	}
	return result
}

func (c client) fails(tool string, args any, parts ...string) object {
	c.e.Helper()
	result := c.try(tool, args)
	if result["ok"] != false {
		c.e.Errorf("%s %v did not fail: %v", tool, args, result)
	}
	c.e.wantIn(result["error"], parts...)
	return result
}

func (c client) run(command string) any {
	c.e.Helper()
	return c.call("run_command", object{"command": command})["output"]
}
