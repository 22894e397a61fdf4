package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/bounded"
	"github.com/remit/remit/internal/notebookfile"
	"github.com/remit/remit/internal/pwn"
	"github.com/remit/remit/notebook"
	"github.com/remit/remit/scope"
)

// A solver runs one file's cells in the notebook.
type solver struct {
	*app
	file   string
	folder pwn.Folder
	keeper *notebook.Keeper
	at     notebook.Address
	book   *notebook.Notebook // nil until the file has been read once
	// cutShort says that a save stopped the last run, and left the conversation at no known point.
	cutShort bool
}

func (a *app) notebookRunCommand() *cobra.Command {
	var watch bool
	var challenge string
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a Python file's cells against the challenge",
		Long: `Make the cells of a Python file the notebook's blocks, and run them. A cell starts
at a line "# %%", or "# %% gdb" for gdb commands. Blocks have conn, pid and pwntools,
and put the flag in final_flag.

The challenge is the session's first HOST:PORT target. Without one, remit starts
challenge.binary. With --watch, a save that changes a block that has run starts
afresh, and any other goes on over the same connection.`,
		Example: `  remit notebook run solve.py --watch
  remit notebook run solve.py --challenge local`,
		Args: takes(1, 1),
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "apply each save of the file, until interrupted")
	cmd.Flags().StringVar(&challenge, "challenge", "", "another `HOST:PORT` in scope, or local to start challenge.binary")
	cmd.RunE = a.inSession(func(s *remit.Session, args []string) (err error) {
		if watch && !isFile(args[0]) {
			return usagef("--watch needs a file, and %s is none", args[0])
		}
		if err := notebook.Permitted(s); err != nil {
			return err
		}
		at, err := challengeAddress(s, challenge)
		if err != nil {
			return err
		}
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupted()
		defer stop()
		surviveClosedPipes()
		v := solver{app: a, file: args[0], folder: pwn.Writable(dir), at: at, keeper: notebook.NewKeeper(s, pwn.Options{Dir: dir}.Start)}
		defer func() { err = errors.Join(err, v.keeper.Close()) }()
		if watch {
			return v.watch(ctx)
		}
		return v.apply(ctx)
	})
	return cmd
}

func challengeAddress(s *remit.Session, given string) (notebook.Address, error) {
	switch given {
	case "":
		return notebook.DefaultAddress(s), nil
	case "local":
		return notebook.Address{}, nil
	}
	target, err := scope.ParseTarget(given)
	if err != nil || target.Port == 0 {
		return notebook.Address{}, usagef("--challenge %q is neither HOST:PORT nor local", given)
	}
	return notebook.Address{Host: target.Host.String(), Port: int(target.Port)}, nil
}

// cells reads the file, which a block can have replaced with a link to one that is hidden from it.
func (v *solver) cells() ([]notebookfile.Cell, error) {
	if v.file == "-" {
		return parseInput(v.app, v.file, notebookfile.Parse)
	}
	file, err := v.folder.Open(v.file)
	if err != nil {
		return nil, usagef("%w", err)
	}
	defer file.Close()
	return parseFrom(v.file, file, notebookfile.Parse)
}

// apply brings the notebook to what the file says, and runs what has not run.
func (v *solver) apply(ctx context.Context) error {
	parsed, err := v.cells()
	if err != nil {
		return err
	}
	if len(parsed) == 0 { // also what a file looks like in the middle of a save
		return usagef("%s has no cell to run: write Python below a line '# %%%%'", v.file)
	}
	cells := make([]notebook.Cell, len(parsed))
	for i, c := range parsed {
		cells[i] = c.Cell
	}
	if v.book == nil {
		if v.book, err = v.keeper.Open(notebook.Caller{}, v.at); err != nil {
			return err
		}
	}
	edit, err := v.book.Replace(ctx, cells)
	if err != nil {
		return err
	}
	if edit.Reset {
		v.say().printf("%s\n", faint.of(fmt.Sprintf("Block %d changed, so the challenge starts afresh.", edit.Index)))
	}
	show := func(b notebook.Executed, _, _ int) {
		c := parsed[b.Index-1]
		v.say().printf("%s  %s\n", bold.of(fmt.Sprintf("Block %d, %s, %s:%d", b.Index, c.Type, v.file, c.Line)), blockStatus(b.Status))
		v.say().block(b.Output)
	}
	runBlocks := v.book.Continue
	if v.cutShort && !edit.Reset || v.book.CheckLiveness(ctx) != nil {
		runBlocks = v.book.RunAll
	}
	run, err := runBlocks(ctx, show)
	v.cutShort = err != nil && ctx.Err() != nil
	if run.Flag != nil {
		v.say().printf("Flag: %s\n", bold.of(*run.Flag))
	}
	if v.json {
		err = errors.Join(err, v.out.jsonLines().Encode(v.book.Snapshot()))
	}
	return err
}

// watch lets a save cut short the run before it, which may be stuck on the very line that was mended.
func (v *solver) watch(ctx context.Context) error {
	for ctx.Err() == nil {
		untilSaved, saved := context.WithCancelCause(ctx)
		content, _ := bounded.ReadFile(v.file) // apply reports it
		go func() {
			awaitSave(untilSaved, v.file, content)
			saved(errors.New("the file was saved again"))
		}()
		err := v.apply(untilSaved)
		if err != nil && v.book == nil && !errors.As(err, new(exitError)) { // no save can mend it
			saved(nil)
			return err
		}
		if err != nil && untilSaved.Err() == nil {
			v.warnf("%v", err)
		}
		if untilSaved.Err() == nil {
			v.msg.printf("%s\n", faint.of("Waiting for a save of "+v.file+". Ctrl-C ends."))
		}
		<-untilSaved.Done()
	}
	return nil
}

// awaitSave returns when a file has held other content for two looks. Unlike the system's
// notices, that works with every editor's way of saving, and in a virtual machine's shared folder.
func awaitSave(ctx context.Context, file string, old []byte) {
	for last, tick := old, time.Tick(50*time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		now, err := bounded.ReadFile(file)
		if err == nil && len(now) > 0 && bytes.Equal(now, last) && !bytes.Equal(now, old) {
			return
		}
		last = now
	}
}
