package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/archive"
	"github.com/remit/remit/internal/durable"
)

func (a *app) exportCommand() *cobra.Command {
	var options archive.Options
	var file string
	var to []string
	cmd := &cobra.Command{
		Use:   "export -o FILE",
		Short: "Pack the session into one verified archive, without credentials",
		Long: `Verify the session and pack it into one file, for 'remit restore' or tar. Stored
credentials and keys stay behind. Guards may go on running. If the export fails,
an earlier file of that name is as it was. Exit 3 if the record is not whole.`,
		Example: `  remit export -o acme.tar.gz
  remit export -o acme.tar.gz.age --to ~/.ssh/id_ed25519.pub --to client-keys.txt`,
		Args: takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			if file != "-" {
				if err := a.checkOutput(file); err != nil {
					return err
				}
			}
			for _, value := range to {
				recipients, err := a.recipients(value)
				if err != nil {
					return err
				}
				options.To = append(options.To, recipients...)
			}
			return a.export(s, file, options)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&file, "output", "o", "", "write to this `FILE`, or - for standard output")
	flags.StringArrayVar(&to, "to", nil, "encrypt to this `RECIPIENT`: an age or SSH public key, or a file of them (repeats)")
	flags.BoolVar(&options.AllowRecordedSecrets, "allow-recorded-secrets", false, "export a log or attachment that holds a credential from before it was stored")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

// recipients reads a value of --to, which is a file if there is one of that name.
func (a *app) recipients(value string) (recipients []age.Recipient, err error) {
	where := "--to"
	if _, err := os.Stat(value); err == nil {
		where += " " + value
		if value, err = a.readText(value); err != nil {
			return nil, err
		}
	} else if !strings.Contains(value, "age1") && !strings.ContainsAny(value, " \n") && !strings.HasPrefix(value, "AGE-") {
		return nil, usagef("--to %s is neither a file nor an age or SSH public key", value)
	}
	if recipients, err = archive.ParseRecipients(value); err != nil {
		return nil, usagef("%s: %w", where, err)
	}
	return recipients, nil
}

func (a *app) export(s *remit.Session, file string, options archive.Options) error {
	ctx, stop := interruptible()
	defer stop()
	var done archive.Exported
	write := func(w io.Writer) (err error) {
		done, err = archive.Export(ctx, w, s, options)
		return err
	}
	var err error
	say := a.say()
	switch {
	case file != "-":
		err = durable.Save(file, write)
	case a.json || a.out.terminal:
		return usagef("an archive cannot go to a terminal, or share standard output with --json: give -o a file")
	default:
		err, say = write(a.streams.Out), a.msg
	}
	if err != nil {
		return exportFailure(file, err)
	}
	for _, name := range done.Redacted {
		a.warnf("%s holds a credential; the archive has its reference instead", name)
	}
	for _, name := range done.LeftOut {
		a.warnf("%s is a link or a special file, and was left out", name)
	}
	how := "not encrypted"
	if done.Encrypted {
		how = "encrypted to " + count(len(options.To), "key")
	}
	say.printf("Wrote %s: %s of %s, verified and %s.\nSHA-256 %s\n", file, count(done.Files, "file"), bold.of(s.Name), how, done.SHA256)
	return a.printJSON(struct {
		Path    string `json:"path"`
		Session string `json:"session"`
		archive.Exported
	}{file, s.ID, done})
}

func exportFailure(file string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && strings.Contains(cause.Path, ".tmp-") {
		err = cause.Err
	}
	if errors.Is(err, archive.ErrRecordedSecret) {
		err = withHint(err, "It was recorded before the credential was stored. Change the credential at the target, then add --allow-recorded-secrets.")
	}
	return noIfNotWhole(fmt.Errorf("cannot export to %s: %w", file, err))
}
