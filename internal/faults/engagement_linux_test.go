package faults

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/testsite"
	"github.com/remit/remit/internal/ticket/tickettest"
)

// printedID in a command line stands for the task that the command before it printed.
const printedID = "PRINTED"

var taskID = regexp.MustCompile(`t-[0-9a-f]{12}`)

// An engagement is one session in a home of its own, and what it has to hold.
type engagement struct {
	testenv.Workplace
	id       string
	site     *testsite.Site
	tracker  *tickettest.Fake
	ledger   ledger
	notebook sync.Once
	names    atomic.Int64
}

func newEngagement(w testenv.Workplace) *engagement {
	root, err := os.MkdirTemp(w.Root, "")
	w.Check(err)
	w.Cleanup(func() { _ = os.RemoveAll(root) }) // the workplace removes what stays
	w.Root, w.Dir, w.RemitHome = root, root+"/work", root+"/store"
	w.Mkdir("out")
	e := &engagement{Workplace: w, site: testsite.HTTP(w.T, testsite.Inside, nil, nil), tracker: tickettest.Start(w.T, "gitlab")}
	var session struct{ ID string }
	create := w.Command("remit", "new", e.site.URL("app.test"), "--resolve", "app.test=127.0.0.1", "--allow-rate-limit-testing", "--name", "main", "--json")
	create.Stderr = nil
	created, err := create.Output()
	w.Check(err)
	w.Check(json.Unmarshal(created, &session))
	e.id, e.Env = session.ID, []string{"REMIT_SESSION=" + session.ID, "GITLAB_TOKEN=" + tickettest.Token}
	return e
}

func (e *engagement) session() *remit.Session {
	store, err := remit.Open(e.RemitHome)
	e.Check(err)
	s, err := store.Get(e.id)
	e.Check(err)
	return s
}

// prepare runs all but the last of a writer's commands, and gives that one.
func (e *engagement) prepare(w writer) command {
	commands := w.commands(e, fmt.Sprintf("w%06d", e.names.Add(1)))
	for i, c := range commands[:len(commands)-1] {
		printed := e.must(c)
		commands[i+1].line = strings.Replace(commands[i+1].line, printedID, taskID.FindString(printed), 1)
	}
	return commands[len(commands)-1]
}

func (e *engagement) must(c command) (printed string) {
	printed, err := e.run(c, (*exec.Cmd).Start, fewRequests)
	if err != nil {
		e.Errorf("remit %.80s: %v\n%s", c.line, err, printed)
	}
	return printed
}

// Requests that each client of a proxy sends, before the proxy is asked to stop.
const fewRequests, manyRequests = 1, 6

// run enters a command's facts in the ledger: as certain if it succeeds, and else as possible.
func (e *engagement) run(c command, start func(*exec.Cmd) error, requests int) (printed string, err error) {
	cmd := e.Command(append([]string{"remit"}, strings.Fields(c.line)...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stderr = &stderr
	var in io.WriteCloser
	var inErr, clientErr error
	if cmd.Stdin = strings.NewReader(c.stdin); c.client != nil {
		cmd.Stdin = nil
		in, inErr = cmd.StdinPipe()
	}
	out, err := cmd.StdoutPipe()
	if err = cmp.Or(inErr, err); err == nil {
		err = start(cmd)
	}
	if err != nil {
		return "", err
	}
	if c.client != nil {
		clientErr = c.client(server{cmd.Process, in, json.NewDecoder(io.TeeReader(out, &stdout)), requests})
	}
	_, _ = io.Copy(&stdout, out)
	err = cmp.Or(cmd.Wait(), clientErr)
	e.ledger.settle(c.makes, err == nil || c.client != nil && clientErr == nil)
	return stdout.String() + stderr.String(), err
}

func killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

// url holds the session's ID, since another test may still be calling the site's port.
func (e *engagement) url(name string) string { return e.site.URL("app.test") + "/" + e.id + "/" + name }
