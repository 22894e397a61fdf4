package pwn

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/remit/remit/internal/fspath"
)

// A Folder is the real path of where blocks can write, or empty if that is nowhere. Outside
// the box, nothing in it is run and no link is followed out of it, since a block may have made it.
type Folder string

// Writable gives the folder of blocks that work in dir. One that holds the home is closed to them.
func Writable(dir string) Folder {
	if home, err := os.UserHomeDir(); dir == "" || err == nil && fspath.Within(fspath.Resolve(dir), fspath.Resolve(home)) {
		return ""
	}
	return Folder(fspath.Resolve(dir))
}

// enter follows an absolute path until it is in the folder, and gives the part that is left.
func (f Folder) enter(path string) (rest string, enters bool) {
	const mostLinks = 40
	for at, links := "/", 0; f != "" && path != "" && links <= mostLinks; {
		if at == string(f) {
			return path, true
		}
		name, after, _ := strings.Cut(path, "/")
		target, err := os.Readlink(filepath.Join(at, name))
		if err != nil {
			at, path = filepath.Join(at, name), after
			continue
		}
		if path, links = strings.TrimSuffix(target+"/"+after, "/"), links+1; filepath.IsAbs(target) {
			at = "/"
		}
	}
	return "", false
}

// steers reports whether a block can choose what is at a path.
func (f Folder) steers(path string) bool {
	_, enters := f.enter(path)
	return enters
}

// follow resolves a path, unless that takes a link out of the folder.
func (f Folder) follow(path string) (_ string, ok bool) {
	if target := fspath.Resolve(path); !f.steers(path) || fspath.Within(string(f), target) {
		return target, true
	}
	return path, false
}

// lookPath finds a program that no block can have put there.
func (f Folder) lookPath(name string) (path string, found bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path = filepath.Join(dir, name); filepath.IsAbs(path) && !f.steers(path) {
			if _, err := exec.LookPath(path); err == nil {
				return path, true
			}
		}
	}
	return "", false
}

// Open opens a file for reading, by no link that leads out of the folder.
func (f Folder) Open(name string) (*os.File, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	rest, enters := f.enter(path)
	if !enters {
		return os.Open(name)
	}
	file, err := os.OpenInRoot(string(f), rest)
	if err != nil && fspath.Resolve(path) != filepath.Join(string(f), rest) && exists(path) {
		return nil, fmt.Errorf("%s is behind a link that a block could have made: if %s is yours, give that path", name, fspath.Resolve(path))
	}
	return file, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
