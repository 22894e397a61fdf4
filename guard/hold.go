package guard

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	maxHeld    = 8 << 20  // of one body
	freelyHeld = 64 << 10 // a body this small waits for nobody

	// Larger bodies take room in steps, as they arrive. Once that is gone, each waits for all that
	// it still needs from a reserve, so that half-read bodies cannot all be waiting for each other.
	heldInSteps   = 96 << 20
	heldInReserve = 32 << 20

	crowdedTimeout = 5 * time.Second // for a silent body, while others wait for room
)

var errCrowdedOut = errors.New("a large body stalled for " + crowdedTimeout.String() + " while others were waiting for its memory")

// heldBodies bounds the memory of bodies that are read before they are passed on.
type heldBodies struct{ requests, replies *room }

type room struct {
	steps, reserve *semaphore.Weighted
	waiting        atomic.Int32
}

func newHeldBodies() heldBodies { return heldBodies{newRoom(), newRoom()} }

func newRoom() *room {
	return &room{steps: semaphore.NewWeighted(heldInSteps), reserve: semaphore.NewWeighted(heldInReserve)}
}

// A heldBody is the start of a body, or all of it.
type heldBody struct {
	data              []byte
	whole             bool
	room              *room
	stepped, reserved int64
}

// hold reads up to maxHeld bytes of a body. A negative length is an unknown one.
func (x *exchange) hold(in *room, body io.Reader, length int64) (heldBody, error) {
	h, limit, expected := heldBody{room: in}, int64(maxHeld), int64(0)
	if length >= 0 {
		limit, expected = min(length, maxHeld), min(length, freelyHeld)
	}
	size := min(limit, freelyHeld)
	err := h.readPast(body, size, expected)
	for err == nil && !h.whole && size < limit {
		step := min(4*size, limit) - size
		if in.steps.TryAcquire(step) {
			h.stepped += step
		} else {
			step = limit - size
			in.waiting.Add(1)
			err = in.reserve.Acquire(x.ctx, step)
			if in.waiting.Add(-1); err != nil {
				break
			}
			h.reserved = step
		}
		size += step
		err = h.readPast(yielding{body, in, x.flow.cut}, size, step)
	}
	return h, err
}

// readPast reads until the body ends, or proves longer than size.
func (h *heldBody) readPast(body io.Reader, size, expected int64) error {
	buffer := bytes.NewBuffer(h.data)
	buffer.Grow(int(expected) + bytes.MinRead)
	_, err := buffer.ReadFrom(io.LimitReader(body, size+1-int64(len(h.data))))
	h.data = buffer.Bytes()
	h.whole = err == nil && int64(len(h.data)) <= size
	return err
}

func (h *heldBody) release() {
	if h.stepped+h.reserved > 0 {
		h.room.steps.Release(h.stepped)
		h.room.reserve.Release(h.reserved)
		h.stepped, h.reserved = 0, 0
	}
}

// yielding is a body that is cut if it stalls while others wait for its room.
type yielding struct {
	io.Reader
	room *room
	cut  func(error)
}

func (y yielding) Read(p []byte) (int, error) {
	returned, watched := make(chan struct{}), make(chan struct{})
	watch := time.AfterFunc(crowdedTimeout, func() {
		defer close(watched)
		for y.room.waiting.Load() == 0 {
			select {
			case <-returned:
				return
			case <-time.After(reloadInterval):
			}
		}
		y.cut(errCrowdedOut)
	})
	defer func() {
		if close(returned); !watch.Stop() {
			<-watched // a late cut would hit the lane's next exchange
		}
	}()
	return y.Reader.Read(p)
}
