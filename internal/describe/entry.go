package describe

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
)

// A Tone says how much attention an outcome deserves.
type Tone string

// The tones.
const (
	Plain Tone = ""
	Muted Tone = "muted"
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// Outcome says in a word how it ended.
func Outcome(e *audit.Entry) (string, Tone) {
	switch {
	case e.Kind.IsTraffic() && !e.Allowed:
		return cmp.Or(e.Reason, "refused"), Bad
	case e.ExitCode != nil:
		return "exit " + strconv.Itoa(*e.ExitCode), Plain
	case e.Status >= 400:
		return strconv.Itoa(e.Status), Warn
	case e.Status != 0:
		return strconv.Itoa(e.Status), Good
	case e.Protocol == "tcp" && e.Method != audit.Inbound: // the port was open, even if a reset ended it, as in a scan
		return "open", Good
	case e.Error != "":
		return "failed", Warn
	case e.Kind == audit.Block && e.Took > 0:
		return "done", Good
	case e.Kind == audit.HTTP || e.Kind == audit.Command || e.Kind == audit.Block && e.Unfinished:
		return "begun", Muted
	case e.Kind == audit.Connection && e.Addr != "" && e.Protocol != "udp":
		return "open", Good
	}
	return cmp.Or(e.Protocol, "-"), Muted // of a look-up, that is the answer's code
}

// A Fact is one labelled line about an entry.
type Fact struct{ Label, Value string }

// Facts gives what an entry says beside its subject, messages and data.
func Facts(e *audit.Entry) (facts []Fact) {
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, Fact{label, value})
		}
	}
	add("Entry", e.ID+", "+string(e.Kind)+", by "+e.Actor)
	add("Time", e.Time.Local().Format("2006-01-02 15:04:05.000 MST"))
	if e.Kind.IsTraffic() && !e.Allowed {
		add("Refused", e.Reason)
	} else if e.ExitCode != nil {
		add("Exit code", strconv.Itoa(*e.ExitCode))
	}
	add("Rule", e.Rule)
	add("Role", e.Role)
	add("Task", e.Task)
	add("Address", strings.TrimSpace(e.Addr+" "+e.Protocol))
	add("Added", strings.Join(e.Added, ", "))
	add("Not checked", e.Unread)
	if e.Waited > 0 {
		add("Paced for", e.Waited.Round(time.Microsecond).String())
	}
	if e.Took > 0 {
		add("Took", e.Took.Round(time.Microsecond).String())
	}
	add("Error", e.Error)
	return facts
}

// Milliseconds is a length of time for JSON, to the microsecond.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
