package peerproc

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/remit/remit/internal/sockdiag"
)

// nameOf is a socket as a descriptor's link in /proc spells it.
func nameOf(s sockdiag.Socket) string { return fmt.Sprintf("socket:[%d]", s.Inode) }

// socketAt returns the end of a connection that has the first address.
func socketAt(at, peer netip.AddrPort) (end sockdiag.Socket, err error) {
	table, err := sockdiag.Open()
	if err == nil {
		defer table.Close()
		end, err = table.At(at, peer)
	}
	if end.State == netlink.TCP_LISTEN {
		return end, sockdiag.ErrNone
	} else if err != nil && !errors.Is(err, sockdiag.ErrNone) {
		return end, fmt.Errorf("ask the kernel about the connection: %w: set challenge.remote to do without the process", err)
	}
	return end, err
}

// connection is ours to a server. Its socket is the server's end.
type connection struct {
	local, remote netip.AddrPort
	socket        string
	dialed        int64 // in ticks since boot
}

// servesOthers reports whether a process listens on the server's port, or holds another client's
// connection to it. In doubt, it does.
func (c connection) servesOthers(t *task) bool {
	var others []string
	for fd, name := range t.sockets() {
		if name != c.socket && t.isTCP(fd) {
			others = append(others, name)
		}
	}
	if len(others) == 0 {
		return false
	}
	table, err := sockdiag.Open()
	if err != nil {
		return true
	}
	defer table.Close()
	onPort, err := table.OnPort(c.remote.Port())
	return err != nil || slices.ContainsFunc(onPort, func(s sockdiag.Socket) bool {
		return slices.Contains(others, nameOf(s)) && (s.State != netlink.TCP_LISTEN || !c.leftOpen(t, nameOf(s)))
	})
}

// leftOpen reports whether a process has the listening socket only because it was forked for this
// connection, by a server that goes on listening. A pool's worker is older than the connection.
func (c connection) leftOpen(t *task, listener string) bool {
	if t.born() < c.dialed || t.isActivated(listener) {
		return false
	}
	parent := t.parent()
	if parent == nil {
		return false
	}
	defer parent.release()
	if parent.holds(c.socket) {
		return c.leftOpen(parent, listener)
	}
	return parent.holds(listener)
}
