package team

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
)

func FuzzABundleGivesTheBytesAfterItsManifest(f *testing.F) {
	f.Add([]byte(`{"number":1,"pieces":[{"name":"a","size":2},{"name":"b","offset":7,"size":3}]}` + "\nabcde"))
	key := must(age.ParseX25519Identity(must(newKey())))
	r, sum := &run{spool: f.TempDir(), roster: &roster{keys: []age.Identity{key}}}, strings.Repeat("00", 32)
	f.Fuzz(func(t *testing.T, plain []byte) {
		var sealed, taken bytes.Buffer
		err := seal(&sealed, []age.Recipient{key.Recipient()}, func(w io.Writer) error { _, err := w.Write(plain); return err })
		if err != nil || os.WriteFile(filepath.Join(r.spool, sum), sealed.Bytes(), 0o600) != nil {
			t.Fatal("it cannot be stored:", err)
		}
		pieces := 0
		m, err := r.readBundle(t.Context(), sum, func(p piece, data []byte) error {
			if pieces++; int64(len(data)) != p.Size {
				t.Fatalf("%+v has %d bytes", p, len(data))
			}
			taken.Write(data)
			return nil
		})
		if _, rest, _ := bytes.Cut(plain, []byte("\n")); !bytes.HasPrefix(rest, taken.Bytes()) || err == nil && pieces != len(m.Pieces) {
			t.Fatalf("%d pieces of %+v gave %q", pieces, m, &taken)
		}
	})
}
