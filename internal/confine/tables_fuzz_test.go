//go:build linux

package confine

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzNoNameHidesAMountOrASocket(f *testing.F) {
	f.Add(`a b\040`, "c\t/d /e#\r\xff")
	f.Add("run/a\nb.sock", "run/c\n /d\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		if a, b = "/"+a, "/"+b; strings.Contains(a+b, "\x00") {
			return
		}
		escaped := func(path string) (out []byte) {
			for _, c := range []byte(path) {
				if strings.IndexByte(" \t\n\\", c) >= 0 {
					out = fmt.Appendf(out, `\%03o`, c)
				} else {
					out = append(out, c)
				}
			}
			return out
		}
		const mount = "36 35 %s %s %s rw shared:1 - ext4 /dev/vda rw\n"
		table := fmt.Sprintf(mount+mount, "98:0", escaped(a), escaped(b), "0:7", escaped(b), escaped(a))
		if got := parseMounts(table); !slices.Equal(got, []mountEntry{{"98:0", a, b}, {"0:7", b, a}}) {
			t.Errorf("%q was read as %q", table, got)
		}

		const longest = 108 // of a socket's name
		const row = "0000000000000000: 00000002 00000000 00010000 0001 01  4242"
		table = "Num       RefCount Protocol Flags    Type St Inode Path\n" + row + " " + a + "\n" + row + "\n" + row + " @abstract\n" + row + " " + b + "\n"
		got := socketsIn(table)
		for _, path := range []string{a, b} {
			_, rest, _ := strings.Cut(path, "\n")
			if posesAsRow := strings.Contains(rest, ": 00"); !posesAsRow && len(path) <= longest && !slices.Contains(got, filepath.Clean(path)) {
				t.Errorf("%q is not among %q", path, got)
			}
		}
	})
}

func TestProcess1HearsOfASocketWithAnOddName(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "a\nb\xe9")
	listener, err := net.Listen("unix", path)
	check(err)
	defer listener.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	check(err)
	var ends [2]channel
	for i, fd := range pair {
		ends[i], err = openChannel(os.NewFile(uintptr(fd), "channel"))
		check(err)
		defer ends[i].Close()
	}
	check(ends[0].send(message{Setup: &setup{HostSockets: hostSockets()}}))
	heard, _, err := ends[1].receive()
	if check(err); !slices.Contains(heard.Setup.HostSockets, path) {
		t.Errorf("%q would stay open to a tool", path)
	}
}
