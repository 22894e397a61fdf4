// Package desk takes findings, notes and MCP clients from a confined tool, which cannot write to its session.
package desk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/loopback"
)

// Recorder is what any confined program may do to a session.
type Recorder interface {
	AddFinding(remit.Finding, ...remit.File) (remit.Finding, error)
	AddNote(string, remit.Category) (remit.Note, error)
}

// A form goes in with a finding or a note, and comes back with it as stored.
// After one with an agent has been answered, the connection carries MCP.
type form struct {
	Finding *remit.Finding
	Files   []file
	Note    remit.Note
	Agent   *Agent

	Error   string
	Invalid bool
}

type file struct {
	Name    string
	Content []byte
	Poc     bool
}

const (
	maxForm = 384 << 20 // a finding's most, in base64
	timeout = time.Minute
)

type desk struct {
	session *remit.Session
	attend  Attendant
	serving sync.WaitGroup
}

// Serve takes forms, one at a time, until the listener closes. Without attend it turns MCP
// clients away. Wait returns once the last form is stored and the last client has left.
func Serve(listener net.Listener, session *remit.Session, attend Attendant) (wait func()) {
	d := &desk{session: session, attend: attend}
	d.serving.Go(func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		for conn := range loopback.Accepted(listener.Accept) {
			_ = conn.SetDeadline(time.Now().Add(timeout))
			answer, err := d.take(conn)
			if err != nil {
				answer = form{Error: err.Error(), Invalid: errors.Is(err, remit.ErrInvalid)}
			}
			send(conn, answer)
			if answer.Agent != nil {
				d.serving.Go(func() { d.serveAgent(ctx, conn, *answer.Agent) })
			} else {
				_ = conn.Close()
			}
		}
	})
	return d.serving.Wait
}

// send ends with the form's last byte, so that none is left over for MCP. The tool reports an answer that does not come.
func send(conn io.Writer, f form) {
	data, _ := json.Marshal(f)
	_, _ = conn.Write(data)
}

func (d *desk) take(conn io.Reader) (answer form, err error) {
	var f form
	if err := json.NewDecoder(io.LimitReader(conn, maxForm)).Decode(&f); err != nil {
		return answer, fmt.Errorf("it was cut short, or is over %d MiB: %w", maxForm>>20, err)
	}
	if f.Agent != nil {
		return form{Agent: f.Agent}, d.admit(*f.Agent)
	}
	return store(f, d.session)
}

func store(f form, session *remit.Session) (answer form, err error) {
	if f.Finding == nil {
		answer.Note, err = session.AddNote(f.Note.Note, f.Note.Category)
		return answer, err
	}
	if i := slices.Index(f.Finding.Requests, "last"); i >= 0 { // from a tool that cannot read the log
		last, err := session.Log().Last(session.Actor())
		if err != nil {
			return answer, fmt.Errorf("there is no last request to cite: %w", err)
		}
		f.Finding.Requests[i] = last.ID
	}
	var files []remit.File
	for _, each := range f.Files {
		files = append(files, remit.File{Name: each.Name, Content: bytes.NewReader(each.Content), Poc: each.Poc})
	}
	// These say what remit or a person has done, which a tool cannot vouch for.
	f.Finding.Retest, f.Finding.Tickets, f.Finding.SameAs = nil, nil, nil
	stored, err := session.AddFinding(*f.Finding, files...)
	return form{Finding: &stored}, err
}
