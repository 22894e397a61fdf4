//go:build !linux

package guard

import (
	"net"
	"time"
)

func quicken(conn, socket net.Conn) (_, _ net.Conn) { return conn, socket }

// peekNow is peekWithin, with no wait where the socket is known to have nothing.
func (p *peer) peekNow() error {
	if knownQuiet(p.socket) {
		return p.peekWithin(-time.Second)
	}
	return p.peekWithin(time.Millisecond)
}
