package faults

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// facts are what a session holds, such as "task w0001" being "done". An absent one is "".
type facts map[string]string

// A command makes some facts true when it exits with 0, or tells its client of success.
type command struct {
	line, stdin string
	makes       facts
	client      client
	again       bool // if a fault leaves none of them true, a second try must succeed
}

// A writer is one way of changing a session, on things that carry the given name. The
// last command is the one under test, and any before it make what it needs.
type writer struct {
	title    string
	commands func(e *engagement, name string) []command
}

// filler is more than a page, so that a write can be torn.
var filler = strings.Repeat("x", 9000)

func addFinding(e *engagement, name string) command {
	e.Write(name+".txt", name+filler)
	return command{
		line:  "finding add --severity low --title " + name + " --attach " + name + ".txt --evidence " + filler,
		makes: facts{"finding " + name: "open " + name},
	}
}

func addNote(name string) command {
	return command{line: "note -", stdin: name + filler, makes: facts{"note " + name: "whole"}}
}

func setPassword(name, password string) command {
	return command{line: "cred add --password - --role " + name + " --username " + name, stdin: password, makes: facts{"cred " + name: password}}
}

func addTask(name string) command {
	return command{line: "tasks add " + name, makes: facts{"task " + name: "open"}}
}

func submitPlan(name string) command {
	return command{line: "plan submit -", stdin: name, makes: facts{"plan": name + " submitted"}}
}

func newSession(name string) command {
	return command{line: "new http://app.test --name " + name, makes: facts{"session " + name: "whole"}}
}

// replaceFile runs a command whose output takes the place of an earlier file.
func replaceFile(e *engagement, line, name string) []command {
	e.Write("out/"+name, "earlier")
	e.ledger.settle(facts{"file " + name: "earlier"}, true)
	return []command{addFinding(e, name+"f"), {line: line + " -o out/" + name, makes: facts{"file " + name: "whole"}}}
}

var longAgo = time.Unix(1700000000, 0)

// apexSession puts in the home a session as Pensar Apex leaves it, with a password in plaintext.
func apexSession(e *engagement, name string, touched time.Time) (id string) {
	id = "ses_" + name
	e.Write(id+"/session.json", fmt.Sprintf(`{"id":%q,"name":%q,"targets":["http://app.test"],"time":{"created":%d},
		"config":{"authCredentials":{"username":"amy","password":"Secret-%[2]s"}}}`, id, name, touched.UnixMilli()))
	e.Check(os.Chtimes(e.Path(id+"/session.json"), touched, touched))
	e.Check(os.Rename(e.Path(id), e.RemitHome+"/sessions/"+id))
	e.ledger.settle(facts{"session " + name: "whole"}, true)
	return id
}

func saveTemplate(name, description string) command {
	return command{line: "template save --force " + name + " --description " + description + filler, makes: facts{"template " + name: description}}
}

func setHeader(value string) command {
	return command{line: "config headers set X-Pentest:" + value, makes: facts{"header X-Pentest": value}}
}

func sendRequest(e *engagement, name string) command {
	return callTool("http_request", object{"method": "POST", "url": e.url(name), "body": name}, facts{"request " + name: name})
}

var logID = regexp.MustCompile(`"log_id":"(.*?)"|$`)

func replayFinding(e *engagement, name string) []command {
	request := sendRequest(e, name)
	request.makes = nil // the log is held to what the site saw
	id := logID.FindStringSubmatch(e.must(request))[1]
	return []command{
		{line: "finding add --severity low --expect-status 200 --title " + name + " --request " + id, makes: facts{"finding " + name: "open"}},
		{line: "replay --json --allow-writes " + name, makes: facts{"finding " + name: "confirmed", "retest " + name: "reproduced"}},
	}
}

func addBlock(e *engagement, name string) []command {
	e.notebook.Do(func() {
		e.must(command{line: "set exfilMode true"})
		// With no challenge to start, this fails once it has saved the notebook.
		_, _ = e.run(callTool("new_session", object{}, nil), (*exec.Cmd).Start, 0)
	})
	return []command{callTool("add_block", object{"index": 1, "type": "exploit", "source": name + filler}, facts{"block " + name: "whole"})}
}

