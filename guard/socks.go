package guard

import (
	"context"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
	"syscall"

	"github.com/remit/remit/scope"
)

// SOCKS5 is RFC 1928, and its password login RFC 1929.
const (
	socksVersion  = 5
	socksPassword = 2
	socksNoMethod = 0xff
	socksConnect  = 1

	socksIPv4 = 1
	socksName = 3
	socksIPv6 = 4

	socksGranted     = 0
	socksNotAllowed  = 2
	socksUnreachable = 4
	socksRefused     = 5
	socksUnsupported = 7
)

func (g *Guard) serveSOCKS(ctx context.Context, tool *peer, token string) {
	tool.readWithin(headTimeout)
	s := &socksTalk{conn: tool}
	if !s.logIn(token) {
		return
	}
	dest, ok := s.destination()
	if !ok {
		s.answer(socksUnsupported)
		return
	}
	t, err := g.openPassage(ctx, dest)
	switch {
	case err == nil:
		defer t.close()
		s.answer(socksGranted)
		t.carry(tool)
	case errors.As(err, new(*refusal)):
		s.answer(socksNotAllowed)
	case errors.Is(err, syscall.ECONNREFUSED):
		s.answer(socksRefused)
	default:
		s.answer(socksUnreachable)
	}
}

// socksTalk keeps its first error, and after one reads only zeros.
type socksTalk struct {
	conn io.ReadWriter
	err  error
}

func (s *socksTalk) read(n int) []byte {
	b := make([]byte, n)
	if s.err == nil {
		_, s.err = io.ReadFull(s.conn, b)
	}
	return b
}

func (s *socksTalk) readCounted() []byte { return s.read(int(s.read(1)[0])) }

func (s *socksTalk) write(b ...byte) {
	if s.err == nil {
		_, s.err = s.conn.Write(b)
	}
}

func (s *socksTalk) answer(code byte) { s.write(socksVersion, code, 0, socksIPv4, 0, 0, 0, 0, 0, 0) }

func (s *socksTalk) logIn(token string) bool {
	s.read(1)
	if !slices.Contains(s.readCounted(), socksPassword) {
		s.write(socksVersion, socksNoMethod)
		return false
	}
	s.write(socksVersion, socksPassword)
	s.read(1)
	s.readCounted() // the user's name
	if subtle.ConstantTimeCompare(s.readCounted(), []byte(token)) != 1 {
		s.write(1, 1)
		return false
	}
	s.write(1, 0)
	return s.err == nil
}

func (s *socksTalk) destination() (dest scope.Target, ok bool) {
	head := s.read(4)
	var addr netip.Addr
	var err error
	switch head[3] {
	case socksIPv4:
		addr = netip.AddrFrom4([4]byte(s.read(4)))
	case socksIPv6:
		addr = netip.AddrFrom16([16]byte(s.read(16)))
	case socksName:
		dest.Host, err = scope.ParseHost(string(s.readCounted()))
	default:
		return dest, false
	}
	if addr.IsValid() {
		dest.Host = scope.HostOf(addr)
	}
	dest.Port = binary.BigEndian.Uint16(s.read(2))
	return dest, err == nil && s.err == nil && head[1] == socksConnect && dest.Port != 0
}
