package coding

import (
	"bytes"
	"testing"
)

func FuzzDecodingKeepsToItsLimitAndUndoesEncoding(f *testing.F) {
	for _, codings := range []string{"GZIP, br", "deflate", "identity,zstd"} {
		f.Add(codings, []byte("x\x9c\x03\x00\x00\x00\x00\x01"), uint8(4))
	}
	f.Fuzz(func(t *testing.T, codings string, body []byte, limit uint8) {
		if decoded, _ := Decode(codings, body, int(limit)); len(decoded) > int(limit) {
			t.Fatalf("got %d bytes", len(decoded))
		}
		stack := Parse(codings)
		if len(stack) > maxLayers {
			return
		}
		var encoded bytes.Buffer
		w := stack.Writer(&encoded)
		if _, err := w.Write(body); err != nil || w.Close() != nil {
			t.Fatal("it cannot be encoded:", err)
		}
		if decoded, err := Decode(codings, encoded.Bytes(), len(body)); err != nil || !bytes.Equal(decoded, body) {
			t.Fatalf("it came back as %q: %v", decoded, err)
		}
	})
}