var writers = []writer{
	{"proxy", func(e *engagement, _ string) []command {
		return []command{{line: "proxy", client: visit("proxy", e.load)}}
	}},
	{"run", func(e *engagement, n string) []command {
		return []command{{line: "run -- curl -fsS -d " + n + " " + e.url(n), makes: facts{"run " + n: "ended"}}}
	}},
	{"finding add", func(e *engagement, n string) []command { return []command{addFinding(e, n)} }},
	{"finding edit", func(e *engagement, n string) []command {
		e.Write(n+"b.txt", n+"b"+filler)
		return []command{addFinding(e, n), {
			line:  "finding edit " + n + " --status fixed --attach " + n + "b.txt",
			makes: facts{"finding " + n: "fixed " + n + " " + n + "b"},
		}}
	}},
	{"finding merge", func(e *engagement, n string) []command {
		a, b := n+"a", n+"b"
		return []command{addFinding(e, a), addFinding(e, b), {
			line:  "finding merge " + a + " " + b,
			makes: facts{"finding " + a: "open " + a + " " + b, "finding " + b: ""},
		}}
	}},
	{"finding rm", func(e *engagement, n string) []command {
		return []command{addFinding(e, n), {line: "finding rm --yes " + n, makes: facts{"finding " + n: ""}}}
	}},
	{"first note", func(_ *engagement, n string) []command { return []command{addNote(n)} }},
	{"note", func(_ *engagement, n string) []command { return []command{addNote(n + "a"), addNote(n + "b")} }},
	{"set", func(_ *engagement, n string) []command {
		return []command{{line: "set objective " + n, makes: facts{"objective": n}}}
	}},
	{"scope add", func(_ *engagement, n string) []command {
		return []command{{line: "scope add " + n + "a.test " + n + "b.test", makes: facts{"rule " + n + "a.test": "allowed", "rule " + n + "b.test": "allowed"}}}
	}},
	{"cred add", func(_ *engagement, n string) []command { return []command{setPassword(n, "Secret-1-"+n)} }},
	{"cred change", func(_ *engagement, n string) []command {
		return []command{setPassword(n, "Secret-1-"+n), setPassword(n, "Secret-2-"+n)}
	}},
	{"cred rm", func(_ *engagement, n string) []command {
		return []command{setPassword(n, "Secret-1-"+n), {line: "cred rm --yes " + n, makes: facts{"cred " + n: ""}}}
	}},
	{"tasks add", func(_ *engagement, n string) []command { return []command{addTask(n)} }},
	{"tasks finish", func(_ *engagement, n string) []command {
		return []command{addTask(n), {line: "tasks finish " + printedID, makes: facts{"task " + n: "done"}}}
	}},
	{"plan submit", func(_ *engagement, n string) []command { return []command{submitPlan(n)} }},
	{"plan approve", func(_ *engagement, n string) []command {
		return []command{submitPlan(n), {line: "plan approve", makes: facts{"plan": n + " approved"}}}
	}},
	{"import", func(e *engagement, n string) []command {
		scan := command{line: "import -", makes: facts{}}
		for _, title := range []string{n + "a", n + "b"} {
			scan.stdin += fmt.Sprintf(`{"template-id":%q,"info":{"name":%[1]q,"severity":"low"},"type":"http","host":%q,"matched-at":%[2]q}`+"\n", title, e.site.URL("app.test"))
			scan.makes["finding "+title] = "open"
		}
		return []command{scan}
	}},
	{"report", func(e *engagement, n string) []command { return replaceFile(e, "report --format json", n) }},
	{"export", func(e *engagement, n string) []command { return replaceFile(e, "export", n) }},
	{"new", func(_ *engagement, n string) []command { return []command{newSession(n)} }},
	{"rm", func(_ *engagement, n string) []command {
		return []command{newSession(n), {line: "rm --yes " + n, makes: facts{"session " + n: ""}}}
	}},
	{"restore", func(_ *engagement, n string) []command {
		return []command{
			newSession(n),
			{line: "note kept --session " + n},
			{line: "export -o " + n + ".tar.gz --session " + n},
			{line: "rm --yes " + n, makes: facts{"session " + n: ""}},
			{line: "restore " + n + ".tar.gz", makes: facts{"session " + n: "whole"}, again: true},
		}
	}},
	{"cleanup", func(e *engagement, n string) []command {
		apexSession(e, n, longAgo)
		return []command{{line: "cleanup --older-than 30d --yes", makes: facts{"session " + n: ""}, again: true}}
	}},
	{"cred seal", func(e *engagement, n string) []command {
		id := apexSession(e, n, time.Now())
		e.ledger.settle(facts{"login " + n: "Secret-" + n}, true)
		return []command{{line: "cred seal --session " + id, makes: facts{"login " + n: "Secret-" + n + " sealed"}, again: true}}
	}},
	{"template save", func(_ *engagement, n string) []command {
		return []command{saveTemplate(n, "earlier"), saveTemplate(n, "later")}
	}},
	{"config headers", func(_ *engagement, n string) []command { return []command{setHeader(n + "a"), setHeader(n + "b")} }},
	{"replay", replayFinding},
	{"ticket", fileTickets},
	{"mcp finding", func(_ *engagement, n string) []command {
		return []command{callTool("document_finding", object{"title": n, "severity": "LOW", "evidence": filler}, facts{"finding " + n: "open"})}
	}},
	{"mcp note", func(_ *engagement, n string) []command {
		return []command{callTool("scratchpad", object{"note": n + filler}, facts{"note " + n: "whole"})}
	}},
	{"mcp task", func(_ *engagement, n string) []command {
		return []command{callTool("create_task", object{"title": n}, facts{"task " + n: "open"})}
	}},
	{"mcp plan", func(_ *engagement, n string) []command {
		return []command{callTool("submit_plan", object{"plan": n}, facts{"plan": n + " submitted"})}
	}},
	{"mcp request", func(e *engagement, n string) []command { return []command{sendRequest(e, n)} }},
	{"viewer", func(e *engagement, n string) []command {
		return []command{e.inViewer("findings/new", url.Values{"title": {n}, "severity": {"LOW"}, "evidence": {filler}}, facts{"finding " + n: "open"})}
	}},
	{"notebook", addBlock},
}
