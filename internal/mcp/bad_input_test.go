//go:build linux

package mcp_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/mcp"
	"github.com/remit/remit/internal/testenv"
)

func TestWrongArgumentsSayHowToCall(t *testing.T) {
	e := begin(t, object{})
	c := e.connect()
	const usage = "http_request {url: string, method?: string, headers?: {name: string},"
	c.fails("http_request", nil, `"url"`, usage)
	c.fails("http_request", []int{1}, usage)
	c.fails("http_request", object{"url": 7}, "url: ", usage)
	c.fails("http_request", object{"url": e.site, "header": "A: b"}, `"header"`, usage)
	c.fails("http_request", object{"url": "/login"}, "https://host/path")
	c.fails("http_request", object{"url": e.site, "as": "root"}, "get_briefing")
	c.fails("run_command", object{"command": "true", "timeout_seconds": 1e12}, "up to 1800")
	c.fails("document_finding", object{"title": "T", "severity": "bad"}, "bad")
	c.fails("document_finding", object{"title": "T", "severity": "low", "log_ids": "x"}, "log_ids?: [string]")
	c.fails("scratchpad", object{"note": "n", "category": "idea"}, "hypothesis")
	c.fails("read_log", object{"log_id": "x"}, "search_log")
	c.fails("finish_task", nil, "claim_task")
	c.call("http_request", object{"url": e.site + "/?q=a b", "headers": nil})
}

func TestLongAndBinaryContentComesInPages(t *testing.T) {
	e := begin(t, object{})
	c := e.connect()
	reply := c.call("http_request", object{"url": e.site + "/huge"})
	e.wantIn(reply["remark"], "first 10 MiB")
	next := c.call("read_log", object{"log_id": reply["log_id"], "offset": reply["next_offset"]})
	both := fmt.Sprint(reply["body"], next["body"])
	if len(both) < 16_000 || len(both) > 16<<10 || !utf8.ValidString(both) || !strings.HasPrefix(strings.Repeat("é123456789\n", 2000), both) {
		t.Errorf("two pages are %d bytes: %.100q", len(both), both)
	}
	e.wantIn(c.call("http_request", object{"url": e.site + "/endless", "timeout_seconds": 1}), "so far", "broke off")
	e.wantNotIn([]any{c.call("run_command", object{"command": "true"}), c.call("list_tasks", nil)}, "next_offset")
	e.wantIn(c.call("run_command", object{"command": "yes | head -c 100000000"}), "next_offset:8192")
	e.wantIn(c.call("run_command", object{"command": `printf '\0\377\33'`}), "encoding:base64", base64.StdEncoding.EncodeToString([]byte("\x00\xff\x1b")))
}

// endless gives a command that ignores signals and leaves a child, and a way to tell whether either runs.
func endless() (command string, runs func() bool) {
	mark := fmt.Sprint(1e8 + rand.IntN(1e8))
	return "trap '' TERM HUP; echo begun; setsid sleep " + mark + " & sleep " + mark, func() bool {
		lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return slices.ContainsFunc(lines, func(file string) bool {
			line, _ := os.ReadFile(file)
			return string(line) == "sleep\x00"+mark+"\x00"
		})
	}
}

func TestAnEndlessCommandIsStopped(t *testing.T) {
	e := begin(t, object{})
	c := e.connect()
	command, runs := endless()
	e.wantIn(c.fails("run_command", object{"command": command, "timeout_seconds": 2}, "stopped after 2 seconds")["output"], "begun")
	if runs() {
		t.Error("it outlived its time")
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = c.CallTool(ctx, &sdk.CallToolParams{Name: "run_command", Arguments: object{"command": command}})
	}()
	e.eventually("it starts", runs)
	cancel()
	e.eventually("cancelling ends it", func() bool { return !runs() })
	e.wantIn(c.run("echo alive"), "alive")
}

func TestAVanishedClientLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]func(e engagement, command string) (vanish func()){
		"end of input": func(e engagement, command string) func() {
			c := e.connect()
			c.call("claim_task", nil)
			go c.try("run_command", object{"command": command})
			return func() { _ = c.input.Close() }
		},
		"killed with its server": func(e engagement, command string) func() {
			c := e.connect()
			c.call("claim_task", nil)
			go c.try("run_command", object{"command": command})
			return func() { _ = c.server.Process.Kill() }
		},
		"HTTP": func(e engagement, command string) func() {
			endpoint := e.listen()
			ctx, vanish := context.WithCancel(e.Context())
			_, header := post(ctx, endpoint, nil, initialize)
			header = http.Header{"Mcp-Session-Id": header["Mcp-Session-Id"]}
			const call = `{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`
			post(ctx, endpoint, header, fmt.Sprintf(call, "claim_task", "{}"))
			go post(ctx, endpoint, header, fmt.Sprintf(call, "run_command", fmt.Sprintf(`{"command": %q}`, command)))
			return vanish
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := begin(t, object{"disableSubagents": true})
			_, err := e.session.AddTasks(remit.Task{Title: "The one task"})
			e.Check(err)
			command, runs := endless()
			vanish := work(e, command)
			e.eventually("the command starts", runs)
			next := e.connect()
			next.fails("claim_task", nil, "test-agent")
			vanish()
			e.eventually("its seat and claim come free", func() bool { return next.try("claim_task", nil)["ok"] == true })
			e.eventually("its command ends", func() bool { return !runs() })
		})
	}
}

