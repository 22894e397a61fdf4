package peerproc

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// pids is where the kernel stands in handing out process numbers, which it does in a circle. So a
// process's descendants are among the numbers after its own, and the rest of /proc can go unread.
// Many kernels have no list of a process's children.
type pids struct{ last, limit, inUse int }

const anyAge = math.MaxInt

func readPids() pids { return pidsIn(read) }

func pidsIn(read func(path string) string) (p pids) {
	var load string
	var running int
	_, _ = fmt.Sscanf(read("/proc/loadavg"), "%s %s %s %d/%d %d", &load, &load, &load, &running, &p.inUse, &p.last)
	// Containers may show a made-up loadavg, and not every kernel has this file.
	_, _ = fmt.Sscan(read("/proc/sys/kernel/ns_last_pid"), &p.last)
	p.limit = 1 << 22
	_, _ = fmt.Sscan(read("/proc/sys/kernel/pid_max"), &p.limit)
	return p
}

// age is how many numbers have gone by since this one.
func (p pids) age(pid int) int { return (p.last - pid + p.limit) % p.limit }

// newest returns the numbers up to an age that may be in use, newest first.
func (p pids) newest(maxAge int) (found []int) {
	const cheaperToTry = 512
	if maxAge <= cheaperToTry {
		for age := range maxAge + 1 {
			found = append(found, (p.last-age+p.limit)%p.limit)
		}
		return found
	}
	for _, name := range list("/proc") {
		if pid, err := strconv.Atoi(name); err == nil && p.age(pid) <= maxAge {
			found = append(found, pid)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return p.age(a) - p.age(b) })
	return found
}

// mayHaveLapped reports whether the numbers can have come full circle since forkCount gave this count.
func (p pids) mayHaveLapped(since int) bool {
	return since == 0 || forkCount()-since > (p.limit-p.inUse)/2
}

func forkCount() int { return forksIn(read("/proc/stat")) }

func forksIn(stat string) (n int) {
	_, rest, _ := strings.Cut(stat, "\nprocesses ")
	_, _ = fmt.Sscan(rest, &n)
	return n
}
