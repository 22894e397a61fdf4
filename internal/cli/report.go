package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/buildinfo"
	"github.com/remit/remit/internal/report"
)

type reportOptions struct {
	format, output, failOn string
	feeds                  feedFlags
	brand                  brandFlags
}

func (a *app) reportCommand() *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write the report",
		Long: `Write the summary, the scope and rules, the findings with the traffic that they
cite, and an attestation of what was sent. False positives are left out, and
cookies and tokens in quoted traffic are redacted.`,
		Example: `  remit report -o acme.pdf --client "Acme Ltd" --logo logo.png --remember
  remit report --format json | jq .summary
  remit report -o acme.md --fail-on high`,
		Args: takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error { return a.report(s, o) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", "", "`FORMAT`: "+strings.Join(report.FormatNames(), ", ")+" (default: by the file's extension, or md)")
	flags.StringVarP(&o.output, "output", "o", "", "write to this `FILE`, not to standard output")
	flags.StringVar(&o.failOn, "fail-on", "", "exit with 3 if a finding of this `SEVERITY` or worse is neither fixed nor accepted")
	o.feeds.register(cmd)
	o.brand.register(cmd)
	completeFlag(cmd, "format", report.FormatNames())
	return cmd
}

func (a *app) report(s *remit.Session, o reportOptions) error {
	if o.output == "-" {
		o.output = ""
	}
	format, err := a.reportFormat(o)
	if err != nil {
		return usagef("%w", err)
	}
	if format.IsBinary() && o.output == "" && a.out.terminal {
		return usagef("a terminal cannot show %s: give the report a file with -o", format.Name)
	}
	if err := a.checkOutput(o.output); err != nil {
		return err
	}
	var threshold remit.Severity
	if o.failOn != "" {
		if threshold, err = remit.ParseSeverity(o.failOn); err != nil {
			return usagef("--fail-on: %w", err)
		}
	}

	feeds, err := a.readFeeds(o.feeds)
	if err != nil {
		return err
	}

	brand, err := o.brand.brand(s)
	if err != nil {
		return err
	}

	progress, stopProgress := a.msg.showProgress()
	defer stopProgress()
	r, err := report.Options{Feeds: feeds, Progress: progress, Version: buildinfo.Version()}.Build(s, time.Now())
	if err != nil {
		return err
	}
	r.Brand = brand
	progress("Writing the report", 0, 0)
	if err := a.writeReport(r, format, o.output, stopProgress); err != nil {
		return err
	}
	for _, warning := range r.Warnings {
		a.warnf("%s", warning)
	}
	if o.failOn != "" && r.Outstanding(threshold) > 0 {
		a.warnf("findings of severity %s or worse that are neither fixed nor accepted: %d", threshold, r.Outstanding(threshold))
		return errNo
	}
	if o.failOn != "" && r.Unreadable > 0 {
		return fmt.Errorf("--fail-on cannot pass while %s cannot be read in full: mend or remove what is named above", count(r.Unreadable, "finding"))
	}
	return nil
}

func (a *app) reportFormat(o reportOptions) (report.Format, error) {
	if !a.json || o.output != "" {
		return report.ChooseFormat(o.format, o.output)
	}
	format, err := report.ChooseFormat(cmp.Or(o.format, "json"), "")
	if err == nil && !format.IsJSON() {
		err = usagef("--json keeps standard output for JSON: give the %s report a file with -o", format.Name)
	}
	return format, err
}

func (a *app) writeReport(r *report.Report, format report.Format, file string, stopProgress func()) error {
	defer stopProgress()
	if file == "" {
		if a.out.terminal {
			stopProgress()
		}
		var out io.Writer = a.out
		if format.IsJSON() {
			out = a.out.forJSON()
		}
		return format.Write(out, r)
	}
	if err := format.Save(file, r); err != nil {
		return err
	}
	stopProgress()
	a.say().printf("Wrote %s\n", file)
	return a.printJSON(map[string]any{"path": file, "format": format.Name, "findings": len(r.Findings)})
}