const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize",
	"params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "Test Agent", "version": "1"}}}`

func post(ctx context.Context, to mcp.Endpoint, header http.Header, body string) (status int, _ http.Header) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, strings.NewReader(body))
	req.Header = http.Header{"Authorization": {"Bearer " + to.Token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name := range header {
		req.Header.Set(name, header.Get(name))
	}
	req.Host = header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil
	}
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header
}

func TestOnlyItsClientsReachTheServer(t *testing.T) {
	e := begin(t, object{"scopeConstraints": object{"allowedHosts": []string{"127.0.0.1", "own.test"}}, "resolve": object{"own.test": "127.0.0.1"}})
	endpoint := e.listen()
	for field, want := range map[[2]string]int{
		{"Origin", strings.TrimSuffix(endpoint.URL, "/mcp")}: http.StatusOK,
		{"Origin", e.site}:            http.StatusForbidden,
		{"Origin", "null"}:            http.StatusForbidden,
		{"Host", "rebound.test"}:      http.StatusForbidden,
		{"Authorization", ""}:         http.StatusUnauthorized,
		{"Authorization", "Bearer x"}: http.StatusUnauthorized,
	} {
		if got, _ := post(t.Context(), endpoint, http.Header{field[0]: {field[1]}}, initialize); got != want {
			t.Errorf("%v: got %d, want %d", field, got, want)
		}
	}
	if again := e.listen(); again.Token != endpoint.Token {
		t.Error("the token changed")
	}
	e.Must("remit", "scope", "add", endpoint.URL)
	testenv.Need(t, "curl")
	c := e.connect()
	c.call("http_request", object{"url": e.site})
	byName := strings.Replace(endpoint.URL, "127.0.0.1", "own.test", 1)
	c.fails("http_request", object{"url": endpoint.URL}, "remit itself listens")
	c.fails("http_request", object{"url": byName}, "remit itself listens")
	e.wantIn(c.run("curl -s "+endpoint.URL), "remit itself listens")
	const direct = "curl -sS --noproxy '*' "
	e.wantIn(c.run(direct+strings.Replace(e.site, "127.0.0.1", "own.test", 1)+"/account"), "sign in")
	e.wantNotIn(c.run(direct+byName+"; find $REMIT_HOME -name mcp-token"), "Bearer", "mcp-token")
	if refused := e.Must("remit", "log", "--refused", "--json"); strings.Count(refused, "remit itself listens") < 4 {
		t.Errorf("the log has %s", refused)
	}
}

func TestAMalformedLineIsAnsweredAndTheAgentGoesOn(t *testing.T) {
	e := begin(t, object{})
	server := e.Command("remit", "mcp")
	in, err := server.StdinPipe()
	e.Check(err)
	out, err := server.StdoutPipe()
	e.Check(err)
	e.Check(server.Start())
	answers := bufio.NewReader(out)
	for _, step := range [][2]string{
		{strings.ReplaceAll(initialize, "\n", "") + " \r", "serverInfo"},
		{`{"jsonrpc": "2.0", "id": 2, "meth`, "-32700"},
		{"\n\xff\x00", "-32700"},
		{`{"id": 3, "method": "ping"}`, `"id":3`},
		{"[]", "-32600"},
		{"7", "-32600"},
		{strings.Repeat("x", sdk.DefaultMaxLineLength+9000), "MiB"},
		{`{"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": {"name": "list_tasks"}}`, `"ok":true`},
	} {
		_, err := fmt.Fprintln(in, step[0])
		e.Check(err)
		answer, err := answers.ReadString('\n')
		e.Check(err)
		e.wantIn(answer, step[1])
	}
	e.Check(in.Close())
	e.Check(server.Wait())
}

func TestABlankArgumentErasesNothing(t *testing.T) {
	e := begin(t, object{})
	c := e.connect()
	id := c.call("document_finding", object{"title": "T", "severity": "low", "evidence": "The proof", "impact": "The harm"})["id"]
	c.call("update_finding", object{"id": id, "evidence": " \n", "impact": "", "remediation": "The cure"})
	e.wantIn(c.call("list_findings", object{"id": id}), "The proof", "The harm", "The cure")
}
