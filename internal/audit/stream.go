package audit

import (
	"crypto/rand"
	"crypto/sha256"
	"hash"
	"io"
	"sync"

	"github.com/remit/remit/internal/durable"
)

// A stream is held until it ends, so that it lies in one piece and is stored once.
// Its start has a buffer of its own. More goes to chunks that all of a process's
// streams share, and when those run out, to a temporary file.
const streamStart = 8 << 10

// BlobWriter stores content that arrives in pieces. It is safe for concurrent use.
type BlobWriter struct {
	w *Writer

	mu        sync.Mutex
	sums      blobSums
	start     []byte
	chunks    [][]byte
	spool     *durable.Appender
	spoolName string // while the file has one
	finished  bool
	blob      Blob
	err       error
}

// NewBlob starts a blob. Finish must be called, to release what it holds.
func (w *Writer) NewBlob() *BlobWriter { return &BlobWriter{w: w, sums: newBlobSums()} }

// Write never fails, so that the stream goes on whole. Finish reports any trouble.
func (b *BlobWriter) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finished {
		return len(p), nil
	}
	if room := MaxBody - b.sums.size; room > 0 && b.err == nil {
		b.err = b.hold(p[:min(int64(len(p)), room)])
	}
	b.sums.add(p)
	return len(p), nil
}

func (b *BlobWriter) hold(p []byte) error {
	if b.sums.size+int64(len(p)) <= streamStart {
		b.start = append(b.start, p...)
		return nil
	}
	for b.spool == nil && len(p) > 0 {
		if last := len(b.chunks) - 1; last >= 0 && len(b.chunks[last]) < chunkSize {
			n := min(len(p), chunkSize-len(b.chunks[last]))
			b.chunks[last], p = append(b.chunks[last], p[:n]...), p[n:]
		} else if chunk := takeChunk(); chunk != nil {
			b.chunks = append(b.chunks, chunk)
		} else if err := b.spill(); err != nil {
			return err
		}
	}
	if len(p) == 0 {
		return nil
	}
	_, err := b.spool.Write(p)
	return err
}

// spill moves to a temporary file, and leaves the chunks to other streams.
func (b *BlobWriter) spill() error {
	name := ".spool-" + rand.Text()
	f, err := durable.Create(b.w.root, name)
	if err != nil {
		return err
	}
	if b.w.root.Remove(name) != nil { // where an open file cannot be removed, Finish does it
		b.spoolName = name
	}
	b.spool = f
	defer b.releaseChunks()
	return b.writeChunks(f)
}

func (b *BlobWriter) writeChunks(to io.Writer) error {
	for _, c := range b.chunks {
		if _, err := to.Write(c); err != nil {
			return err
		}
	}
	return nil
}

func (b *BlobWriter) writeSpool(to io.Writer) error {
	_, err := io.CopyBuffer(to, io.NewSectionReader(b.spool, 0, b.spool.Size()), make([]byte, chunkSize))
	return err
}

func (b *BlobWriter) releaseChunks() {
	returnChunks(b.chunks)
	b.chunks = nil
}

// Finish stores what was written. Later calls give the same answer.
func (b *BlobWriter) Finish() (Blob, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finished {
		return b.blob, b.err
	}
	b.finished = true
	var rest func(io.Writer) error
	if b.chunks != nil {
		rest = b.writeChunks
		defer b.releaseChunks()
	}
	if b.spool != nil {
		rest = b.writeSpool
		defer b.removeSpool()
	}
	if b.err == nil && b.sums.size > 0 {
		b.blob, b.err = b.w.packs.store(b.sums.blob(), b.start, rest)
	}
	b.start = nil
	return b.blob, b.err
}

func (b *BlobWriter) removeSpool() {
	_ = b.spool.Close() // its content is stored, or lost, already
	if b.spoolName != "" {
		_ = b.w.root.Remove(b.spoolName)
	}
}

// blobSums hashes the whole of some content and its kept part, in one pass.
type blobSums struct {
	h    hash.Hash
	size int64
	kept Digest
}

func newBlobSums() blobSums { return blobSums{h: sha256.New()} }

func (s *blobSums) add(p []byte) *blobSums {
	room := MaxBody - s.size
	s.size += int64(len(p))
	if room >= 0 && s.size > MaxBody {
		s.h.Write(p[:room])
		s.kept, p = Digest(s.h.Sum(nil)), p[room:]
	}
	s.h.Write(p)
	return s
}

func (s *blobSums) blob() Blob {
	return Blob{Size: s.size, SHA256: Digest(s.h.Sum(nil)), Cut: s.size > MaxBody, kept: s.kept}
}
