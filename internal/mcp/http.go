package mcp

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/loopback"
)

// Endpoint is how a client reaches a listening server.
type Endpoint struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// ListenAndServe serves Streamable HTTP on a loopback address until ctx ends.
func (s *Server) ListenAndServe(ctx context.Context, address string, ready func(Endpoint) error) error {
	token, err := s.token()
	if err != nil {
		return err
	}
	listener, err := s.session.Store().Listeners().Listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := ready(Endpoint{"http://" + listener.Addr().String() + "/mcp", token}); err != nil {
		return err
	}
	return s.serve(ctx, listener, token)
}

func (s *Server) serve(ctx context.Context, listener net.Listener, token string) error {
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.protocol },
		&sdk.StreamableHTTPOptions{JSONResponse: true, SessionTimeout: 7 * 24 * time.Hour})
	defer s.stop()
	return loopback.Serve(ctx, listener, loopback.SameOrigin(requireToken(token, newPresence(s.dismiss).watch(protocol))))
}

// token stays the same for a session, so that a client needs setting up once.
func (s *Server) token() (string, error) {
	const file = "mcp-token"
	dir, err := s.session.StateDir()
	if err != nil {
		return "", err
	}
	unlock, err := durable.Lock(filepath.Join(dir, file+".lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	state, err := durable.OpenDir(dir)
	if err != nil {
		return "", err
	}
	defer state.Close()
	if kept, err := state.ReadFile(file); len(kept) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return string(kept), err
	}
	token := rand.Text()
	return token, durable.WriteFile(state, file, []byte(token))
}

func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "remit: send the token that 'remit mcp --listen' printed, as Authorization: Bearer TOKEN", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
