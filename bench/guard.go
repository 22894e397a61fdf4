package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

// A turn is what one side did with one load.
type turn struct{ perSecond, medianMS, peakMiB, cpuMicros float64 }

type guardCase struct {
	name, title string
	load        load
	config      func() map[string]any // when set, remit with it is compared to remit without
}

var busyHTTPS = load{secure: true, connections: 32, size: smallBody}

var guardCases = []guardCase{
	{name: "http", title: "HTTP, 1 KiB, 32 connections, requests/s", load: load{connections: 32, size: smallBody}},
	{name: "https", title: "HTTPS, 1 KiB, 32 connections, requests/s", load: busyHTTPS},
	{name: "http2", title: "HTTP/2, 1 KiB, 32 streams on one connection, requests/s", load: load{secure: true, http2: true, connections: 32, size: smallBody}},
	{name: "connect", title: "HTTPS, a new connection each, 8 at once, requests/s", load: load{secure: true, reconnect: true, connections: 8, size: smallBody}},
	{name: "large", title: "HTTPS, 1 MiB bodies, 4 connections, MiB/s", load: load{secure: true, connections: 4, size: largeBody}},
	{name: "latency", title: "HTTPS, one connection, median ms", load: load{secure: true, connections: 1, size: smallBody}},
	{name: "rules", title: "10,000 scope rules", load: busyHTTPS, config: manyRules},
	{name: "credentials", title: "Ten stored credentials", load: busyHTTPS, config: tenCredentials},
}

func (b *bench) guard(ctx context.Context) error {
	var cases []guardCase
	for name := range strings.SplitSeq(b.cases, ",") {
		i := slices.IndexFunc(guardCases, func(c guardCase) bool { return c.name == name })
		if i < 0 {
			return fmt.Errorf("unknown case %q: -h lists them", name)
		}
		cases = append(cases, guardCases[i])
	}
	o, caFile, ca, err := b.startOrigin()
	if err != nil {
		return err
	}
	defer o.close()
	peers, err := b.findPeers(ctx, ca, caFile)
	if err != nil {
		return err
	}
	plain := b.guardSide("remit", o, caFile, map[string]any{})

	beside := comparison{sides: append(peers, plain)}
	var costs [][]string
	for _, c := range cases {
		sides := beside.sides
		if c.config != nil {
			sides = []side{plain, b.guardSide("remit with "+c.name, o, caFile, c.config())}
		}
		turns, err := b.takeTurns(ctx, o, c, sides)
		if err != nil {
			return err
		}
		if c.config == nil {
			beside.add(c, turns)
			continue
		}
		without, with := c.score(turns[0]), c.score(turns[1])
		costs = append(costs, []string{c.title, figure(without), figure(with), figure(with / without)})
	}
	beside.print()
	if costs != nil {
		printTable([]string{"HTTPS, 1 KiB, 32 connections, requests/s", "Without", "With", "With / without"}, costs)
	}
	return nil
}

func (b *bench) findPeers(ctx context.Context, originCA []byte, originCAFile string) (peers []side, err error) {
	for name := range strings.FieldsFuncSeq(b.peers, func(c rune) bool { return c == ',' }) {
		var peer side
		switch name {
		case "direct":
			peer, err = side{name: "No proxy", start: func(context.Context, string) (*proxy, error) { return &proxy{}, nil }}, nil
		case "squid":
			peer, err = squid(ctx, originCA)
		case "mitmdump":
			peer, err = b.mitmdump(ctx, originCAFile)
		default:
			return nil, fmt.Errorf("unknown peer %q: -h lists them", name)
		}
		if err != nil {
			fmt.Printf("Skipped %s: %v\n", name, err)
			continue
		}
		peers = append(peers, peer)
	}
	return peers, nil
}

func (b *bench) takeTurns(ctx context.Context, o *origin, c guardCase, sides []side) ([][]turn, error) {
	turns := make([][]turn, len(sides))
	for round := range b.rounds {
		for i, s := range sides {
			if c.load.http2 && s.onlyHTTP1 {
				continue
			}
			t, err := b.takeTurn(ctx, o, c.load, s)
			if err != nil {
				return nil, fmt.Errorf("case %s through %s: %w", c.name, s.name, err)
			}
			progress("%s, round %d, %s: %s/s, %s ms, %s MiB, %s µs of processor time each",
				c.name, round+1, s.name, figure(t.perSecond), figure(t.medianMS), figure(t.peakMiB), figure(t.cpuMicros))
			turns[i] = append(turns[i], t)
		}
	}
	return turns, nil
}

func (b *bench) takeTurn(ctx context.Context, o *origin, l load, s side) (turn, error) {
	dir, err := os.MkdirTemp("", "remit-bench-side-")
	if err != nil {
		return turn{}, err
	}
	defer os.RemoveAll(dir)
	p, err := s.start(ctx, dir)
	if err != nil {
		return turn{}, err
	}
	g := &generator{load: l, port: o.port(l), proxy: p.url}
	before := o.served.Load()
	_, _, warmErr := g.run(ctx, b.duration/5)
	took, elapsed, err := g.run(ctx, b.duration)
	peak, stopErr := p.stop()
	if err := errors.Join(cmp.Or(warmErr, err), stopErr); err != nil {
		return turn{}, err
	}

	sent := int(g.sent.Load())
	if served := int(o.served.Load() - before); served != sent {
		return turn{}, fmt.Errorf("the origin served %d of %d requests", served, sent)
	}
	if p.recorded != nil {
		if recorded, err := p.recorded(); err != nil || recorded != sent {
			return turn{}, errors.Join(fmt.Errorf("the log holds %d of %d exchanges", recorded, sent), err)
		}
	}
	return turn{float64(len(took)) / elapsed.Seconds(), median(took), peak, float64(p.used().Microseconds()) / float64(sent)}, nil
}

func (c guardCase) score(turns []turn) float64 {
	var samples []float64
	for _, t := range turns {
		if c.load.connections == 1 {
			samples = append(samples, t.medianMS)
		} else {
			samples = append(samples, t.perSecond)
		}
	}
	return median(samples)
}

// A comparison is the table of remit, which is its last side, beside its peers.
type comparison struct {
	sides []side
	rows  [][]string
	peaks []float64
}

func (t *comparison) add(c guardCase, turns [][]turn) {
	if t.peaks == nil {
		t.peaks = make([]float64, len(t.sides))
	}
	peaks := t.peaks
	if c.load.http2 { // which not every side speaks
		peaks = make([]float64, len(t.sides))
	}
	var scores []float64
	for i := range turns {
		scores = append(scores, c.score(turns[i]))
		for _, turn := range turns[i] {
			peaks[i] = max(peaks[i], turn.peakMiB)
		}
	}
	if t.addRow(c.title, scores); c.load.http2 {
		t.addRow("Peak memory with HTTP/2, MiB", peaks)
	}
}

func (t *comparison) addRow(title string, values []float64) {
	row := []string{title}
	toSquid := math.NaN()
	for i, value := range values {
		value = cmp.Or(value, math.NaN())
		row = append(row, figure(value))
		if strings.HasPrefix(t.sides[i].name, "squid") {
			toSquid = values[len(values)-1] / value
		}
	}
	t.rows = append(t.rows, append(row, figure(toSquid)))
}

func (t *comparison) print() {
	if t.rows == nil {
		return
	}
	t.addRow("Peak memory with HTTP/1, MiB", t.peaks)
	head := []string{"Case"}
	for _, s := range t.sides {
		head = append(head, s.name)
	}
	printTable(append(head, "remit / squid"), t.rows)
}
