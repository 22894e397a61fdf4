package peerproc

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/remit/remit/internal/fspath"
)

// program recognises the processes that run one file.
type program struct {
	path string      // without links
	file os.FileInfo // nil if it is missing
	// native is a file that the kernel loads itself. For the rest, interpreters is from the #! line.
	native       bool
	interpreters []string
}

func identify(binary string) program {
	p := program{path: binary, native: true}
	if abs, err := filepath.Abs(binary); err == nil {
		p.path = abs
	}
	p.path = fspath.Resolve(p.path)
	if p.file, _ = os.Stat(p.path); p.file == nil || !p.file.Mode().IsRegular() {
		return p
	}
	file, err := os.Open(p.path)
	if err != nil {
		return p
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	p.native, p.interpreters = strings.HasPrefix(string(first), "\x7fELF"), interpretersIn(string(first))
	return p
}

func interpretersIn(firstLine string) (names []string) {
	if words, ok := strings.CutPrefix(firstLine, "#!"); ok {
		for word := range strings.FieldsSeq(words) {
			if name := unversioned(word); name != "env" {
				names = append(names, name)
			}
		}
	}
	return names
}

func unversioned(command string) string {
	return strings.TrimRight(filepath.Base(command), "0123456789.")
}

// runsIn tells the program from wrappers such as timeout, which only name it.
func (p program) runsIn(t *task) bool {
	if p.is(t.path("exe")) || t.link("exe") == p.path+" (deleted)" {
		return true
	}
	named := func(arg string) bool {
		if filepath.IsAbs(arg) {
			return p.is(t.path("root"+arg)) || p.is(arg)
		}
		return p.is(t.path("cwd/" + arg))
	}
	args := t.args()
	command := filepath.Base(args[0])
	switch {
	case named(args[0]): // moved aside since it started, or set-user-ID and so closed to us
		return true
	case p.native:
		loader := strings.HasPrefix(command, "ld-") || strings.HasPrefix(command, "ld.") || strings.HasPrefix(command, "qemu-")
		return loader && slices.ContainsFunc(args[1:], named)
	case p.interpreters != nil && !slices.Contains(p.interpreters, unversioned(command)):
		return false
	}
	for _, arg := range args[1:] {
		if arg == "-c" || !strings.HasPrefix(arg, "-") {
			return named(arg)
		}
	}
	return false
}

func (p program) is(path string) bool {
	file, err := os.Stat(path)
	return err == nil && os.SameFile(file, p.file)
}
