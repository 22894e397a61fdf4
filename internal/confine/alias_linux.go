package confine

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/remit/remit/internal/fspath"
)

// A mountEntry shows the folder root of a file system at point.
type mountEntry struct{ device, root, point string }

func mountTable(m *mounter) []mountEntry {
	text, err := os.ReadFile("/proc/self/mountinfo")
	m.check("read", "the list of mounts", err)
	return parseMounts(string(text))
}

func parseMounts(mountinfo string) (table []mountEntry) {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for line := range strings.Lines(mountinfo) {
		fields := strings.Split(line, " ")
		table = append(table, mountEntry{fields[2], unescape(fields[3]), unescape(fields[4])})
	}
	return table
}

func (s *setup) hideAliases(table []mountEntry) {
	for _, path := range resolveAll(s.Hidden) {
		s.Hidden = append(s.Hidden, aliases(table, path)...)
	}
	if s.Stranger && filepath.IsAbs(s.Home) && s.Home != "/" {
		for _, alias := range aliases(table, fspath.Resolve(s.Home)) {
			if !fspath.Within(alias, s.Dir) {
				s.Hidden = append(s.Hidden, alias)
			}
		}
	}
}

// aliases lists the other places at which bind mounts show a path, or a part of it.
func aliases(table []mountEntry, path string) (found []string) {
	var own mountEntry
	for _, entry := range table {
		if fspath.Within(entry.point, path) && len(entry.point) >= len(own.point) {
			own = entry
		}
	}
	rebase := func(path, from, to string) string { return filepath.Join(to, strings.TrimPrefix(path, from)) }
	onDevice := rebase(path, own.point, own.root)
	for _, other := range table {
		alias, original := other.point, rebase(other.root, onDevice, path)
		if fspath.Within(other.root, onDevice) {
			alias, original = rebase(onDevice, other.root, other.point), path
		} else if !fspath.Within(onDevice, other.root) {
			continue
		}
		if other.device == own.device && alias != original && sameFile(alias, original) {
			found = append(found, alias)
		}
	}
	return found
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
