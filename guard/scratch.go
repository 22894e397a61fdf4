package guard

import (
	"slices"

	"github.com/remit/remit/internal/http1"
)

// scratch is the memory that one exchange leaves to the next.
type scratch struct {
	sent    http1.Request
	got     http1.Response
	gotBody http1.Body
	reply   reply

	url, sentHead, gotHead buffer
}

// empty keeps an idle connection from holding on to a huge head.
func (s *scratch) empty() {
	*s = scratch{
		sent: http1.Request{Head: s.sent.Emptied()}, got: http1.Response{Head: s.got.Emptied()},
		url: s.url.emptied(), sentHead: s.sentHead.emptied(), gotHead: s.gotHead.emptied(),
	}
}

type buffer []byte

const leastBuffer, usualBuffer = 256, 8 << 10

// fill gives what write appends, in place of what the buffer held.
func (b *buffer) fill(write func([]byte) []byte) []byte {
	*b = write(slices.Grow((*b)[:0], leastBuffer))
	return *b
}

func (b *buffer) emptied() buffer {
	if cap(*b) > usualBuffer {
		return nil
	}
	return (*b)[:0]
}
