package remit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"sync"
	"time"

	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/scope"
)

// Session is a snapshot of one engagement. Its methods are safe for concurrent
// use, except those that change its rules, name or status: they update the
// receiver, so give each goroutine that calls them a copy from [Session.As].
type Session struct {
	ID             string    `json:"id"`
	Name           string    `json:"name"`
	Objective      string    `json:"objective"`
	Targets        []string  `json:"targets"`
	Status         Status    `json:"status"`
	Created        time.Time `json:"created"`
	RootPath       string    `json:"rootPath"`
	FindingsPath   string    `json:"findingsPath"`
	PocsPath       string    `json:"pocsPath"`
	LogsPath       string    `json:"logsPath"`
	ScratchpadPath string    `json:"scratchpadPath"`
	Config         Config    `json:"config"`

	store   *Store
	where   place
	stored  []byte            // the metadata file as it was read
	origin  origin            // what wrote that file
	exposed map[string]string // the secrets that it holds in plaintext, by reference
	actor   string
	task    string
	naming  *pendingName
	board   *keptBoard
}

// Status says whether traffic may flow in a session.
type Status string

// A session moves freely between Active and Paused. Closed is final.
const (
	Active Status = "active"
	Paused Status = "paused"
	Closed Status = "closed"
)

// As gives a copy of the session whose changes are logged under actor's name.
func (s *Session) As(actor string) *Session {
	as := *s
	as.actor = actor
	return &as
}

// Actor is the name that changes are logged under: the one given to
// [Session.As], else $REMIT_ACTOR, else the user's login.
func (s *Session) Actor() string {
	if actor := cmp.Or(s.actor, os.Getenv("REMIT_ACTOR")); actor != "" {
		return actor
	}
	return login()
}

var login = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "operator"
})

// Scope builds the session's scope from its targets and constraints.
func (s *Session) Scope() (*scope.Scope, error) {
	c := s.Config.ScopeConstraints
	return scope.New(scope.Options{Targets: s.Targets, Allow: c.AllowedHosts, Exclude: c.Excluded, Ports: c.AllowedPorts})
}

// Reload gives the session as it is on disk now: s itself when nothing changed.
// It compares content, since two quick changes can share a modification time.
func (s *Session) Reload() (*Session, error) {
	data, err := readFile(s.where.file, make([]byte, 0, len(s.stored)+1))
	if err == nil && bytes.Equal(data, s.stored) {
		return s, nil
	}
	return s.reread()
}

func (s *Session) reread() (*Session, error) {
	fresh, err := s.store.load(s.where)
	if err != nil {
		return nil, err
	}
	fresh.inherit(s)
	return fresh, nil
}

// inherit keeps what belongs to the caller, and not to the files, across a new read.
func (s *Session) inherit(old *Session) {
	s.actor, s.task, s.naming, s.board = old.actor, old.task, old.naming, old.board
}

// Store is the store that the session lies in.
func (s *Session) Store() *Store { return s.store }

// Files names what a tool may read of the session, and the files in there that
// it may not. It may read nothing while the session has secrets in plaintext.
func (s *Session) Files() (readable, except []string) {
	if s.HasPlaintextSecrets() {
		return nil, nil
	}
	if readable = []string{s.RootPath}; filepath.Dir(s.where.file) != s.RootPath {
		readable = append(readable, s.where.file)
	}
	return readable, []string{s.vault().File}
}

// StateDir creates and names the folder for what must not travel with the
// session: its keys, locks and caches. [Store.Remove] deletes it.
func (s *Session) StateDir() (string, error) {
	dir := s.statePath()
	return dir, os.MkdirAll(dir, durable.DirMode)
}

// LayersDir names the folder in the state folder that keeps what confined tools wrote to the home and to /tmp.
func (s *Session) LayersDir() string { return s.statePath("layers") }

func (s *Session) statePath(name ...string) string {
	return filepath.Join(s.store.stateDir(s.ID), filepath.Join(name...))
}

// Use marks the session as in use until release is called or the process ends.
// [Store.Remove] and [Store.Cleanup] leave it alone until then.
func (s *Session) Use() (release func(), err error) { return s.lock(useLock, durable.Share) }

// The locks in a session's state folder.
const (
	useLock     = "use.lock"
	writeLock   = "write.lock"
	receiveLock = "receive.lock"
)

// lock takes one of the session's locks, unless the session has been removed,
// which can also happen during the wait.
func (s *Session) lock(name string, take func(path string) (func(), error)) (unlock func(), err error) {
	if err := s.checkExists(); err != nil {
		return nil, err
	}
	if _, err := s.StateDir(); err != nil {
		return nil, fmt.Errorf("session %s: %w", s.ID, err)
	}
	if unlock, err = take(s.statePath(name)); err != nil {
		return nil, fmt.Errorf("session %s: %w", s.ID, err)
	}
	if err := s.checkExists(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (s *Session) checkExists() error {
	_, err := os.Stat(s.where.file)
	if errors.Is(err, fs.ErrNotExist) {
		return notFoundf("session %s has been removed", s.ID)
	}
	return err
}

// settle gives the session its paths, from where its folder is now.
func (s *Session) settle(p place) {
	const sep = string(filepath.Separator)
	s.ID, s.where, s.RootPath, s.board = p.id, p, p.dir, new(keptBoard)
	s.FindingsPath = p.dir + sep + "findings"
	s.PocsPath = p.dir + sep + "pocs"
	s.LogsPath = p.dir + sep + "logs"
	s.ScratchpadPath = p.dir + sep + "scratchpad"
}
