//go:build linux

package netns

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzAPacketKeepsItsDestinationAndSumsUp(f *testing.F) {
	f.Add([]byte{127, 0, 0, 2}, uint16(443), []byte("\x00\x01\x00\x35\x00\x0b\xff\xffodd"))
	f.Add(netip.IPv6Loopback().AsSlice(), uint16(53), make([]byte, 20))
	f.Fuzz(func(t *testing.T, address []byte, port uint16, packet []byte) {
		to, ok := netip.AddrFromSlice(address)
		if !ok || len(packet) < 8 || len(packet) > 0xffff {
			return
		}
		message := func(level, kind int32, data []byte) []byte {
			header := unix.Cmsghdr{Level: level, Type: kind}
			header.SetLen(unix.CmsgLen(len(data)))
			out, _ := binary.Append(nil, binary.NativeEndian, header)
			return slices.Concat(out, data, make([]byte, unix.CmsgSpace(len(data))-unix.CmsgLen(len(data))))
		}
		sockaddr := func(family uint16, rest ...[]byte) []byte {
			return append(binary.BigEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, family), port), slices.Concat(rest...)...)
		}
		from, zeros := netip.IPv6Loopback(), make([]byte, 4)
		info := unix.PktInfo6(&unix.Inet6Pktinfo{Addr: to.As16()})
		origin := message(unix.SOL_IPV6, unix.IPV6_ORIGDSTADDR, sockaddr(unix.AF_INET6, zeros, address, zeros))
		if to.Is4() {
			from = netip.AddrFrom4([4]byte{127, 0, 0, 1})
			info = unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: from.As4(), Addr: to.As4()})
			origin = message(unix.SOL_IP, unix.IP_ORIGDSTADDR, sockaddr(unix.AF_INET, address, zeros, zeros))
		}
		other := message(unix.SOL_SOCKET, unix.SO_MARK, packet)
		if got := destination(slices.Concat(other, info)); got != netip.AddrPortFrom(to, 0) {
			t.Errorf("a segment for %s is taken to go to %s", to, got)
		}
		if got := destination(slices.Concat(other, info, origin)); got != netip.AddrPortFrom(to, port) {
			t.Errorf("a datagram for port %d of %s is taken to go to %s", port, to, got)
		}

		// This is the receiver's check in RFC 1071.
		sent := withChecksum(from, to, unix.IPPROTO_UDP, packet, 6)
		covered := slices.Concat(from.AsSlice(), address, []byte{0, unix.IPPROTO_UDP, byte(len(sent) >> 8), byte(len(sent))}, sent, zeros[:len(sent)%2])
		var sum uint32
		for word := range slices.Chunk(covered, 2) {
			sum += uint32(binary.BigEndian.Uint16(word))
			sum = sum&0xffff + sum>>16
		}
		if sum != 0xffff || sent[6]|sent[7] == 0 || !slices.Equal(slices.Concat(packet[:6], sent[6:8], packet[8:]), sent) {
			t.Errorf("%x is sent as %x, which sums to %#x", packet, sent, sum)
		}
	})
}
