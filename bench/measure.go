package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// median of no samples is NaN, which tables show as a dash.
func median(samples []float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// peakMiB is the most memory that a running process has held, or 0 once it has ended. The figure
// from wait4 will not do: it counts what the parent held before the exec.
func peakMiB(pid int) float64 { return statusMiB(pid, "VmHWM") }

func statusMiB(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), field+":")
	var kib float64
	_, _ = fmt.Sscan(line, &kib)
	return kib / 1024
}

func figure(value float64) string {
	decimals := 0
	switch {
	case math.IsNaN(value):
		return "-"
	case value < 1:
		decimals = 3
	case value < 10:
		decimals = 2
	case value < 100:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// printTable prints Markdown, ready for the docs.
func printTable(head []string, rows [][]string) {
	fmt.Println()
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	for _, row := range append([][]string{head, slices.Repeat([]string{"---"}, len(head))}, rows...) {
		_, _ = fmt.Fprintf(w, "| %s\t|\n", strings.Join(row, "\t| "))
	}
	_ = w.Flush()
}

// processorUsed is for a command that has ended.
func processorUsed(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
