package main

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/pwn"
	"github.com/remit/remit/notebook"
)

//go:embed polling_reset.py
var pollingReset string

// thinking is the pause before each step, as between a player's calls. remit prepares in it.
const thinking = 300 * time.Millisecond

// A step is one side of a comparison. It gives its time in milliseconds.
type step func() (float64, error)

func timed(do func() error) step {
	return func() (float64, error) {
		start := time.Now()
		err := do()
		return milliseconds(time.Since(start)), err
	}
}

// notebook measures a reset and a gdb block, against the toy.
func (b *bench) notebook(ctx context.Context) error {
	for program, pkg := range map[string]string{"pwn": "python3-pwntools", "gcc": "gcc", "gdb": "gdb", "gdbserver": "gdbserver", "socat": "socat"} {
		if _, err := debianProgram(ctx, program, pkg); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	toy := filepath.Join(b.dir, "toy")
	if _, err := output(exec.CommandContext(ctx, "gcc", "-g", "-o", toy, filepath.Join(b.repo, "examples/notebook/toy.c"))); err != nil {
		return err
	}
	port, _, err := serveToy(ctx, toy)
	if err != nil {
		return err
	}
	polling, err := startPolling(ctx, toy)
	if err != nil {
		return err
	}
	home := filepath.Join(b.dir, "notebook")
	defer func() { _ = durable.RemoveAll(home) }()
	store, err := remit.Open(home)
	if err != nil {
		return err
	}
	session, err := store.Create(ctx, remit.NewSession{Targets: []string{"127.0.0.1"}, Config: remit.Config{Challenge: remit.Challenge{Binary: toy}}})
	if err != nil {
		return err
	}
	served, err := pwn.New(ctx, session, pwn.Options{Host: "127.0.0.1", Port: port})
	if err != nil {
		return err
	}
	defer served.Close()
	started, err := pwn.New(ctx, session, pwn.Options{})
	if err != nil {
		return err
	}
	defer started.Close()
	return b.compareNotebooks(ctx, served, started, polling)
}

func (b *bench) compareNotebooks(ctx context.Context, served, started notebook.Engine, polling step) error {
	var pid int
	reset := func(e notebook.Engine) step {
		return timed(func() (err error) {
			e.StopDebugger()
			e.CloseConnection()
			if err = cmp.Or(e.KillChallenge(ctx), e.NewInterpreter(ctx)); err == nil {
				pid, err = e.Connect(ctx)
			}
			return err
		})
	}
	debug := func(e notebook.Engine) step {
		return timed(func() error {
			outcome, err := e.RunDebugger(ctx, "print counter")
			return printedZero(outcome.Output, err)
		})
	}
	cold := timed(func() error {
		return printedZero(output(exec.CommandContext(ctx, "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", strconv.Itoa(pid), "-ex", "print counter")))
	})
	const pollingName, coldName = "Polling reset", "Cold gdb"
	steps := []struct {
		name, beside string
		step
	}{
		{pollingName, "", polling},
		{"Reset after a gdb block, started by remit", pollingName, reset(started)},
		{"Reset, started by remit", pollingName, reset(started)},
		{"First gdb block, started by remit", coldName, debug(started)},
		{"Later gdb block, started by remit", coldName, debug(started)},
		{"Reset after a gdb block, under socat", pollingName, reset(served)},
		{"Reset, under socat", pollingName, reset(served)},
		{"First gdb block, under socat", coldName, debug(served)},
		{"Later gdb block, under socat", coldName, debug(served)},
		{coldName, "", cold},
	}
	took := map[string][]float64{}
	for round := range 1 + 2*b.rounds {
		for _, s := range steps {
			time.Sleep(thinking)
			ms, err := s.step()
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			if round > 0 { // the first loads pwntools
				took[s.name] = append(took[s.name], ms)
			}
		}
	}
	var rows [][]string
	for _, s := range steps {
		ms := median(took[s.name])
		rows = append(rows, []string{s.name, figure(ms), figure(ms / median(took[s.beside]))})
	}
	printTable([]string{"A notebook", "Median ms", "Of the polling reset or cold gdb"}, rows)
	return nil
}

func printedZero(out string, err error) error {
	if err == nil && !strings.Contains(out, "= 0") {
		return errors.New("gdb printed " + out)
	}
	return err
}

// serveToy returns before socat listens, which it does well within the first pause.
func serveToy(ctx context.Context, toy string) (port, pid int, err error) {
	if port, err = freePort(); err != nil {
		return 0, 0, err
	}
	socat := exec.CommandContext(ctx, "socat", fmt.Sprintf("TCP-LISTEN:%d,bind=127.0.0.1,reuseaddr,fork", port), "EXEC:"+toy)
	if err := socat.Start(); err != nil {
		return 0, 0, err
	}
	return port, socat.Process.Pid, nil
}

func startPolling(ctx context.Context, toy string) (step, error) {
	port, server, err := serveToy(ctx, toy)
	if err != nil {
		return nil, err
	}
	home := filepath.Dir(toy)
	if err := os.WriteFile(filepath.Join(home, ".pwn.conf"), []byte("[update]\ninterval=never\n"), 0o600); err != nil {
		return nil, err
	}
	python := exec.CommandContext(ctx, "/usr/bin/python3", "-c", pollingReset, strconv.Itoa(port), strconv.Itoa(server))
	python.Env, python.Stderr = []string{"HOME=" + home, "PWNLIB_NOTERM=1", "PATH=/usr/bin:/bin"}, os.Stderr
	in, inErr := python.StdinPipe()
	out, outErr := python.StdoutPipe()
	if err := cmp.Or(inErr, outErr, python.Start()); err != nil {
		return nil, err
	}
	answers := bufio.NewReader(out)
	return func() (ms float64, err error) {
		if _, err = fmt.Fprintln(in); err == nil {
			_, err = fmt.Fscanln(answers, &ms)
		}
		return ms, err
	}, nil
}
