package faults

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

// A client talks to a command that serves, and then stops it. It gives nil if it was told of success.
type client func(server) error

type server struct {
	process  *os.Process
	in       io.WriteCloser
	out      *json.Decoder
	requests int
}

// visit is the client of a command that prints its address under a key.
func visit(key string, use func(address *url.URL, requests int) error) client {
	return func(s server) error {
		var ready map[string]any
		if err := s.out.Decode(&ready); err != nil {
			return err
		}
		address, err := url.Parse(fmt.Sprint(ready[key]))
		if err == nil {
			err = use(address, s.requests)
		}
		_ = s.process.Signal(syscall.SIGTERM) // it may be dead
		return err
	}
}

// load has enough clients that the log writes their entries in batches.
func (e *engagement) load(through *url.URL, each int) error {
	errs := make([]error, 16)
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(through), MaxIdleConnsPerHost: len(errs)}}
	defer client.CloseIdleConnections()
	var clients sync.WaitGroup
	for i := range errs {
		clients.Go(func() {
			for n := 0; n < each && errs[i] == nil; n++ {
				errs[i] = e.post(client, fmt.Sprint("r", e.names.Add(1)))
			}
		})
	}
	clients.Wait()
	return errors.Join(errs...)
}

func (e *engagement) post(client *http.Client, name string) error {
	reply, err := client.Post(e.url(name), "text/plain", strings.NewReader(name))
	return wantStatus(http.StatusOK, reply, err)
}

func wantStatus(status int, reply *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != status {
		return fmt.Errorf("%s: %s", reply.Status, body)
	}
	return err
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(.*?)" value="(.*?)"`)

// inViewer posts a form, which the viewer acknowledges with a redirect.
func (e *engagement) inViewer(page string, form url.Values, makes facts) command {
	return command{line: "ui --session " + e.id, makes: makes, client: visit("url", func(entrance *url.URL, _ int) error {
		jar, _ := cookiejar.New(nil) // it never fails
		browser := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		reply, err := browser.Get(entrance.String())
		if err := wantStatus(http.StatusSeeOther, reply, err); err != nil {
			return err
		}
		landing, err := reply.Location()
		if err != nil {
			return err
		}
		address := landing.JoinPath(page).String()
		if reply, err = browser.Get(address); err != nil {
			return err
		}
		defer reply.Body.Close()
		blank, err := io.ReadAll(reply.Body)
		if err != nil {
			return err
		}
		for _, field := range hiddenField.FindAllStringSubmatch(string(blank), -1) {
			form.Set(field[1], field[2])
		}
		reply, err = browser.PostForm(address, form)
		return wantStatus(http.StatusSeeOther, reply, err)
	})}
}

type object = map[string]any

// callTool is an agent that makes one call over standard input and output.
func callTool(tool string, arguments object, makes facts) command {
	return command{line: "mcp", makes: makes, client: func(s server) error {
		defer s.in.Close()
		send := json.NewEncoder(s.in).Encode
		var reply struct {
			Error  any
			Result struct{ StructuredContent object }
		}
		hello := object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "agent", "version": "1"}}
		err := cmp.Or(
			send(object{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), s.out.Decode(&reply),
			send(object{"jsonrpc": "2.0", "method": "notifications/initialized"}),
			send(object{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": object{"name": tool, "arguments": arguments}}), s.out.Decode(&reply))
		if err == nil && reply.Result.StructuredContent["ok"] != true {
			return fmt.Errorf("%s: %v", tool, reply)
		}
		return err
	}}
}
