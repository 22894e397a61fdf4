package durable

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Save streams to a file that a user named. If it fails, an earlier file of that
// name is as it was. A link is followed, and a device or a pipe is written to.
func Save(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return writeSynced(root, filepath.Base(path), saveDraft, write)
}

// saveDraft has no name where the system allows, so that a kill leaves nothing in the user's folder.
func saveDraft(root *os.Root, dir string) (d draft, err error) {
	d.temp = filepath.Join(dir, savePrefix+rand.Text())
	if d.Appender, d.link = createUnnamed(filepath.Join(root.Name(), d.temp)); d.Appender == nil {
		d.Appender, err = Create(root, d.temp)
	}
	return d, err
}
