package desk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

// An Attendant serves MCP to one confined client, until its input or ctx ends.
type Attendant func(ctx context.Context, actor string, client io.ReadWriter)

// Agent is what a confined `remit mcp` was started with. Both may be empty.
type Agent struct{ Session, Actor string }

// admit tells nothing of other sessions, not even whether they exist.
func (d *desk) admit(a Agent) error {
	if d.attend == nil {
		return errors.New("`remit mcp` cannot serve from an agent's command or a notebook: call the tools that you have")
	}
	if named := strings.TrimSpace(a.Session); !strings.Contains(d.session.ID, named) && !strings.EqualFold(d.session.Name, named) {
		return refused{fmt.Sprintf("this `remit run` is in the session %s, not %.100q: leave out --session, or give it to `remit run`", d.session.ID, named), true}
	}
	return nil
}

func (d *desk) serveAgent(ctx context.Context, conn net.Conn, a Agent) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Time{})
	d.attend(ctx, a.Actor, conn)
}
