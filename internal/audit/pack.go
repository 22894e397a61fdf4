package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// MaxBody is how much of a body is kept. The rest is only counted and hashed.
const MaxBody = 10 << 20

// Blob names stored content. The zero Blob is no content.
type Blob struct {
	Size   int64  `json:"size"`         // of the whole content
	SHA256 Digest `json:"sha256"`       // of the whole content
	Cut    bool   `json:"cut,omitzero"` // only the first MaxBody bytes were kept

	kept   Digest // the hash of those bytes, if Cut
	writer chain
	at     int64 // the position in the writer's packs
}

func (b *Blob) keptSize() int64 { return min(b.Size, MaxBody) }

// recent remembers something about lately seen content, in fixed memory: content
// takes the slot that its hash picks, from whatever was there.
type recent[T any] struct {
	slots []recentSlot[T]
}

type recentSlot[T any] struct {
	sum   Digest
	value T
}

const recentSlots = 1 << 13

func (r *recent[T]) slot(sum *Digest) *recentSlot[T] {
	if r.slots == nil {
		r.slots = make([]recentSlot[T], recentSlots)
	}
	return &r.slots[binary.LittleEndian.Uint32(sum[:])%recentSlots]
}

// Small bodies wait in a buffer of this size, and share one write.
const packBuffer = 128 << 10

// packs is a writer's body store: bodies laid end to end, in numbered files.
type packs struct {
	series
	writer  chain
	written atomic.Int64  // the position up to which the operating system has them
	grown   chan struct{} // told at each writeBehindStep

	lock    sync.Mutex
	waiting []byte
	seen    recent[int64]
	closed  bool
}

// Put stores content, for an entry or an outcome to name. It does not retain it.
func (w *Writer) Put(content []byte) (Blob, error) {
	if len(content) == 0 {
		return Blob{}, nil
	}
	if len(content) <= MaxBody {
		return w.packs.store(Blob{Size: int64(len(content)), SHA256: sha256.Sum256(content)}, content, nil)
	}
	sums := newBlobSums()
	return w.packs.store(sums.add(content).blob(), content[:MaxBody], nil)
}

// store gives a blob its place. Its kept bytes are first, then whatever rest writes.
func (p *packs) store(b Blob, first []byte, rest func(io.Writer) error) (Blob, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.closed {
		return Blob{}, errClosed
	}
	slot := p.seen.slot(&b.SHA256)
	if slot.sum != b.SHA256 {
		at, err := p.add(first, rest)
		if err != nil {
			return Blob{}, err
		}
		slot.sum, slot.value = b.SHA256, at
	}
	b.writer, b.at = p.writer, slot.value
	return b, nil
}

func (p *packs) add(first []byte, rest func(io.Writer) error) (at int64, err error) {
	direct := rest != nil || len(first) > packBuffer/4
	full := p.file == nil || p.file.Size()+int64(len(p.waiting)) >= 1<<packBits
	if direct || full || len(p.waiting)+len(first) > packBuffer {
		if err := p.writeWaiting(); err != nil {
			return 0, err
		}
	}
	if full {
		if err := p.next(); err != nil {
			return 0, err
		}
	}
	at = p.position() + int64(len(p.waiting))
	if !direct {
		p.waiting = append(p.waiting, first...)
		return at, nil
	}
	start := p.file.Size()
	if _, err = p.file.Write(first); err == nil && rest != nil {
		err = rest(p.file)
	}
	if err != nil {
		return 0, errors.Join(err, p.file.Truncate(start))
	}
	p.markWritten()
	return at, nil
}

func (p *packs) position() int64 { return int64(p.number)<<packBits + p.file.Size() }

// markWritten stops at the end of the file's own positions, which its last body may overrun.
func (p *packs) markWritten() {
	now := min(p.position(), int64(p.number+1)<<packBits)
	if before := p.written.Swap(now); now/writeBehindStep != before/writeBehindStep {
		select {
		case p.grown <- struct{}{}:
		default:
		}
	}
}

const writeBehindStep = 2 << 20

// writeBehind keeps bodies, which are seldom read again, from filling the machine's
// file cache. The next ones then reuse the same memory, which is much quicker to write to.
func (p *packs) writeBehind() {
	p.lock.Lock()
	file, size := p.file, p.file.Size()
	p.lock.Unlock()
	file.Evict(size - size%writeBehindStep)
}

// holds reports whether a line may name the blob: the operating system has it.
func (p *packs) holds(b *Blob) bool { return b.writer != p.writer || b.at < p.written.Load() }

func (p *packs) writeWaiting() error {
	if len(p.waiting) == 0 {
		return nil
	}
	if _, err := p.file.Write(p.waiting); err != nil {
		return err
	}
	p.waiting = p.waiting[:0]
	p.markWritten()
	return nil
}

func (p *packs) flush() error {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.writeWaiting()
}

func (p *packs) stop() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.closed = true
}
