package pwn

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/confine"
	"github.com/remit/remit/internal/runner"
)

//go:embed worker.py
var worker string

const (
	// patience is how long the box has for a small job, before it is taken to be stuck.
	patience = 10 * time.Second
	// grace is how long a block has to heed an interrupt.
	grace = time.Second
)

var errBoxEnded = errors.New("the notebook's Python worker has ended: reset to start afresh")

// A box is a notebook's one confined program, which starts all the others.
type box struct {
	*channel
	lastID int
	unread int // answers that nobody waits for

	stop  context.CancelFunc
	ended chan struct{}
}

func startBox(ctx context.Context, session *remit.Session, g *guard.Guard, dir, binary string) (*box, error) {
	c, theirs, err := newChannel()
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // some accounts have none
	folder := Writable(dir)
	candidates, complaint := folder.pythons(), &excerpt{}
	job := runner.Job{
		Args: append([]string{"/bin/sh", "-c", pickPython, "notebook"}, candidates...), Dir: cmp.Or(dir, home, "/"),
		Stdin: strings.NewReader(worker), Stdout: complaint, Stderr: complaint, ExtraFiles: []*os.File{theirs},
		Agent: true, Readable: append(folder.installations(candidates, home), folder.challengeFiles(binary)...),
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	b := &box{channel: c, stop: stop, ended: make(chan struct{})}
	var result runner.Result
	var runErr error
	go func() {
		defer close(b.ended)
		defer theirs.Close()
		result, runErr = runner.Run(life, session, g, job)
	}()
	if _, err := b.call(ctx, request{Do: "sweep"}); err == nil {
		return b, nil
	}
	b.close()
	if unavailable, ok := errors.AsType[*confine.Unavailable](runErr); ok {
		return nil, fmt.Errorf("%w. %s", runErr, unavailable.Fix)
	} else if err := cmp.Or(context.Cause(ctx), runErr); err != nil {
		return nil, err
	} else if result.ExitCode == noPwntools {
		return nil, errors.New("no Python 3.9 or later has pwntools: run `sudo apt install python3-pwntools`, or `pip install pwntools` in an active virtual environment")
	}
	said, _ := complaint.text()
	return nil, fmt.Errorf("pwntools did not load: %s", said)
}

// challengeFiles are the binary, and the loader and libc that it often comes with.
func (f Folder) challengeFiles(named string) (paths []string) {
	binary, ok := f.follow(named)
	if !ok {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(binary))
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(binary), entry.Name())
		isLibrary := strings.HasSuffix(path, ".so") || strings.Contains(entry.Name(), ".so.")
		if path == binary && exists(path) || isLibrary && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}

func (b *box) newID() int {
	b.lastID++
	return b.lastID
}

// post does not wait for the answer.
func (b *box) post(r request, files ...*os.File) error {
	if b.send(r, files...) != nil {
		b.close()
		return errBoxEnded
	}
	b.unread++
	return nil
}

// ask ends a box that does not answer, since a block can stop the worker.
func (b *box) ask(r request, files ...*os.File) (a answer, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for err = b.post(r, files...); err == nil && b.unread > 0; b.unread-- {
		a, err = b.receive(ctx, b.unread == 1 && r.Do == "listen")
	}
	if err != nil {
		b.close()
		return a, errBoxEnded
	}
	if a.Error != "" {
		return a, errors.New(a.Error)
	}
	return a, nil
}

// kill says how the process ended, which may have been by itself.
func (b *box) kill(id int) string {
	a, _ := b.ask(request{Do: "status", ID: id, Wait: 0.05})
	if a.Ended == "" {
		a, _ = b.ask(request{Do: "kill", ID: id, Wait: grace.Seconds()})
	}
	return cmp.Or(a.Ended, "Killed")
}

// close returns once all that ran in the box is gone.
func (b *box) close() {
	_ = b.conn.Close()
	select {
	case <-b.ended: // by itself, so the log shows no failure
	case <-time.After(grace):
	}
	b.stop()
	<-b.ended
}
