package cli

import (
	"context"
	"io"
	"sync"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/desk"
	"github.com/remit/remit/internal/mcp"
)

// attendant gives each MCP client inside a run a server of its own, out here.
func (a *app) attendant(s *remit.Session, sum *runTotals) desk.Attendant {
	return func(ctx context.Context, actor string, client io.ReadWriter) {
		now, err := s.Reload() // the settings choose the tools
		if err != nil {
			a.warnf("%v", err)
			return
		}
		options := a.mcpOptions(actor)
		options.ConfinedClient, options.Count = true, sum.add
		_ = mcp.New(now, options).ServeStreams(ctx, client, client) // it fails only when the client has gone
	}
}

// runTotals adds up a run's own guard and those of its agents.
type runTotals struct {
	mu sync.Mutex
	guard.Totals
}

func (sum *runTotals) add(t guard.Totals) {
	sum.mu.Lock()
	defer sum.mu.Unlock()
	sum.Requests += t.Requests
	sum.Connections += t.Connections
	for reason, n := range t.Refused {
		sum.Refused[reason] += n
	}
}
