package audit

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/remit/remit/internal/durable"
)

// An indexCache is a folder of indexes, or "" for none. An index that is missing,
// torn or older than its segment is made anew, so the cache neither syncs nor fails.
type indexCache string

// worthCaching is the size from which a segment takes longer to read than its index.
const worthCaching = 32 << 10

// An indexHead starts an index's file. The groups follow, and then the rows.
type indexHead struct {
	Of           segmentStamp
	Groups, Rows section
}

type segmentStamp struct{ Version, Size, Modified int64 }

type section struct {
	Size int64
	Sum  uint32
}

func (s segment) stamp() segmentStamp { return segmentStamp{1, s.size, s.modified.UnixNano()} }

func (s segment) indexName() string { return filepath.Base(s.chain.segmentFile(s.number)) + ".index" }

// sectionOf inverts the sum, or a head of zeros would pass for an empty section.
func sectionOf(data []byte) section { return section{int64(len(data)), ^crc32.ChecksumIEEE(data)} }

func (s section) read(r io.Reader, limit int64) ([]byte, bool) {
	if s.Size < 0 || s.Size > limit {
		return nil, false
	}
	data := make([]byte, s.Size)
	_, err := io.ReadFull(r, data)
	return data, err == nil && sectionOf(data) == s
}

func (c indexCache) holds(s segment) bool { return c != "" && s.size >= worthCaching }

// load gives nil if there is no index of the segment as it is.
func (c indexCache) load(s segment, withRows bool) *index {
	if !c.holds(s) {
		return nil
	}
	f, err := os.Open(filepath.Join(string(c), s.indexName()))
	if err != nil {
		return nil
	}
	defer f.Close()
	var head indexHead
	if binary.Read(f, binary.LittleEndian, &head) != nil || head.Of != s.stamp() {
		return nil
	}
	x := &index{segment: s}
	groups, ok := head.Groups.read(f, s.size)
	if ok && withRows {
		x.rows, ok = head.Rows.read(f, s.size)
	}
	if !ok {
		return nil
	}
	x.groups = make([]group, 0, bytes.Count(groups, []byte("\n")))
	for len(groups) >= rowSize {
		r := parseRow(groups)
		g := group{first: r.time, last: r.offset, count: r.group}
		g.labels, groups, _ = bytes.Cut(groups[rowSize:], []byte("\n"))
		x.groups = append(x.groups, g)
	}
	return x
}

// save writes a group's three numbers as it does a row's, and then its labels as a line.
func (c indexCache) save(x *index) {
	if !c.holds(x.segment) {
		return
	}
	root, err := durable.OpenDir(string(c))
	if err != nil {
		return
	}
	defer root.Close()
	var groups []byte
	for _, g := range x.groups {
		groups = append(append(row{g.first, g.last, g.count}.append(groups), g.labels...), '\n')
	}
	if head, err := binary.Append(nil, binary.LittleEndian, indexHead{x.stamp(), sectionOf(groups), sectionOf(x.rows)}); err == nil {
		_ = durable.WriteUnsynced(root, x.indexName(), bytes.Join([][]byte{head, groups, x.rows}, nil))
	}
}
