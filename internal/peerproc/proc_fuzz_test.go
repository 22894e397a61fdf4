//go:build linux

package peerproc

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func FuzzWhatTheKernelSaysOfAProcessReadsBack(f *testing.F) {
	f.Add("a) Z 1 (\nprocesses 7", uint32(4242), uint32(32768), uint64(1)<<40)
	f.Add("usr/bin", uint32(1), uint32(0), uint64(0))
	f.Fuzz(func(t *testing.T, name string, a, b uint32, c uint64) {
		pid, limit, born := int(a>>10), 301+int(b>>10), int64(c>>1)

		stat := fmt.Sprintf("7 (%s) S %d 7 7 0 -1 4194560 90 0 0 0 1 2 0 0 20 0 1 0 %d 5632000 200\n", name, pid, born)
		if state, parent, tick := parseStat(stat); state != 'S' || parent != pid || tick != born {
			t.Errorf("%q was read as state %c, parent %d and birth %d", stat, state, parent, tick)
		}
		if got := forksIn(fmt.Sprintf("cpu  1 2 3\nbtime 4\nprocesses %d\nprocs_running 5\n", pid)); got != pid {
			t.Errorf("%d forks were read as %d", pid, got)
		}

		want := pids{last: pid % limit, limit: limit, inUse: 9}
		files := map[string]string{"/proc/loadavg": fmt.Sprintf("0.10 1.25 10.00 2/9 %d\n", want.last), "/proc/sys/kernel/pid_max": fmt.Sprintln(limit)}
		if got := pidsIn(func(path string) string { return files[path] }); got != want {
			t.Errorf("%q was read as %+v", files, got)
		}
		files["/proc/loadavg"], files["/proc/sys/kernel/ns_last_pid"] = name, fmt.Sprintln(want.last)
		if got := pidsIn(func(path string) string { return files[path] }); got.last != want.last || got.limit != limit {
			t.Errorf("a made-up loadavg gave %+v, not %+v", got, want)
		}

		if !strings.ContainsFunc(name, unicode.IsSpace) {
			for _, line := range []string{"#!/" + name + "/python3.12 -u\r\n", "#! /" + name + "/env\tpython3\n"} {
				if got := interpretersIn(line); slices.Index(got, "python") != 0 {
					t.Errorf("%q is run by %q", line, got)
				}
			}
		}
	})
}
