package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/replay"
)

func (a *app) replayCommand() *cobra.Command {
	var (
		options       replay.Options
		from, stretch string
	)
	cmd := &cobra.Command{
		Use:   "replay [FINDING...]",
		Short: "Retest findings by sending their requests again",
		Long: `Send each finding's recorded requests again, through the guard and with today's
credentials, and hold the replies against its expectation. The verdict is
reproduced, fixed, inconclusive or skipped. It is kept with the finding, and a
clear one moves its status. With no FINDING, all but the false positives are retested.`,
		Example: `  remit replay
  remit replay f-41b5 --allow-writes
  remit replay --from "Acme March"
  remit replay --log vlnjpndm-dn..vlnjpndm-2k7`,
		ValidArgsFunction: a.completeFindings,
	}
	cmd.RunE = a.inSession(func(s *remit.Session, args []string) (err error) {
		if stretch != "" && len(args) > 0 {
			return usagef("give findings or --log, not both")
		}
		if from != "" {
			if options.From, err = findSession(s.Store(), from); err != nil {
				return err
			}
		}
		r, err := replay.New(s, options)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.Close()) }()
		if stretch != "" {
			return a.replayStretch(cmd.Context(), r, stretch)
		}
		return a.replayFindings(cmd.Context(), r, args)
	})
	flags := cmd.Flags()
	flags.BoolVar(&options.AllowWrites, "allow-writes", false, "also send requests that change state")
	flags.StringVar(&from, "from", "", "take the findings or the log from this older `SESSION`")
	flags.StringVar(&stretch, "log", "", "send the log's requests `FIRST..LAST` in order, and show how the replies differ")
	flags.StringVar(&options.Role, "as", "", "log in as this `ROLE`, in place of the recorded login")
	_ = cmd.RegisterFlagCompletionFunc("as", a.completeRoles)
	_ = cmd.RegisterFlagCompletionFunc("from", a.completeSessions)
	return cmd
}

func outcomeSpan(outcome string) span {
	styles := map[string]style{
		remit.VerdictReproduced: red, remit.VerdictFixed: green, remit.VerdictInconclusive: yellow,
		replay.Same: green, replay.Differs: yellow, replay.Failed: red,
	}
	return styles[outcome].of(outcome + strings.Repeat(" ", len(remit.VerdictInconclusive)-len(outcome)))
}

func (a *app) replayFindings(ctx context.Context, r *replay.Replayer, names []string) error {
	findings, err := replay.Choose(r.From, names...)
	if err != nil {
		return unknownIsUsage(err)
	}
	if len(findings) == 0 {
		a.msg.printf("No findings to replay in %s. Take an older session's with --from.\n", r.From.Name)
	}
	results := []replay.Result{}
	for _, f := range findings {
		result, err := r.Finding(ctx, f)
		if err != nil {
			return err
		}
		results = append(results, result)
		a.say().printf("%s  %s  %s\n  %s\n", outcomeSpan(result.Verdict), cyan.of(f.ID), f.Title, faint.of(result.Detail))
	}
	return a.printJSON(results)
}

func (a *app) replayStretch(ctx context.Context, r *replay.Replayer, stretch string) error {
	first, last, isRange := strings.Cut(stretch, "..")
	if !isRange {
		last = first
	}
	steps := []replay.Step{}
	for step, err := range r.Stretch(ctx, first, last) {
		if err != nil {
			return err
		}
		if steps = append(steps, step); a.json {
			continue
		}
		a.out.printf("%s  %s  %s %s\n", outcomeSpan(step.Outcome), cyan.of(step.Recorded), step.Method, step.URL)
		if step.Detail != "" {
			a.out.printf("  %s\n", faint.of(step.Detail))
		}
		a.out.block(step.Diff)
	}
	if len(steps) == 0 {
		a.msg.printf("No request was sent in that stretch of the log.\n")
	}
	return a.printJSON(steps)
}
