package cli

import (
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/confine"
	"github.com/remit/remit/internal/runner"
)

func (a *app) runCommand() *cobra.Command {
	var options guard.Options
	var job runner.Job
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a tool or a shell under the session's rules",
		Long: `Run a tool or a shell behind the guard: held to the scope, paced and recorded.

The tool is confined. It has no way out but the guard, and cannot read keys or other
sessions. It can write to the working folder. What it writes to your home or /tmp is
kept with the session, and seen again by its later runs.

The first refusal of each kind is told as it happens, and totals at the end.
The exit code is the tool's own, or 125 if remit could not run it.`,
		Example: `  remit run -- curl https://staging.example.com/login
  remit run --as admin -- ffuf -w words.txt -u https://staging.example.com/FUZZ
  remit run -- bash`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Args = args
			code, err := a.run(cmd, options, job)
			if unavailable, ok := errors.AsType[*confine.Unavailable](err); ok {
				err = withHint(err, unavailable.Fix+"\nOr pass --unconfined, which relies on the tool to use the proxy variables, and shows in the report.")
			}
			if err != nil {
				return exitError{runner.NotRun, err}
			}
			if code != 0 {
				return exitError{code: code}
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	a.guardFlags(cmd, &options)
	cmd.Flags().BoolVar(&job.Unconfined, "unconfined", false, "rely on the tool to use the proxy variables; this is logged and shown in the report")
	cmd.Flags().StringArrayVar(&job.Publish, "publish", nil, "let TCP connections in to the tool's `[ADDRESS:]PORT`, for callbacks; this is logged")
	cmd.Flags().BoolVar(&job.SSHAgent, "ssh-agent", false, "let the tool use your SSH agent; this is logged")
	return cmd
}

func (a *app) run(cmd *cobra.Command, options guard.Options, job runner.Job) (int, error) {
	s, err := a.session()
	if err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, len(runner.Signals))
	for _, each := range runner.Signals {
		if !signal.Ignored(each) { // as under nohup
			signal.Notify(signals, each)
		}
	}
	defer signal.Stop(signals)
	surviveClosedPipes() // a closed pipe ends the tool, and remit then signs its log
	g, err := a.startGuard(s, options)
	if err != nil {
		return 0, err
	}
	job.Stdin, job.Stdout, job.Stderr, job.Signals = a.streams.In, a.streams.Out, a.streams.Err, signals
	sum := &runTotals{Totals: guard.Totals{Refused: map[string]int{}}}
	job.ExtraFiles, job.MCP = runner.Inherited(), a.attendant(s, sum)
	result, err := runner.Run(cmd.Context(), s, g, job)
	if err = errors.Join(err, g.Close()); err == nil {
		sum.add(g.Totals())
		a.printTotals(sum.Totals)
	}
	return result.ExitCode, err
}
