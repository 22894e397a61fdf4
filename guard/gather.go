package guard

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/remit/remit/internal/http1"
)

// gatherFor is how long the start of an HTTP/2 reply waits for the rest.
const gatherFor = time.Millisecond

// sendGathered lets a reply that comes at once leave at once, with the end of the stream, and any other piece by piece.
func sendGathered(w http.ResponseWriter, r *reply) error {
	length := r.Length
	switch length {
	case 0: // it must stay one frame however late its end is, as gRPC's errors are
		_, err := io.Copy(io.Discard, r.body)
		return err
	case http1.Chunked:
		length = http1.UntilClose
	}
	g := &gathering{w: w}
	timer := time.AfterFunc(gatherFor, g.flow)
	defer g.end()
	defer timer.Stop()
	err := http1.Send(g, nil, r.body, length)
	if err != nil {
		g.flow()
	}
	return err
}

type gathering struct {
	mu      sync.Mutex
	w       http.ResponseWriter // nil once it is the handler's again
	flowing bool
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

func (g *gathering) end() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.w = nil
}
