package guard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/loopback"
)

const proxyUser = "remit"

// Endpoint is how a tool reaches a listening guard. One port speaks both protocols.
type Endpoint struct {
	Proxy string `json:"proxy"` // an HTTP proxy URL, with the token
	Socks string `json:"socks"` // the same for SOCKS5
	CA    string `json:"ca"`    // a PEM file with the session's certificate authority

	trust string // a PEM file with that, the targets' and the system's
}

// Env gives the variables that point a tool at the guard, as NAME=VALUE.
func (e Endpoint) Env() []string {
	env := []string{"NO_PROXY=", "no_proxy=", "NODE_USE_ENV_PROXY=1"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		env = append(env, name+"="+e.Proxy, strings.ToLower(name)+"="+e.Proxy)
	}
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"} {
		env = append(env, name+"="+e.trust)
	}
	return append(env, "SYSTEM_WGETRC="+filepath.Join(filepath.Dir(e.trust), wgetSettings))
}

// Listen serves tools on a loopback address until Close, with a new token.
// An empty address takes a free port.
func (g *Guard) Listen(address string) (Endpoint, error) {
	listener, err := listenOnLoopback(address)
	if err != nil {
		return Endpoint{}, err
	}
	return g.serve(listener, rand.Text())
}

// ListenAsBefore is Listen with the port and token of this role's last such
// call, so that a browser or Burp needs setting up once. It takes another port
// while that one is in use.
func (g *Guard) ListenAsBefore(address string) (Endpoint, error) {
	const file = "proxies.json"
	type place struct{ Address, Token string }
	places := map[string]place{}
	if data, err := g.state.ReadFile(file); err == nil {
		_ = json.Unmarshal(data, &places) // a damaged file only costs a new port
	}
	before, known := places[g.options.Role]
	if !known {
		before.Token = rand.Text()
	}
	listener, err := listenOnLoopback(address)
	if address == "" && known {
		if same, err := listenOnLoopback(before.Address); err == nil && listener != nil {
			_ = listener.Close()
			listener = same
		}
	}
	if err != nil {
		return Endpoint{}, err
	}
	if !known || address != "" {
		places[g.options.Role] = place{listener.Addr().String(), before.Token}
		data, _ := json.Marshal(places)
		if err := durable.WriteFile(g.state, file, data); err != nil {
			return Endpoint{}, errors.Join(err, listener.Close())
		}
	}
	return g.serve(listener, before.Token)
}

func listenOnLoopback(address string) (net.Listener, error) {
	listener, err := loopback.Listen(address)
	if errors.Is(err, loopback.ErrAddress) {
		err = fmt.Errorf("%w: %w", remit.ErrInvalid, err)
	}
	return listener, err
}

func (g *Guard) serve(listener net.Listener, token string) (Endpoint, error) {
	e, err := g.endpoint(listener.Addr().String(), token)
	if err != nil {
		return Endpoint{}, errors.Join(err, listener.Close())
	}
	g.accept(listener, func(ctx context.Context, tool *peer) { g.serveProxy(ctx, tool, token) })
	return e, nil
}

func (g *Guard) endpoint(address, token string) (_ Endpoint, err error) {
	at := proxyUser + ":" + token + "@" + address
	e := Endpoint{Proxy: "http://" + at, Socks: "socks5h://" + at}
	e.CA, e.trust, err = g.issuer.publish(g.state, g.rules.Load().config.TargetCAs)
	return e, err
}

// accept serves each of a listener's connections, until Close.
func (g *Guard) accept(listener net.Listener, serve func(context.Context, *peer)) {
	stop := context.AfterFunc(g.ctx, func() { _ = listener.Close() })
	g.workers.Go(func() {
		defer stop()
		defer listener.Close()
		for conn := range loopback.Accepted(listener.Accept) {
			g.workers.Go(func() {
				tool := newPeer(conn, conn)
				defer tool.cut()
				defer context.AfterFunc(g.ctx, tool.cut)()
				serve(g.ctx, &tool)
			})
		}
	})
}
