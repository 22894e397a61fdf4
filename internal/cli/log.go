package cli

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
)

func (a *app) logCommand() *cobra.Command {
	var (
		filter           audit.Filter
		kinds            []string
		since, task      string
		counting, follow bool
	)
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Read the log of traffic, commands and changes",
		Long: `Read the log of traffic, commands and changes, oldest first. An exchange is one
line, and with --json one object on a line. Times are local.`,
		Example: `  remit log --refused
  remit log --host api.example.com --since 15m
  remit log --kind http --count
  remit log --follow --json | jq .url`,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&kinds, "kind", nil, "only this `KIND`: "+strings.Join(lowerAll(audit.Kinds), ", "))
	flags.BoolVar(&filter.Refused, "refused", false, "only what was refused")
	flags.StringVar(&filter.Host, "host", "", "only traffic to this `HOST`")
	flags.StringVar(&filter.Actor, "actor", "", "only what this person or agent did, by `NAME`")
	flags.StringVar(&task, "task", "", "only what was done under the task with this `ID`")
	flags.StringVar(&since, "since", "", "only since this `TIME`: 15m, 2d, 14:30, 2026-01-31 or RFC 3339")
	flags.StringVar(&filter.Grep, "grep", "", "only entries that hold this `TEXT`")
	flags.BoolVar(&counting, "count", false, "print only how many entries match")
	flags.BoolVarP(&follow, "follow", "f", false, "go on to print new entries as they come")
	cmd.MarkFlagsMutuallyExclusive("count", "follow")
	completeFlag(cmd, "kind", audit.Kinds)

	cmd.RunE = a.inSession(func(s *remit.Session, _ []string) (err error) {
		for _, given := range kinds {
			kind := audit.Kind(lower(given))
			if !slices.Contains(audit.Kinds, kind) {
				return usagef("--kind %q is unknown: use %s", given, strings.Join(lowerAll(audit.Kinds), ", "))
			}
			filter.Kinds = append(filter.Kinds, kind)
		}
		if since != "" {
			if filter.Since, err = parseSince(since, time.Now()); err != nil {
				return err
			}
		}
		if task != "" {
			found, err := findTask(s, task)
			if task = found.ID; err != nil {
				return err
			}
		}
		if !counting {
			return a.printLog(cmd.Context(), s, filter, task, follow)
		}
		n, err := countEntries(s.Log(), filter, task)
		if err == nil {
			a.out.printf("%d\n", n)
		}
		return err
	})
	return withSubcommands(cmd, a.logShowCommand())
}

func (a *app) printLog(ctx context.Context, s *remit.Session, filter audit.Filter, task string, follow bool) error {
	reader, err := describe.NewReader(s)
	if err != nil {
		return err
	}
	out, flush := a.out.buffered()
	defer flush()
	entries := reader.Log.Entries(filter)
	if follow {
		entries = reader.Log.Follow(ctx, filter)
	}
	encoder, printed := out.jsonLines(), false
	for e, err := range filedUnder(task, entries) {
		if err != nil {
			return err
		}
		if e = reader.Entry(e); !a.json {
			printEntryLine(out, e)
		} else if err := encoder.Encode(entryJSON(e)); err != nil {
			return err
		}
		if printed = true; follow {
			flush()
		}
		if a.out.err != nil {
			return a.out.err
		}
	}
	if !printed && !a.json {
		a.msg.printf("No entries match.\n")
	}
	return nil
}

// filedUnder keeps the entries of one task, or for "" all.
func filedUnder(task string, entries iter.Seq2[*remit.Entry, error]) iter.Seq2[*remit.Entry, error] {
	return func(yield func(*remit.Entry, error) bool) {
		for e, err := range entries {
			if (err != nil || task == "" || e.Task == task) && !yield(e, err) {
				return
			}
		}
	}
}

// countEntries reads no entry unless it is asked about a task, which the log's indexes leave out.
func countEntries(log *remit.Log, filter remit.Filter, task string) (n int, _ error) {
	if task == "" {
		return log.Count(filter)
	}
	for _, err := range filedUnder(task, log.Entries(filter)) {
		if err != nil {
			return 0, err
		}
		n++
	}
	return n, nil
}
