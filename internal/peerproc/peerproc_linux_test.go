package peerproc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/testtoy"
)

var kinds = []string{"socat", "xinetd", "forking"}

var check = testenv.Check

type player struct {
	*net.TCPConn
	in     *bufio.Reader
	dialed time.Time
}

func dial(t testing.TB, host string, port int) player {
	t.Helper()
	dialed := time.Now()
	conn, err := net.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return player{conn.(*net.TCPConn), bufio.NewReader(conn), dialed}
}

func (c player) find(binary string, patience time.Duration) (*Process, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return (&Finder{Binary: binary, Dialed: c.dialed}).Find(ctx, c.LocalAddr().(*net.TCPAddr).AddrPort(), c.RemoteAddr().(*net.TCPAddr).AddrPort())
}

// pid is the challenge's own word, or 0 if it does not answer.
func (c player) pid() int {
	fmt.Fprintln(c, "pid")
	for {
		line, err := c.in.ReadString('\n')
		if pid, notNumber := strconv.Atoi(strings.Trim(line, "> \r\n")); notNumber == nil || err != nil {
			return pid
		}
	}
}

func (c player) mustFind(t testing.TB, binary string) *Process {
	t.Helper()
	p, err := c.find(binary, 20*time.Second)
	check(t, err)
	t.Cleanup(p.Close)
	if want := c.pid(); p.Pid != want {
		t.Fatalf("found pid %d, but the challenge is %d", p.Pid, want)
	}
	return p
}

func socat(t testing.TB, listen, serve string) int {
	return testtoy.Start(t, func(port int) *exec.Cmd {
		return exec.Command(testenv.Need(t, "socat"), fmt.Sprintf(listen, port)+",reuseaddr", serve)
	})
}

const loopback = "TCP-LISTEN:%d,bind=127.0.0.1,fork"

func script(t testing.TB, body string) string {
	path := t.TempDir() + "/run"
	syscall.ForkLock.RLock() // a child that held it open would make it "busy"
	defer syscall.ForkLock.RUnlock()
	check(t, os.WriteFile(path, []byte(body+"\n"), 0o700))
	return path
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error with %q", err, word)
		}
	}
}

// killsOnlyItsOwn plays beside another player, who has the newer process.
func killsOnlyItsOwn(t *testing.T, host string, port int, binary string) {
	mine, other := dial(t, host, port), dial(t, host, port)
	otherPid := other.pid()
	p := mine.mustFind(t, binary)
	if !p.Alive() {
		t.Error("dead before Kill")
	}
	check(t, p.Kill(t.Context()))
	if p.Alive() || mine.pid() != 0 {
		t.Error("alive after Kill")
	}
	if otherPid == 0 || other.pid() != otherPid {
		t.Error("the other player lost their process")
	}
	dial(t, host, port).mustFind(t, binary)
}

func TestServers(t *testing.T) {
	toy := testtoy.Build(t)
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) { killsOnlyItsOwn(t, "127.0.0.1", testtoy.Serve(t, kind, toy), toy) })
	}
	link := t.TempDir() + "/link"
	check(t, os.Symlink(toy, link))
	shell := script(t, "#!/usr/bin/env sh\nwhile read -r line; do echo $$; done")
	for name, c := range map[string]struct{ serve, binary string }{
		"pty":            {"EXEC:" + toy + ",pty,stderr,setsid,raw,echo=0", toy},
		"nofork":         {"EXEC:" + toy + ",nofork", toy},
		"system":         {"SYSTEM:" + toy + "; true", toy},
		"slow wrapper":   {"EXEC:" + script(t, "#!/bin/sh\nsleep 0.05\ntimeout 60 "+toy) + ",nofork", toy},
		"given by link":  {"EXEC:" + toy, link},
		"served by link": {"EXEC:" + link, toy},
		"script":         {"EXEC:" + shell, shell},
		"wrapped script": {"SYSTEM:timeout 60 " + shell + "; true", shell},
	} {
		t.Run(name, func(t *testing.T) { killsOnlyItsOwn(t, "127.0.0.1", socat(t, loopback, c.serve), c.binary) })
	}
	for host, bind := range map[string]string{"::1": "[::1]", "127.0.0.1": "[::ffff:127.0.0.1]"} {
		t.Run(bind, func(t *testing.T) {
			killsOnlyItsOwn(t, host, socat(t, "TCP6-LISTEN:%d,fork,ipv6only=0,bind="+bind, "EXEC:"+toy), toy)
		})
	}
	t.Run("one connection only", func(t *testing.T) {
		dial(t, "127.0.0.1", socat(t, "TCP-LISTEN:%d,bind=127.0.0.1", "EXEC:"+toy)).mustFind(t, toy)
	})
	t.Run("rebuilt", func(t *testing.T) {
		port := testtoy.Serve(t, "forking", toy)
		check(t, os.Rename(testtoy.Build(t), toy))
		killsOnlyItsOwn(t, "127.0.0.1", port, link)
	})
}

