package remit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/remit/remit/internal/durable"
)

// Bind makes a session the one that [Store.Bound] gives for dir and the folders
// below it. Nothing is written in dir.
func (st *Store) Bind(dir, id string) error {
	if _, err := st.locate(id); err != nil {
		return err
	}
	dir, err := realPath(dir)
	if err != nil {
		return err
	}
	return durable.WriteIn(st.ownDir(), bindingName(dir), []byte(id+"\n"+dir+"\n"))
}

// Bound opens the session bound to dir or its nearest parent. If that session
// is gone it gives [ErrNotFound], never one from further up: that could be
// another client's.
func (st *Store) Bound(dir string) (*Session, error) {
	start, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		binding, err := os.ReadFile(filepath.Join(st.ownDir(), bindingName(dir)))
		if err == nil {
			id, _, _ := strings.Cut(string(binding), "\n")
			s, err := st.Get(id)
			if errors.Is(err, ErrNotFound) {
				return nil, notFoundf("%s is bound to session %s, which has been removed", dir, id)
			}
			return s, err
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if dir == filepath.Dir(dir) {
			return nil, notFoundf("no session is bound to %s or a folder above it", start)
		}
	}
}

func bindingName(dir string) string {
	return filepath.Join("bindings", hashOf([]byte(dir)))
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
