package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/remit/remit/internal/durable"
)

// Workplace is one user's folders, in which to run remit and other real programs.
type Workplace struct {
	*testing.T
	// Root holds the rest, and belongs to the user.
	Root string
	// Dir is the working folder, and Remit the executable.
	Dir, Home, RemitHome, Remit string
	// Env is added to the environment of each command.
	Env []string

	user account
}

type account struct{ uid, gid int }

// NewWorkplace makes one for the current user.
func NewWorkplace(t *testing.T) Workplace {
	return newWorkplace(t, account{os.Geteuid(), os.Getegid()})
}

// EachUser runs a test as the current user and, if that is root, again as an ordinary one.
func EachUser(t *testing.T, test func(Workplace)) {
	if os.Geteuid() != 0 {
		t.Run("user", func(t *testing.T) { test(NewWorkplace(t)) })
		return
	}
	t.Run("root", func(t *testing.T) { test(NewWorkplace(t)) })
	t.Run("user", func(t *testing.T) {
		var ordinary account
		found, err := user.Lookup("daemon") // not nobody, who seems to own every stranger's file in a user namespace
		if err == nil {
			_, err = fmt.Sscan(found.Uid+" "+found.Gid, &ordinary.uid, &ordinary.gid)
		}
		if err != nil {
			Missing(t, err.Error())
		}
		test(newWorkplace(t, ordinary))
	})
}

func newWorkplace(t *testing.T, user account) Workplace {
	w := Workplace{T: t, user: user}
	root, err := os.MkdirTemp("", "remit-") //nolint:usetesting // t.TempDir is closed to other users, and too long for sockets
	w.Check(err)
	t.Cleanup(func() { w.Check(durable.RemoveAll(root)) })
	w.Root, w.Dir, w.Home, w.RemitHome = root, root+"/work", root+"/home", root+"/store"
	w.Remit = root + "/bin/remit"
	w.Own(root)
	w.Mkdir(w.Dir)
	w.Mkdir(w.Home)
	program, err := built()
	w.Check(err)
	w.Write(w.Remit, program)
	return w
}

// built is remit as it is released.
var built = sync.OnceValues(func() (string, error) {
	_, source, _, _ := runtime.Caller(0)
	module := filepath.Join(source, "../../..")
	// Reading its folders makes `go test` drop a cached result when they change.
	_ = filepath.WalkDir(module, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
	dir, err := os.MkdirTemp("", "remit-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir+"/remit", "./cmd/remit")
	build.Dir, build.Env = module, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build remit: %w\n%s", err, out)
	}
	program, err := os.ReadFile(dir + "/remit")
	return string(program), err
})

// In gives the same workplace to a subtest.
func (w Workplace) In(t *testing.T) Workplace {
	w.T = t
	return w
}

// Check ends the test on an error.
func (w Workplace) Check(err error) {
	w.Helper()
	Check(w, err)
}

// Path resolves a name against the working folder.
func (w Workplace) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Dir, name)
}

// Own gives a file to the user.
func (w Workplace) Own(name string) {
	w.Helper()
	w.Check(os.Lchown(w.Path(name), w.user.uid, w.user.gid))
}

// Mkdir makes a folder of the user's, and those above it.
func (w Workplace) Mkdir(name string) {
	w.Helper()
	if _, err := os.Stat(w.Path(name)); err != nil {
		w.Mkdir(filepath.Dir(w.Path(name)))
		w.Check(os.Mkdir(w.Path(name), 0o700))
		w.Own(name)
	}
}

// Write makes a file of the user's, which can be run.
func (w Workplace) Write(name, content string) {
	w.Helper()
	w.Mkdir(filepath.Dir(w.Path(name)))
	syscall.ForkLock.RLock() // a child that held it open would make it "busy"
	defer syscall.ForkLock.RUnlock()
	w.Check(os.WriteFile(w.Path(name), []byte(content), 0o700))
	w.Own(name)
}

// Command is a program to run as the user, for at most a minute. Its errors go to the test's log.
func (w Workplace) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "/usr/bin/env", args...) // it looks in the user's PATH
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = w.Dir, w.Output(), 10*time.Second
	cmd.Env = append([]string{
		"PATH=" + filepath.Dir(w.Remit) + ":/usr/bin:/bin:" + os.Getenv("PATH"),
		"HOME=" + w.Home, "REMIT_HOME=" + w.RemitHome, "PWD=" + w.Dir, "REMIT_ACTOR=tester", "LANG=C.UTF-8", "TZ=UTC",
	}, w.Env...)
	w.user.runs(cmd)
	return cmd
}

// Must returns the standard output of a program that has to succeed.
func (w Workplace) Must(args ...string) string {
	w.Helper()
	out, err := w.Command(args...).Output()
	if err != nil {
		w.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// Try returns both outputs of a program, and its exit code.
func (w Workplace) Try(args ...string) (output string, code int) {
	w.Helper()
	cmd := w.Command(args...)
	cmd.Stderr = nil
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.Check(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// Start runs a program until it is killed, or the test ends.
func (w Workplace) Start(args ...string) (out io.Reader, kill func()) {
	w.Helper()
	cmd := w.Command(args...)
	out, err := cmd.StdoutPipe()
	w.Check(err)
	w.Check(cmd.Start())
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	w.Cleanup(kill)
	return out, kill
}
