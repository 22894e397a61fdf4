package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// untilInterrupted gives a context that an interrupt ends. Later ones are ignored until it is stopped.
func untilInterrupted() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// interruptible is untilInterrupted for work that may be cut off while it tidies up:
// a later interrupt ends the program, but not the repeat that timeout(1) sends at once.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := untilInterrupted()
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}

// surviveClosedPipes makes a write to a closed output an error, so that what was started is still ended.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
