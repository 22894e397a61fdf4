package guard

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// byRecord gives crypto/tls one record at a time. Given more, it stretches a buffer that the
// connection keeps for life. Here a stream of long records borrows one while it flows.
type byRecord struct {
	peer
	from *bufio.Reader // the peer's own, or a borrowed one over it
	left int           // of the present record
}

var readAheads = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

func beneathTLS(p peer) *byRecord { return &byRecord{peer: p, from: p.in} }

func (r *byRecord) Read(p []byte) (int, error) {
	if r.left == 0 {
		if err := r.begin(); err != nil {
			return 0, err
		}
	}
	n, err := r.from.Read(p[:min(len(p), r.left)])
	if r.left -= n; r.left == 0 && r.from != r.in && r.from.Buffered() == 0 {
		r.from.Reset(nil)
		readAheads.Put(r.from)
		r.from = r.in
	}
	return n, err
}

func (r *byRecord) begin() error {
	const headerSize = 5 // type, version and length
	header, err := r.from.Peek(headerSize)
	if len(header) > 0 && errors.Is(err, io.EOF) { // or TLS would take a broken stream for an ended one
		r.left = len(header)
		return nil
	} else if err != nil {
		return err
	}
	r.left = headerSize + int(binary.BigEndian.Uint16(header[3:]))
	if r.from == r.in && r.left > r.in.Size() {
		r.from, _ = readAheads.Get().(*bufio.Reader)
		r.from.Reset(r.in)
	}
	return nil
}
