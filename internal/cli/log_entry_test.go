package cli

import (
	"strings"
	"testing"

	"github.com/remit/remit/internal/audit"
)

func TestLogColumnsLineUpWhateverTheOutcome(t *testing.T) {
	column := func(e audit.Entry) int {
		var line strings.Builder
		e.ID, e.Method, e.URL = "vlnjpndm-dn", "GET", "http://shop.test/"
		printEntryLine(newConsole(&line), &e)
		return strings.Index(line.String(), "GET")
	}
	want := column(audit.Entry{Kind: audit.HTTP, Allowed: true, Outcome: audit.Outcome{Status: 200}})
	for reason := range strings.FieldsSeq(`out-of-scope excluded destructive repeat side-effect credential ambiguous
		paused closed outside-window log-failed plan-required`) {
		if got := column(audit.Entry{Kind: audit.Connection, Reason: reason}); got != want {
			t.Errorf("after %s the subject is in column %d, want %d", reason, got, want)
		}
	}
}
