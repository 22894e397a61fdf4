package remit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Store is a home folder of sessions. It is safe for concurrent use, also by
// many processes.
type Store struct{ home string }

// Open gives the store in home. An empty home means $REMIT_HOME, or else
// ~/.pensar. Nothing is created until something is written.
func Open(home string) (*Store, error) {
	if home = cmp.Or(home, os.Getenv("REMIT_HOME")); home == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("find the home folder: %w; set REMIT_HOME", err)
		}
		home = filepath.Join(user, ".pensar")
	}
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	return &Store{home}, nil
}

// Home is the store's folder, as an absolute path.
func (st *Store) Home() string { return st.home }

// ownDir holds what remit does not share with Pensar Apex.
func (st *Store) ownDir() string { return filepath.Join(st.home, "remit") }

func (st *Store) stateDir(id string) string { return filepath.Join(st.ownDir(), "sessions", id) }

// A place is where a session lies. Its ID is the name that it has there.
type place struct{ id, dir, file string }

// A layout is one way to lay sessions out in the home.
type layout struct {
	folders string // holds a folder for each session
	files   string // holds <id>.json, if the metadata is not in that folder
}

// layouts run from remit's own, which is Apex's newest, to Apex's oldest. The
// first that has metadata for an ID counts.
var layouts = []layout{{"sessions", ""}, {"executions", "session"}, {"executions", ""}}

func (st *Store) placeIn(l layout, id string) place {
	const sep = string(filepath.Separator)
	p := place{id: id, dir: st.home + sep + l.folders + sep + id}
	if p.file = p.dir + sep + metadataName; l.files != "" {
		p.file = st.home + sep + l.files + sep + id + ".json"
	}
	return p
}

// metadataOf gives the session that an entry in the layout's folder would be, and the
// path of its metadata from there.
func (l layout) metadataOf(entry string) (id, file string, ok bool) {
	if l.files == "" {
		return entry, entry + "/" + metadataName, isID(entry)
	}
	id, ok = strings.CutSuffix(entry, ".json")
	return id, entry, ok && isID(id)
}

// isID reports whether a name can be a session's, and leads nowhere else.
func isID(id string) bool {
	return filepath.IsLocal(id) && id[0] != '.' && !strings.ContainsAny(id, "/\\\x00")
}

// locate finds the place of a session, without reading it.
func (st *Store) locate(id string) (place, error) {
	if !isID(id) {
		return place{}, invalidf("%q is not a session ID: an ID is one folder's name", id)
	}
	for _, l := range layouts {
		p := st.placeIn(l, id)
		if p.hasMetadata() {
			return p, nil
		}
	}
	return place{}, notFoundf("there is no session %q in %s", id, st.home)
}

// Get opens the session with that exact ID.
func (st *Store) Get(id string) (*Session, error) {
	p, err := st.locate(id)
	if err != nil {
		return nil, err
	}
	return st.load(p)
}

var errLink = errors.New("it is a symbolic link, which remit does not follow: move the folder itself there")

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// load reads a session to work in.
func (st *Store) load(p place) (*Session, error) {
	if isLink(p.dir) {
		return nil, fmt.Errorf("cannot open %s: %w", p.dir, errLink)
	}
	data, err := readFile(p.file, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFoundf("session %s has been removed", p.id)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", p.file, err)
	}
	s, err := st.decode(p, data)
	if err == nil {
		err = checkLimitKeys(data)
	}
	if err == nil {
		s, err = s.underOperators()
	}
	if err != nil {
		// Not wrapped: a damaged file is not the caller's bad input.
		return nil, fmt.Errorf("cannot open %s, which is left as it is: %s", p.file, err.Error())
	}
	return s, nil
}

// hasMetadata is also true where that cannot be told, so that reading says why.
func (p place) hasMetadata() bool {
	_, err := os.Lstat(p.file)
	return err == nil || errors.Is(err, fs.ErrPermission)
}
