package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/remit/remit/internal/confine"
	"github.com/remit/remit/internal/runner"
)

func addCommandTools(s *Server) {
	addTool(s, "run_command", reaches, "Run sh -c, confined. References work; your cookies do not. Files in ~ last, processes do not.", call.runCommand)
}

type commandArgs struct {
	Command string `json:"command"`
	trafficArgs
}

type commandResult struct {
	ExitCode int    `json:"exit_code"`
	Output   string `json:"output"`
	LogID    string `json:"log_id"`
	paging
}

func (c call) runCommand(ctx context.Context, in commandArgs) (commandResult, error) {
	if strings.TrimSpace(in.Command) == "" {
		return commandResult{}, errors.New("command is empty: give a line for sh -c")
	}
	output := &start{size: firstPages}
	ended, err := c.runConfined(ctx, in.trafficArgs, output, output, "sh", "-c", in.Command)
	if ended.LogID == "" {
		return commandResult{}, err
	}
	out := commandResult{ExitCode: ended.ExitCode, LogID: ended.LogID}
	out.Output, out.paging = page(c.hider().lines(string(output.kept)), 0)
	return out, err
}

// runConfined works in the agents' own home. The folder that the client started remit in
// stays out of reach, since the client's settings may lie there.
func (c call) runConfined(ctx context.Context, in trafficArgs, stdout, stderr io.Writer, args ...string) (runner.Result, error) {
	r, ctx, cancel, err := c.beginTraffic(ctx, in)
	if err != nil {
		return runner.Result{}, err
	}
	defer cancel()
	home, _ := os.UserHomeDir() // some accounts have none
	job := runner.Job{Args: args, Dir: cmp.Or(home, "/"), Stdout: stdout, Stderr: stderr, Agent: true}
	if _, err := os.Stat(c.session.Config.CodebasePath); err == nil {
		job.Readable = []string{c.session.Config.CodebasePath}
	}
	ended, err := runner.Run(ctx, c.session, r.guard, job)
	if unavailable, ok := errors.AsType[*confine.Unavailable](err); ok {
		err = fmt.Errorf("%w. Use http_request, and tell the operator: %s", err, unavailable.Fix)
	}
	return ended, cmp.Or(context.Cause(ctx), err)
}

// readConfined reads a file as the agent's commands would, so that its path opens nothing more.
func (c call) readConfined(ctx context.Context, path string, limit int) ([]byte, error) {
	content, complaint := &start{size: limit + 1}, &start{size: pageSize}
	ended, err := c.runConfined(ctx, trafficArgs{}, content, complaint, "head", "-c", fmt.Sprint(limit+1), "--", path)
	switch {
	case err != nil:
		return nil, err
	case ended.ExitCode != 0:
		return nil, errors.New(strings.TrimSpace(strings.TrimPrefix(string(complaint.kept), "head: ")))
	case len(content.kept) > limit:
		return nil, fmt.Errorf("%s is over %d MiB", path, limit>>20)
	}
	return content.kept, nil
}

// start keeps the first bytes that are written to it.
type start struct {
	size int
	mu   sync.Mutex
	kept []byte
}

func (s *start) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, p[:min(len(p), s.size-len(s.kept))]...)
	return len(p), nil
}
