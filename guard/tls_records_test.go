package guard

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// fitful gives its bytes in pieces of these sizes, over and over. A size of 0 is a timeout.
type fitful struct {
	rest  []byte
	sizes []int
	calls int
}

func (f *fitful) Read(p []byte) (int, error) {
	size := f.sizes[f.calls%len(f.sizes)]
	if f.calls++; len(f.rest) == 0 {
		return 0, io.EOF
	} else if size == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	n := copy(p[:min(size, len(p))], f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

// TLS tells a broken stream from an ended one by the bytes left over, so even part of a header has to arrive.
func TestTLSGetsEveryByteAndOneRecordAtATime(t *testing.T) {
	check(t, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")))
	rapid.Check(t, func(t *rapid.T) {
		var sent []byte
		var ends []int
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 300, 4091, 4092, 16400, 65535}), 1, 8).Draw(t, "records") {
			sent = append(binary.BigEndian.AppendUint16(append(sent, 23, 3, 3), uint16(size)), bytes.Repeat([]byte{byte(i)}, size)...)
			ends = append(ends, len(sent))
		}
		sent = sent[:len(sent)-rapid.IntRange(0, 4).Draw(t, "lost")]
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 3, 1500, 1 << 20}), 0, 8).Draw(t, "pieces")
		r := beneathTLS(peer{in: bufio.NewReader(&fitful{rest: sent, sizes: append(sizes, 700)})})

		var got []byte
		buffer := make([]byte, rapid.SampledFrom([]int{512, 1 << 17}).Draw(t, "buffer"))
		for err := error(nil); !errors.Is(err, io.EOF); {
			var n int
			n, err = r.Read(buffer)
			if slices.ContainsFunc(ends, func(end int) bool { return len(got) < end && end < len(got)+n }) {
				t.Fatalf("a read of %d bytes at %d spans two records", n, len(got))
			}
			got = append(got, buffer[:n]...)
		}
		if !bytes.Equal(got, sent) {
			t.Fatalf("got %d bytes that differ from the %d sent", len(got), len(sent))
		}
		if len(got) == ends[len(ends)-1] && r.from != r.in {
			t.Fatal("a connection at rest keeps a borrowed buffer")
		}
	})
}
