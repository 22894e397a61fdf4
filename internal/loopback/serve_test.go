package loopback

import (
	"net"
	"slices"
	"syscall"
	"testing"
)

func TestAcceptingOutlastsALackOfDescriptors(t *testing.T) {
	results := []error{nil, syscall.EMFILE, nil, net.ErrClosed}
	accept := func() (_ net.Conn, err error) {
		err, results = results[0], results[1:]
		return nil, err
	}
	if got := len(slices.Collect(Accepted(accept))); got != 2 {
		t.Errorf("got %d connections, want 2", got)
	}
}
