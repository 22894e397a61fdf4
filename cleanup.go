package remit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/durable"
)

// Cleanup deletes the sessions in which nothing has happened for olderThan, and
// returns their IDs. It spares those in use and those that it cannot read. With
// dryRun it only tells what it would delete. Given IDs, such as those of a dry
// run that a person has agreed to, it spares all others.
func (st *Store) Cleanup(olderThan time.Duration, dryRun bool, only ...string) ([]string, error) {
	if olderThan < 0 {
		return nil, invalidf("the age %s is negative", olderThan)
	}
	sessions, _, err := st.Survey()
	if err != nil {
		return nil, err
	}
	cutoff := time.Now().Add(-olderThan)
	removed := []string{}
	var failures []error
	for _, s := range sessions {
		idle := func() bool { return s.idleSince(cutoff) }
		due := (len(only) == 0 || slices.Contains(only, s.ID)) && idle() && !s.inUse()
		if due && !dryRun {
			if due, err = st.removeIf(s.where, idle); !errors.Is(err, ErrInUse) && !errors.Is(err, ErrNotFound) {
				failures = append(failures, err)
			}
		}
		if due {
			removed = append(removed, s.ID)
		}
	}
	if !dryRun {
		failures = append(failures, st.sweep())
	}
	return removed, errors.Join(failures...)
}

// idleSince reports whether the session's metadata and all its files, the log,
// findings and notes among them, are older than cutoff. In doubt they are not.
func (s *Session) idleSince(cutoff time.Time) bool {
	if s.Created.After(cutoff) || time.UnixMilli(s.origin.time.Updated).After(cutoff) {
		return false
	}
	return untouchedSince(s.where.file, cutoff) && untouchedSince(s.RootPath, cutoff)
}

func untouchedSince(tree string, cutoff time.Time) bool {
	errTouched := errors.New("touched")
	return nil == filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if path == tree && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.ModTime().After(cutoff) {
			return errTouched
		}
		return nil
	})
}

func (s *Session) inUse() bool {
	if _, err := os.Stat(s.statePath(useLock)); err != nil {
		return false
	}
	unlock, err := durable.TryLock(s.statePath(useLock))
	if err == nil {
		unlock()
	}
	return err != nil
}

// sweep deletes what a process left when it died while making or deleting a session.
func (st *Store) sweep() error {
	var failures []error
	for _, folders := range []string{"sessions", "executions"} {
		entries, err := readDirUnsorted(filepath.Join(st.home, folders))
		failures = append(failures, err)
		for _, entry := range entries {
			id, abandoned := strings.CutPrefix(entry.Name(), deletingMark)
			if rest, making := strings.CutPrefix(entry.Name(), makingMark); making {
				info, err := entry.Info()
				id, abandoned = rest, err == nil && time.Since(info.ModTime()) > time.Hour
			}
			if !abandoned {
				continue
			}
			failures = append(failures, os.RemoveAll(filepath.Join(st.home, folders, entry.Name())))
			if _, err := st.locate(id); errors.Is(err, ErrNotFound) {
				failures = append(failures, durable.RemoveAll(st.stateDir(id)))
			}
		}
	}
	return errors.Join(failures...)
}
