package confine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/fspath"
)

var errPlanted = errors.New("a tool has left a link on the way there, among the files that `remit show` names: delete it")

// A mounter changes this process's view of the files, and keeps its first error.
type mounter struct{ err error }

func (m *mounter) check(what, path string, err error) bool {
	if m.err == nil && err != nil {
		m.err = fmt.Errorf("%s %s: %w", what, path, err)
	}
	return m.err == nil
}

// A view is a piece of the file tree, held for placing later.
type view struct {
	fd        int
	path      string // where it was taken from
	mayVanish bool   // it is another program's, which may delete it before it is placed
}

const wholeTree = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE

// take holds path as it is now, whatever covers it later. A link is taken itself.
func (m *mounter) take(path string) view {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, wholeTree|unix.AT_SYMLINK_NOFOLLOW)
	m.check("share", path, err)
	return view{fd: fd, path: path}
}

// takeDirect follows no link at all, since a running program may have put one on the way since the path was checked.
func (m *mounter) takeDirect(path string) view {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		defer unix.Close(fd)
		fd, err = unix.OpenTree(fd, "", wholeTree|unix.AT_EMPTY_PATH)
	}
	m.check("share", path, err)
	return view{fd: fd, path: path}
}

func (m *mounter) readOnly(v view) view {
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	m.check("protect", v.path, unix.MountSetattr(v.fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr))
	return v
}

// place puts a view at a path, and makes a spot for it where there is none.
func (m *mounter) place(v view, at string) {
	var stat unix.Stat_t
	if !m.check("share", at, unix.Fstat(v.fd, &stat)) {
		return
	}
	defer unix.Close(v.fd)
	if _, err := os.Lstat(at); errors.Is(err, fs.ErrNotExist) && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		m.check("make", at, os.MkdirAll(at, 0o700))
	} else if errors.Is(err, fs.ErrNotExist) {
		m.write(at, nil)
	}
	if err := unix.MoveMount(v.fd, "", unix.AT_FDCWD, at, unix.MOVE_MOUNT_F_EMPTY_PATH); !v.mayVanish || !errors.Is(err, unix.ENOENT) {
		m.check("share", at, err)
	}
}

// putBack places views where they were, by paths that had no link in them.
func (m *mounter) putBack(views ...view) {
	for _, v := range views {
		if parent := filepath.Dir(v.path); m.check("make", parent, os.MkdirAll(parent, 0o700)) && fspath.Resolve(parent) != parent {
			m.check("share", v.path, errPlanted)
		}
		m.place(v, v.path)
	}
}

func (m *mounter) mount(kind, at, options string) {
	if m.check("make", at, os.MkdirAll(at, 0o755)) {
		m.check("mount "+kind+" on", at, unix.Mount(kind, at, kind, unix.MS_NOSUID, options))
	}
}

func (m *mounter) set(at string, flags uint, attr unix.MountAttr) {
	m.check("protect", at, unix.MountSetattr(unix.AT_FDCWD, at, flags, &attr))
}

func (m *mounter) write(path string, content []byte) {
	m.check("write", path, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
}

// replace shows other content in a file's place.
func (m *mounter) replace(path string, content []byte) {
	if _, err := os.Lstat(path); err == nil {
		own := filepath.Join(filepath.Dir(Desk), "files", path)
		m.write(own, content)
		m.place(m.readOnly(m.take(own)), path)
	}
}
