//go:build linux

package mcp_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/testtoy"
)

// confinedServer starts with no environment, as many clients start theirs.
func (e engagement) confinedServer(args ...string) *exec.Cmd {
	return e.Command(append([]string{"remit", "run", "--", "env", "-i", e.Remit, "mcp"}, args...)...)
}

func TestAConfinedClientHasTheTools(t *testing.T) {
	e := begin(t, object{"requirePlan": true})
	rules, server, said := e.rules(), e.confinedServer("--session", "SHOP", "--actor", "inside"), &strings.Builder{}
	server.Stderr = said
	c := e.connectTo(server)
	c.call("submit_plan", object{"plan": "Sign in."})
	reference := c.call("get_briefing", nil)["credentials"].([]any)[0].(object)["references"].(object)["password"]
	account := c.call("http_request", object{"url": e.site + "/login", "method": "POST", "body": fmt.Sprint("password=", reference), "follow_redirects": true})
	e.wantIn(account, "Welcome")
	e.wantNotIn(account, password, cookie)
	c.fails("http_request", object{"url": outOfScope})
	e.wantIn(c.run("remit scope add 127.0.0.2; remit mcp"), "the operator's to do", "call the tools that you have")
	c.call("document_finding", object{"title": "From inside", "severity": "low", "log_ids": []any{account["log_id"]}})
	e.Check(c.input.Close())
	e.Check(server.Wait())

	e.wantIn(said, "2 requests sent, 1 refused")
	e.wantIn(e.Must("remit", "finding", "list", "--json"), "From inside", `"inside"`)
	if e.rules() != rules {
		t.Errorf("the rules changed to %s", e.rules())
	}
	e.Must("remit", "verify")
}

func TestAConfinedClientIsToldWhatIsNotServed(t *testing.T) {
	e := begin(t, object{})
	e.Must("remit", "new", "app.test", "--name", "other")
	e.wantIn(e.Must("remit", "run", "--session", "shop", "--", "sh", "-c", "! remit mcp --session other 2>&1 && ! remit mcp --listen :0 2>&1"),
		"is in the session "+e.session.ID, "leave out --listen")
}

func TestAConfinedClientEndsWithItsRun(t *testing.T) {
	e := begin(t, object{"disableSubagents": true})
	c := e.connectTo(e.confinedServer())
	go c.try("run_command", object{"command": "remit note started; sleep 600"})
	e.eventually("the command starts", func() bool { return strings.Contains(e.Must("remit", "notes"), "started") })
	next := e.connect()
	next.fails("get_briefing", nil, "one agent at a time")
	e.Check(c.server.Process.Signal(os.Interrupt))
	_ = c.server.Wait() // it was interrupted
	next.call("get_briefing", nil)
	e.Must("remit", "verify")
}

func TestAConfinedClientDebugsOnlyWhatIsConfined(t *testing.T) {
	t.Parallel()
	toy := testtoy.Build(t)
	e := engagement{Workplace: testenv.NewWorkplace(t)}
	port := testtoy.Start(t, func(port int) *exec.Cmd { return e.Command(testtoy.Args(t, "socat", toy, port)...) })
	e.Must("remit", "new", "--template", "ctf", fmt.Sprint("127.0.0.1:", port), toy)
	c := e.connectTo(e.confinedServer())
	c.call("new_session", object{"challenge_host": "127.0.0.1", "challenge_port": port})
	c.add(1, "exploit", setCounter)
	c.add(2, "gdb", "print counter")
	e.wantIn(c.try("continue_execution", nil), "frontier:1", "the process is outside it")

	e.Must("remit", "new", "--template", "ctf", toy)
	e.connectTo(e.confinedServer()).solveToy(nil)
}

func TestALinkInPlaceOfTheCodebaseUncoversNothing(t *testing.T) {
	e := begin(t, object{})
	e.Write(e.RemitHome+"/config.json", `{"key": "the store's own"}`)
	e.Write("src/main.c", "the source")
	e.Must("remit", "set", "codebasePath", e.Path("src"))
	c := e.connect()
	e.wantIn(c.run("cat "+e.Path("src/main.c")), "the source")
	for _, target := range []string{e.RemitHome, e.RemitHome + "/config.json", e.Root, "/", "/proc"} {
		e.Must("remit", "run", "--", "sh", "-c", "rm -r src && ln -s "+target+" src")
		output := c.run(fmt.Sprintf("cat %s %[1]s/config.json %s/config.json /..%[2]s/config.json /proc/1/cmdline | tr -d '\\0'", e.Path("src"), e.RemitHome))
		e.wantIn(output, "remit: confined")
		e.wantNotIn(output, "the store's own")
	}
}
