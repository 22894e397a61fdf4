package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// The input is the tar inside an archive, since gzip's checksum would stop nearly every change.
func FuzzOnlyListedFilesAreUnpacked(f *testing.F) {
	for _, name := range []string{"session/a/b.txt", "anchors/a\\b", "session/../x"} {
		archive := packed(withNewSums([]member{file(manifestName, []byte(`{"format":1}`)), file(name, []byte("text")), {}}))
		f.Add(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(archive))))), name, byte(tar.TypeReg))
	}
	f.Fuzz(func(t *testing.T, plain []byte, name string, kind byte) {
		var archive bytes.Buffer
		w := must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
		must(w.Write(plain))
		check(w.Close())
		checkUnpacking(t, archive.Bytes())

		// A header has a checksum too, so one is also built.
		extra := member{Header: tar.Header{Name: name, Typeflag: kind, Linkname: "..", Mode: 0o4777}}
		if tar.NewWriter(io.Discard).WriteHeader(&extra.Header) == nil {
			checkUnpacking(t, packed(withNewSums([]member{file(manifestName, []byte(`{"format":1}`)), extra, {}})))
		}
	})
}

func checkUnpacking(t *testing.T, archive []byte) {
	u, size := unpacker{folders: map[string]bool{}}, &meter{ctx: t.Context()}
	if _, err := u.open(size.after(bytes.NewReader(archive)), size, nil); err != nil {
		if !errors.As(err, new(BadError)) {
			t.Fatalf("the error does not blame the archive: %v", err)
		}
		return
	}
	root := must(os.OpenRoot(t.TempDir()))
	defer root.Close()
	err, files := u.unpack(root), 0
	check(fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		if mode := must(entry.Info()).Mode(); name != "." && (top != "session" && top != "anchors" || mode&^(fs.ModeDir|0o700) != 0) {
			t.Fatalf("it wrote %q as %s", name, mode)
		}
		if !entry.IsDir() {
			files++
		}
		return err
	}))
	if err == nil && files != u.Files {
		t.Fatalf("it counted %d files, and wrote %d", u.Files, files)
	}
}
