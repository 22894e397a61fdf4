package durable

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempRoot(t *testing.T) *os.Root {
	t.Helper()
	root, err := OpenDir(filepath.Join(t.TempDir(), "made", "on", "demand"))
	check(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

func wantOnly(t *testing.T, root *os.Root, content string) {
	t.Helper()
	got, err := root.ReadFile("sub/file")
	check(t, err)
	files, err := os.ReadDir(filepath.Join(root.Name(), "sub"))
	check(t, err)
	if string(got) != content || len(files) != 1 {
		t.Errorf("got %q among %v, want only %q", got, files, content)
	}
}

func failing(steps ...Step) (restore func()) {
	return Inject(func(step Step, _ string) error {
		if slices.Contains(steps, step) {
			return syscall.ENOSPC
		}
		return nil
	})
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	for _, c := range []struct {
		write func(*os.Root, string, []byte) error
		steps []Step
		want  string
	}{
		{WriteFile, []Step{StepOpen, StepWrite, StepSync, StepRename}, "new"},
		{WriteUnsynced, []Step{StepOpen, StepWrite, StepRename}, "new"},
		{Append, []Step{StepOpen, StepWrite, StepSync}, "oldnew"},
	} {
		root := tempRoot(t)
		check(t, c.write(root, "sub/file", []byte("old")))
		for _, step := range c.steps {
			restore := failing(step)
			err := c.write(root, "sub/file", []byte("lost"))
			restore()
			if !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("failing %s gave %v", step, err)
			}
			wantOnly(t, root, "old")
		}
		check(t, c.write(root, "sub/file", []byte("new")))
		wantOnly(t, root, c.want)
		if c.write(root, "../outside", nil) == nil {
			t.Error("a name led out of the folder")
		}
	}
}

func TestAppenderDropsAHalfWriteOnceItCan(t *testing.T) {
	root := tempRoot(t)
	check(t, root.Mkdir("sub", DirMode))
	f, err := Create(root, "sub/file")
	check(t, err)
	defer f.Close()
	restore := failing(StepWrite, StepTruncate)
	_, err = f.Write([]byte("a long line that is lost"))
	restore()
	if err == nil {
		t.Fatal("the write did not fail")
	}
	_, err = f.Write([]byte("short"))
	check(t, err)
	wantOnly(t, root, "short")
}

func TestASharedLockKeepsOutOnlyAnExclusiveOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := Share(path)
	check(t, err)
	second, err := Share(path)
	check(t, err)
	first()
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v, want ErrLocked", err)
	}
	second()
	unlock, err := TryLock(path)
	check(t, err)
	unlock()
}

func TestSweepTakesStrayCopiesAndNoOtherFile(t *testing.T) {
	root, err := OpenDir(t.TempDir())
	check(t, err)
	defer root.Close()
	check(t, WriteFile(root, "sub/.tmp-another-program", nil))
	stray, err := namedDraft(root, "sub")
	check(t, err)
	check(t, stray.Close())
	check(t, Save(filepath.Join(root.Name(), "sub/file"), func(w io.Writer) error {
		Sweep(root, "sub")
		return content([]byte("saved"))(w)
	}))
	check(t, root.Remove("sub/.tmp-another-program"))
	wantOnly(t, root, "saved")
}
