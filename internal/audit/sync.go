package audit

import (
	"errors"
	"fmt"
	"time"
)

const syncInterval = time.Second

// keepSynced signs and syncs what is new, away from the path of requests.
func (w *Writer) keepSynced() {
	defer close(w.stopped)
	tick := time.NewTicker(syncInterval)
	defer tick.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-w.packs.grown:
			w.packs.writeBehind()
			continue
		case <-tick.C:
		}
		w.mu.Lock()
		due := w.unsigned || w.syncErr != nil || w.writeErr != nil
		w.mu.Unlock()
		if due {
			err := w.checkpoint(false)
			w.mu.Lock()
			w.syncErr = err
			w.mu.Unlock()
		}
	}
}

// checkpoint goes in the order that a power cut cannot turn into a false alarm: sync
// the bodies, sign, sync the signature, and only then anchor it.
func (w *Writer) checkpoint(closed bool) error {
	w.mu.Lock()
	err := w.flush()
	w.mu.Unlock()
	if err != nil {
		return errors.Join(err, w.packs.sync(), w.segments.sync()) // save what did fit
	}
	synced := w.packs.written.Load()
	if err := w.packs.sync(); err != nil {
		return err
	}
	for {
		line, err := w.sign(synced, closed)
		if err = errors.Join(err, w.segments.sync()); err != nil {
			return err
		}
		if line != nil {
			return w.anchors.keep(w.chain, line)
		}
	}
}

// sign writes a checkpoint, or gives nil if an earlier segment must be synced first.
func (w *Writer) sign(synced int64, closed bool) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writeBatch()
	if err := w.makeRoom(); err != nil || !w.segments.settled() {
		return nil, err
	}
	line := checkpoint{
		Chain: w.chain, Entries: w.entries, Over: w.sealer.last,
		Segment: w.segments.number, Synced: synced, Closed: closed,
	}.sign(w.key)
	if err := w.commit(line); err != nil {
		return nil, err
	}
	w.unsigned = false
	return line, nil
}

// Close writes what waits, and signs, syncs and anchors the chain as finished.
// Later calls do nothing.
func (w *Writer) Close() error {
	w.mu.Lock()
	again := w.closed
	w.closed = true
	w.mu.Unlock()
	if again {
		return nil
	}
	w.timer.Stop()
	w.packs.stop()
	close(w.stop)
	<-w.stopped
	defer w.release()
	if err := errors.Join(w.checkpoint(true), w.segments.close(), w.packs.close(), w.root.Close()); err != nil {
		return fmt.Errorf("close the log: %w", err)
	}
	return nil
}
