package guard

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/remit/remit/internal/http1"
)

// A lane carries one exchange at a time. A tool's connection keeps its lane until
// an exchange is cut, which spares each request a context and most of its memory.
type lane struct {
	g       *Guard
	ctx     context.Context
	flow    flow
	link    atomic.Pointer[link] // in use, and cut with the lane
	unwatch func() bool
	kept    bool // it outlives an exchange

	current exchange
	scratch scratch
}

// scratch is the memory that one exchange leaves to the next.
type scratch struct {
	sent                   http1.Request
	got                    http1.Response
	gotBody                http1.Body
	reply                  reply
	url, sentHead, gotHead buffer
}

type buffer []byte

// fill gives what write appends, in place of what the buffer held.
func (b *buffer) fill(write func([]byte) []byte) []byte {
	const usual = 256
	*b = write(slices.Grow((*b)[:0], usual))
	return *b
}

// newLane takes the tool whose connection keeps the lane, or nil for a lane of one exchange.
func (g *Guard) newLane(ctx context.Context, tool *peer) *lane {
	l := &lane{g: g, kept: tool != nil}
	l.ctx, l.flow.cut = context.WithCancelCause(ctx)
	l.flow.refusedBy = l.current.refusedBy
	l.unwatch = context.AfterFunc(l.ctx, func() {
		if link := l.link.Swap(nil); link != nil {
			link.cut()
		}
		if tool != nil {
			tool.writeWithin(lastWords)
		}
	})
	return l
}

func (l *lane) close() {
	l.unwatch()
	l.flow.cut(nil)
}
