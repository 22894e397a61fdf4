// Package runner runs a program behind a guard, and records its output.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/desk"
)

// Job is a program to run, and its surroundings.
type Job struct {
	Args           []string
	Dir            string // by default, the working folder
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ExtraFiles are the program's descriptors from 3 on. A nil one is closed.
	ExtraFiles []*os.File
	// Signals are passed on to the program.
	Signals <-chan os.Signal

	// Unconfined relies on the program to use the proxy variables.
	Unconfined bool
	// Agent keeps the user's home, temporary files and environment from the program, and the log's files, which hold cookies.
	Agent bool
	// Readable are more absolute paths that it can read, unless they lead into remit's home.
	Readable []string
	// Publish lets connections in to its ports, each given as [ADDRESS:]PORT.
	Publish []string
	// SSHAgent shares the user's.
	SSHAgent bool
	// MCP serves the clients that start `remit mcp` inside the confinement.
	MCP desk.Attendant
}

// Result is how a program ended. A signal counts as 128 plus its number, as in a shell.
type Result struct {
	ExitCode int
	LogID    string
}

// NotRun is the exit code for a program that could not be started.
const NotRun = 125

// A launcher starts a program behind a guard, confined or not.
type launcher interface {
	start(*exec.Cmd) error
	signal(os.Signal)
	// close ends what the program left running.
	close()
}

// Run runs a job until it ends, or ctx does. An error means that it could not be run.
func Run(ctx context.Context, session *remit.Session, g *guard.Guard, job Job) (_ Result, err error) {
	if len(job.Args) == 0 {
		return Result{}, errors.New("no program was named")
	}
	if job.Dir, err = filepath.Abs(job.Dir); err != nil {
		return Result{}, fmt.Errorf("find the working folder: %w", err)
	}
	prepare := prepareConfined
	if job.Unconfined {
		prepare = prepareUnconfined
	}
	l, endpoint, err := prepare(session, g, job)
	if err != nil {
		return Result{}, err
	}
	defer l.close()
	cmd := exec.CommandContext(ctx, job.Args[0], job.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = job.Dir, environment(session, endpoint, job), job.ExtraFiles
	record, err := g.BeginCommand(guard.Command{
		Args: job.Args, Dir: job.Dir, Confined: !job.Unconfined, Published: job.Publish, SSHAgent: job.SSHAgent,
	})
	if err != nil {
		return Result{}, err
	}
	code, err := supervise(l, cmd, job, record)
	record.End(code, err)
	return Result{code, record.ID}, err
}

func supervise(l launcher, cmd *exec.Cmd, job Job, record *guard.CommandRecord) (int, error) {
	streams, err := connect(cmd, job, record.Output)
	if err != nil {
		return NotRun, err
	}
	defer streams.close()
	detach(cmd, streams.interactive)
	if err := l.start(cmd); err != nil {
		return NotRun, err
	}
	streams.start()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case signal := <-job.Signals:
			if isResize(signal) {
				streams.resize()
			} else {
				l.signal(signal)
			}
		case err := <-ended:
			l.signal(os.Kill) // what it left running would have no guard
			if cmd.ProcessState == nil {
				return NotRun, fmt.Errorf("wait for %s: %w", job.Args[0], errors.Unwrap(err))
			}
			return exitCode(cmd.ProcessState), nil
		}
	}
}
