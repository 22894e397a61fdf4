package loopback

import (
	"context"
	"errors"
	"iter"
	"net"
	"net/http"
	"time"
)

// Accepted gives a listener's connections until it is closed.
func Accepted[C net.Conn](accept func() (C, error)) iter.Seq[C] {
	return func(yield func(C) bool) {
		for {
			switch conn, err := accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of descriptors: the backlog holds the caller until some come free
				time.Sleep(10 * time.Millisecond)
			case !yield(conn):
				return
			}
		}
	}
}

// Serve answers requests until ctx ends, which ends theirs too.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
