package netns_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit/internal/testsite"
)

const tryEveryWay = `
import os, sys
from socket import *
def every_way(host):
    family, icmp, ping = (AF_INET6, 58, b"\x80") if ":" in host else (AF_INET, 1, b"\x08")
    tcp, udp = (host, int(os.environ["TCP"])), (host, int(os.environ["UDP"]))
    def fast_open():
        s = socket(family)
        s.setsockopt(IPPROTO_TCP, 34, 1)
        s.sendto(b"fast", MSG_FASTOPEN, tcp)
    for way in (
        lambda: create_connection(tcp),
        fast_open,
        lambda: socket(family, SOCK_DGRAM).sendto(b"datagram", udp),
        lambda: socket(family, SOCK_DGRAM).sendto(b"\0\1\1\0\0\1" + bytes(6) + b"\3app\4test\0\0\1\0\1", (host, 53)),
        lambda: socket(family, SOCK_DGRAM, icmp).sendto(ping + bytes(7), (host, 0)),
        lambda: socket(family, SOCK_RAW, icmp).sendto(ping + bytes(7), (host, 0)),
    ):
        try:
            way()
        except OSError:
            pass
def every_host(who):
    for host in sys.argv[1:]:
        every_way(host)
    print(who, "tried", flush=True)
every_host("parent")
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        every_host("daemon")
`

// watch gives a count of the packets that have reached some addresses since the last count.
func (u tester) watch(addresses ...string) (count func() int) {
	var sockets []net.PacketConn
	for _, address := range addresses {
		networks := []string{"ip4:6", "ip4:17", "ip4:1"}
		if netip.MustParseAddr(address).Is6() {
			networks = []string{"ip6:6", "ip6:17", "ip6:58"}
		}
		for _, network := range networks {
			socket, err := net.ListenPacket(network, address)
			u.Check(err)
			u.Cleanup(func() { _ = socket.Close() })
			sockets = append(sockets, socket)
		}
	}
	return func() (packets int) {
		for _, socket := range sockets {
			for ; ; packets++ {
				u.Check(socket.SetReadDeadline(time.Now().Add(10 * time.Millisecond)))
				if _, _, err := socket.ReadFrom(make([]byte, 2000)); err != nil {
					break
				}
			}
		}
		return packets
	}
}

func TestNothingOutOfScopeGetsAPacket(t *testing.T) {
	eachUser(t, "python3", func(u tester) {
		tcp := testsite.TCP(u.T, "::", echo)
		udp, heard := u.udpEcho("::")
		u.set("TCP", tcp.Addr())
		u.set("UDP", udp)
		packets := u.watch(stranger4, stranger6, testsite.Outside)
		u.newSession("app.test", "[::1]:7", "127.0.0.1:7")
		u.Write("ways.py", tryEveryWay)
		script := fmt.Sprintln("python3 ways.py", stranger4, stranger6, "::ffff:"+stranger4, testsite.Outside, "::1 127.0.0.1 0.0.0.0 | cat")

		u.sees(u.run(script), "parent tried", "daemon tried")
		if got := packets(); got+tcp.Connections()+len(heard) > 0 {
			u.Errorf("%d packets, %d connections and %d datagrams got out", got, tcp.Connections(), len(heard))
		}
		u.sees(u.log(), "out-of-scope tcp://"+stranger4, `out-of-scope udp://\[`+stranger6+`\]:53`, `out-of-scope tcp://\[::1\]`, "out-of-scope udp://127.0.0.2")

		u.Must("sh", "-c", script)
		if <-heard; packets() == 0 || tcp.Connections() == 0 {
			u.Error("the listeners would not have noticed")
		}
	})
}

const askNames = `
import sys
from socket import *
s = socket(AF_INET, SOCK_DGRAM)
s.connect((open("/etc/resolv.conf").read().split()[1], 53))
def ask(question):
    s.send(b"\0\1\1\0\0\1" + bytes(6) + question)
    return s.recv(4096)
print("empty", ask(b"")[3] & 15)
for question in sys.argv[1:]:
    kind, name = question.split(":")
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    reply = ask(labels + bytes([0, 0, {"A": 1, "PTR": 12, "MX": 15, "TXT": 16}[kind], 0, 1]))
    print(question, "code", reply[3] & 15, "answers", reply[7])
`

