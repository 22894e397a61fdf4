package cli

import (
	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/desk"
)

func (a *app) findingAddCommand() *cobra.Command {
	var (
		flags findingFlags
		from  string
	)
	cmd := &cobra.Command{
		Use:   "add",
		Short: "Record a finding",
		Long: `Record a finding from flags, from JSON, or in $EDITOR. It needs a title and a
severity: on a terminal, the editor opens when either is missing. Flags win over
--from. Adding the same finding again changes nothing. One that is only like
another is recorded, and the other is pointed out.`,
		Example: `  remit finding add --title "Cookie lacks Secure" --severity medium --request last
  remit finding add --from finding.json --attach screenshot.png --poc repro.sh
  remit finding add --request last`,
		Args: takes(0, 0),
		RunE: a.recording(func(s desk.Recorder, _ string, _ []string) (err error) {
			var f remit.Finding
			if from != "" {
				if f, err = parseInput(a, from, remit.ParseFinding); err != nil {
					return err
				}
			}
			if err := a.resolveLast(&flags); err != nil {
				return err
			}
			flags.apply(&f)
			var likely []remit.Finding
			add := func(f remit.Finding) (remit.Finding, error) {
				return flags.withFiles(func(files ...remit.File) (added remit.Finding, err error) {
					added, likely, err = a.addAndCompare(s, f, files)
					return added, err
				})
			}
			incomplete := f.Title == "" || f.Severity == ""
			switch {
			case flags.edit || incomplete && a.interactive():
				f, err = a.editFinding(f, add)
			case incomplete:
				err = usagef("a finding needs a title and a severity: give --title and --severity, or --from FILE")
			default:
				f, err = add(f)
			}
			if err := a.printSaved("Recorded", f, err); err != nil {
				return err
			}
			for _, other := range likely {
				a.warnf("this may repeat %s: %s %s", cyan.of(other.ID), other.Title, faint.of(other.Endpoint))
			}
			return nil
		}),
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&from, "from", "", "read the finding from a JSON `FILE`, or - for standard input")
	return cmd
}

// addAndCompare shows a confined tool only the findings that it can read for itself.
func (a *app) addAndCompare(to desk.Recorder, f remit.Finding, files []remit.File) (added remit.Finding, likely []remit.Finding, err error) {
	if s, direct := to.(*remit.Session); direct {
		return s.AddAndCompare(f, files...)
	}
	if added, err = to.AddFinding(f, files...); err != nil {
		return added, nil, err
	}
	if s, err := a.session(); err == nil {
		likely, _ = s.LikelyDuplicates(added) // the finding is stored, and must not be reported as lost
	}
	return added, likely, nil
}

func (a *app) printSaved(verb string, f remit.Finding, err error) error {
	if err != nil {
		return err
	}
	a.say().printf("%s %s: %s %s\n%s\n", verb, cyan.of(f.ID), severityStyle(f.Severity).of(string(f.Severity)), bold.of(f.Title), faint.of(f.Path))
	return a.printJSON(f)
}
