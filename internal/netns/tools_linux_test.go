package netns_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/testsite"
)

func TestWebClientsWorkWithoutTheProxy(t *testing.T) {
	client := t.TempDir() + "/get"
	eachUser(t, "curl node", func(u tester) {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", client, "./testdata/get")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), u.Output()
		u.Check(build.Run())
		program, err := os.ReadFile(client)
		u.Check(err)
		u.Write("get", string(program))

		path := func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.URL.Path) }
		plain, local := testsite.HTTP(u.T, "::", nil, path), testsite.HTTP(u.T, testsite.Inside, nil, path)
		secure := testsite.HTTP(u.T, "::", testsite.TLS("h2", "http/1.1"), path)
		u.Env = []string{"PLAIN=" + plain.URL("app.test"), "SECURE=" + secure.URL("app.test"), "LOCAL=" + local.URL("localhost")}
		u.newSession("app.test", local.URL("localhost"))
		out := u.run(`
			curl -sS -4 $PLAIN/four; curl -sS -6 $PLAIN/six; curl -sS $LOCAL/local
			curl -sS --http1.1 $SECURE/one; curl -sS -w '%{http_version}\n' $SECURE/two
			curl -sS --http2-prior-knowledge $PLAIN/clear
			./get $SECURE/go
			node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' $SECURE/node
			curl -sS -X DELETE $PLAIN/users/1 $SECURE/users/2`)
		u.sees(out, "^/four\n/six\n/local\n/one\n/two\n2\n/clear\nHTTP/2.0 /go\n/node$", `8 requests sent, 2 refused \(2 destructive\)`)
		u.sees(u.log(), `dns NOERROR A app.test$`, `200 GET http://app.test:\d+/four`, "/six$", `200 GET http://localhost:\d+/local`, "/one$", "/two$",
			"/clear$", `200 GET https://app.test:\d+/go`, "/node$", "destructive DELETE http:", "destructive DELETE https:")
		if got := len(plain.Requests()) + len(secure.Requests()); got != 7 {
			u.Errorf("the sites got %d requests, not 7", got)
		}
	})
}

func TestSocketsWork(t *testing.T) {
	eachUser(t, "python3 nc", func(u tester) {
		u.set("ECHO", testsite.TCP(u.T, "::", echo).Addr())
		u.set("GREETER", testsite.TCP(u.T, target4, func(conn net.Conn) { fmt.Fprintln(conn, "220 ready") }).Addr())
		udp4, _ := u.udpEcho(target4)
		udp6, heard := u.udpEcho(target6)
		u.set("UDP4", udp4)
		u.set("UDP6", udp6)
		u.newSession("app.test")
		u.Write("sockets.py", `
import errno, os
from socket import *
def attempt(name, family, kind, port, data=b"\0ping"):
    with socket(family, kind) as s:
        try:
            s.connect(("app.test", int(os.environ.get(port, port))))
            s.sendall(data)
            print(name, s.getpeername()[0], s.recv(len(data), MSG_WAITALL if kind == SOCK_STREAM else 0) == data)
        except OSError as e:
            print(name, errno.errorcode[e.errno])
for family, udp in (AF_INET, "UDP4"), (AF_INET6, "UDP6"):
    attempt("tcp", family, SOCK_STREAM, "ECHO")
    attempt("udp", family, SOCK_DGRAM, udp, bytes(9001))
    attempt("closed tcp", family, SOCK_STREAM, "9")
    attempt("closed udp", family, SOCK_DGRAM, "9")
    attempt("quic", family, SOCK_DGRAM, udp, b"\xc0\0\0\0\1" + bytes(1200))
s = socket()
s.setsockopt(IPPROTO_TCP, 34, 1)  # TCP_FASTOPEN_NO_COOKIE: the data rides on the first packet
s.sendto(b"\0fast", MSG_FASTOPEN, ("app.test", int(os.environ["ECHO"])))
print(s.recv(9)[1:].decode())
`)
		out := u.run("python3 sockets.py; nc -d four.app.test 1; nc -d app.test $GREETER; echo netcat | nc -N app.test $ECHO")
		out = regexp.MustCompile("(?m)^remit: refused.*\n").ReplaceAllString(out, "")
		const rest = "closed tcp ECONNREFUSED\nclosed udp ECONNREFUSED\nquic "
		u.sees(out, "tcp "+target4+" True\nudp "+target4+" True\n"+rest+"EHOSTUNREACH", "tcp "+target6+" True\nudp "+target6+" True\n"+rest+"EACCES",
			"^fast$", "^220 ready$", "^netcat$")
		u.seesNo(out, "^remit: .*failed")
		u.sees(u.log(), "connection open tcp://app.test:", "connection udp udp://app.test:", "failed tcp://app.test:9$", "failed udp://app.test:9$", "ambiguous udp://")
		if len(heard) != 1 {
			u.Errorf("the target heard %d datagrams, not 1", len(heard))
		}
		u.sees(u.Must("remit", "log", "--kind", "connection", "--grep", "220 ready", "--count"), "^1$")
	})
}

