// Package tickettest imitates GitHub, GitLab and Jira on loopback, with their limits.
package tickettest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// Token is the only one that a Fake takes.
const Token = "tok-5f1e9c7d"

// pageSize is small, so that every list has pages.
const pageSize = 2

// Services maps each service to the project that its Fake has.
var Services = map[string]string{"github": "acme/shop", "gitlab": "acme/web/shop", "jira": "SEC"}

// An Issue is what a Fake holds.
type Issue struct {
	Title, Body                   string // for Jira, the body is JSON
	Reason                        string // why it was closed
	Closed, Confidential, Deleted bool
	Property                      any
}

// A Fake is one service. Its fields may be changed between runs.
type Fake struct {
	URL     string
	Public  bool
	Issues  []*Issue
	Indexed int // how many issues Jira's search knows
	Writes  []time.Time
	Now     func() time.Time
	// Intercept stands in front of the service, if set.
	Intercept func(w http.ResponseWriter, r *http.Request, service http.Handler)

	mu sync.Mutex
}

type object = map[string]any

// Env has the token under the name that each service's users give it.
var Env = map[string]string{"GITHUB_TOKEN": Token, "GITLAB_TOKEN": Token, "JIRA_API_TOKEN": Token, "JIRA_EMAIL": "ann@shop.test"}

