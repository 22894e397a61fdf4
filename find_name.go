package remit

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// named gives the sessions with this name. Any of them may have been renamed by hand,
// so it stats every one, and reads all but those known to have another name.
func (st *Store) named(name string) ([]place, error) {
	search := nameSearch{store: st, name: name, hash: nameHash(name), settled: time.Now().Add(-clockGrain)}
	search.cached = sync.OnceValue(st.readNameCache)
	for _, l := range layouts {
		if err := search.in(l); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if search.fresh >= worthCaching {
		st.writeNameCache(slices.Concat(search.known...))
	}
	slices.SortFunc(search.matches, func(a, b place) int { return strings.Compare(b.id, a.id) })
	return search.matches, nil
}

type nameSearch struct {
	store   *Store
	name    string
	hash    uint32
	settled time.Time
	cached  func() map[uint64]uint32

	mu      sync.Mutex
	matches []place
	known   [][]knownName // for the next cache
	fresh   int           // how many of them this one lacks
}

// A knownName ties one state of a metadata file to the name in it.
type knownName struct {
	stamp uint64
	hash  uint32
}

func (n *nameSearch) in(l layout) error {
	folder, err := os.OpenRoot(filepath.Join(n.store.home, cmp.Or(l.files, l.folders)))
	if err != nil {
		return err
	}
	defer folder.Close()
	return statFolder(folder, func(entries []string, stat statter) { n.check(l, entries, stat) })
}

func (n *nameSearch) check(l layout, entries []string, stat statter) {
	var matches []place
	var buf []byte
	known, fresh, cached := make([]knownName, 0, len(entries)), 0, n.cached()
	for _, entry := range entries {
		id, file, ok := l.metadataOf(entry)
		if !ok {
			continue
		}
		facts, changed, ok := stat(file)
		buf = append(buf[:0], file...)
		stamp := mix(facts.stamp(buf), changed)
		hash, hit := cached[stamp]
		if !hit || hash == n.hash {
			p := n.store.placeIn(l, id)
			buf = slices.Grow(buf, 16<<10)
			name, err := p.readName(buf)
			if err != nil {
				continue
			}
			if hash = nameHash(name); strings.EqualFold(name, n.name) && n.store.opensAt(p) {
				matches = append(matches, p)
			}
		}
		if ok && facts.modified().Before(n.settled) {
			if known = append(known, knownName{stamp, hash}); !hit {
				fresh++
			}
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.matches, n.known, n.fresh = append(n.matches, matches...), append(n.known, known), n.fresh+fresh
}

// opensAt is false for a link, and for a place that a newer layout hides.
func (st *Store) opensAt(p place) bool {
	first, err := st.locate(p.id)
	return err == nil && first == p && !isLink(p.dir)
}

func (p place) readName(buf []byte) (string, error) {
	data, err := readFile(p.file, buf)
	if err != nil {
		return "", err
	}
	var m struct {
		Name string `json:"name"`
	}
	err = unmarshalFile(data, &m)
	return m.Name, err
}

// nameHash is the same for names that [strings.EqualFold] takes for one.
func nameHash(name string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.Map(func(r rune) rune {
		for unicode.SimpleFold(r) > r { // on to the last of its cases
			r = unicode.SimpleFold(r)
		}
		return r
	}, name)))
}

// The name cache is a row of knownNames, and then their checksum.
const (
	nameCacheName = "names.cache"
	knownNameSize = 8 + 4
)

func (st *Store) readNameCache() map[uint64]uint32 {
	data, _ := os.ReadFile(filepath.Join(st.ownDir(), nameCacheName))
	end := len(data) - crc32.Size
	if end%knownNameSize != 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	hashes := make(map[uint64]uint32, end/knownNameSize)
	for row := range slices.Chunk(data[:end], knownNameSize) {
		hashes[binary.BigEndian.Uint64(row)] = binary.BigEndian.Uint32(row[8:])
	}
	return hashes
}

func (st *Store) writeNameCache(names []knownName) {
	var data []byte
	for _, n := range names {
		data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(data, n.stamp), n.hash)
	}
	st.writeCache(nameCacheName, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}
