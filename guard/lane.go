package guard

import (
	"context"
	"sync/atomic"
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
