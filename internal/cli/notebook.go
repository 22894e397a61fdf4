package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/notebookfile"
	"github.com/remit/remit/notebook"
)

func (a *app) notebookCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "notebook",
		Short: "Solve a CTF challenge in blocks, with pwntools and gdb",
		Example: `  remit new --template ctf ./challenge
  remit notebook run solve.py --watch
  remit notebook export -o writeup.md`,
	}, a.notebookRunCommand(), a.notebookShowCommand(), a.notebookExportCommand())
}

func (a *app) notebookShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show",
		Short:   "Show the saved blocks, and what they printed since the last reset",
		Example: `  remit notebook show --json`,
		Args:    takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			book, err := recordedNotebook(s)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(book)
			}
			a.out.field("Challenge", book.Where())
			a.out.field("Frontier", fmt.Sprint(book.Frontier))
			if book.Flag != nil {
				a.out.field("Flag", *book.Flag)
			}
			for _, b := range book.Blocks {
				a.out.printf("\n%s  %s\n", bold.of(fmt.Sprintf("Block %d, %s", b.Index, b.Type)), blockStatus(b.Status))
				if a.out.block(b.Source); b.Output != "" {
					a.out.printf("%s\n", faint.of("Output:"))
					a.out.block(b.Output)
				}
			}
			return nil
		}),
	}
}

func recordedNotebook(s *remit.Session) (notebook.Snapshot, error) {
	book, err := notebook.Recorded(s)
	if errors.Is(err, notebook.ErrNone) {
		err = usagef("%w: start one with 'remit notebook run FILE'", err)
	}
	return book, err
}

func blockStatus(status notebook.Status) span {
	switch status {
	case notebook.Done:
		return green.of(string(status))
	case notebook.Failed:
		return red.of(string(status))
	}
	return faint.of(string(status))
}

func (a *app) notebookExportCommand() *cobra.Command {
	var format, file string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the notebook as a pwntools script or a write-up",
		Long: `Write the saved blocks as a pwntools script that runs without remit, or as a
Markdown write-up with their outputs and the flag. In a script, gdb blocks are comments.`,
		Example: `  remit notebook export -o standalone.py
  remit notebook export -o writeup.md`,
		Args: takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			book, err := recordedNotebook(s)
			if err = cmp.Or(err, a.checkOutput(file)); err != nil {
				return err
			}
			var content string
			switch chosen := cmp.Or(format, strings.TrimPrefix(filepath.Ext(file), "."), "py"); strings.ToLower(chosen) {
			case "py", "python":
				content = notebookfile.Script(book, s.Config.Challenge)
			case "md", "markdown":
				content = notebookfile.WriteUp(book, s)
			default:
				return usagef("there is no format %q: give --format py or md", chosen)
			}
			return a.writeExport(content, file)
		}),
	}
	cmd.Flags().StringVar(&format, "format", "", "the `FORMAT`, py or md (default: by the file's extension, or py)")
	cmd.Flags().StringVarP(&file, "output", "o", "", "write to this `FILE` instead of standard output")
	return cmd
}

func (a *app) writeExport(content, file string) error {
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
	switch {
	case file != "":
		if err := durable.Save(file, write); err != nil {
			return err
		}
		a.say().printf("Wrote %s\n", file)
		return a.printJSON(map[string]string{"path": file})
	case a.json:
		return a.printJSON(map[string]string{"content": content})
	case a.out.terminal:
		a.out.block(content)
		return nil
	}
	return write(a.out)
}
