package remit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/remit/remit/internal/durable"
)

// Remove deletes a session's folder and its keys, even if its metadata is
// damaged. It follows no symbolic link and no stored path. A session in use
// gives [ErrInUse].
func (st *Store) Remove(id string) error {
	p, err := st.locate(id)
	if err != nil {
		return err
	}
	_, err = st.removeIf(p, func() bool { return true })
	return err
}

// removeIf deletes a session if it is still due once nobody else can touch it.
func (st *Store) removeIf(p place, due func() bool) (removed bool, err error) {
	s := &Session{store: st}
	s.settle(p)
	if removed, err = s.retire(due); !removed {
		return false, err
	}
	return true, errors.Join(os.RemoveAll(marked(p.dir, deletingMark)), durable.RemoveAll(s.statePath()), st.dropCaches())
}

// retire takes the session out of every listing, in one step.
func (s *Session) retire(due func() bool) (bool, error) {
	release, err := s.lock(useLock, durable.TryLock)
	if errors.Is(err, ErrInUse) {
		return false, fmt.Errorf("%w: stop the tools and proxies that run in it first", err)
	}
	if err != nil {
		return false, err
	}
	defer release()
	unlock, err := s.lock(writeLock, durable.Lock)
	if err != nil {
		return false, err
	}
	defer unlock()
	if !due() {
		return false, nil
	}
	if err := checkRemovable(s.RootPath); err != nil {
		return false, err
	}
	grave := marked(s.RootPath, deletingMark)
	if err := os.RemoveAll(grave); err != nil {
		return false, err
	}
	if err := os.Rename(s.RootPath, grave); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if filepath.Dir(s.where.file) != s.RootPath {
		err = os.Remove(s.where.file)
	}
	return err == nil, err
}

// checkRemovable finds a read-only folder beforehand, so that no session is left half deleted.
func checkRemovable(tree string) error {
	return filepath.WalkDir(tree, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			var probe string
			if probe, err = os.MkdirTemp(dir, ".tmp-"); err == nil {
				err = os.Remove(probe)
			}
		}
		if errors.Is(err, fs.ErrPermission) { // a full disk, for one, must not stop a deletion
			return fmt.Errorf("cannot delete %s, so the session is left as it is: %w", dir, fs.ErrPermission)
		}
		return nil
	})
}

func marked(dir, mark string) string {
	return filepath.Join(filepath.Dir(dir), mark+filepath.Base(dir))
}
