package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// asTool is the first argument with which the benchmark runs itself, confined.
const asTool = "confined-tool"

// An errand is what the confined tool is to send.
type errand struct {
	Secure, Reconnect, Direct bool
	Connections, Port         int
	Duration                  time.Duration
}

type errandResult struct {
	Sent      int
	PerSecond float64
}

var confineCases = []struct {
	title string
	errand
}{
	{"HTTP, 32 connections", errand{Connections: 32}},
	{"HTTPS, 32 connections", errand{Secure: true, Connections: 32}},
	{"HTTP, a new connection each, 8 at once", errand{Reconnect: true, Connections: 8}},
	{"HTTPS, a new connection each, 8 at once", errand{Secure: true, Reconnect: true, Connections: 8}},
}

// confine measures what confinement costs: at the start, and for a tool that ignores the proxy.
func (b *bench) confine(ctx context.Context) error {
	o, caFile, _, err := b.startOrigin()
	if err != nil {
		return err
	}
	defer o.close()
	self, err := os.ReadFile("/proc/self/exe")
	if err := errors.Join(err, os.WriteFile(filepath.Join(b.dir, asTool), self, 0o700)); err != nil {
		return err
	}
	home := filepath.Join(b.dir, "confine")
	if _, err := output(b.newSession(ctx, home, o, caFile)); err != nil {
		return err
	}
	if err := b.timeStart(ctx, home); err != nil {
		return err
	}
	var rows [][]string
	for _, c := range confineCases {
		c.Port, c.Duration = o.port(load{secure: c.Secure}), b.duration
		rates := map[bool][]float64{}
		for round := range b.rounds {
			for _, c.Direct = range []bool{false, true} {
				rate, err := b.sendOnErrand(ctx, home, c.errand)
				if err != nil {
					return fmt.Errorf("%s: %w", c.title, err)
				}
				progress("%s, round %d, direct %t: %s/s", c.title, round+1, c.Direct, figure(rate))
				rates[c.Direct] = append(rates[c.Direct], rate)
			}
		}
		proxied, direct := median(rates[false]), median(rates[true])
		rows = append(rows, []string{c.title, figure(proxied), figure(direct), figure(direct / proxied)})
	}
	printTable([]string{"A confined tool, 1 KiB, requests/s", "By the proxy variables", "Ignoring them", "Ignoring / by"}, rows)
	return nil
}

func (b *bench) timeStart(ctx context.Context, home string) error {
	took := map[string][]float64{}
	for range 10 * b.rounds {
		for _, unconfined := range []string{"false", "true"} {
			start := time.Now()
			if _, err := output(b.remit(ctx, home, "run", "--unconfined="+unconfined, "--", "true")); err != nil {
				return err
			}
			took[unconfined] = append(took[unconfined], milliseconds(time.Since(start)))
		}
	}
	printTable([]string{"Median ms", "Confined", "Unconfined"},
		[][]string{{"`remit run -- true`", figure(median(took["false"])), figure(median(took["true"]))}})
	return nil
}

// sendOnErrand counts a turn only if the log holds all of it.
func (b *bench) sendOnErrand(ctx context.Context, home string, e errand) (perSecond float64, err error) {
	before, err := b.recorded(ctx, home)
	if err != nil {
		return 0, err
	}
	order, _ := json.Marshal(e)
	out, err := output(b.remit(ctx, home, "run", "--", "./"+asTool, asTool, string(order)))
	if err != nil {
		return 0, err
	}
	var result errandResult
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		return 0, err
	}
	if after, err := b.recorded(ctx, home); err != nil || after-before != result.Sent {
		return 0, errors.Join(fmt.Errorf("the log holds %d of %d exchanges", after-before, result.Sent), err)
	}
	return result.PerSecond, nil
}

func runErrand(ctx context.Context, order string) (err error) {
	var e errand
	if err := json.Unmarshal([]byte(order), &e); err != nil {
		return err
	}
	g := &generator{load: load{secure: e.Secure, reconnect: e.Reconnect, connections: e.Connections, size: smallBody}, port: e.Port}
	if !e.Direct {
		if g.proxy, err = url.Parse(os.Getenv("HTTP_PROXY")); err != nil {
			return err
		}
	}
	if _, _, err := g.run(ctx, e.Duration/5); err != nil {
		return err
	}
	took, elapsed, err := g.run(ctx, e.Duration)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(errandResult{int(g.sent.Load()), float64(len(took)) / elapsed.Seconds()})
}
