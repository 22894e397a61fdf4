package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
)

func (a *app) findingShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Show one finding",
		Example:           "  remit finding show f-41b5",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFindings,
		RunE: a.inSession(func(s *remit.Session, args []string) error {
			f, err := findFinding(s, args[0])
			if err != nil {
				return err
			}
			a.warnOfProblem(f)
			if !a.json {
				printFinding(a.out, f)
			}
			return a.printJSON(f)
		}),
	}
}

func printFinding(c *console, f remit.Finding) {
	c.printf("%s %s\n\n", severityStyle(f.Severity).of(string(f.Severity)), bold.of(f.Title))
	c.field("ID", f.ID)
	c.field("Status", string(f.Status))
	c.field("Endpoint", f.Places()...)
	c.field("Parameter", f.Parameter)
	if f.OutOfScope {
		c.field("Scope", "outside it")
	}
	if f.NeedsLogin != nil {
		c.field("Needs login", strconv.FormatBool(*f.NeedsLogin))
	}
	c.field("Source", f.Source)
	c.field("Rule", f.Rule)
	c.field("Class", f.Class)
	c.field("CVEs", f.CVEs...)
	c.field("CWE", f.CWE)
	c.field("CVSS", f.CVSS)
	c.field("Requests", f.Requests...)
	for _, attachment := range f.Attachments {
		c.field("Attached", attachment.Path)
	}
	c.field("PoC", f.PocPath)
	if f.Expect.Status != 0 {
		c.field("Expect status", strconv.Itoa(f.Expect.Status))
	}
	c.field("Expect body", f.Expect.Body)
	if r := f.Retest; r != nil {
		c.field("Last retest", r.Verdict+" "+localTime(r.Time)+": "+r.Detail)
	}
	c.field("Tickets", slices.Sorted(maps.Values(f.Tickets))...)
	c.field("Recorded", strings.TrimSpace(localTime(f.Created)+" "+f.Actor))
	c.field("Task", f.Task)
	c.field("File", f.Path)
	for _, section := range slices.Concat([]remit.Section{
		{Heading: "Description", Text: f.Description}, {Heading: "Impact", Text: f.Impact}, {Heading: "Evidence", Text: f.Evidence},
		{Heading: "Remediation", Text: f.Remediation}, {Heading: "References", Text: f.References},
	}, f.Sections) {
		if section.Text != "" {
			c.printf("\n%s\n", bold.of(section.Heading))
			c.block(section.Text)
		}
	}
	for _, conflict := range f.Conflicts {
		for _, version := range conflict.Versions {
			c.printf("\n%s\n", yellow.of("Conflicting edit of "+conflict.Field+", by "+version.Actor))
			c.block(version.Value)
		}
	}
}
