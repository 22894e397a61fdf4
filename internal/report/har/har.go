// Package har writes a session's traffic as an HTTP Archive, version 1.2.
package har

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/redact"
)

// maxRemembered bounds the memory for secrets, at about 300 bytes each. A test lowers it.
var maxRemembered = 1_000_000

// Write holds one exchange at a time, and passes each to w whole. Refused requests are left out:
// they were never sent, and a tool that replays the file would send them.
func Write(ctx context.Context, w io.Writer, reader describe.Reader, version string, progress func(done, total int)) error {
	log := reader.Log
	reader.MaxBody = audit.MaxBody
	filter := audit.Filter{Kinds: []audit.Kind{audit.HTTP}}
	stats, err := log.Stats()
	if err != nil {
		return err
	}
	// A token may come in a body under any name, and show what it is only in a later request's head.
	seen := redact.New()
	for e, err := range log.Entries(filter) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		seen.Notice(string(e.Head))
		if seen.Notice(string(e.ReplyHead)); seen.Remembered() > maxRemembered {
			return fmt.Errorf("the traffic holds over %d cookies and tokens, too many to hide in a HAR: `remit export` writes the whole record", maxRemembered)
		}
	}
	echoes := seen.Echoes()

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	fmt.Fprintf(&out, `{"log":{"version":"1.2","creator":{"name":"remit","version":%q},"entries":[`+"\n", cmp.Or(version, "unknown"))
	done := 0
	for e, err := range log.Entries(filter) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !e.Allowed {
			continue
		}
		if done > 0 {
			out.WriteByte(',')
		}
		if err := encoder.Encode(newEntry(reader, reader.Entry(e), echoes)); err != nil {
			return err
		}
		if _, err := out.WriteTo(w); err != nil {
			return err
		}
		done++
		progress(done, stats.Sent)
	}
	out.WriteString("]}}\n")
	_, err = out.WriteTo(w)
	return err
}
