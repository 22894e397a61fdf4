package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/text"
)

func (a *app) guardFlags(cmd *cobra.Command, options *guard.Options) {
	cmd.Flags().StringVar(&options.Role, "as", "", "add the tokens and cookies of this `ROLE` to each request; none adds nobody's")
	cmd.Flags().BoolVar(&options.NoIntercept, "no-intercept", false, "pass TLS and other tunnels unread, for TLS scanners; this is logged")
	_ = cmd.RegisterFlagCompletionFunc("as", a.completeRoles)
}

func (a *app) completeRoles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	roles := []string{guard.Nobody}
	if s, err := a.session(); err == nil {
		for _, c := range s.Config.AuthCredentials {
			roles = append(roles, c.Role)
		}
	}
	return roles, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) startGuard(s *remit.Session, options guard.Options) (*guard.Guard, error) {
	end := "\n"
	if a.msg.terminal {
		end = "\r\n" // the terminal may be raw, for the tool
	}
	options.Notify = func(n guard.Notice) {
		fmt.Fprint(a.streams.Err, a.msg.paint(yellow, "remit: ")+text.Line(n.Message)+end)
	}
	return guard.New(s, options)
}

func (a *app) printTotals(totals guard.Totals) {
	parts := []string{count(totals.Requests, "request") + " sent"}
	if totals.Connections > 0 {
		parts = append(parts, count(totals.Connections, "other connection"))
	}
	refused, reasons := 0, []string{}
	for _, reason := range slices.Sorted(maps.Keys(totals.Refused)) {
		refused += totals.Refused[reason]
		reasons = append(reasons, fmt.Sprint(totals.Refused[reason], " ", reason))
	}
	parts = append(parts, fmt.Sprint(refused, " refused"))
	if refused > 0 {
		parts[len(parts)-1] += " (" + strings.Join(reasons, ", ") + ")"
	}
	a.msg.printf("%s\n", faint.of("remit: "+strings.Join(parts, ", ")))
}
