package ticket

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"
)

type github struct {
	*client
	markdownWriter
	path   string
	labels []string
}

// GitHub reads the settings for a repository, and sends nothing.
func GitHub(s Settings) (*Tracker, error) {
	project, err := s.project("acme/shop", 2, 2)
	if err != nil {
		return nil, err
	}
	base, err := s.base("api.github.com", "GITHUB_API_URL")
	if err != nil {
		return nil, err
	}
	variables := []string{"GH_TOKEN", "GITHUB_TOKEN"}
	if base.Host == "github.com" || base.Host == "api.github.com" {
		base.Host, base.Path = "api.github.com", ""
	} else {
		variables = append([]string{"GH_ENTERPRISE_TOKEN"}, variables...)
	}
	token, err := s.need("token", variables...)
	if err != nil {
		return nil, err
	}
	api := newClient(base, "Bearer", token)
	api.gap = 800 * time.Millisecond // it allows 80 writes a minute
	return newTracker("github", project, github{api, markdownWriter{256, 65_536}, "/repos/" + project, s.Labels}, api), nil
}

type githubIssue struct {
	Number      int
	URL         string `json:"html_url"`
	State, Body string
	PullRequest *struct{} `json:"pull_request"`
}

func (i githubIssue) ticket() ticket {
	if i.PullRequest != nil {
		return ticket{}
	}
	return ticket{strconv.Itoa(i.Number), i.URL, i.State == "closed", markerIn(i.Body)}
}

func (g github) public(ctx context.Context) (bool, error) {
	var repository struct{ Private bool }
	err := g.call(ctx, http.MethodGet, g.path, nil, &repository)
	return !repository.Private, err
}

func (g github) list(ctx context.Context, since time.Time) ([]ticket, error) {
	first := g.base.String() + g.path + "/issues?state=all&sort=created&direction=asc&per_page=100&since=" + since.UTC().Format(time.RFC3339)
	return pages[githubIssue](ctx, g.client, first, nextLink)
}

func nextLink(h http.Header) string {
	for link := range strings.SplitSeq(h.Get("Link"), "<") {
		if address, rest, _ := strings.Cut(link, ">"); strings.Contains(rest, `rel="next"`) {
			return address
		}
	}
	return ""
}

func (g github) get(ctx context.Context, id string) (ticket, error) {
	var issue githubIssue
	err := g.call(ctx, http.MethodGet, g.path+"/issues/"+id, nil, &issue)
	return issue.ticket(), err
}

func (g github) create(ctx context.Context, d Draft) (ticket, error) {
	fields := d.markdownFields("body")
	if len(g.labels) > 0 {
		fields["labels"] = g.labels
	}
	var issue githubIssue
	err := g.call(ctx, http.MethodPost, g.path+"/issues", fields, &issue)
	return issue.ticket(), err
}

func (g github) update(ctx context.Context, t ticket, d Draft, m move) error {
	fields := d.markdownFields("body")
	switch m {
	case reopen:
		fields["state"] = "open"
	case resolve:
		fields["state"], fields["state_reason"] = "closed", "completed"
	case dismiss:
		fields["state"], fields["state_reason"] = "closed", "not_planned"
	}
	return g.call(ctx, http.MethodPatch, g.path+"/issues/"+t.id, fields, nil)
}
