package guard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/testsite"
)

// holdOne holds a body of unknown length that ends, or stalls, after so many bytes.
func holdOne(ctx context.Context, in *room, size int64, stalls bool) error {
	x := &exchange{lane: new(lane)}
	x.ctx, x.flow.cut = context.WithCancelCause(ctx)
	defer x.flow.cut(nil)
	rest, end := io.Pipe()
	if context.AfterFunc(x.ctx, func() { end.CloseWithError(context.Cause(x.ctx)) }); !stalls {
		_ = end.Close()
	}
	held, err := x.hold(in, io.MultiReader(io.LimitReader(zeros{}, size), rest), -1)
	defer held.release()
	if err == nil && (int64(len(held.data)) != min(size, maxHeld+1) || held.whole != (size <= maxHeld)) {
		return errors.New("the wrong part was held")
	}
	return err
}

func TestStalledBodiesLeaveRoomForOthers(t *testing.T) {
	for _, c := range []struct {
		stalled int
		after   int64
		wait    time.Duration
	}{{100, 2 * freelyHeld, 0}, {16, maxHeld - 1, crowdedTimeout}} {
		synctest.Test(t, func(t *testing.T) {
			in := newRoom()
			ctx, leave := context.WithCancel(t.Context())
			var stalled sync.WaitGroup
			for range c.stalled {
				stalled.Go(func() { _ = holdOne(ctx, in, c.after, true) })
				synctest.Wait()
			}
			start := time.Now()
			for _, size := range []int64{0, freelyHeld, freelyHeld + 1, maxHeld, maxHeld + 9} {
				check(t, holdOne(ctx, in, size, false))
			}
			equal(t, "the wait", time.Since(start), c.wait)
			leave()
			stalled.Wait()
			equal(t, "all room is free again", in.steps.TryAcquire(heldInSteps) && in.reserve.TryAcquire(heldInReserve), true)
		})
	}
}

func TestAStalledBodyDoesNotHoldUpTheGuardsEnd(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, nil, nil)
	r := newRig(t, remit.Config{}, "app.test")
	body, feed := io.Pipe()
	defer feed.Close()
	failed := make(chan error, 1)
	go func() {
		_, err := r.Transport().RoundTrip(must(http.NewRequest(http.MethodPut, site.URL("app.test"), body))) //nolint:bodyclose // it fails
		failed <- err
	}()
	must(io.Copy(feed, strings.NewReader("half")))
	r.stop(errStopped)
	go r.flows.close()
	eventually(t, "the request ends", func() bool { return len(failed) == 1 })
	equal(t, "the cause", errors.Is(<-failed, errStopped), true)
}