// Start serves until the test ends.
func Start(t testing.TB, service string) *Fake {
	f := &Fake{Now: time.Now}
	mux := http.NewServeMux()
	map[string]func(router){"github": f.github, "gitlab": f.gitlab, "jira": f.jira}[service](func(pattern string, h handler) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			status, reply := f.serve(w, r, h)
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply)
		})
	})
	f.mu.Lock() // until URL is set
	defer f.mu.Unlock()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.Intercept != nil {
			f.Intercept(w, r, mux)
		} else {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// Titles are those of the issues. Unlike the fields, they may be read during a run.
func (f *Fake) Titles() (titles []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, issue := range f.Issues {
		titles = append(titles, issue.Title)
	}
	return titles
}

type call struct {
	*http.Request
	reply  http.Header
	in     object
	number int // of the issue that the path names
}

type (
	handler func(call) (status int, reply any)
	router  func(pattern string, h handler)
)

func (f *Fake) serve(w http.ResponseWriter, r *http.Request, h handler) (int, any) {
	_, password, _ := r.BasicAuth()
	given := r.Header.Get("Authorization")
	if given != "Bearer "+Token && password != Token && (given != "" || !f.Public || r.Method != http.MethodGet) {
		return http.StatusUnauthorized, object{"message": "bad credentials " + given + " " + password}
	}
	c := call{Request: r, reply: w.Header()}
	if id := r.PathValue("id"); id != "" {
		c.number, _ = strconv.Atoi(strings.TrimPrefix(id, "SEC-"))
		if c.number < 1 || c.number > len(f.Issues) || f.Issues[c.number-1].Deleted {
			return http.StatusNotFound, nil
		}
	}
	if r.Method != http.MethodGet {
		if json.NewDecoder(r.Body).Decode(&c.in) != nil {
			return http.StatusBadRequest, nil
		}
		f.Writes = append(f.Writes, f.Now())
	}
	return h(c)
}

// store makes or changes an issue, if its text is within the limits.
func (f *Fake) store(c *call, title any, body string, maxTitle, maxBody int) *Issue {
	issue := &Issue{}
	if c.number > 0 {
		issue = f.Issues[c.number-1]
	}
	name, given := title.(string)
	if !given {
		name = issue.Title
	}
	if name == "" || strings.Contains(name, "\n") || utf8.RuneCountInString(name) > maxTitle || utf8.RuneCountInString(body) > maxBody {
		return nil
	}
	if c.number == 0 {
		f.Issues = append(f.Issues, issue)
		c.number = len(f.Issues)
	}
	issue.Title, issue.Body = name, body
	return issue
}

// page shows one page of the first n issues, and names the next if there is one.
func (f *Fake) page(number string, n int, show func(int) object) (items []object, next string) {
	items = []object{}
	for i, issue := range f.Issues[:n] {
		if !issue.Deleted {
			items = append(items, show(i+1))
		}
	}
	page, _ := strconv.Atoi(number)
	if items = items[max(page-1, 0)*pageSize:]; len(items) > pageSize {
		return items[:pageSize], strconv.Itoa(max(page, 1) + 1)
	}
	return items, ""
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (f *Fake) github(route router) {
	const path = "/repos/acme/shop"
	show := func(n int) object {
		i := f.Issues[n-1]
		return object{"number": n, "html_url": fmt.Sprint(f.URL, "/acme/shop/issues/", n), "body": i.Body, "state": either(i.Closed, "closed", "open")}
	}
	write := func(c call) (int, any) {
		if n := len(f.Writes); n > 80 && f.Now().Sub(f.Writes[n-81]) < time.Minute {
			c.reply.Set("Retry-After", "60")
			return http.StatusForbidden, object{"message": "secondary rate limit"}
		}
		issue := f.store(&c, c.in["title"], fmt.Sprint(c.in["body"]), 256, 65_536)
		if issue == nil {
			return http.StatusUnprocessableEntity, object{"message": "Validation Failed"}
		}
		if state := c.in["state"]; state != nil {
			issue.Closed, issue.Reason = state == "closed", fmt.Sprint(c.in["state_reason"])
		}
		return http.StatusOK, show(c.number)
	}
	route("GET "+path, func(call) (int, any) { return http.StatusOK, object{"private": !f.Public} })
	route("GET "+path+"/issues", func(c call) (int, any) {
		items, next := f.page(c.FormValue("page"), len(f.Issues), show)
		if c.FormValue("state") != "all" {
			items = slices.DeleteFunc(items, func(i object) bool { return i["state"] == "closed" })
		}
		if query := c.URL.Query(); next != "" {
			query.Set("page", next)
			c.reply.Set("Link", fmt.Sprintf(`<%s>; rel="first", <%[1]s%s/issues?%s>; rel="next"`, f.URL, path, query.Encode()))
		}
		return http.StatusOK, items
	})
	route("GET "+path+"/issues/{id}", func(c call) (int, any) { return http.StatusOK, show(c.number) })
	route("POST "+path+"/issues", write)
	route("PATCH "+path+"/issues/{id}", write)
}

func (f *Fake) gitlab(route router) {
	const path = "/api/v4/projects/acme%2Fweb%2Fshop"
	show := func(n int) object {
		i := f.Issues[n-1]
		return object{"iid": n, "web_url": fmt.Sprint(f.URL, "/acme/web/shop/-/issues/", n), "description": i.Body, "state": either(i.Closed, "closed", "opened")}
	}
	write := func(c call) (int, any) {
		body := fmt.Sprint(c.in["description"])
		issue := f.store(&c, c.in["title"], body, 255, 1<<20)
		if issue == nil {
			return http.StatusBadRequest, object{"message": "is too long"}
		}
		issue.Confidential = issue.Confidential || c.in["confidential"] == true
		issue.Closed = issue.Closed && c.in["state_event"] != "reopen" || c.in["state_event"] == "close" || strings.Contains(body, "\n/close")
		return http.StatusOK, show(c.number)
	}
	route("GET "+path, func(call) (int, any) {
		return http.StatusOK, object{"visibility": either(f.Public, "public", "private")}
	})
	route("GET "+path+"/issues", func(c call) (int, any) {
		items, next := f.page(c.FormValue("page"), len(f.Issues), show)
		c.reply.Set("X-Next-Page", next)
		return http.StatusOK, items
	})
	route("GET "+path+"/issues/{id}", func(c call) (int, any) { return http.StatusOK, show(c.number) })
	route("POST "+path+"/issues", write)
	route("PUT "+path+"/issues/{id}", write)
}