func TestSSHWorks(t *testing.T) {
	eachUser(t, "ssh ssh-agent", func(u tester) {
		sshd := testenv.Need(u.T, "/usr/sbin/sshd")
		if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 {
			u.Check(unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"))
			u.Check(os.Mkdir("/run/sshd", 0o755))
		}
		key := u.Path("key")
		u.Must("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
		server := testsite.TCP(u.T, target4, func(conn net.Conn) {
			cmd := exec.Command(sshd, "-i", "-f", "/dev/null", "-h", key,
				"-o", "AuthorizedKeysFile="+key+".pub", "-o", "StrictModes=no", "-o", "SetEnv=HOME=/", "-o", "KexAlgorithms=curve25519-sha256")
			cmd.Stdin, cmd.Stdout = conn, conn
			_ = cmd.Run() // the client tells how it went
		})
		me, err := user.Current()
		u.Check(err)
		u.set("PORT", server.Addr())
		u.newSession(server.At("four.test"))
		ssh := "ssh -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p $PORT " + me.Username + "@four.test "
		u.sees(u.run(ssh+"-i key echo by key"), "^by key$")
		withAgent := []string{"ssh-agent", "sh", "-c", `ssh-add -q key && "$@"`, "sh"}
		out, _ := u.Try(append(withAgent, direct(ssh+"echo by agent", "--ssh-agent")...)...)
		u.sees(out, "^by agent$")
		u.sees(u.log(), "connection open tcp://"+server.At("four.test"))
	})
}

func TestPortScanGivesTrueResults(t *testing.T) {
	eachUser(t, "nmap", func(u tester) {
		// Many are open, so that some of those wait at the end of the guard's queue.
		for port := 2; port < 1000; port += 10 {
			u.listen(scanned, port)
		}
		u.filter(scanned, 5)
		u.newSession("scanned.test", "--rps", "5")
		states := regexp.MustCompile(`(?m)^(\d+/tcp +\w+|Not shown: .*|rDNS.*)`)
		// After one stall of a busy machine, nmap would otherwise slow down for the rest of the scan.
		scan := "nmap --unprivileged -sT -p 1-1000 --max-scan-delay 10ms scanned.test"
		if strings.HasSuffix(u.Name(), "user") {
			scan += " -T4 -r" // the filtered port comes first, and uses up the one pause in which the queue would drain
		}
		want := states.FindAllString(u.Must("sh", "-c", scan), -1)
		u.sees(strings.Join(want, "\n"), "899 closed", "22/tcp +open", "^5/tcp +filtered")
		out := u.run(scan)
		if got := states.FindAllString(out, -1); !slices.Equal(got, want) {
			u.Errorf("inside:\n%s\noutside: %q", out, want)
		}
		u.sees(out, `0 requests sent, 1\d{3} other connections, 0 refused`)
		u.seesNo(out, "failed")
		u.sees(u.log(), "connection open tcp://scanned.test:22$", "connection failed tcp://scanned.test:1000$")
	})
}

func TestProgramsInsideReachEachOther(t *testing.T) {
	eachUser(t, "python3", func(u tester) {
		u.newSession("app.test")
		u.Write("pairs.py", `
from socket import *
for family, host in (AF_INET, "127.0.0.1"), (AF_INET6, "::1"):
    with create_server(("", 8080), family=family) as server:
        create_connection((host, 8080)).send(b"tcp")
        print(server.accept()[0].recv(9).decode())
    server, client = socket(family, SOCK_DGRAM), socket(family, SOCK_DGRAM)
    server.bind((host, 5000))
    client.sendto(b"udp", (host, 5000))
    server.sendto(*server.recvfrom(9))
    print(client.recv(9).decode())
`)
		u.sees(u.run("python3 pairs.py"), "^tcp\nudp\ntcp\nudp\nremit: 0 requests sent, 0 refused")
	})
}

func TestAToolReachesItsOwnServerThroughTheProxy(t *testing.T) {
	eachUser(t, "python3 curl", func(u tester) {
		target := testsite.HTTP(u.T, testsite.Inside, nil, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "target") })
		stranger := testsite.HTTP(u.T, testsite.Inside, nil, nil)
		u.Env = []string{"TARGET=" + target.URL("127.0.0.1"), "STRANGER=" + stranger.URL("127.0.0.1")}
		u.Write("driver.py", `
import socket, subprocess, sys, threading
from http.server import *
class Driver(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_DELETE(self):
        if self.headers["Upgrade"]:
            self.send_response(101); self.end_headers(); self.wfile.write(self.rfile.readline())
            return
        body = self.path.encode() + self.rfile.read(int(self.headers["Content-Length"] or 0)) + b"\n"
        self.send_response(200); self.send_header("Content-Length", len(body)); self.end_headers(); self.wfile.write(body)
    do_GET = do_POST = do_DELETE
    def log_message(*_): pass
class Six(ThreadingHTTPServer): address_family = socket.AF_INET6
for server in ThreadingHTTPServer(("127.0.0.1", 9515), Driver), Six(("::1", 9516), Driver):
    threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(["bash", "-c", sys.argv[1]])
s = socket.create_connection(("127.77.0.1", 4))
s.sendall(b"GET http://localhost:9515/ HTTP/1.1\r\nProxy-Authorization: Basic cmVtaXQ6Y29uZmluZWQ=\r\nUpgrade: echo\r\n\r\nupgraded\n")
s.shutdown(socket.SHUT_WR)
print(s.makefile().readlines()[-1], end="")
`)
		const script = `OWN=http://127.0.0.1:9515
			curl -sS $TARGET $OWN/shared $TARGET http://localhost:9516/six; curl -sS -X DELETE $OWN/session
			curl -sS -H 'Expect: 100-continue' -d =body $OWN/post; curl -sS --proxytunnel $OWN/tunnel
			curl -sS -x socks5h${http_proxy#http} http://localhost:9515/socks; curl -sS -o /dev/null -w '%{http_code}\n' $STRANGER`
		const want = "^target\n/shared\ntarget\n/six\n/session\n/post=body\n/tunnel\n/socks\n451\nupgraded$"
		u.newSession(target.URL("127.0.0.1"))
		u.sees(u.Must("remit", "run", "--", "python3", "driver.py", script), want)
		u.newSession("127.0.0.1", "--exclude", stranger.At("127.0.0.1"))
		u.sees(u.Must("remit", "run", "--", "python3", "driver.py", script), want)
		u.sees(u.Must("remit", "log", "--kind", "http", "--kind", "connection", "--count"), "^3$")
		if got := len(target.Requests()); got != 4 || stranger.Connections() > 0 {
			u.Errorf("the target got %d requests, not 4, and the stranger %d connections", got, stranger.Connections())
		}
	})
}

func TestPublishedPortTakesCallers(t *testing.T) {
	eachUser(t, "nc", func(u tester) {
		u.newSession("app.test")
		const at = "198.51.100.9:8080"
		cmd := u.Command(direct("echo welcome | nc -vnlN 8080 2>&1", "--publish", at)...)
		out, err := cmd.StdoutPipe()
		u.Check(err)
		u.Check(cmd.Start())
		_, err = out.Read(make([]byte, 1)) // it says that it is listening
		u.Check(err)
		caller, err := net.Dial("tcp", at)
		u.Check(err)
		fmt.Fprintln(caller, "calling back")
		u.Check(caller.(*net.TCPConn).CloseWrite())
		heard, _ := io.ReadAll(caller)
		told, _ := io.ReadAll(out)
		u.Check(cmd.Wait())
		u.sees(string(heard)+string(told), "^welcome$", "^calling back$")
		u.sees(u.log(), "connection open INBOUND from tcp://"+caller.LocalAddr().String())
		u.sees(u.Must("remit", "report", "--format", "md", "-o", "-"), "Hosts contacted\n\nNone", "1 incoming connection")
	})
}
