package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/remit/remit/internal/durable"
)

const (
	// Ends wait for company until they are this many bytes, or this old.
	endBatch = 32 << 10
	endDelay = 50 * time.Millisecond

	maxOpen = 100_000 // entries that await their End
	busy    = 8
)

var errClosed = errors.New("the log writer is closed")

// Writer records traffic and commands in files of its own. It is safe for
// concurrent use.
type Writer struct {
	chain   chain
	key     ed25519.PrivateKey
	anchors anchors
	root    *os.Root
	packs   packs

	release func()
	stop    chan struct{}
	stopped chan struct{}

	mu       sync.Mutex
	segments series
	sealer   sealer
	entries  int64
	batch    *batch
	lines    []byte         // the batch's, unsealed
	opening  []int64        // its entries that await an End
	open     map[int64]bool // by position; true once its end is waiting
	ends     []byte         // unsealed lines that wait
	ending   []int64        // the entries that they end
	endBlob  Blob           // the last blob in the packs that they name
	timer    *time.Timer
	timerSet bool
	unsigned bool  // there are lines after the last checkpoint
	writeErr error // until a flush succeeds
	syncErr  error // until a sync succeeds
	closed   bool
}

// NewWriter starts a chain. Its owner must Close it.
func (l *Log) NewWriter() (*Writer, error) {
	key, err := l.key()
	if err != nil {
		return nil, err
	}
	root, err := durable.OpenDir(filepath.Join(l.dir, trafficDir))
	if err != nil {
		return nil, fmt.Errorf("start the log: %w", err)
	}
	c := newWriterChain()
	w := &Writer{
		chain: c, key: key, anchors: l.anchors, root: root,
		packs:    packs{series: series{root: root, name: c.packFile}, writer: c, grown: make(chan struct{}, 1)},
		segments: series{root: root, name: c.segmentFile},
		open:     map[int64]bool{},
		stop:     make(chan struct{}), stopped: make(chan struct{}),
	}
	if w.release, err = l.anchors.markRunning(c); err != nil {
		return nil, errors.Join(fmt.Errorf("start the log: %w", err), root.Close())
	}
	if err := w.makeRoom(); err != nil {
		return nil, errors.Join(fmt.Errorf("start the log: %w", err), w.abandon())
	}
	w.timer = time.AfterFunc(syncInterval, w.flushLate)
	go w.keepSynced()
	return w, nil
}

// abandon undoes a NewWriter that failed.
func (w *Writer) abandon() error {
	defer w.root.Close()
	defer w.release()
	if w.segments.file == nil {
		return nil
	}
	return errors.Join(w.segments.close(), w.root.Remove(filepath.Base(w.chain.segmentFile(0))))
}

// Begin writes an entry ahead of what it records, and sets its ID. When it returns
// nil, the operating system has the line and its body. It retains nothing of e.
func (w *Writer) Begin(e *Entry) error { return w.write(e, true) }

// Record is Begin for an entry that is complete, and gets no End.
func (w *Writer) Record(e *Entry) error { return w.write(e, false) }

