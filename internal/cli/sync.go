package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/team"
	"github.com/remit/remit/internal/text"
)

func (a *app) syncCommand() *cobra.Command {
	var watch, repair bool
	var keyFile string
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Send your work to the team, and merge theirs",
		Long: `Send what is new in a shared session, and merge what the others have sent. Exit 1 if
the store cannot be reached or an object in it is damaged. Whatever is sound is merged.`,
		Example: `  remit sync
  remit sync --watch`,
		Args: takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			ctx, stop := interruptible()
			defer stop()
			options := team.Options{Identity: a.identity(keyFile), Repair: repair}
			if watch {
				return teamError(team.Watch(ctx, s, options, a.watcher(s)))
			}
			report, err := team.Sync(ctx, s, options)
			a.printArrivals(s, report)
			a.warnOfSync(report)
			if err != nil {
				return teamError(err)
			}
			if len(report.Problems) == 0 {
				a.say().printf("%s is in sync: %s sent, %s received.\n", bold.of(s.Name), humanize.Bytes(uint64(report.Sent)), humanize.Bytes(uint64(report.Received)))
			}
			return cmp.Or(a.printJSON(withLists(report)), incomplete(report))
		}),
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep syncing until interrupted, through outages")
	cmd.Flags().BoolVar(&repair, "repair", false, "send all of this machine's work anew, and fetch all of the others'")
	cmd.Flags().StringVarP(&keyFile, "identity", "i", "", "the private key that you joined with is now in this `FILE`")
	return cmd
}

// watcher tells of what arrives, and of each trouble once. With --json, a report is a line.
func (a *app) watcher(s *remit.Session) func(team.Report, error) {
	told := "nothing yet"
	return func(report team.Report, err error) {
		a.printArrivals(s, report)
		trouble := fmt.Sprint(report.Problems, report.Remarks, err != nil)
		if a.json && err == nil && (trouble != told || report.Sent+report.Received > 0) {
			_ = a.out.jsonLines().Encode(withLists(report)) // the console remembers a failure
		}
		if trouble == told {
			return
		}
		told = trouble
		a.warnOfSync(report)
		if err != nil {
			a.warnf("%s", verbatim(text.Printable(err.Error())))
		} else if len(report.Problems) == 0 {
			a.msg.printf("%s %s is in sync. Watching for changes.\n", faint.of(time.Now().Format(time.TimeOnly)), bold.of(s.Name))
		}
	}
}

func (a *app) printArrivals(s *remit.Session, r team.Report) {
	tell := func(n int, format string, args ...any) {
		if n > 0 {
			a.say().printf(format+"\n", args...)
		}
	}
	tell(len(r.Rules), "An operator changed %s.", strings.Join(r.Rules, ", "))
	if slices.Contains(r.Rules, "status") {
		if now, err := s.Reload(); err == nil { // the next command tells of a failure
			a.say().printf("%s is %s.\n", bold.of(now.Name), statusSpan(now.Status))
		}
	}
	tell(len(r.Added), "%s added.", count(len(r.Added), "finding"))
	tell(len(r.Edited), "%s edited.", count(len(r.Edited), "finding"))
	tell(len(r.Removed), "%s removed.", count(len(r.Removed), "finding"))
	tell(r.Notes, "%s added.", count(r.Notes, "note"))
	tell(r.Credentials, "%s shared with you.", count(r.Credentials, "secret"))
	for _, id := range r.Conflicts {
		a.say().printf("%s two people changed the same part of %s. 'remit finding show %s' has both versions.\n", yellow.of("Conflict:"), id, id)
	}
}

func (a *app) warnOfSync(r team.Report) {
	for _, remark := range r.Remarks {
		a.msg.printf("%s %s\n", yellow.of("note:"), remark)
	}
	for _, problem := range r.Problems {
		a.msg.printf("%s %s\n", red.of("problem:"), problem)
	}
}

func withLists(r team.Report) team.Report {
	for _, field := range []*[]string{&r.Added, &r.Edited, &r.Removed, &r.Conflicts, &r.Rules, &r.Remarks, &r.Problems} {
		*field = list(*field)
	}
	return r
}

func incomplete(r team.Report) error {
	if len(r.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("the sync met %s. Nothing here was harmed, and what is sound was merged", count(len(r.Problems), "problem"))
}

func (a *app) identity(file string) team.Identity {
	return team.Identity{File: file, Passphrase: a.askPassphrase}
}

func teamError(err error) error {
	switch {
	case errors.As(err, new(team.InputError)):
		return exitError{exitUsage, err}
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted: the same command goes on from here")
	}
	return err
}
