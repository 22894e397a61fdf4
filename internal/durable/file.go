// Package durable is the one way that remit replaces a file, appends to one and
// locks. When WriteFile or Append returns nil, its change survives a crash.
package durable

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A session holds a client's weaknesses, so only its owner may read it.
const (
	DirMode  fs.FileMode = 0o700
	FileMode fs.FileMode = 0o600
)

// What is being written has one of these prefixes, and a random name.
const (
	tempPrefix = ".tmp-"
	savePrefix = tempPrefix + "save-"
)

// WriteFile replaces name with data. Readers see the old content or the new.
func WriteFile(root *os.Root, name string, data []byte) error {
	return writeSynced(root, name, namedDraft, content(data))
}

// WriteIn is WriteFile in a folder that it creates if need be.
func WriteIn(dir, name string, data []byte) error {
	root, err := OpenDir(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return WriteFile(root, name, data)
}

func writeSynced(root *os.Root, name string, start drafter, write func(io.Writer) error) error {
	if err := replace(root, name, start, write, true); err != nil {
		return err
	}
	return SyncDir(root, filepath.Dir(name))
}

// WriteUnsynced is WriteFile without the wait for the disk. A power cut may leave
// the old content, or none.
func WriteUnsynced(root *os.Root, name string, data []byte) error {
	return replace(root, name, namedDraft, content(data), false)
}

func content(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// A draft is a file that will replace another.
type draft struct {
	*Appender
	temp string
	link func() error // gives it that name, if it has none yet
}

// A drafter starts a draft in dir.
type drafter func(root *os.Root, dir string) (draft, error)

func namedDraft(root *os.Root, dir string) (d draft, err error) {
	d.temp = filepath.Join(dir, tempPrefix+rand.Text())
	d.Appender, err = Create(root, d.temp)
	return d, err
}

func replace(root *os.Root, name string, start drafter, write func(io.Writer) error, sync bool) error {
	dir := filepath.Dir(name)
	if err := makeDir(root, dir); err != nil {
		return err
	}
	f, err := start(root, dir)
	if err != nil {
		return err
	}
	if err = write(f); err == nil && sync {
		err = f.Sync()
	}
	if err == nil && f.link != nil {
		err = f.link()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = Rename(root, f.temp, name)
	}
	if err != nil {
		if stays := root.Remove(f.temp); !errors.Is(stays, fs.ErrNotExist) {
			return errors.Join(err, stays)
		}
	}
	return err
}

// Rename moves a file. It needs SyncDir to survive a crash.
func Rename(root *os.Root, from, to string) error {
	if err := fault(StepRename, filepath.Join(root.Name(), to)); err != nil {
		return err
	}
	return root.Rename(from, to)
}

// Append adds data to the end of name, or leaves its content as it was. The caller
// holds the lock that keeps other writers out.
func Append(root *os.Root, name string, data []byte) error {
	dir := filepath.Dir(name)
	if err := makeDir(root, dir); err != nil {
		return err
	}
	f, err := Open(root, name)
	if err != nil {
		return err
	}
	defer f.Close()
	size := f.Size()
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if err == nil && size == 0 {
		err = SyncDir(root, dir)
	}
	if err != nil {
		return errors.Join(err, f.Truncate(size))
	}
	return nil
}
