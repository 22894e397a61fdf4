package cli

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/text"
)

// loggedEntry is an entry in JSON.
type loggedEntry struct {
	ID    string     `json:"id"`
	Time  time.Time  `json:"time"`
	Kind  audit.Kind `json:"kind"`
	Actor string     `json:"actor"`
	Task  string     `json:"task,omitempty"`
	*loggedTraffic
	TookMs   float64         `json:"tookMs,omitempty"`
	Error    string          `json:"error,omitempty"`
	ExitCode *int            `json:"exitCode,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
}

type loggedTraffic struct {
	Allowed      bool     `json:"allowed"`
	Reason       string   `json:"reason"`
	Method       string   `json:"method"`
	URL          string   `json:"url"`
	Status       int      `json:"status"`
	Host         string   `json:"host,omitempty"`
	Addr         string   `json:"addr,omitempty"`
	Protocol     string   `json:"protocol,omitempty"`
	Rule         string   `json:"rule,omitempty"`
	Role         string   `json:"role,omitempty"`
	Added        []string `json:"added,omitempty"`
	Unread       string   `json:"unread,omitempty"`
	RequestBytes int64    `json:"requestBytes,omitempty"`
	ReplyBytes   int64    `json:"replyBytes,omitempty"`
	WaitedMs     float64  `json:"waitedMs,omitempty"`
}

func entryJSON(e *audit.Entry) loggedEntry {
	shown := loggedEntry{
		ID: e.ID, Time: e.Time, Kind: e.Kind, Actor: e.Actor, Task: e.Task,
		TookMs: describe.Milliseconds(e.Took), Error: e.Error, ExitCode: e.ExitCode, Data: e.Data,
	}
	if e.Kind.IsTraffic() {
		shown.loggedTraffic = &loggedTraffic{
			Allowed: e.Allowed, Reason: e.Reason, Method: e.Method, URL: e.URL, Status: e.Status,
			Host: e.Host, Addr: e.Addr, Protocol: e.Protocol, Rule: e.Rule, Role: e.Role, Added: e.Added, Unread: e.Unread,
			RequestBytes: e.Body.Size, ReplyBytes: e.ReplyBody.Size, WaitedMs: describe.Milliseconds(e.Waited),
		}
	}
	return shown
}

// printEntryLine cannot wait for the last entry, so each column has room for its longest word.
// It runs a million times, so it avoids fmt.
func printEntryLine(c *console, e *audit.Entry) {
	layout := time.DateTime
	if c.terminal {
		layout = "01-02 15:04:05"
	}
	cells := [...]span{faint.of(e.Time.Local().Format(layout)), cyan.of(e.ID), plain.of(string(e.Kind)), entryOutcome(e), plain.of(describe.Subject(e))}
	widths := [len(cells)]int{1: 18, 2: len(audit.Connection), 3: len("outside-window")}
	line, used := make([]byte, 0, 256), 0
	for i, cell := range cells {
		shown := text.Line(cell.text)
		if i == len(cells)-1 {
			if c.width-used >= 10 {
				shown = displaywidth.TruncateString(shown, c.width-used, "…")
			}
			line = append(line, shown...)
			break
		}
		pad := max(widths[i]-len(shown), 0) + gutter
		line = append(append(line, c.paint(cell.style, shown)...), strings.Repeat(" ", pad)...)
		used += len(shown) + pad
	}
	_, _ = c.Write(append(line, '\n')) // the console keeps the error
}

var toneStyles = map[describe.Tone]style{describe.Bad: red, describe.Warn: yellow, describe.Good: green, describe.Muted: faint}

func entryOutcome(e *audit.Entry) span {
	word, tone := describe.Outcome(e)
	return toneStyles[tone].of(word)
}
