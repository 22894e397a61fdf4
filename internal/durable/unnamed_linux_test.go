package durable

import (
	"errors"
	"io"
	"path/filepath"
	"syscall"
	"testing"
)

func TestASaveShowsNothingUntilItIsWhole(t *testing.T) {
	root := tempRoot(t)
	check(t, WriteFile(root, "sub/file", []byte("old")))
	path := filepath.Join(root.Name(), "sub/file")
	probe, _ := createUnnamed(path)
	if probe == nil {
		t.Skip("this file system has no unnamed files")
	}
	check(t, probe.Close())
	for _, step := range []Step{StepWrite, StepSync, StepRename} {
		restore := failing(step)
		err := Save(path, content([]byte("lost")))
		restore()
		if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("failing %s gave %v", step, err)
		}
		wantOnly(t, root, "old")
	}
	check(t, Save(path, func(w io.Writer) error {
		_, err := w.Write([]byte("new"))
		wantOnly(t, root, "old") // all that a kill would leave
		return err
	}))
	wantOnly(t, root, "new")
}
