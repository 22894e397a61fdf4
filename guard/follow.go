package guard

import (
	"context"
	"sync"
	"time"
)

const reloadInterval = 100 * time.Millisecond

// every calls do at each interval, until Close.
func (g *Guard) every(interval time.Duration, do func()) {
	g.workers.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-g.ctx.Done():
				return
			case <-ticker.C:
				do()
			}
		}
	})
}

// followRules takes up changes to the session, and cuts what they no longer allow.
func (g *Guard) followRules() {
	old := g.rules.Load()
	current := old.reload()
	g.rules.Store(current)
	switch {
	case current != old:
		old.network.close()
		g.flows.cutRefused(current)
	case current.readPlan() != nil || current.halted() != nil: // a plan falls or a window ends with no change to the rules
		current.network.pool.closeIdle(0)
		g.flows.cutRefused(current)
	default:
		current.network.pool.closeIdle(idleLinkLife)
	}
}

// A flow is an exchange or a tunnel that is under way.
type flow struct {
	cut context.CancelCauseFunc
	// refusedBy decides the flow again. It runs beside the flow's own work.
	refusedBy func(*rules) error
}

type flows struct {
	mu     sync.Mutex
	open   map[*flow]struct{}
	closed bool
	done   sync.WaitGroup
}

// add reports false once the guard has stopped.
func (fs *flows) add(f *flow) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.closed {
		return false
	}
	if fs.open == nil {
		fs.open = map[*flow]struct{}{}
	}
	fs.open[f] = struct{}{}
	fs.done.Add(1)
	return true
}

func (fs *flows) remove(f *flow) {
	f.cut(nil)
	fs.forget(f)
}

// forget leaves a flow uncut, so that it can be added again.
func (fs *flows) forget(f *flow) {
	fs.mu.Lock()
	delete(fs.open, f)
	fs.mu.Unlock()
	fs.done.Done()
}

func (fs *flows) cutRefused(r *rules) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for f := range fs.open {
		if err := f.refusedBy(r); err != nil {
			f.cut(err)
		}
	}
}

// close returns when every flow has written its last entry.
func (fs *flows) close() {
	fs.mu.Lock()
	fs.closed = true
	for f := range fs.open {
		f.cut(errStopped)
	}
	fs.mu.Unlock()
	fs.done.Wait()
}
