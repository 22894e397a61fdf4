//go:build unix && !linux

package guard

import (
	"errors"
	"net"
	"syscall"
)

// knownQuiet asks the kernel, without waiting, whether a socket is open with nothing to read.
func knownQuiet(conn net.Conn) (quiet bool) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		var b [1]byte
		_, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK) // Go's sockets never block
		quiet = errors.Is(err, syscall.EAGAIN)
	})
	return quiet
}
