package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/report"
)

const (
	reportFindings = 1000
	harExchanges   = 100_000
)

func (b *bench) reports(ctx context.Context) error {
	var formats []string
	for _, format := range report.FormatNames() {
		if format != "pdf" && format != "har" { // the first would time the browser
			formats = append(formats, "report --format "+format+" -o report.out")
		}
	}
	if err := b.timeIn(ctx, "findings with traffic", reportFindings, fillCitingFindings, formats...); err != nil {
		return err
	}
	if err := b.timeIn(ctx, "findings in each of two sessions", reportFindings, fillRetest, "diff "+fixtureName+" "+retestName); err != nil {
		return err
	}
	if err := b.timeIn(ctx, "exchanges", min(harExchanges, b.exchanges), fillExchanges, "report -o traffic.har"); err != nil {
		return err
	}
	return b.timeIn(ctx, "exchanges", b.exchanges, fillExchanges, "verify", "report")
}

// timeIn prints the time and memory of commands in one fixture.
func (b *bench) timeIn(ctx context.Context, name string, size int, fill func(context.Context, *remit.Store, int) error, lines ...string) error {
	path, err := b.fixture(ctx, name, size, fill)
	if err != nil {
		return err
	}
	var jobs []job
	for _, line := range lines {
		jobs = append(jobs, b.job(ctx, home{path: path, session: fixtureName}, line))
	}
	ms, timeErr := alternate(jobs, b.rounds, wallTime)
	cpu, cpuErr := alternate(jobs, 1, processorTime)
	mib, err := alternate(jobs, 1, peakMemory)
	if err := errors.Join(timeErr, cpuErr, err); err != nil {
		return err
	}
	var rows [][]string
	for i, j := range jobs {
		rows = append(rows, []string{j.title, figure(ms[i]), figure(cpu[i]), figure(mib[i])})
	}
	printTable([]string{fmt.Sprint("With ", size, " ", name), "ms", "Processor ms", "Peak MiB"}, rows)
	return nil
}

func processorTime(cmd *exec.Cmd) (float64, error) {
	if err := cmd.Run(); err != nil {
		return 0, err
	}
	return milliseconds(processorUsed(cmd)), nil
}

// fillCitingFindings gives each finding an exchange of its own, which a report has to quote and redact.
func fillCitingFindings(ctx context.Context, store *remit.Store, n int) error {
	if err := fillExchanges(ctx, store, n); err != nil {
		return err
	}
	s, err := store.Find(fixtureName)
	if err != nil {
		return err
	}
	entries, err := s.Log().Newest(remit.Filter{Actor: "bench"}, "", n)
	for i := 0; i < len(entries) && err == nil; i++ {
		_, err = s.AddFinding(remit.Finding{
			Title: fmt.Sprintf("Order %d can be read by another customer", i), Severity: remit.Severities[i%len(remit.Severities)],
			Endpoint: entries[i].URL, Requests: []string{entries[i].ID},
			CWE: "CWE-639", CVSS: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N",
			Description: strings.Repeat("The server does not check who owns the order. ", 10), Remediation: "Check the owner on every read.",
		})
	}
	return err
}
