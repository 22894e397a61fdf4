package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/compare"
)

func (a *app) diffCommand() *cobra.Command {
	var same []string
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Compare two sessions",
		Long: `Show which findings are new, persisting, fixed or not seen, and what changed in
severities, rules and the endpoints visited. A finding is fixed only when a person
or a replay said so. Where only the titles are alike, the match is suggested, and
--same confirms it for good.`,
		Example: `  remit diff "Acme March" "Acme June"
  remit diff "Acme March" "Acme June" --same f-41b5=f-9c02
  remit diff "Acme March" "Acme June" --json | jq -r '.new[].title'`,
		Args:              takes(2, 2),
		ValidArgsFunction: a.completeSessions,
		RunE: a.inStore(func(store *remit.Store, args []string) error {
			older, noOld := findSession(store, args[0])
			newer, noNew := findSession(store, args[1])
			if err := cmp.Or(noOld, noNew); err != nil {
				return err
			}
			if older.Created.After(newer.Created) {
				a.warnf("%s began after %s: the older session usually comes first", older.Name, newer.Name)
			}
			for _, pair := range same {
				oldID, newID, ok := strings.Cut(pair, "=")
				if !ok {
					return usagef("--same %.60q names one finding: give the old and the new, as in f-41b5=f-9c02", pair)
				}
				if _, err := compare.Confirm(older, newer, oldID, newID); err != nil {
					return unknownIsUsage(err)
				}
			}
			d, err := compare.Sessions(older, newer)
			if err != nil {
				return err
			}
			if !a.json {
				a.printDiff(d)
			}
			return a.printJSON(d)
		}),
	}
	cmd.Flags().StringArrayVar(&same, "same", nil, "record that two findings are the same, as `OLD=NEW` (repeats)")
	return cmd
}

func (a *app) printDiff(d *compare.Diff) {
	c := a.out
	c.printf("%d new, %d persisting, %d fixed, %d not seen\n", len(d.New), len(d.Persisting), len(d.Fixed), len(d.NotSeen))
	t := newTable("CHANGE", "ID", "SEVERITY", "TITLE", "ENDPOINT").cutting(3, 4)
	for _, group := range []struct {
		change   span
		findings []remit.Finding
	}{{red.of("new"), d.New}, {yellow.of("persisting"), d.Persisting}, {green.of("fixed"), d.Fixed}, {plain.of("not seen"), d.NotSeen}} {
		for _, f := range group.findings {
			a.warnOfProblem(f)
			t.add(group.change, cyan.of(f.ID), severityStyle(f.Severity).of(string(f.Severity)), plain.of(f.Title), plain.of(f.Endpoint))
		}
	}
	if len(t.rows) > 1 {
		c.printf("\n")
		t.print(c)
	}
	heading := func(title string, n int) {
		if n > 0 {
			c.printf("\n%s\n", bold.of(title))
		}
	}
	heading("Perhaps the same", len(d.Suggestions))
	for _, p := range d.Suggestions {
		c.printf("  %s\n  %s\n    %s\n", p.Old.Title, p.New.Title, faint.of("confirm with --same "+p.Old.ID+"="+p.New.ID))
	}
	heading("Severities", len(d.Severities))
	for _, p := range d.Severities {
		c.printf("  %s  %s to %s  %s\n", cyan.of(p.New.ID), string(p.Old.Severity), string(p.New.Severity), p.New.Title)
	}
	heading("Rules", len(d.Rules))
	for _, change := range d.Rules {
		c.printf("  %s: %s to %s\n", change.Key, cmp.Or(string(change.Old), "not set"), cmp.Or(string(change.New), "not set"))
	}
	printEndpoints(c, "Visited for the first time", d.Endpoints.New)
	printEndpoints(c, "Not visited again", d.Endpoints.NotVisited)
}

func printEndpoints(c *console, title string, endpoints []string) {
	const most = 20
	if len(endpoints) > 0 {
		c.printf("\n%s\n", bold.of(title))
	}
	for _, endpoint := range endpoints[:min(len(endpoints), most)] {
		c.printf("  %s\n", endpoint)
	}
	if len(endpoints) > most {
		c.printf("  and %d more, which --json lists\n", len(endpoints)-most)
	}
}
