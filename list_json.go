package remit

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// WriteListJSON writes what [Store.Survey] gives as a JSON array, a session a line.
func (st *Store) WriteListJSON(w io.Writer) (skipped []Skipped, err error) {
	cached := sync.OnceValue(st.readListCache)
	go cached() // while the folders are listed
	settled := time.Now().Add(-clockGrain)
	rows, skipped, err := scan(st, func(p place, buf []byte) (listRow, time.Time, error) {
		key := fileKey(p.file, settled)
		if row, ok := cached()[key]; ok {
			return row, row.created, nil
		}
		s, err := st.read(p, buf)
		if err != nil {
			return listRow{}, time.Time{}, err
		}
		line, err := encodeJSON(s)
		return listRow{key: key, created: s.Created, json: line, fresh: true}, s.Created, err
	})
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(w, 64<<10) // Flush reports a failed write
	_ = out.WriteByte('[')
	for i, row := range rows {
		if i > 0 {
			_, _ = out.WriteString(",\n")
		}
		_, _ = out.Write(row.json)
	}
	_, _ = out.WriteString("]\n")
	if err := out.Flush(); err != nil {
		return nil, err
	}
	st.refreshListCache(rows)
	return skipped, nil
}

// The list cache holds each session's JSON, so that a listing costs a stat for
// each. After a line that names the program, a line is key, NUL, time, NUL, JSON.
const listCacheName = "list.cache"

type listRow struct {
	key     string
	created time.Time
	json    []byte
	fresh   bool
}

// fileKey names a file as it is now. It is empty for one that must not be cached.
func fileKey(path string, settled time.Time) string {
	info, err := os.Stat(path)
	if err != nil || info.ModTime().After(settled) || strings.Contains(path, "\n") {
		return ""
	}
	return path + " " + strconv.FormatInt(info.Size(), 36) + " " + strconv.FormatInt(info.ModTime().UnixNano(), 36)
}

// programKey ties the cache to this build, since another may show sessions differently.
func programKey() string {
	path, _ := os.Executable()
	return fileKey(path, time.Now())
}

func (st *Store) readListCache() map[string]listRow {
	data, _ := os.ReadFile(filepath.Join(st.ownDir(), listCacheName))
	data, ours := bytes.CutPrefix(data, []byte(programKey()+"\n"))
	if !ours {
		return nil
	}
	rows := make(map[string]listRow, len(data)/1024)
	for line := range bytes.Lines(data) {
		key, rest, _ := bytes.Cut(line, []byte{0})
		created, rest, _ := bytes.Cut(rest, []byte{0})
		json, whole := bytes.CutSuffix(rest, []byte("\n"))
		if ms, err := strconv.ParseInt(string(created), 10, 64); err == nil && whole && len(key) > 0 {
			row := listRow{key: string(key), created: time.UnixMilli(ms), json: json}
			rows[row.key] = row
		}
	}
	return rows
}

func (st *Store) refreshListCache(rows []listRow) {
	fresh := 0
	for _, row := range rows {
		if row.fresh && row.key != "" {
			fresh++
		}
	}
	if fresh < worthCaching {
		return
	}
	data := []byte(programKey() + "\n")
	for _, row := range rows {
		if row.key != "" {
			data = fmt.Appendf(data, "%s\x00%d\x00%s\n", row.key, row.created.UnixMilli(), row.json)
		}
	}
	st.writeCache(listCacheName, data)
}
