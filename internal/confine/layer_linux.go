package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/fspath"
)

// claimScratch gives an empty folder that no other run is using. One that a killed run left is used again.
func claimScratch(layers string) (dir string, release func(), err error) {
	if err := os.MkdirAll(filepath.Join(layers, ".work"), 0o700); err != nil {
		return "", nil, err
	}
	for n := 0; ; n++ {
		dir = filepath.Join(layers, ".work", fmt.Sprint(n))
		unlock, err := durable.TryLock(dir + ".lock")
		if errors.Is(err, durable.ErrLocked) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		if err := durable.RemoveAll(dir); err != nil {
			unlock()
			return "", nil, err
		}
		return dir, func() {
			_ = durable.RemoveAll(dir) // the next run tries again
			unlock()
		}, nil
	}
}

// A layer turns the writes to a folder aside.
type layer struct {
	lower string // the real folder
	upper string // its changes
	fresh string // its new entries, where it cannot have an overlay
	work  string
}

// takeLayers gives the home and the temporary folders.
func (s *setup) takeLayers(m *mounter) (views []view) {
	for _, each := range [][2]string{{"tmp", "/tmp"}, {"var-tmp", "/var/tmp"}, {"home", s.Home}} {
		name, lower := each[0], fspath.Resolve(each[1])
		l := layer{lower, filepath.Join(s.Layers, name), filepath.Join(s.Layers, name+"-new"), filepath.Join(s.Scratch, name)}
		if !filepath.IsAbs(lower) || !isDir(lower) || lower == "/" {
			continue
		}
		if s.Stranger {
			views = append(views, m.standIn(l.upper, lower))
		} else if v, err := l.overlay(); err == nil {
			views = append(views, v)
		} else {
			views = append(views, l.piecewise(m)...)
		}
	}
	return views
}

// standIn takes dir, to be put back in another folder's place.
func (m *mounter) standIn(dir, place string) view {
	m.check("make", dir, os.MkdirAll(dir, 0o700))
	return view{fd: m.take(dir).fd, path: place}
}

// piecewise is for a folder that cannot have an overlay, which neither lies over other mounts nor is kept on
// every file system. New names in it are writable. What is there has an overlay of its own, or is read-only.
func (l layer) piecewise(m *mounter) []view {
	entries, err := os.ReadDir(l.lower)
	m.check("read", l.lower, err)
	views := []view{m.standIn(l.fresh, l.lower)}
	for _, entry := range entries {
		below := func(dir string) string { return filepath.Join(dir, entry.Name()) }
		inner := layer{below(l.lower), below(l.upper), below(l.fresh), below(l.work)}
		var each mounter // an entry may vanish meanwhile, or be closed to this user
		if pieces := inner.piece(&each, entry.IsDir()); each.err == nil {
			for _, piece := range pieces {
				piece.mayVanish = true
				views = append(views, piece)
			}
		}
	}
	return views
}

func (l layer) piece(m *mounter, isDir bool) []view {
	if isDir && unix.Access(l.lower, unix.W_OK) == nil {
		if holdsMounts(l.lower) {
			return l.piecewise(m)
		} else if v, err := l.overlay(); err == nil {
			return []view{v}
		}
	}
	return []view{m.readOnly(m.take(l.lower))}
}

// holdsMounts asks the kernel, which does not let a folder be taken without the mounts in it.
func holdsMounts(dir string) bool {
	fd, err := unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err == nil {
		_ = unix.Close(fd)
	}
	return errors.Is(err, unix.EINVAL)
}

// overlay gives lower with the changes that upper holds, and sends all writes to upper.
func (l layer) overlay() (_ view, err error) {
	config, err := unix.Fsopen("overlay", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return view{}, err
	}
	defer func() {
		if err != nil {
			_ = unix.Close(config)
		} else {
			go keepFresh(config)
		}
	}()
	err = cmp.Or(os.MkdirAll(l.upper, 0o700), os.MkdirAll(l.work, 0o700))
	for option, dir := range map[string]string{"lowerdir": l.lower, "upperdir": l.upper, "workdir": l.work} {
		fd, openErr := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		defer unix.Close(fd)
		// By descriptor, so that no character of a name can be read as an option.
		err = cmp.Or(err, openErr, unix.FsconfigSetString(config, option, fmt.Sprint("/proc/self/fd/", fd)))
	}
	err = cmp.Or(err,
		unix.FsconfigSetFlag(config, "userxattr"),
		unix.FsconfigSetFlag(config, "volatile"),       // or every exit would wait for the whole disk to be synced
		unix.FsconfigSetString(config, "index", "off"), // or two runs could not share upper
		unix.FsconfigCreate(config),
	)
	if err != nil {
		return view{}, err
	}
	fd, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
	return view{fd: fd, path: l.lower}, err
}

// keepFresh lets an overlay notice what other runs and the user do to its folders. It would
// otherwise remember for good that a name was missing. A remount makes it forget.
func keepFresh(config int) {
	for range time.Tick(time.Second / 2) {
		_ = unix.FsconfigReconfigure(config)
	}
}
