package remit

import (
	"bufio"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/text"
)

// A findingIndex is a cache that spares a write from reading every finding and
// note. It holds while the files' stamps are what they were when the files and
// the history last agreed.
type findingIndex struct {
	findingsStamp uint64 // of the findings, the summary and the README together
	notesStamp    uint64
	rows          []findingRow
	// holds is set while the index is used on trust. It waits for the check of the files.
	holds func() bool
}

type findingRow struct{ id, severity, status, created, digest, title, file, twin, endpoint, cwe string }

const indexName = "findings.index"

func (r *findingRow) fields() [10]*string {
	return [...]*string{&r.id, &r.severity, &r.status, &r.created, &r.digest, &r.title, &r.file, &r.twin, &r.endpoint, &r.cwe}
}

func (r findingRow) markdownPath() string {
	if r.file == r.twin {
		return ""
	}
	return r.file
}

func (f *storedFinding) row() findingRow {
	return findingRow{f.ID, string(f.Severity), string(f.Status), showCreated(&f.Finding), f.contentDigest(), text.Line(f.Title), f.file(), f.twinPath, text.Line(f.Endpoint), f.CWE}
}

func indexRows(findings []*storedFinding) []findingRow {
	rows := make([]findingRow, len(findings))
	for i, f := range findings {
		rows[i] = f.row()
	}
	return rows
}

func (x *findingIndex) remove(id string) {
	x.rows = slices.DeleteFunc(x.rows, func(r findingRow) bool { return r.id == id })
}

func (x *findingIndex) put(row findingRow) {
	x.remove(row.id)
	at, _ := slices.BinarySearchFunc(x.rows, row, compareRows)
	x.rows = slices.Insert(x.rows, at, row)
}

func compareRows(a, b findingRow) int {
	return cmp.Or(Severity(a.severity).Rank()-Severity(b.severity).Rank(), strings.Compare(a.created, b.created), strings.Compare(a.file, b.file))
}

func (x *findingIndex) counts() map[Severity]int {
	counts := map[Severity]int{}
	for _, row := range x.rows {
		counts[Severity(row.severity)]++
	}
	return counts
}

// currentIndex gives the rows of the findings as they stand, and writes nothing.
func (s *Session) currentIndex(root *os.Root) (*findingIndex, error) {
	wait := startStamp(root)
	index := s.readIndex(wholeIndex)
	stamp, err := wait()
	if err != nil || index.findingsStamp == stamp {
		return index, err
	}
	findings, err := s.readFindings(root)
	return &findingIndex{rows: indexRows(findings)}, err
}

// The index starts with the two stamps and a checksum of the rows. A zero byte ends
// each field of a row.
const (
	indexNotesStamp = "%016x "
	indexHeader     = indexNotesStamp + "%016x %08x\n"
)

// An indexPart is how much of the index a caller needs.
type indexPart int

const (
	wholeIndex indexPart = iota
	stampsOnly
)

// readIndex gives the saved index, which may be empty or stale.
func (s *Session) readIndex(part indexPart) *findingIndex {
	file, err := os.Open(s.statePath(indexName))
	if err != nil {
		return &findingIndex{}
	}
	defer file.Close()
	var x findingIndex
	var sum uint32
	in := bufio.NewReader(file)
	if _, err := fmt.Fscanf(in, indexHeader, &x.notesStamp, &x.findingsStamp, &sum); err != nil {
		return &findingIndex{}
	}
	if part == stampsOnly {
		return &x
	}
	var rows strings.Builder
	if info, err := file.Stat(); err == nil {
		rows.Grow(int(info.Size()))
	}
	check := crc32.NewIEEE()
	if _, err := in.WriteTo(io.MultiWriter(&rows, check)); err != nil || check.Sum32() != sum {
		return &findingIndex{}
	}
	rest := rows.String()
	count := strings.Count(rest, "\x00") / len(new(findingRow).fields())
	x.rows = make([]findingRow, count, count+1)
	for i := range x.rows {
		for _, field := range x.rows[i].fields() {
			*field, rest, _ = strings.Cut(rest, "\x00")
		}
	}
	return &x
}

// saveIndex writes the header last, so that it never vouches for the rows of another state.
func (s *Session) saveIndex(x *findingIndex) {
	s.writeIndex(func(file *os.File) {
		check := crc32.NewIEEE()
		header := func() []byte { return fmt.Appendf(nil, indexHeader, x.notesStamp, x.findingsStamp, check.Sum32()) }
		size, _ := file.Seek(int64(len(header())), io.SeekStart)
		out := bufio.NewWriterSize(io.MultiWriter(check, file), 64<<10)
		for i := range x.rows {
			for _, field := range x.rows[i].fields() {
				_, _ = out.WriteString(*field) // Flush reports a failed write
				_ = out.WriteByte(0)
				size += int64(len(*field)) + 1
			}
		}
		if out.Flush() == nil && file.Truncate(size) == nil {
			_, _ = file.WriteAt(header(), 0)
		}
	})
}

func (s *Session) saveNotesStamp(x *findingIndex, stamp uint64) {
	x.notesStamp = stamp
	s.writeIndex(func(file *os.File) { _, _ = fmt.Fprintf(file, indexNotesStamp, stamp) })
}

// writeIndex neither syncs nor fails: a torn or stale index is noticed and rebuilt.
// It writes in place, because some file systems flush a file that is replaced.
func (s *Session) writeIndex(write func(*os.File)) {
	file, err := os.OpenFile(s.statePath(indexName), os.O_WRONLY|os.O_CREATE, durable.FileMode)
	if err == nil {
		write(file)
		_ = file.Close()
	}
}
