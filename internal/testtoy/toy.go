// Package testtoy builds and serves examples/notebook/toy.c, a harmless challenge for tests.
package testtoy

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit/internal/testenv"
)

// Flag is what the toy prints for "flag" once its counter is 42.
const Flag = "CTF{the_counter_is_42}"

// Build compiles the toy, with debug information, to where every user can run it.
func Build(t testing.TB) (binary string) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	source, err := os.ReadFile(filepath.Join(here, "../../../examples/notebook/toy.c"))
	testenv.Check(t, err)
	dir := openDir(t)
	testenv.Check(t, os.WriteFile(dir+"/toy.c", source, 0o644))
	gcc := exec.Command(testenv.Need(t, "gcc"), "-g", "-Wall", "-Werror", "-o", "toy", "toy.c")
	gcc.Dir = dir
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
	testenv.Check(t, os.Chmod(dir+"/toy", 0o755))
	return dir + "/toy"
}

// Serve offers a binary on 127.0.0.1 until the test ends. The kind is "socat", "xinetd" or "forking".
func Serve(t testing.TB, kind, binary string) (port int) {
	t.Helper()
	return Start(t, func(port int) *exec.Cmd {
		args := Args(t, kind, binary, port)
		return exec.Command(args[0], args[1:]...)
	})
}

// Args is the command line of a server of Serve's, which any user can run.
func Args(t testing.TB, kind, binary string, port int) []string {
	t.Helper()
	switch kind {
	case "socat":
		return []string{testenv.Need(t, "socat"), fmt.Sprintf("TCP-LISTEN:%d,bind=127.0.0.1,reuseaddr,fork,backlog=128", port), "EXEC:" + binary}
	case "xinetd":
		// Debian keeps it off an ordinary user's PATH.
		xinetd := testenv.Need(t, "/usr/sbin/xinetd")
		config := openDir(t) + "/xinetd.conf"
		testenv.Check(t, os.WriteFile(config, fmt.Appendf(nil, xinetdConfig, port, os.Geteuid(), binary), 0o644))
		return []string{xinetd, "-dontfork", "-f", config, "-filelog", os.DevNull}
	case "forking":
		return []string{binary, "--listen", strconv.Itoa(port)}
	}
	t.Fatalf("no server of kind %q", kind)
	return nil
}

// xinetd heeds the user only when root runs it.
const xinetdConfig = `service toy
{
	type = UNLISTED
	socket_type = stream
	protocol = tcp
	flags = IPv4
	bind = 127.0.0.1
	port = %d
	wait = no
	user = %d
	server = %s
	cps = 100000 1
}
`

// Start runs a server on a free port until the test ends, and returns once it listens.
func Start(t testing.TB, server func(port int) *exec.Cmd) (port int) {
	t.Helper()
	port = freePort(t)
	cmd := server(port)
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for deadline := time.Now().Add(20 * time.Second); !listening(port); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%q does not listen", cmd.Args)
		}
	}
	return port
}

func freePort(t testing.TB) int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

// listening asks the kernel, since a trial connection would start a challenge.
func listening(port int) bool {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table)
		for row := range strings.Lines(string(rows)) {
			if f := strings.Fields(row); strings.HasSuffix(f[1], fmt.Sprintf(":%04X", port)) && f[3] == "0A" {
				return true
			}
		}
	}
	return false
}

func openDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "toy-") //nolint:usetesting // t.TempDir is closed to other users
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, os.RemoveAll(dir)) })
	testenv.Check(t, os.Chmod(dir, 0o755))
	return dir
}
