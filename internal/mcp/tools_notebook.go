package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/remit/remit/internal/pwn"
	"github.com/remit/remit/internal/text"
	"github.com/remit/remit/notebook"
)

// addNotebookTools shares one live notebook among all of a server's agents.
func addNotebookTools(s *Server) {
	if !s.session.Config.ExfilMode {
		return
	}
	k := notebook.NewKeeper(s.session, pwn.Options{ConfinedPlayer: s.options.ConfinedClient, Count: s.options.Count}.Start)
	s.closers = append(s.closers, k.Close)
	addTool(s, "new_session", reaches, "Open the CTF notebook. Saved blocks come back; a second call starts empty.",
		func(c call, ctx context.Context, in challengeArgs) (shownNotebook, error) {
			return c.createNotebook(ctx, k, in)
		})
	addTool(s, "get_session", reads, "Read the notebook. Its frontier is the last block that succeeded.",
		func(c call, _ context.Context, _ struct{}) (shownNotebook, error) { return c.readNotebook(k) })
	addTool(s, "reset_session", reaches, "Restart the challenge and Python. Blocks stay.", inNotebook(k, resetNotebook))
	addTool(s, "add_block", reaches, "Insert a block, unrun. exploit: Python with pwntools, conn, pid and shared variables; set final_flag. "+
		"gdb: attaches, runs, detaches. Any edit at or below the frontier resets.", inNotebook(k, addBlock))
	addTool(s, "modify_block", reaches, "Replace a block's source.", inNotebook(k, modifyBlock))
	addTool(s, "delete_block", reaches, "Delete a block.", inNotebook(k, deleteBlock))
	addTool(s, "move_block", reaches, "Move a block.", inNotebook(k, moveBlock))
	addTool(s, "run_to", reaches, "Reset, then run through a block: its ID or index.", running(k, runTo))
	addTool(s, "run_all", reaches, "Reset, then run every block.", running(k, runAll))
	addTool(s, "step", reaches, "Run the next block, or n. No reset.", running(k, step))
	addTool(s, "continue_execution", reaches, "Run the remaining blocks. No reset.", running(k, continueExecution))
	addTool(s, "verify_flag", reaches, "Ask the challenge's verifier.", call.verifyFlag)
}

func (c call) caller() notebook.Caller {
	return notebook.Caller{Actor: c.session.Actor(), Task: c.task}
}

func orOpenOne(err error) error {
	if errors.Is(err, notebook.ErrNone) {
		return fmt.Errorf("%w: call new_session", err)
	}
	return err
}

// inNotebook makes a tool of a function that needs the live notebook. It stops if the agent loses its place.
func inNotebook[In, Out any](k *notebook.Keeper, run func(context.Context, *notebook.Notebook, In) (Out, error)) func(call, context.Context, In) (Out, error) {
	return func(c call, ctx context.Context, in In) (out Out, _ error) {
		n, err := k.Get(c.caller())
		if err != nil {
			return out, orOpenOne(err)
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		c.calls.Go(func() { c.stayAdmitted(ctx, cancel) })
		return run(ctx, n, in)
	}
}

type challengeArgs struct {
	Host string `json:"challenge_host,omitempty"`
	Port int    `json:"challenge_port,omitempty"`
}

type shownNotebook struct {
	Session   *notebook.Snapshot `json:"session"`
	Untrusted string             `json:"untrusted,omitempty"`
}

func (c call) showNotebook(s notebook.Snapshot) shownNotebook {
	h := c.hider()
	for i, b := range s.Blocks {
		s.Blocks[i].Output = bothEnds(h.lines(b.Output), pageSize/4)
		s.Blocks[i].Source = h.content(b.Source)
	}
	s.Flag = h.flag(s.Flag)
	return shownNotebook{&s, untrusted}
}

func (h hider) flag(flag *string) *string {
	if flag == nil {
		return nil
	}
	return new(h.content(*flag))
}

// bothEnds shortens an output in its middle, since an error comes last.
func bothEnds(output string, size int) string {
	if len(output) <= size {
		return output
	}
	return clip(output, size/2) + " read_log has all of it […]" + output[text.CharacterStart(output, len(output)-size/2):]
}

func (c call) createNotebook(ctx context.Context, k *notebook.Keeper, in challengeArgs) (shownNotebook, error) {
	n, err := k.Create(ctx, c.caller(), cmp.Or(notebook.Address(in), notebook.DefaultAddress(c.session)))
	if n == nil {
		return shownNotebook{}, err
	}
	return c.showNotebook(n.Snapshot()), err
}

func (c call) readNotebook(k *notebook.Keeper) (shownNotebook, error) {
	if !c.session.Config.ExfilMode {
		return shownNotebook{}, notebook.Permitted(c.session)
	}
	s, err := k.Snapshot()
	if err != nil {
		return shownNotebook{}, orOpenOne(err)
	}
	return c.showNotebook(s), nil
}

const resetMessage = "The challenge and the interpreter were restarted. Block 0 has run, and every other block is pending."

type told struct {
	Message string `json:"message"`
}

func resetNotebook(ctx context.Context, n *notebook.Notebook, _ struct{}) (told, error) {
	if err := n.Reset(ctx); err != nil {
		return told{}, err
	}
	return told{resetMessage}, nil
}
