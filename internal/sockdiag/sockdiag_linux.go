package sockdiag

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// ErrNone says that there is no such socket.
var ErrNone = errors.New("no such socket")

// id, request and Socket are the structs of linux/inet_diag.h.
type id struct {
	Port, PeerPort [2]byte
	Addr, PeerAddr [16]byte
	Interface      uint32
	Cookie         [2]uint32
}

type request struct {
	Family, Protocol, _, _ uint8
	States                 uint32
	ID                     id
}

// Socket is one that the kernel lists. Its State is one of netlink's TCP_ constants.
type Socket struct {
	_, State, _, _            uint8
	_                         id
	_, Unread, _, User, Inode uint32
}

// A Table tells of the network namespace in which its File was opened, whichever process holds it.
type Table struct {
	*os.File
	mu    sync.Mutex
	reply [8 << 10]byte // the kernel splits a list into parts that fit
}

// Open gives the table of the caller's namespace.
func Open() (*Table, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	return &Table{File: os.NewFile(uintptr(fd), "sock_diag")}, nil
}

// At gives the end of a connection that has the first address, or else what listens there.
func (t *Table) At(at, peer netip.AddrPort) (Socket, error) {
	const loopback = 1 // so that a socket that is bound to that device is found too
	query := request{Family: unix.AF_INET6, ID: id{Interface: loopback}}
	if at.Addr().Unmap().Is4() {
		query.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(query.ID.Port[:], at.Port())
	binary.BigEndian.PutUint16(query.ID.PeerPort[:], peer.Port())
	copy(query.ID.Addr[:], at.Addr().Unmap().AsSlice())
	copy(query.ID.PeerAddr[:], peer.Addr().Unmap().AsSlice())
	found, err := t.ask(0, query)
	if errors.Is(err, unix.ENOENT) {
		return Socket{}, ErrNone
	} else if err != nil {
		return Socket{}, err
	}
	return found[0], nil
}

// OnPort gives every socket that has a port as its own.
func (t *Table) OnPort(port uint16) ([]Socket, error) {
	query := request{Family: unix.AF_INET}
	binary.BigEndian.PutUint16(query.ID.Port[:], port)
	four, err4 := t.ask(unix.NLM_F_DUMP, query)
	query.Family = unix.AF_INET6
	six, err6 := t.ask(unix.NLM_F_DUMP, query)
	return append(four, six...), errors.Join(err4, err6)
}

func (t *Table) ask(flags int, query request) (found []Socket, err error) {
	query.Protocol, query.States = unix.IPPROTO_TCP, ^uint32(1<<netlink.TCP_TIME_WAIT)
	query.ID.Cookie = [2]uint32{nl.TCPDIAG_NOCOOKIE, nl.TCPDIAG_NOCOOKIE}
	data, _ := binary.Append(nil, binary.NativeEndian, query)
	question := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, flags)
	question.AddRawData(data)

	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := t.Write(question.Serialize()); err != nil {
		return nil, err
	}
	for len(found) == 0 || flags == unix.NLM_F_DUMP {
		n, err := t.Read(t.reply[:])
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(t.reply[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Header.Type != nl.SOCK_DIAG_BY_FAMILY { // the end of a list, or an error
				if code := -int32(binary.NativeEndian.Uint32(m.Data)); code != 0 {
					return nil, unix.Errno(code)
				}
				return found, nil
			}
			found = append(found, Socket{})
			if _, err := binary.Decode(m.Data, binary.NativeEndian, &found[len(found)-1]); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
