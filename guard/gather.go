package guard

import (
	"net/http"
	"sync"
	"time"
)

// gatherFor is how long the start of an HTTP/2 reply waits for the rest.
const gatherFor = time.Millisecond

// A gathering lets a reply that comes at once leave at once, and any other piece by piece.
type gathering struct {
	mu      sync.Mutex
	w       http.ResponseWriter // nil once the handler has ended
	timer   *time.Timer
	flowing bool
}

func gather(w http.ResponseWriter) *gathering {
	g := &gathering{w: w}
	g.timer = time.AfterFunc(gatherFor, g.flow)
	return g
}

func (g *gathering) flow() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.flowing = true; g.w != nil {
		_ = http.NewResponseController(g.w).Flush() // the next write finds out if the tool is gone
	}
}

func (g *gathering) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	n, err := g.w.Write(p)
	if err != nil || !g.flowing {
		return n, err
	}
	return n, http.NewResponseController(g.w).Flush()
}

// end leaves what is gathered to net/http, which sends it with the end of the stream.
func (g *gathering) end() {
	g.timer.Stop()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.w = nil
}