func TestOnlyNamesInScopeAreLookedUp(t *testing.T) {
	eachUser(t, "python3 curl", func(u tester) {
		site := testsite.HTTP(u.T, target4, nil, nil)
		u.set("PORT", site.Addr())
		domain := u.Name()[strings.LastIndex(u.Name(), "/")+1:] + ".test"
		u.Env = append(u.Env, "D="+domain)
		u.newSession(site.At("www."+domain), "missing."+domain, "--exclude", "secret."+domain, "--exclude", "www."+domain+":22")
		u.Write("ask.py", askNames)

		u.sees(u.run("curl -s http://evil.test/"),
			`\Aremit: refused to look up evil.test \(out-of-scope\): no rule allows evil.test. .*: remit scope add evil.test\n.* 1 refused`)
		out := u.run("python3 ask.py A:WWW.$D TXT:www.$D MX:www.$D A:missing.$D A:dev.$D TXT:data.evil.test PTR:7.100.51.198.in-addr.arpa PTR:66.100.51.198.in-addr.arpa")
		u.sees(out, "empty 1", "A:WWW.* code 0 answers 1", "TXT:www.* code 0 answers 1", "MX:www.* code 0 answers 1", "A:missing.* code 3",
			"A:dev.* code 5", "evil.test code 5", "PTR:7.* code 0 answers 1", "PTR:66.* code 5")
		u.sees(u.log(), "dns NOERROR TXT www.", "dns NXDOMAIN A missing.", "dns out-of-scope TXT data.evil.test")
		u.sees(u.Must("remit", "report", "--format", "md", "-o", "-"), "Hosts contacted\n\nNone")
		for _, name := range []string{"evil", "dev." + domain, "66.100."} {
			if labNames.heardOf(name) {
				u.Errorf("the name server was asked about %s", name)
			}
		}

		u.Must("remit", "set", "enumerateSubdomains", "true")
		out = u.run(`
			python3 ask.py A:www.$D A:dev.$D TXT:_dmarc.$D A:secret.$D A:evil$D $(seq -f A:n%g.$D 300) | grep -v A:n
			curl -s -w ' by its old address\n' --resolve www.$D:$PORT:` + target4 + ` http://www.$D:$PORT/
			curl -s -4 http://dev.$D:$PORT/`)
		u.sees(out, "A:dev.* code 0 answers 1", "_dmarc.* code 0 answers 1", "A:secret.* code 5", "A:evil.* code 5", "ok by its old address", `remit refused this \(out-of-scope\)`)
		if len(site.Requests()) != 1 || labNames.heardOf("secret") || labNames.heardOf("evil") {
			u.Errorf("a request or a name got out: %d requests", len(site.Requests()))
		}
	})
}

func TestNamesOnOneAddressKeepTheirOwnRules(t *testing.T) {
	eachUser(t, "curl", func(u tester) {
		for _, site := range []*testsite.Site{testsite.HTTP(u.T, target4, nil, nil), testsite.HTTP(u.T, target4, testsite.TLS("h2"), nil)} {
			a, b := site.URL("a.test"), site.URL("b.test")
			u.newSession(a, "--allow", a+"/api", "--allow", "b.test", "--exclude", b+"/api")
			out := u.run(fmt.Sprintf(`curl -s -4 -w ' %%{url} %%{http_code}\n' %[1]s/api %[2]s/api %[1]s/home %[2]s/home %[1]s/api/2`, a, b))
			u.sees(out, a+"/api 200", b+"/api 451", a+"/home 451", b+"/home 200", a+"/api/2 200", "3 requests sent")
		}
	})
}

