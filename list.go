package remit

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Skipped is a folder that could not be listed as a session.
type Skipped struct {
	Path        string `json:"path"`
	Why         string `json:"why"`
	HasFindings bool   `json:"hasFindings"`
}

// List yields every session, newest first. It passes over whatever it cannot
// read, which [Store.Survey] reports.
func (st *Store) List() iter.Seq[*Session] {
	return func(yield func(*Session) bool) {
		sessions, _, _ := st.Survey()
		slices.Values(sessions)(yield)
	}
}

// Survey gives every session, newest first, and the folders that it skipped.
func (st *Store) Survey() (sessions []*Session, skipped []Skipped, err error) {
	return scan(st, func(p place, _ []byte) (*Session, time.Time, error) {
		s, err := st.read(p, nil)
		if err != nil {
			return nil, time.Time{}, err
		}
		return s, s.Created, nil
	})
}

// read is [Store.load] for a listing. The session holds on to buf.
func (st *Store) read(p place, buf []byte) (*Session, error) {
	data, err := readFile(p.file, buf)
	if err != nil {
		return nil, err
	}
	return st.decode(p, data)
}

// scan gives what read makes of each session, newest first. It calls read in
// parallel, and lends it a buffer.
func scan[T any](st *Store, read func(p place, buf []byte) (T, time.Time, error)) ([]T, []Skipped, error) {
	places, skipped, err := st.places()
	if err != nil {
		return nil, nil, err
	}
	values := make([]T, len(places))
	created := make([]int64, len(places))
	failures := make([]error, len(places))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(places)) {
		workers.Go(func() {
			buf := make([]byte, 0, 16<<10)
			for i := int(next.Add(1) - 1); i < len(places); i = int(next.Add(1) - 1) {
				var at time.Time
				values[i], at, failures[i] = read(places[i], buf)
				created[i] = at.UnixMilli()
			}
		})
	}
	workers.Wait()

	order := make([]int, 0, len(places))
	for i, err := range failures {
		if err == nil {
			order = append(order, i)
		} else {
			skipped = append(skipped, skip(places[i], err))
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		if created[a] != created[b] {
			return cmp.Compare(created[b], created[a])
		}
		return strings.Compare(places[b].id, places[a].id)
	})
	slices.SortFunc(skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	sorted := make([]T, len(order))
	for to, from := range order {
		sorted[to] = values[from]
	}
	return sorted, skipped, nil
}

func skip(p place, err error) Skipped {
	why := filepath.Base(p.file) + ": " + err.Error()
	if errors.Is(err, fs.ErrNotExist) {
		why = "it has no " + metadataName
	}
	findings, _ := os.ReadDir(filepath.Join(p.dir, "findings"))
	return Skipped{p.dir, why, slices.ContainsFunc(findings, func(e fs.DirEntry) bool { return isFindingFile(e.Name()) })}
}

// places lists where sessions may be, once for each ID, from names alone.
func (st *Store) places() (places []place, links []Skipped, err error) {
	var index map[string]int
	for _, l := range layouts {
		entries, err := readDirUnsorted(filepath.Join(st.home, cmp.Or(l.files, l.folders)))
		if err != nil {
			return nil, nil, err
		}
		if index == nil && len(entries) > 0 {
			index = make(map[string]int, len(entries))
		}
		places = slices.Grow(places, len(entries))
		for _, entry := range entries {
			id, _, ok := l.metadataOf(entry.Name())
			if !ok || l.files == "" && entry.Type().IsRegular() {
				continue
			}
			p := st.placeIn(l, id)
			if at, seen := index[id]; seen {
				if !places[at].hasMetadata() {
					places[at] = p
				}
			} else if entry.Type()&fs.ModeSymlink != 0 || l.files != "" && isLink(p.dir) {
				links = append(links, Skipped{Path: p.dir, Why: errLink.Error()})
			} else {
				index[id] = len(places)
				places = append(places, p)
			}
		}
	}
	return places, slices.Compact(links), nil
}

// readDirUnsorted takes a missing folder for an empty one.
func readDirUnsorted(dir string) ([]fs.DirEntry, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadDir(-1)
}
