package desk

import (
	"encoding/json"
	"fmt"
	"io"
	"net"

	"github.com/remit/remit"
)

// At is the Recorder behind the socket at this path.
type At string

// AddFinding reads the files here, so that it reaches only what the tool can read.
func (at At) AddFinding(finding remit.Finding, files ...remit.File) (remit.Finding, error) {
	f := form{Finding: &finding}
	for _, each := range files {
		content, err := io.ReadAll(io.LimitReader(each.Content, maxForm))
		if err != nil {
			return finding, err
		}
		f.Files = append(f.Files, file{each.Name, content, each.Poc})
	}
	answer, err := at.submit(f)
	if err != nil {
		return finding, err
	}
	return *answer.Finding, nil
}

// AddNote writes a note.
func (at At) AddNote(note string, category remit.Category) (remit.Note, error) {
	answer, err := at.submit(form{Note: remit.Note{Note: note, Category: category}})
	return answer.Note, err
}

// Relay joins an MCP client's streams to a server outside the confinement, until either ends.
func (at At) Relay(a Agent, in io.Reader, out io.Writer) error {
	conn, err := at.dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := exchange(conn, form{Agent: &a}); err != nil {
		return err
	}
	go func() { // it ends with the process
		_, _ = io.Copy(conn, in)
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(out, conn)
	return err
}

func (at At) submit(f form) (form, error) {
	conn, err := at.dial()
	if err != nil {
		return form{}, err
	}
	defer conn.Close()
	return exchange(conn, f)
}

func (at At) dial() (*net.UnixConn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: string(at)}) //nolint:forbidigo // a socket on this machine
	if err != nil {
		return nil, fmt.Errorf("reach the remit that runs this tool: %w", err)
	}
	return conn, nil
}

func exchange(conn io.ReadWriter, f form) (answer form, err error) {
	send(conn, f)
	if err := json.NewDecoder(conn).Decode(&answer); err != nil || answer.Error == "" {
		return answer, err
	}
	return answer, refused{answer.Error, answer.Invalid}
}

type refused struct {
	why     string
	invalid bool
}

func (r refused) Error() string        { return r.why }
func (r refused) Is(target error) bool { return r.invalid && target == remit.ErrInvalid }
