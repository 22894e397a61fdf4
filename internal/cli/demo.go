package cli

import (
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See a whole test, against a practice site on this machine",
		Long: `Start a practice site on loopback, make a session, send requests through the
guard, record a finding and write the report. All of it goes in a temporary
home, which is kept for you to look at. Your own sessions are left alone.`,
		Example: "  remit demo",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := os.MkdirTemp("", "remit-demo-")
			if err != nil {
				return err
			}
			result, err := demo.Run(cmd.Context(), home)
			if err != nil {
				return errors.Join(err, os.RemoveAll(home))
			}
			if a.json {
				return a.printJSON(map[string]string{"home": home, "session": result.Session.ID, "report": result.Report})
			}
			a.printDemo(home, result)
			return nil
		},
	}
}

func (a *app) printDemo(home string, r *demo.Result) {
	out := a.out
	out.printf("%s\n   Only %s is in scope: a practice site on this machine.\n",
		bold.of("1. A session holds the rules"), r.Session.Targets[0])

	out.printf("\n%s\n", bold.of("2. Every request goes through the guard, and on the record"))
	for _, v := range r.Visits {
		if v.Refusal == "" {
			out.printf("   %d  GET %s\n", v.Status, v.URL)
		} else {
			out.printf("   %d  GET %s  %s\n", v.Status, v.URL, red.of("never sent: "+v.Refusal))
		}
	}

	out.printf("\n%s\n", bold.of("3. Findings cite that record"))
	for _, f := range r.Findings {
		out.printf("   %s  %s\n", severityStyle(f.Severity).of(string(f.Severity)), f.Title)
	}
	out.printf("   %s  %s\n", faint.of("note  "), r.Note.Note)

	out.printf("\n%s\n   %s\n", bold.of("4. The report quotes the traffic, and attests to what was sent"), r.Report)

	set := "REMIT_HOME='" + strings.ReplaceAll(home, "'", `'\''`) + "' "
	if runtime.GOOS == "windows" {
		set = "$env:REMIT_HOME='" + strings.ReplaceAll(home, "'", "''") + "'; "
	}
	program := os.Args[0]
	if strings.Contains(program, "go-build") { // nothing is installed yet
		program = "go run ./cmd/remit"
	}
	out.printf("\n%s\n", bold.of("Try next"))
	for _, command := range []string{"log", "finding list", "verify"} {
		out.printf("   %s%s -s demo %s\n", set, program, command)
	}
	out.printf("\nTo start a test of your own: %s new https://your-target\n", program)
}
