package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
)

const requestsPerRound = 500

// mcp times one request at a time, by turns through the proxy, as a tool call and through the Go API.
func (b *bench) mcp(ctx context.Context) error {
	o, _, _, err := b.startOrigin()
	if err != nil {
		return err
	}
	defer o.close()
	site, home := fmt.Sprintf("http://127.0.0.1:%d", o.port(load{})), filepath.Join(b.dir, "mcp")
	if _, err := output(b.remit(ctx, home, "new", site, "--name", fixtureName, "--allow-rate-limit-testing")); err != nil {
		return err
	}
	p, err := b.startProxy(ctx, home)
	if err != nil {
		return err
	}
	defer func() { _, _ = p.stop() }()
	server := b.remit(ctx, home, "mcp")
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return err
	}
	defer func() { _, _ = in.Close(), server.Wait() }()
	agent := leanClient{in, bufio.NewReader(out)}
	if _, err := agent.ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`); err != nil {
		return err
	}

	g, err := startGuard(home)
	if err != nil {
		return err
	}
	defer g.Close()

	sides := []func(url string) error{fetchWith(&http.Transport{Proxy: http.ProxyURL(p.url)}), agent.fetch, fetchWith(g.Transport())}
	took := make([][]float64, len(sides))
	for n := range b.rounds * requestsPerRound * len(sides) {
		side, start := n%len(sides), time.Now()
		if err := sides[side](fmt.Sprintf("%s/%d/%d", site, smallBody, n)); err != nil {
			return err
		}
		took[side] = append(took[side], milliseconds(time.Since(start)))
	}
	printTable([]string{"HTTP, 1 KiB", "Through the proxy", "As an MCP call", "Through the Go API"},
		[][]string{{"Median ms", figure(median(took[0])), figure(median(took[1])), figure(median(took[2]))}})
	return nil
}

func startGuard(home string) (*guard.Guard, error) {
	store, err := remit.Open(home)
	if err != nil {
		return nil, err
	}
	s, err := store.Find(fixtureName)
	if err != nil {
		return nil, err
	}
	return guard.New(s, guard.Options{})
}

func fetchWith(transport http.RoundTripper) func(url string) error {
	client := &http.Client{Transport: transport}
	return func(url string) error {
		resp, err := client.Get(url)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if n, err := io.Copy(io.Discard, resp.Body); err != nil || n != smallBody {
			return errors.Join(fmt.Errorf("the guard answered %s with %d bytes", resp.Status, n), err)
		}
		return nil
	}
}

// A leanClient speaks just enough MCP, so that the time is the server's.
type leanClient struct {
	in  io.Writer
	out *bufio.Reader
}

func (c leanClient) ask(method, params string) ([]byte, error) {
	if _, err := fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params); err != nil {
		return nil, err
	}
	return c.out.ReadBytes('\n')
}

func (c leanClient) fetch(url string) error {
	line, err := c.ask("tools/call", fmt.Sprintf(`{"name":"http_request","arguments":{"url":%q}}`, url))
	var answer struct {
		Result struct{ StructuredContent struct{ Body string } }
	}
	if err != nil || json.Unmarshal(line, &answer) != nil || len(answer.Result.StructuredContent.Body) != smallBody {
		return errors.Join(fmt.Errorf("http_request answered %s", bytes.TrimSpace(line)), err)
	}
	return nil
}