func TestTwentyPlayers(t *testing.T) {
	toy := testtoy.Build(t)
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			port := testtoy.Serve(t, kind, toy)
			var players sync.WaitGroup
			for range 20 {
				players.Go(func() {
					for range 10 {
						c := dial(t, "127.0.0.1", port)
						p, err := c.find(toy, 30*time.Second)
						if err != nil {
							t.Error(err)
							return
						}
						if want := c.pid(); p.Pid != want {
							t.Errorf("found pid %d, but the challenge is %d", p.Pid, want)
						}
						c.Close()
						if err := p.Kill(t.Context()); err != nil || p.Alive() {
							t.Errorf("Kill: %v, alive: %t", err, p.Alive())
						}
						p.Close()
					}
				})
			}
			players.Wait()
		})
	}
	fds, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range fds {
		if name, _ := os.Readlink(fd); strings.Contains(name, "pidfd") {
			t.Errorf("%s is left open", fd)
		}
	}
}

func TestKillEndsDescendantsAndOrphans(t *testing.T) {
	shell := script(t, "#!/bin/bash\nread -r line; echo $$\nread -r line; sleep 60 </dev/null & echo $!\n"+
		"read -r line; echo $(sleep 60 <&0 >/dev/null & echo $!)\nread -r line")
	for _, options := range []string{"", ",nofork"} {
		c := dial(t, "127.0.0.1", socat(t, loopback, "EXEC:"+shell+options))
		p := c.mustFind(t, shell)
		child, orphan := hold(c.pid()), hold(c.pid())
		check(t, p.Kill(t.Context()))
		if child.alive() || orphan.alive() {
			t.Errorf("EXEC%s: child alive: %t, orphan alive: %t", options, child.alive(), orphan.alive())
		}
		child.release()
		orphan.release()
	}
}

func TestADispatcherIsSpared(t *testing.T) {
	toy := testtoy.Build(t)
	// It hands the connection to the toy, and lets go of it when told.
	dispatcher := script(t, "#!/bin/bash\ntrap 'exec sleep 60 <&- >&-' USR1\n"+toy+" <&0 &\nwait")
	p := dial(t, "127.0.0.1", socat(t, loopback, "EXEC:"+dispatcher+",nofork")).mustFind(t, toy)
	head := hold(p.family[0].pid)
	defer func() { _ = head.signal(syscall.SIGKILL); head.release() }()
	check(t, head.signal(syscall.SIGUSR1))
	for !strings.HasPrefix(head.args()[0], "sleep") && head.alive() {
		pause(0)
	}
	check(t, p.Kill(t.Context()))
	if p.Alive() || !head.alive() {
		t.Errorf("challenge alive: %t, dispatcher alive: %t", p.Alive(), head.alive())
	}
}

func TestAReusedNumberIsSpared(t *testing.T) {
	toy := testtoy.Build(t)
	port := testtoy.Serve(t, "forking", toy)
	c, other := dial(t, "127.0.0.1", port), dial(t, "127.0.0.1", port)
	p := c.mustFind(t, toy)
	fmt.Fprintln(c, "crash")
	if !p.challenge.exitsWithin(20_000) {
		t.Fatal("no crash")
	}
	p.Pid = other.pid()
	p.challenge.pid = p.Pid // as if the number had come round
	check(t, p.Kill(t.Context()))
	wantError(t, p.CanAttach(), "has ended")
	if p.Alive() || other.pid() != p.Pid {
		t.Error("took the number's new owner for the challenge")
	}
}

func TestAges(t *testing.T) {
	numbers := pids{last: 1, limit: 32768}
	if got := numbers.newest(numbers.age(32766)); !slices.Equal(got, []int{1, 0, 32767, 32766}) {
		t.Errorf("across the end of the circle: %v", got)
	}
}

func TestWaitIdle(t *testing.T) {
	mark := t.TempDir() + "/mark"
	shell := script(t, "#!/bin/sh\nread -r line; echo $$\nread -r line; i=0; while [ $i -lt 2000 ]; do i=$((i+1)); done; : >"+mark+"\nread -r line")
	c := dial(t, "127.0.0.1", socat(t, loopback, "EXEC:"+shell))
	p := c.mustFind(t, shell)
	fmt.Fprintln(c, "work")
	start := time.Now()
	p.WaitIdle(t.Context())
	if _, err := os.Stat(mark); err != nil && time.Since(start) < 500*time.Millisecond {
		t.Error("returned while the challenge was at work")
	}
}

