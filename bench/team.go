package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/teststore"
)

// team shares a busy session through SeaweedFS, behind a proxy that counts requests.
func (b *bench) team(ctx context.Context) error {
	ann, bob := filepath.Join(b.dir, "ann"), filepath.Join(b.dir, "bob")
	progress("writing %d exchanges", b.exchanges)
	logs, err := fillOrders(ctx, ann, b.exchanges)
	if err != nil {
		return err
	}
	store, err := teststore.Start(ctx)
	if err != nil {
		return fmt.Errorf("%w: ./scripts/test installs SeaweedFS", err)
	}
	defer store.Stop()
	target, err := url.Parse(store.URL)
	if err != nil {
		return err
	}
	var requests atomic.Int64
	front := httptest.NewServer(&httputil.ReverseProxy{Director: func(r *http.Request) { //nolint:staticcheck // the signature covers Host, which this keeps
		requests.Add(1)
		r.URL.Scheme, r.URL.Host = target.Scheme, target.Host
	}})
	defer front.Close()
	command := func(home string, args ...string) *exec.Cmd {
		cmd := b.remit(ctx, home, args...)
		cmd.Env = append(append(cmd.Env, teststore.Env(front.URL)...), "REMIT_SESSION="+fixtureName)
		return cmd
	}
	// After a failure, run and measure do nothing.
	run := func(home string, args ...string) (out string) {
		if err == nil {
			out, err = output(command(home, args...))
		}
		return out
	}
	var steps []string
	samples := map[string][4][]float64{}
	measure := func(step, home string, args ...string) {
		if err != nil {
			return
		}
		requests.Store(0)
		cmd, start := command(home, args...), time.Now()
		var mib float64
		var stderr strings.Builder
		cmd.Stderr = &stderr
		if mib, err = peakMemory(cmd); err != nil {
			err = fmt.Errorf("%s: %w\n%s", step, err, &stderr)
			return
		}
		cpu := processorUsed(cmd)
		columns, seen := samples[step]
		for i, value := range []float64{time.Since(start).Seconds(), cpu.Seconds(), mib, float64(requests.Load())} {
			columns[i] = append(columns[i], value)
		}
		if samples[step] = columns; !seen {
			steps = append(steps, step)
			progress("%s", step)
		}
	}

	measure("First sync", ann, "team", "init", "s3://"+teststore.Bucket+"/bench")
	var added struct{ URL string }
	if out := run(ann, "team", "add", run(bob, "team", "key"), "--json"); err == nil {
		err = json.Unmarshal([]byte(out), &added)
	}
	measure("Join", bob, "join", added.URL)
	run(ann, "sync")
	for round := range b.rounds {
		run(ann, "finding", "add", "--title", fmt.Sprint("Order ", round, " can be read"), "--severity", "high")
		measure("Send one finding", ann, "sync")
		measure("Receive it", bob, "sync")
		measure("Nothing new", bob, "sync")
	}
	run(bob, "verify")
	if count := run(bob, "log", "--kind", "http", "--count"); err == nil && count != fmt.Sprint(b.exchanges) {
		err = fmt.Errorf("the member has %s exchanges", count)
	}
	var stored int64
	for object := range store.Client.ListObjectsIter(ctx, teststore.Bucket, minio.ListObjectsOptions{Recursive: true}) {
		stored, err = stored+object.Size, errors.Join(err, object.Err)
	}
	if err != nil {
		return err
	}
	var rows [][]string
	for _, step := range steps {
		c := samples[step]
		rows = append(rows, []string{step, figure(median(c[0])), figure(median(c[1])), figure(median(c[2])), fmt.Sprint(median(c[3]))})
	}
	printTable([]string{fmt.Sprintf("With %d exchanges", b.exchanges), "Seconds", "CPU seconds", "MiB", "Requests"}, rows)
	fmt.Printf("\nAn exchange takes %d bytes on disk and %d in the bucket.\n", logs/int64(b.exchanges), stored/int64(b.exchanges))
	return nil
}

// fillOrders logs replies that all differ, and that compress as JSON with random IDs does.
func fillOrders(ctx context.Context, home string, n int) (logBytes int64, _ error) {
	store, err := remit.Open(home)
	if err != nil {
		return 0, err
	}
	s, err := create(ctx, store, fixtureName)
	if err != nil {
		return 0, err
	}
	w, err := s.Log().NewWriter()
	if err != nil {
		return 0, err
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := 0; i < n && err == nil; i++ {
		var body strings.Builder
		for body.Len() < smallBody {
			fmt.Fprintf(&body, `{"id":"%016x","customer":%d,"total":%d,"currency":"EUR","status":"shipped"},`, random.Uint64(), random.IntN(1e6), random.IntN(1e5))
		}
		err = errors.Join(ctx.Err(), logExchange(w, i, body.String()[:smallBody]))
	}
	if err = errors.Join(err, w.Close()); err != nil {
		return 0, err
	}
	err = filepath.Walk(s.LogsPath, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			logBytes += info.Size()
		}
		return err
	})
	return logBytes, err
}
