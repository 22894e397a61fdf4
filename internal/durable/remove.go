package durable

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Sweep removes what it can of the copies that killed writers left in dir. The caller
// holds the lock of all who write there. A Save holds none, so its copy stays.
func Sweep(root *os.Root, dir string) {
	entries, _ := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		if isDraft(entry.Name()) {
			_ = root.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// isDraft goes by the whole shape of the name, since other programs write in remit's home too.
func isDraft(name string) bool {
	random, ok := strings.CutPrefix(name, tempPrefix)
	return ok && len(random) >= 26 && strings.Trim(random, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == "" // as rand.Text gives
}

// RemoveAll is os.RemoveAll, also for folders that deny their own owner, as tools and overlayfs leave them.
func RemoveAll(dir string) error {
	if parent, err := os.OpenRoot(filepath.Dir(dir)); err == nil {
		defer parent.Close()
		_ = fs.WalkDir(parent.FS(), filepath.Base(dir), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = parent.Chmod(path, DirMode) // the removal reports what matters
			}
			return nil
		})
	}
	return os.RemoveAll(dir)
}