func TestCredentialsWorkWithoutTheProxy(t *testing.T) {
	eachUser(t, "curl", func(u tester) {
		const password, token = "Zq7xK2mW-pass", "91f0c3-Zq7xK2mW-token"
		site := testsite.HTTP(u.T, target4, testsite.TLS("h2"), func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
		u.newSession(site.URL("four.test"))
		added := u.Must("PW="+password, "TOKEN="+token, "remit", "cred", "add", "--role", "admin", "--password", "env:PW", "--bearer-token", "env:TOKEN", "--json")
		var credentials [1]struct{ ID string }
		u.Check(json.Unmarshal([]byte(added), &credentials))
		reference := credentials[0].ID + "_password"
		u.sees(u.run("curl -sS -d pw="+reference+" "+site.URL("four.test"), "--as", "admin"), "^pw="+reference)
		if got := site.Last(u.T); got.Body != "pw="+password || got.Header.Get("Authorization") != "Bearer "+token {
			u.Errorf("the site got %q with %v", got.Body, got.Header)
		}
	})
}

func TestRuleChangesCutConnections(t *testing.T) {
	eachUser(t, "python3", func(u tester) {
		u.set("PLAIN", testsite.TCP(u.T, target4, echo).Addr())
		u.set("SECURE", testsite.TCP(u.T, target4, func(conn net.Conn) { echo(tls.Server(conn, testsite.TLS())) }).Addr())
		udp, _ := u.udpEcho(target4)
		u.set("UDP", udp)
		u.newSession("a.test", "b.test")
		u.Write("hold.py", `
import os, ssl
from socket import *
def echoed(s):
    s.send(b"\0")
    s.recv(1)
    return s
address = gethostbyname("a.test")
gethostbyname("b.test")
secure = echoed(ssl.create_default_context().wrap_socket(create_connection((address, os.environ["SECURE"])), server_hostname="a.test"))
plain = echoed(create_connection((address, os.environ["PLAIN"])))
udp = socket(AF_INET, SOCK_DGRAM)
udp.connect((address, int(os.environ["UDP"])))
echoed(udp)
print("connected")
secure.recv(1)
print("a.test is cut, b.test is not:", echoed(plain).send(b""))
plain.recv(1)
udp.settimeout(0.1)
for _ in range(50):
    try:
        echoed(udp)
    except TimeoutError:
        pass
    except OSError:
        print("all are cut")
        break
`)
		out := u.start("python3 -u hold.py")
		u.Must("remit", "scope", "exclude", "a.test")
		line, _ := out.ReadString('\n')
		u.Must("remit", "pause")
		rest, _ := io.ReadAll(out)
		u.sees(line+string(rest), "a.test is cut", "all are cut")
	})
}

func TestLastWordsLeave(t *testing.T) {
	eachUser(t, "", func(u tester) {
		got := make(chan string, 1)
		u.set("TCP", testsite.TCP(u.T, target4, func(conn net.Conn) { all, _ := io.ReadAll(conn); got <- string(all) }).Addr())
		udp, heard := u.udpEcho(target4)
		u.set("UDP", udp)
		u.newSession(target4)
		for network, arrived := range map[string]<-chan string{"tcp": got, "udp": heard} {
			u.run(fmt.Sprintf("printf bye >/dev/%s/%s/$%s", network, target4, strings.ToUpper(network)))
			select {
			case words := <-arrived:
				u.sees(words, "^bye$")
			case <-time.After(5 * time.Second):
				u.Errorf("nothing came by %s", network)
			}
		}
	})
}

func TestToolEndsWhileConnecting(t *testing.T) {
	eachUser(t, "curl", func(u tester) {
		u.newSession(target4)
		u.run("curl -s --connect-timeout 0.3 http://" + u.filter(target4, 0).String())
		// Had remit waited for the dial, it would have ended in a timeout.
		u.sees(u.Must("remit", "log", "--kind", "connection", "--json"), `\A.*(the guard has stopped|the tool gave up).*\n\z`)
		u.Must("remit", "verify")
	})
}

func TestDialLastsAsLongAsTheToolWaits(t *testing.T) {
	eachUser(t, "curl", func(u tester) {
		u.newSession(target4)
		u.Must("remit", "set", "connectionsPerSecond", "0.35") // the second waits for longer than any fixed patience
		filtered, site := u.filter(target4, 0), testsite.HTTP(u.T, target4, nil, nil)
		u.sees(u.run(fmt.Sprintf("curl -s --connect-timeout 0.1 http://%s; curl -sS %s", filtered, site.URL(target4))), "^ok")
		u.sees(u.Must("remit", "log", "--kind", "connection", "--json"), filtered.String()+".*the tool gave up")
	})
}

func TestConnectionsThatTheToolGaveUpTakeNoTurn(t *testing.T) {
	eachUser(t, "python3", func(u tester) {
		site := testsite.TCP(u.T, "::", echo)
		u.set("TCP", site.Addr())
		u.newSession("app.test")
		u.Must("remit", "set", "connectionsPerSecond", "2")
		u.Write("impatient.py", `
import os
from socket import *
places = getaddrinfo("app.test", os.environ["TCP"], type=SOCK_STREAM)
for family, *_, place in places * 20:
    with socket(family) as s:
        s.setblocking(False)
        s.connect_ex(place)
for family, *_, place in places:
    with socket(family) as s:
        s.connect(place)
        s.sendall(b"\0waited")
        print(s.recv(7, MSG_WAITALL)[1:].decode())
`)
		u.sees(u.run("python3 impatient.py"), "^waited\nwaited$")
		if got := site.Connections(); got > 4 {
			u.Errorf("the target got %d connections: only the first two and the last two had any time", got)
		}
	})
}
