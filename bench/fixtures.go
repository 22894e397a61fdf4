package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
)

const (
	fixtureTarget = "https://app.example.test"
	fixtureName   = "Benchmark" // of one session in a home
	retestName    = "Retest"
)

// fixture gives a home that fill has written through the Go API, now or in an earlier run.
func (b *bench) fixture(ctx context.Context, name string, size int, fill func(context.Context, *remit.Store, int) error) (string, error) {
	home, err := filepath.Abs(filepath.Join(b.fixtures, fmt.Sprintf("%d-%s", size, name)))
	if err != nil {
		return "", err
	}
	done := filepath.Join(home, "filled")
	if _, err := os.Stat(done); err == nil {
		return home, nil
	}
	progress("writing %d %s", size, name)
	if err := os.RemoveAll(home); err != nil {
		return "", err
	}
	store, err := remit.Open(home)
	if err != nil {
		return "", err
	}
	if err := fill(ctx, store, size); err != nil {
		return "", err
	}
	return home, os.WriteFile(done, nil, 0o600)
}

func create(ctx context.Context, store *remit.Store, name string) (*remit.Session, error) {
	return store.Create(ctx, remit.NewSession{Name: name, Targets: []string{fixtureTarget}, Objective: "Find what a customer could reach"})
}

func fillSessions(ctx context.Context, store *remit.Store, n int) error {
	if _, err := create(ctx, store, fixtureName); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16) // their fsyncs overlap
	for i := 1; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			_, err := create(ctx, store, "")
			return err
		})
	}
	return group.Wait()
}

func fillFindings(ctx context.Context, store *remit.Store, n int) error {
	return addFindings(ctx, store, fixtureName, 0, n)
}

// fillRetest makes two sessions that have half their findings in common.
func fillRetest(ctx context.Context, store *remit.Store, n int) error {
	return errors.Join(fillFindings(ctx, store, n), addFindings(ctx, store, retestName, n/2, n))
}

func addFindings(ctx context.Context, store *remit.Store, session string, first, n int) error {
	s, err := create(ctx, store, session)
	for i := first; i < first+n && err == nil; i++ {
		_, err = s.AddFinding(remit.Finding{
			Title:       fmt.Sprintf("Order %d can be read by another customer", i),
			Severity:    remit.Severities[i%len(remit.Severities)],
			Endpoint:    fmt.Sprintf("%s/orders/%d", fixtureTarget, i),
			Description: strings.Repeat("The server does not check who owns the order. ", 10),
			Remediation: "Check the owner on every read.",
		})
	}
	return err
}

func fillExchanges(ctx context.Context, store *remit.Store, n int) error {
	s, err := create(ctx, store, fixtureName)
	if err != nil {
		return err
	}
	w, err := s.Log().NewWriter()
	if err != nil {
		return err
	}
	filler := strings.Repeat("x", smallBody)
	for i := 0; i < n && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = logExchange(w, i, filler)
		}
	}
	if closeErr := w.Close(); err == nil {
		err = closeErr
	}
	return err
}

// logExchange spreads requests over a thousand hosts, and refuses one in a thousand, on each host in turn.
func logExchange(w *audit.Writer, i int, filler string) error {
	host, path := fmt.Sprintf("host%d.example.test", (i+i/1000)%1000), fmt.Sprintf("/orders/%d", i)
	entry := audit.Entry{
		Kind: audit.HTTP, Actor: "bench", Allowed: i%1000 != 999, Method: "GET", URL: "https://" + host + path, Host: host,
		Head: fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n", path, host),
	}
	if !entry.Allowed {
		entry.Reason, entry.Status = "excluded", 451
		return w.Record(&entry)
	}
	if err := w.Begin(&entry); err != nil {
		return err
	}
	body, err := w.Put([]byte(path + filler[len(path):]))
	if err != nil {
		return err
	}
	return w.End(entry.ID, &audit.Outcome{
		Status: 200, Addr: "127.0.0.1:443", Protocol: "HTTP/1.1", ReplyBody: body,
		ReplyHead: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 1024\r\n\r\n"),
	})
}
