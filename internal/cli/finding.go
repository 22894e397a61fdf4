package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/priority"
)

func (a *app) findingCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:        "finding",
		Short:      "Record, read and change findings",
		SuggestFor: []string{"vuln", "issue"},
		Example: `  remit finding add --title "Cookie lacks Secure" --severity medium --request last
  remit finding list`,
	}, a.findingAddCommand(), a.findingListCommand(), a.findingShowCommand(), a.findingEditCommand(), a.findingMergeCommand(), a.findingRmCommand())
}

func (a *app) findingListCommand() *cobra.Command {
	var (
		severities []string
		files      feedFlags
		why        bool
	)
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the findings, most urgent first",
		Example: `  remit finding list
  remit finding list --severity critical,high
  remit finding list --why --kev known_exploited_vulnerabilities.json
  remit finding list --json | jq -r '.[].title'`,
		Args: takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			findings, err := s.Findings()
			if err != nil {
				return err
			}
			feeds, err := a.readFeeds(files)
			if err != nil {
				return err
			}
			ranked, err := ofSeverities(priority.Order(findings, feeds), severities)
			if err != nil {
				return err
			}
			t := newTable("ID", "SEVERITY", "STATUS", "TITLE", "ENDPOINT").cutting(3, 4)
			if why {
				t = newTable("ID", "SEVERITY", "STATUS", "TITLE", "WHY").cutting(3)
			}
			for _, f := range ranked {
				a.warnOfProblem(f.Finding)
				last := f.Endpoint
				if why {
					last = strings.Join(f.Reasons, "; ")
				}
				t.add(cyan.of(f.ID), severityStyle(f.Severity).of(string(f.Severity)), plain.of(string(f.Status)), plain.of(f.Title), plain.of(last))
			}
			switch {
			case a.json:
			case len(findings) == 0:
				a.msg.printf("No findings in %s. Record one with 'remit finding add'.\n", s.Name)
			case len(ranked) == 0:
				a.msg.printf("No findings of that severity in %s.\n", s.Name)
			default:
				t.print(a.out)
			}
			return a.printJSON(list(ranked))
		}),
	}
	cmd.Flags().StringSliceVar(&severities, "severity", nil, "only this `LEVEL`: critical, high, medium, low or info (repeats)")
	cmd.Flags().BoolVar(&why, "why", false, "show the reasons for the order, in place of the endpoint")
	files.register(cmd)
	completeFlag(cmd, "severity", remit.Severities)
	return cmd
}

func ofSeverities(findings []priority.Ranked, levels []string) ([]priority.Ranked, error) {
	wanted := map[remit.Severity]bool{}
	for _, level := range levels {
		severity, err := remit.ParseSeverity(level)
		if err != nil {
			return nil, err
		}
		wanted[severity] = true
	}
	return slices.DeleteFunc(findings, func(f priority.Ranked) bool { return len(wanted) > 0 && !wanted[f.Severity] }), nil
}

func (a *app) findingRmCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "rm ID...",
		Short:             "Delete findings",
		Long:              "Delete findings. The log keeps what they said.",
		Example:           "  remit finding rm f-41b5 --yes",
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeFindings,
		RunE: a.inSession(func(s *remit.Session, args []string) error {
			return a.removeEach(args, "finding", yes, s.RemoveFinding, func(arg string) (string, string, error) {
				f, err := findFinding(s, arg)
				return f.ID, f.Title, err
			})
		}),
	}
	yesFlag(cmd, &yes)
	return cmd
}

func findFinding(s *remit.Session, id string) (remit.Finding, error) {
	f, err := s.Finding(id)
	return f, unknownIsUsage(err)
}

func (a *app) warnOfProblem(f remit.Finding) {
	if f.Problem != "" {
		a.warnf("finding %s: %s", f.ID, f.Problem)
	}
	if warning := f.ConflictWarning(); warning != "" {
		a.warnf("finding %s has %s", f.ID, warning)
	}
}
