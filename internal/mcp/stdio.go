package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxLine = sdk.DefaultMaxLineLength

// streams is the transport on a client's input and output.
func streams(in io.Reader, out io.Writer) sdk.Transport {
	replies := &sharedOutput{out: out}
	messages, sound := io.Pipe()
	go func() { _ = sound.CloseWithError(screen(bufio.NewReader(in), sound, replies)) }()
	return &sdk.IOTransport{Reader: messages, Writer: replies}
}

// screen answers the lines at which the SDK would hang up, and the agent lose its cookies and claim.
func screen(in *bufio.Reader, sound, replies io.Writer) error {
	for {
		line, err := readLine(in)
		var writeErr error
		if flaw := flawOf(line); flaw != nil {
			writeErr = json.NewEncoder(replies).Encode(map[string]any{"jsonrpc": "2.0", "id": idOf(line), "error": flaw})
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			_, writeErr = sound.Write(append(line, '\n'))
		}
		if err := cmp.Or(writeErr, err); err != nil {
			return err
		}
	}
}

// readLine keeps little more than maxLine bytes of a line.
func readLine(in *bufio.Reader) (line []byte, _ error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) < maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func flawOf(line []byte) *jsonrpc.Error {
	switch {
	case len(line) >= maxLine:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("a message must be under %d MiB", maxLine>>20)}
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	case !json.Valid(line):
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "that line is not JSON: send one JSON-RPC message a line"}
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "send one JSON-RPC 2.0 message a line, and no batch: " + clip(err.Error(), 200)}
	}
	return nil
}

// idOf lets a client that waits for an answer match it.
func idOf(line []byte) json.RawMessage {
	var message struct{ ID json.RawMessage }
	_ = json.Unmarshal(line, &message)
	if id := message.ID; len(id) > 0 && strings.IndexByte(`"-0123456789`, id[0]) >= 0 && utf8.Valid(id) {
		return id
	}
	return nil // null stands for an ID that cannot be read, or is neither text nor a number
}

// sharedOutput keeps whole the lines of two writers, and stays open.
type sharedOutput struct {
	mu  sync.Mutex
	out io.Writer
}

func (o *sharedOutput) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.out.Write(line)
}

func (*sharedOutput) Close() error { return nil }