func TestRefusals(t *testing.T) {
	toy := testtoy.Build(t)
	t.Run("another binary", func(t *testing.T) {
		c := dial(t, "127.0.0.1", testtoy.Serve(t, "socat", toy))
		pid := c.pid()
		_, err := c.find("/challenge/pwn_binary", 0)
		wantError(t, err, toy, strconv.Itoa(pid), "CHALLENGE_BINARY")
	})
	t.Run("one process for all", func(t *testing.T) {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		check(t, err)
		defer l.Close()
		port := l.Addr().(*net.TCPAddr).Port
		c, _ := dial(t, "127.0.0.1", port), dial(t, "127.0.0.1", port)
		_, err = c.find("/proc/self/exe", 0)
		wantError(t, err, "not accepted")
		for range 2 {
			conn, err := l.Accept()
			check(t, err)
			defer conn.Close()
			_, err = c.find("/proc/self/exe", 0)
			wantError(t, err, "serves others", "challenge.remote")
		}
		l.Close()
		_, err = c.find("/proc/self/exe", 0)
		wantError(t, err, "serves others")
	})
	t.Run("ends at once", func(t *testing.T) {
		_, err := dial(t, "127.0.0.1", socat(t, loopback, "EXEC:true")).find(toy, 20*time.Second)
		wantError(t, err, "closed the connection")
	})
	t.Run("remote", func(t *testing.T) { // only the kernel's table is asked: nothing is sent
		_, err := (&Finder{Binary: toy}).Find(t.Context(), netip.MustParseAddrPort("198.51.100.1:4000"), netip.MustParseAddrPort("198.51.100.2:1337"))
		if !errors.Is(err, ErrRemote) {
			t.Error(err)
		}
	})
	t.Run("attaching", func(t *testing.T) {
		wantError(t, attachRefusal(7, true, "1", os.ErrPermission), "sysctl kernel.yama.ptrace_scope=0")
		wantError(t, attachRefusal(7, false, "1", os.ErrPermission), "another user", "as root")
		if err := dial(t, "127.0.0.1", testtoy.Serve(t, "socat", toy)).mustFind(t, toy).CanAttach(); read("/proc/sys/kernel/yama/ptrace_scope") > "1" && err != nil {
			wantError(t, err, "Yama")
		} else {
			check(t, err)
		}
	})
}

// As root, run all the tests again as an ordinary user, who also meets a server of root's.
func TestOrdinaryUser(t *testing.T) {
	if port, _ := strconv.Atoi(os.Getenv("ROOTS_PORT")); port != 0 {
		_, err := dial(t, "127.0.0.1", port).find(os.Getenv("ROOTS_TOY"), time.Minute)
		if !errors.Is(err, ErrOtherUser) || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("root's challenge: %v", err)
		}
		toy := testtoy.Build(t)
		check(t, os.Chmod(toy, 0o111)) // which hides its process as set-user-ID does
		c := dial(t, "127.0.0.1", socat(t, loopback, "EXEC:"+toy+",nofork"))
		c.pid()
		if _, err = c.find(toy, 0); !errors.Is(err, ErrOtherUser) {
			t.Errorf("a hidden challenge: %v", err)
		}
		return
	}
	if os.Geteuid() != 0 {
		t.Skip("the other tests have run as one")
	}
	toy := testtoy.Build(t)
	self, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	check(t, os.WriteFile(toy+".test", self, 0o755))
	again := exec.Command(toy + ".test")
	again.Dir = "/"
	again.Env = []string{"PATH=/usr/bin:/bin", "CI=" + os.Getenv("CI"), "ROOTS_TOY=" + toy, fmt.Sprint("ROOTS_PORT=", testtoy.Serve(t, "socat", toy))}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1, Gid: 1}}
	if out, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// BenchmarkReset sets finding and killing beside the wait for the challenge's greeting, on a quiet
// machine and a crowded one.
func BenchmarkReset(b *testing.B) {
	toy := testtoy.Build(b)
	for _, crowd := range []int{0, 2000} {
		for range crowd {
			idler := exec.Command("sleep", "300")
			check(b, idler.Start())
			b.Cleanup(func() { _, _ = idler.Process.Kill(), idler.Wait() })
		}
		for _, kind := range kinds {
			b.Run(fmt.Sprintf("%s/%d-others", kind, crowd), func(b *testing.B) {
				port := testtoy.Serve(b, kind, toy)
				spans := map[string][]time.Duration{}
				timed := func(name string, step func() error) {
					start := time.Now()
					check(b, step())
					spans[name] = append(spans[name], time.Since(start))
				}
				for b.Loop() {
					var c player
					var p *Process
					timed("greeting", func() error { c = dial(b, "127.0.0.1", port); _, err := c.in.ReadByte(); return err })
					c.Close()
					timed("find", func() (err error) { c = dial(b, "127.0.0.1", port); p, err = c.find(toy, time.Minute); return err })
					c.Close()
					timed("kill", func() error { return p.Kill(b.Context()) })
					p.Close()
				}
				for name, all := range spans {
					slices.Sort(all)
					b.ReportMetric(all[len(all)/2].Seconds()*1000, "median-ms/"+name)
				}
			})
		}
	}
}
