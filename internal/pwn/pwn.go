// Package pwn runs a notebook's blocks with real pwntools and gdb, confined, against a live challenge.
package pwn

import (
	"context"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/notebook"
)

// Options say where the challenge is, and who plays.
type Options struct {
	// Host and Port are both zero for a challenge that remit starts itself.
	Host string
	Port int
	// Dir is the blocks' working folder. Without one they work in the agents' own home.
	Dir string
	// Task is as in guard.Options.
	Task func() string
	// ConfinedPlayer leaves alone a challenge's process that remit did not start, since a debugger in it is a way out.
	ConfinedPlayer bool
	// Count is given the totals of an engine's guard, when it closes.
	Count func(guard.Totals)
}

// Start is a [notebook.StartEngine] with these options.
func (o Options) Start(ctx context.Context, session *remit.Session, at notebook.Address, task func() string) (notebook.Engine, error) {
	o.Host, o.Port, o.Task = at.Host, at.Port, task
	return New(ctx, session, o)
}
