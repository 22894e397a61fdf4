package http1

import (
	"bufio"
	"errors"
	"io"
	"net/http/httputil"
	"strconv"
)

// The lengths of bodies whose head does not give one.
const (
	Chunked    = -1
	UntilClose = -2
)

func contentLength(fields Fields) (length int64, present, ok bool) {
	for i := range fields {
		if !fields[i].Is("Content-Length") {
			continue
		}
		n, err := strconv.ParseUint(fields[i].Value, 10, 63)
		if err != nil || present && int64(n) != length {
			return 0, true, false
		}
		length, present = int64(n), true
	}
	return length, present, true
}

// Body reads one message's body, without its framing.
type Body struct {
	conn    *bufio.Reader
	chunks  io.Reader
	left    int64
	trailer Fields
}

// NewBody reads a body of this length from conn.
func NewBody(conn *bufio.Reader, length int64) Body {
	b := Body{conn: conn, left: length}
	if length == Chunked {
		b.chunks = httputil.NewChunkedReader(conn)
	}
	return b
}

// Done reports whether the connection is at the start of the next message.
func (b *Body) Done() bool { return b.left == 0 }

// Trailer returns the fields that followed the last chunk.
func (b *Body) Trailer() Fields { return b.trailer }

// Read gives io.EOF with the last bytes where it can, so that callers need not wait for it.
func (b *Body) Read(p []byte) (int, error) {
	switch b.left {
	case 0:
		return 0, io.EOF
	case UntilClose:
		return b.conn.Read(p)
	case Chunked:
		return b.readChunks(p)
	}
	n, err := b.conn.Read(p[:min(int64(len(p)), b.left)])
	if b.left -= int64(n); b.left == 0 {
		return n, io.EOF
	}
	return n, unexpected(err)
}

func (b *Body) readChunks(p []byte) (int, error) {
	n, err := b.chunks.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	raw, err := readThroughEmptyLine(b.conn)
	if err != nil {
		return n, unexpected(err)
	}
	b.trailer, _ = splitFields(raw, nil)
	for i := range b.trailer {
		b.trailer[i].raw = "" // written with plain line ends, so that the message ends in one place
	}
	b.left = 0
	return n, io.EOF
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
