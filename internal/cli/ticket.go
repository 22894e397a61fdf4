package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/ticket"
)

type ticketOptions struct {
	ticket.Settings
	ticket.Options
	severity string
}

func (a *app) ticketCommand() *cobra.Command {
	var o ticketOptions
	service := func(name, project, address, token string, open func(ticket.Settings) (*ticket.Tracker, error)) *cobra.Command {
		cmd := &cobra.Command{
			Use:   strings.ToLower(name) + " [FINDING...]",
			Short: "File or update one " + name + " issue a finding",
			Long: "File one issue a finding, redacted as in the report. Run it again to update\n" +
				"them, and to close those that are fixed, accepted or false positives.\n\nThe token comes from " + token + ".",
			Example: fmt.Sprintf("  remit ticket %[1]s --project %[2]s --dry-run\n  remit ticket %[1]s --project %[2]s --severity medium --label security", strings.ToLower(name), project),
			RunE: a.inSession(func(s *remit.Session, args []string) error {
				o.Getenv = os.Getenv
				tracker, err := open(o.Settings)
				if err != nil {
					return usagef("%w", err)
				}
				return a.ticket(s, tracker, o, args)
			}),
		}
		flags := cmd.Flags()
		flags.StringVar(&o.Project, "project", "", "the project's `NAME`, such as "+project)
		flags.StringVar(&o.URL, "url", "", address)
		flags.StringArrayVar(&o.Labels, "label", nil, "give new issues this `LABEL` (repeats)")
		flags.StringVar(&o.severity, "severity", "", "file only findings of this `SEVERITY` or worse")
		flags.BoolVar(&o.DryRun, "dry-run", false, "show what would be sent, and only read from "+name)
		flags.BoolVar(&o.AllowPublic, "allow-public", false, "file issues even if the project is public")
		flags.BoolVar(&o.Refile, "refile", false, "replace issues that were deleted or moved")
		_ = cmd.MarkFlagRequired("project")
		return cmd
	}
	jira := service("Jira", "SEC", "the site's `URL` (default: $JIRA_URL)", "$JIRA_API_TOKEN, and its owner from $JIRA_EMAIL", ticket.Jira)
	jira.Flags().StringVar(&o.IssueType, "issue-type", "Bug", "the `TYPE` of new issues")
	return withSubcommands(&cobra.Command{
		Use: "ticket", Short: "File or update one ticket a finding",
		Example: "  remit ticket github --project acme/shop --dry-run",
	},
		service("GitHub", "acme/shop", "the API's `URL`, such as https://HOST/api/v3 (default: $GITHUB_API_URL, or github.com's)", "$GH_TOKEN or $GITHUB_TOKEN", ticket.GitHub),
		service("GitLab", "acme/shop", "the server's `URL` (default: $GITLAB_HOST, or gitlab.com)", "$GITLAB_TOKEN", ticket.GitLab),
		jira)
}

func (a *app) ticket(s *remit.Session, tracker *ticket.Tracker, o ticketOptions, findings []string) (err error) {
	if o.severity != "" {
		if o.Severity, err = remit.ParseSeverity(o.severity); err != nil {
			return usagef("--severity: %w", err)
		}
	}
	for _, name := range findings {
		f, err := findFinding(s, name)
		if err != nil {
			return err
		}
		o.Findings = append(o.Findings, f.ID)
	}
	var results []ticket.Result
	tally := map[ticket.Action]int{}
	o.Tell = func(message string) { a.warnf("%s", message) }
	o.Done = func(r ticket.Result) {
		results = append(results, r)
		tally[r.Action]++
		a.printTicket(r)
	}
	err = tracker.Sync(context.Background(), s, o.Options)
	if errors.Is(err, ticket.ErrPublic) {
		return usagef("%w", err)
	}
	switch {
	case err != nil && len(results) > 0:
		err = withHint(err, "Nothing is lost: run the same command again to finish.")
	case tally[ticket.Failed] > 0:
		err = fmt.Errorf("%s failed: mend what is named above, and run the same command again", count(tally[ticket.Failed], "ticket"))
	case err == nil && o.DryRun:
		a.say().printf("This was a dry run: nothing was changed.\n")
	case err == nil && len(results) == 0:
		a.say().printf("The session has no findings.\n")
	}
	return cmp.Or(a.printJSON(list(results)), err)
}

func (a *app) printTicket(r ticket.Result) {
	line := strings.TrimSpace(r.URL + "  " + r.Title)
	if r.Reason != "" {
		line = strings.TrimSpace(line + " (" + r.Reason + ")")
	}
	a.say().printf("%-9s  %s  %s\n", r.Action, faint.of(r.Finding), line)
	if r.Draft != nil && !a.json {
		a.out.block("\n" + r.Draft.Text + "\n\n")
	}
}
