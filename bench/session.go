package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"strconv"
)

// guardSide is `remit proxy` in a new session, with the given config and every other default.
func (b *bench) guardSide(name string, o *origin, originCAFile string, config map[string]any) side {
	return side{name: name, start: func(ctx context.Context, home string) (*proxy, error) {
		configJSON, err := json.Marshal(config)
		if err != nil {
			return nil, err
		}
		create := b.newSession(ctx, home, o, originCAFile)
		create.Args = append(create.Args, "--config", "-")
		create.Stdin = bytes.NewReader(configJSON)
		if _, err := output(create); err != nil {
			return nil, err
		}
		return b.startProxy(ctx, home)
	}}
}

func (b *bench) startProxy(ctx context.Context, home string) (*proxy, error) {
	p := &proxy{cmd: b.remit(ctx, home, "proxy")}
	p.recorded = func() (int, error) { return b.recorded(ctx, home) }
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	var ready struct{ Proxy string }
	if err = json.NewDecoder(stdout).Decode(&ready); err == nil {
		p.url, err = url.Parse(ready.Proxy)
	}
	if err != nil {
		_, stopErr := p.stop()
		return nil, errors.Join(err, stopErr)
	}
	return p, nil
}

func (b *bench) newSession(ctx context.Context, home string, o *origin, originCAFile string) *exec.Cmd {
	site := func(scheme string, l load) string { return fmt.Sprintf("%s://%s:%d", scheme, originName, o.port(l)) }
	return b.remit(ctx, home, "new", site("http", load{}), site("https", load{secure: true}), site("https", load{http2: true}),
		"--allow-rate-limit-testing", "--resolve", originName+"=127.0.0.1", "--target-ca", originCAFile)
}

func (b *bench) recorded(ctx context.Context, home string) (exchanges int, err error) {
	count, err := output(b.remit(ctx, home, "log", "--kind", "http", "--count"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// manyRules has 10,000 of every common kind. Only the origin's is ever sent to.
func manyRules() map[string]any {
	allowed, excluded := []string{originName}, []string{}
	for i := range 2000 {
		allowed = append(allowed,
			fmt.Sprintf("host%d.example.test", i),
			fmt.Sprintf("*.team%d.example.test", i),
			fmt.Sprintf("2001:db8:%x::/48", i),
			fmt.Sprintf("https://api%d.example.test/v1/", i))
		excluded = append(excluded, fmt.Sprintf("admin.team%d.example.test", i))
	}
	return map[string]any{"scopeConstraints": map[string]any{"allowedHosts": allowed, "excluded": excluded}}
}

// tenCredentials makes the guard look for twenty secrets in every reply.
func tenCredentials() map[string]any {
	credentials := make([]any, 10)
	for i := range credentials {
		name := fmt.Sprint("user", i)
		credentials[i] = map[string]any{
			"role": name, "username": name, "password": rand.Text(),
			"tokens": map[string]any{"bearerToken": rand.Text() + rand.Text()},
		}
	}
	return map[string]any{"authCredentials": credentials}
}
