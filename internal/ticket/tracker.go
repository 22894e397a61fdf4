// Package ticket files one ticket a finding with GitHub, GitLab or Jira, and keeps it up to date.
package ticket

import (
	"context"
	"strings"
	"time"
)

// A Tracker is one project of one service.
type Tracker struct {
	Name string // its key in a finding's Tickets
	service
	api *client
}

type service interface {
	public(ctx context.Context) (bool, error)
	// list gives at least the tickets made since then, oldest first.
	list(ctx context.Context, since time.Time) ([]ticket, error)
	get(ctx context.Context, id string) (ticket, error)
	// write gives a title and a body as they are to be sent, and whether the body is short enough.
	write(title string, body []node) (_ Draft, fits bool)
	create(ctx context.Context, d Draft) (ticket, error)
	// update stores the marker last, so that half an update is done again.
	update(ctx context.Context, t ticket, d Draft, m move) error
}

// A ticket is what a service holds.
type ticket struct {
	id, url string
	closed  bool
	marker  marker
}

// A Draft is a ticket's text.
type Draft struct {
	Title  string `json:"title,omitempty"` // if empty, the ticket keeps its own
	Body   any    `json:"body"`            // Markdown, or for Jira a document
	Text   string `json:"-"`               // the body for a person to read
	marker marker
}

// A move changes a ticket's state.
type move int

const (
	stay move = iota
	reopen
	resolve // it was fixed
	dismiss // it will not be
)

func newTracker(kind, project string, s service, api *client) *Tracker {
	return &Tracker{Name: kind + ":" + api.base.Host + "/" + strings.ToLower(project), service: s, api: api}
}