func (w *Writer) write(e *Entry, open bool) error {
	if !w.packs.holds(&e.Body) || !w.packs.holds(&e.ReplyBody) || !w.packs.holds(&e.StreamedBody) {
		if err := w.packs.flush(); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.ready(); err != nil {
		return err
	}
	if w.batch == nil {
		w.batch = &batch{}
	}
	b := w.batch
	position := place{w.segments.number, w.segments.file.Size() + int64(len(w.lines))}.position()
	e.stamp(w.chain, position)
	var err error
	if w.lines, err = appendEntry(w.lines, e, open); err != nil {
		e.ID = ""
		return err
	}
	if b.entries++; open {
		w.opening = append(w.opening, position)
	}
	if len(w.open) > busy { // others that are ready to run can share the write
		w.mu.Unlock()
		runtime.Gosched()
		w.mu.Lock()
	}
	if w.batch == b {
		w.writeBatch()
	}
	if b.err != nil {
		e.ID = ""
	}
	return b.err
}

// A batch is entries that have their positions, and are written together or not at all.
type batch struct {
	entries int64
	err     error
}

// writeBatch must come before any other line.
func (w *Writer) writeBatch() {
	b := w.batch
	if b == nil {
		return
	}
	ride := len(w.ends) > 0 && w.packs.holds(&w.endBlob) // unless their bodies would cost a write
	if ride {
		w.lines = append(w.lines, w.ends...)
	}
	if b.err = w.commit(w.lines); b.err == nil {
		w.entries += b.entries
		for _, position := range w.opening {
			w.open[position] = false
		}
		if ride {
			w.forgetEnds()
		}
	}
	w.batch, w.lines, w.opening = nil, reusable(w.lines), w.opening[:0]
}

func (e *Entry) stamp(c chain, position int64) {
	e.ID = c.id(position)
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
}

// ready refuses new entries while anything earlier could not be written.
func (w *Writer) ready() error {
	switch {
	case w.closed:
		return errClosed
	case w.syncErr != nil:
		return w.syncErr
	case len(w.open) >= maxOpen:
		return fmt.Errorf("%d exchanges are in flight, which is the log's limit", maxOpen)
	case w.writeErr != nil:
		if err := w.flush(); err != nil {
			return err
		}
	}
	return w.makeRoom()
}

// End gives a begun entry its outcome, which is written within 50 ms. If the disk
// fails, it is kept until the disk recovers, and Begin fails meanwhile.
func (w *Writer) End(id string, o *Outcome) error {
	c, position, _ := parseID(id)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	if ended, ok := w.open[position]; c != w.chain || !ok || ended {
		return fmt.Errorf("log entry %q is not open", id)
	}
	var err error
	if w.ends, err = appendEnd(w.ends, id, o); err != nil {
		return err
	}
	w.open[position], w.ending = true, append(w.ending, position)
	for _, b := range [...]*Blob{&o.ReplyBody, &o.StreamedBody} {
		if b.writer == w.chain && b.at >= w.endBlob.at {
			w.endBlob = *b
		}
	}
	if len(w.ends) >= endBatch {
		return w.flush()
	}
	if !w.timerSet {
		w.timerSet = true
		w.timer.Reset(endDelay)
	}
	return nil
}

// Flush hands every waiting outcome and body to the operating system.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	return w.flush()
}

func (w *Writer) flushLate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timerSet = false
	if !w.closed {
		_ = w.flush() // the next Begin reports it
	}
}

func (w *Writer) flush() error {
	w.writeBatch()
	w.writeErr = w.packs.flush()
	if w.writeErr != nil || len(w.ends) == 0 {
		return w.writeErr
	}
	if w.writeErr = w.makeRoom(); w.writeErr != nil {
		return w.writeErr
	}
	if w.writeErr = w.commit(w.ends); w.writeErr == nil {
		w.forgetEnds()
	}
	return w.writeErr
}

func (w *Writer) forgetEnds() {
	for _, position := range w.ending {
		delete(w.open, position)
	}
	w.ends, w.ending = reusable(w.ends), w.ending[:0]
}

// reusable empties a buffer, and lets go of one that a huge line has stretched.
func reusable(b []byte) []byte {
	if cap(b) > 1<<20 {
		return nil
	}
	return b[:0]
}

// makeRoom sees to it that the next line starts at an offset that a position can hold.
func (w *Writer) makeRoom() error {
	s := &w.segments
	if s.file != nil && s.file.Size()+int64(len(w.lines)) >= 1<<segmentBits {
		w.writeBatch()
	}
	if s.file == nil || s.file.Size() >= 1<<segmentBits {
		if err := s.next(); err != nil {
			return err
		}
	}
	if s.file.Size() > 0 {
		return nil
	}
	open := slices.Sorted(maps.Keys(w.open))
	return w.commit(header{Chain: w.chain, Segment: s.number, Key: publicKey(w.key), Open: open}.line())
}

// commit seals lines and writes them all, or leaves the chain as it was.
func (w *Writer) commit(lines []byte) error {
	before := w.sealer.last
	w.sealer.seal(lines)
	if _, err := w.segments.file.Write(lines); err != nil {
		w.sealer.last = before
		return err
	}
	w.unsigned = true
	return nil
}
