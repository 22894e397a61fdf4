package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/fspath"
	"github.com/remit/remit/internal/netns"
)

// mountAll lays out the files that the program sees. Later steps cover earlier ones.
// Links are followed first, since those in a layer are an earlier program's to choose.
func (s *setup) mountAll() error {
	m := &mounter{}
	m.set("/", unix.AT_RECURSIVE, unix.MountAttr{Propagation: unix.MS_PRIVATE})
	self, err := os.Executable()
	m.check("find", "remit's executable", err)
	readable := slices.Concat(s.Readable, s.Sockets, []string{self})
	s.hideAliases(mountTable(m))
	protectInputs(m, s.Files)
	hidden := resolveAll(s.Hidden)
	hiddenDirs := slices.DeleteFunc(slices.Clone(hidden), func(path string) bool { return !isDir(path) })

	devices, open := takeDevices(m), s.takeLayers(m)
	var excepted []view
	for _, path := range readable {
		if v := m.readOnly(m.take(fspath.Resolve(path))); withinAny(hidden, v.path) {
			excepted = append(excepted, view{fd: v.fd, path: path})
		} else {
			open = append(open, v)
		}
	}
	for _, path := range resolveAll(s.Lent) {
		if mayLend(path, hidden) {
			open = append(open, m.readOnly(m.takeDirect(path)))
		}
	}
	var pinned []string
	if s.mayWrite(s.Dir, hidden) {
		open = append(open, m.take(s.Dir))
		pinned = stepsWithin(s.Dir, slices.Concat(s.Hidden, s.Lent, readable))
	}
	slices.SortStableFunc(open, func(a, b view) int { return strings.Compare(a.path, b.path) }) // outermost first

	m.set("/", unix.AT_RECURSIVE, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV})
	mountSystem(m, devices)
	m.putBack(open...)
	for _, step := range pinned { // a mount cannot be renamed, to put something else at its path
		m.putBack(m.take(step))
	}
	hide(m, hidden, hiddenDirs, excepted)
	s.maskFiles(m)
	replaceSettings(m)
	return m.err
}

func (s *setup) mayWrite(dir string, hidden []string) bool {
	closed := append([]string{"/proc", "/sys", "/dev"}, hidden...)
	return dir != "/" && dir != "/run" && !fspath.Within(dir, fspath.Resolve(s.Home)) &&
		(fspath.Within("/dev/shm", dir) || !withinAny(closed, dir))
}

func mayLend(path string, hidden []string) bool {
	const removableDisks = "/run/media"
	return path != "/" && !withinAny(hidden, path) && (fspath.Within(removableDisks, path) || !withinAny([]string{"/proc", "/dev", "/run"}, path))
}

// protectInputs moves files that are open for reading to a read-only mount. The program could otherwise open /dev/stdin for writing.
func protectInputs(m *mounter, fds []int) {
	for _, fd := range fds {
		link := "/proc/self/fd/" + strconv.Itoa(fd)
		path, _ := os.Readlink(link)
		flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if info, err := os.Stat(link); err != nil || !info.Mode().IsRegular() || flags&unix.O_ACCMODE != unix.O_RDONLY || !sameFile(link, path) {
			continue
		}
		v := m.readOnly(m.take(path))
		if again, err := unix.Open("/proc/self/fd/"+strconv.Itoa(v.fd), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil { // else the program cannot open it either
			offset, _ := unix.Seek(fd, 0, unix.SEEK_CUR)
			_, _ = unix.Seek(again, offset, unix.SEEK_SET)
			m.check("protect", path, unix.Dup3(again, fd, 0))
		}
	}
}

func takeDevices(m *mounter) (views []view) {
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		views = append(views, m.readOnly(m.take("/dev/"+name))) // or root could change their modes
	}
	if terminal, _ := os.Readlink("/proc/self/fd/1"); strings.HasPrefix(terminal, "/dev/pts/") {
		views = append(views, view{fd: m.readOnly(m.take(terminal)).fd, path: "/dev/console"}) // programs look for their terminal's name
	}
	return views
}

func mountSystem(m *mounter, devices []view) {
	m.mount("tmpfs", "/run", "mode=755")
	m.check("make", "/run/user", os.MkdirAll(fmt.Sprint("/run/user/", os.Geteuid()), 0o700))
	m.mount("tmpfs", "/dev", "mode=755")
	m.putBack(devices...)
	m.mount("devpts", "/dev/pts", "ptmxmode=0666")
	m.mount("tmpfs", "/dev/shm", "")
	for name, target := range map[string]string{"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"} {
		m.check("link", name, os.Symlink(target, "/dev/"+name))
	}
	m.mount("proc", "/proc", "")
	m.write("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0")) // these ports are the tool's own
	// With such a namespace, the tool could mount the group that it shares with the guard, and freeze or kill it.
	m.write("/proc/sys/user/max_cgroup_namespaces", []byte("0"))
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "driver"} {
		if _, err := os.Lstat("/proc/" + name); err == nil { // root can write these without any capability
			m.putBack(m.readOnly(m.take("/proc/" + name)))
		}
	}
}

// hide makes paths look empty, but for the excepted views.
func hide(m *mounter, paths, dirs []string, excepted []view) {
	for _, path := range paths {
		if !withinAny(dirs, path) {
			m.replace(path, nil)
		}
	}
	dirs = outermost(dirs)
	for _, dir := range dirs {
		m.mount("tmpfs", dir, "mode=700")
	}
	for _, v := range excepted {
		m.place(v, v.path)
	}
	for _, dir := range dirs {
		m.set(dir, 0, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
}

func (s *setup) maskFiles(m *mounter) {
	for _, path := range s.Masked {
		if isDir(path) {
			m.mount("tmpfs", path, "mode=500,size=4k")
		} else {
			m.replace(path, nil)
		}
	}
	shared := resolveAll(s.Sockets)
	for _, path := range resolveAll(s.HostSockets) { // a read-only mount does not stop a connection
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket && !slices.Contains(shared, path) {
			var each mounter
			if each.place(each.take("/dev/null"), path); !errors.Is(each.err, fs.ErrNotExist) {
				m.check("hide", path, each.err)
			}
		}
	}
}

func replaceSettings(m *mounter) {
	name, _ := os.Hostname()
	m.replace("/etc/resolv.conf", []byte("nameserver "+netns.Home+"\n"))
	// The guard reads the real one, and has to hear each name to know what an address stands for.
	m.replace("/etc/hosts", []byte("127.0.0.1 localhost "+name+"\n::1 localhost\n"))
	// In here root's files seem to be nobody's, and ssh refuses to include such a file.
	included, _ := filepath.Glob("/etc/ssh/ssh_config.d/*.conf")
	for _, path := range included {
		if content, err := os.ReadFile(path); err == nil {
			m.replace(path, content)
		}
	}
}
