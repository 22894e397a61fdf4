package netns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/sockdiag"
)

// A family is what differs between the two versions of IP.
type family struct {
	version  string // as Go's networks end
	protocol byte
	source   netip.Addr // what tools see as their own address
	sink     netip.Addr
	loopback netip.Prefix
	// destination is where that field lies in a packet's header.
	destination                      uint32
	level, transparent, info, origin int // socket options
}

func families() []family {
	all := []family{{
		"4", unix.NFPROTO_IPV4, netip.MustParseAddr("192.0.0.2"), netip.MustParseAddr(Home), netip.MustParsePrefix("127.0.0.0/8"), 16,
		unix.SOL_IP, unix.IP_TRANSPARENT, unix.IP_PKTINFO, unix.IP_RECVORIGDSTADDR,
	}, {
		"6", unix.NFPROTO_IPV6, netip.MustParseAddr("fd72:656d:6974::2"), netip.MustParseAddr("fd72:656d:6974::2"), netip.MustParsePrefix("::1/128"), 24,
		unix.SOL_IPV6, unix.IPV6_TRANSPARENT, unix.IPV6_RECVPKTINFO, unix.IPV6_RECVORIGDSTADDR,
	}}
	if disabled, _ := os.ReadFile("/proc/sys/net/ipv6/conf/lo/disable_ipv6"); string(disabled) != "0\n" {
		return all[:1]
	}
	return all
}

// Create sets up the calling process's network namespace, which must be new.
// It gives the files for Attach.
func Create() ([]*os.File, error) {
	present := families()
	if err := makeEverythingLocal(present); err != nil {
		return nil, fmt.Errorf("set up loopback: %w", err)
	}
	var c creator
	c.listen("tcp4", ProxyAddress, nil)
	c.listen("tcp4", namesAddress, nil)
	c.listen("udp4", namesAddress, nil)
	for _, f := range present {
		sink := netip.AddrPortFrom(f.sink, sinkPort).String()
		c.listen("tcp"+f.version, sink, f.options(takeMarked(markHeld, false)))
		c.listen("udp"+f.version, sink, f.options(nil, f.origin))
		c.listen("ip"+f.version+":6", "", f.options(takeMarked(markHeld, true), f.info))
		c.listen("ip"+f.version+":17", "", f.options([]unix.SockFilter{drop})) // only for sending
	}
	if c.err != nil {
		return nil, c.err
	}
	if err := installRules(present); err != nil {
		return nil, fmt.Errorf("set up nftables, with its tproxy, socket and reject modules: %w", err)
	}
	table, err := sockdiag.Open()
	if err == nil { // a kernel without the module would say of every socket that it is gone
		proxy := netip.MustParseAddrPort(ProxyAddress)
		_, err = table.At(proxy, proxy)
	}
	if err != nil {
		return nil, fmt.Errorf("look up a socket, with the kernel's tcp_diag module: %w", err)
	}
	return append([]*os.File{table.File}, c.files...), nil
}

func makeEverythingLocal(present []family) error {
	lo := &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1, Name: "lo"}}
	err := netlink.LinkSetUp(lo)
	for _, f := range present {
		bits := f.source.BitLen()
		own := &net.IPNet{IP: f.source.AsSlice(), Mask: net.CIDRMask(bits, bits)}
		everything := &net.IPNet{IP: make(net.IP, bits/8), Mask: net.CIDRMask(0, bits)}
		err = errors.Join(err,
			netlink.AddrAdd(lo, &netlink.Addr{IPNet: own, Flags: unix.IFA_F_NODAD}),
			netlink.RouteAdd(&netlink.Route{
				LinkIndex: lo.Index, Dst: everything, Src: own.IP,
				Type: unix.RTN_LOCAL, Table: unix.RT_TABLE_LOCAL, Scope: netlink.SCOPE_HOST,
			}))
	}
	return err
}

var drop = unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}

// takeMarked is a socket filter for the packets with a mark, or for all others.
func takeMarked(mark uint32, marked bool) []unix.SockFilter {
	const loadMark = 1<<32 - 0x1000 + 20 // SKF_AD_OFF + SKF_AD_MARK
	test := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: mark, Jt: 1}
	if marked {
		test.Jt, test.Jf = 0, 1
	}
	return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: loadMark}, test, {Code: unix.BPF_RET | unix.BPF_K, K: 1<<32 - 1}, drop}
}

// options make a socket stand in for any address.
func (f family) options(filter []unix.SockFilter, enable ...int) func(fd int) error {
	return func(fd int) (err error) {
		for _, option := range append(enable, f.transparent) {
			err = errors.Join(err, unix.SetsockoptInt(fd, f.level, option, 1))
		}
		if filter != nil {
			program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
			err = errors.Join(err, unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program))
		}
		return errors.Join(err, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4<<20)) // for a scan's bursts
	}
}

func control(set func(fd int) error) func(_, _ string, raw syscall.RawConn) error {
	return func(_, _ string, raw syscall.RawConn) (err error) {
		if set == nil {
			return nil
		}
		return errors.Join(raw.Control(func(fd uintptr) { err = set(int(fd)) }), err)
	}
}

// creator keeps its first error.
type creator struct {
	files []*os.File
	err   error
}

func (c *creator) listen(network, address string, options func(fd int) error) {
	if c.err != nil {
		return
	}
	config := net.ListenConfig{Control: control(options)}
	config.SetMultipathTCP(false)
	var socket any
	if network[:3] == "tcp" {
		socket, c.err = config.Listen(context.Background(), network, address)
	} else {
		socket, c.err = config.ListenPacket(context.Background(), network, address)
	}
	if c.err != nil {
		return
	}
	opened := socket.(interface {
		File() (*os.File, error)
		Close() error
	})
	defer opened.Close()
	var file *os.File
	file, c.err = opened.File()
	c.files = append(c.files, file)
}

// DialInside connects to a tool's own listener, from the process that called Create.
func DialInside(address string) (*os.File, error) {
	if strings.HasPrefix(address, Home+":") {
		return nil, errors.New("that address is remit's own")
	}
	dialer := net.Dialer{
		Timeout: patience, // a listener's backlog may be full
		Control: control(func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_MARK, markPass) }),
	}
	conn, err := dialer.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*net.TCPConn).File()
}
