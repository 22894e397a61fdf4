//go:build linux

package sockdiag

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzAListOfSocketsIsReadWholeOrFails(f *testing.F) {
	const size = 72 // of inet_diag_msg, whose offsets these are
	f.Add(slices.Repeat([]byte("0123456789abc"), 20), uint8(1), uint8(2), uint8(0))
	f.Add(make([]byte, size), uint8(0), uint8(0), uint8(unix.EINTR))
	f.Fuzz(func(t *testing.T, sockets []byte, attributes, perPart, errno uint8) {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			t.Fatal(err)
		}
		table, kernel := &Table{File: os.NewFile(uintptr(pair[0]), "table")}, os.NewFile(uintptr(pair[1]), "kernel")
		defer table.Close()
		defer kernel.Close()
		message := func(kind uint16, data []byte) []byte {
			header, _ := binary.Append(nil, binary.NativeEndian, unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + len(data)), Type: kind})
			return append(header, data...)
		}
		var want []Socket
		var messages [][]byte
		for s := range slices.Chunk(sockets[:min(len(sockets)/size, 16)*size], size) {
			word := func(at int) uint32 { return binary.NativeEndian.Uint32(s[at:]) }
			want = append(want, Socket{State: s[1], Unread: word(56), User: word(64), Inode: word(68)})
			messages = append(messages, message(unix.SOCK_DIAG_BY_FAMILY, append(s, make([]byte, attributes&^3)...)))
		}
		messages = append(messages, message(unix.NLMSG_DONE, binary.NativeEndian.AppendUint32(nil, -uint32(errno))))
		for part := range slices.Chunk(messages, int(perPart)+1) {
			if _, err := kernel.Write(slices.Concat(part...)); err != nil {
				t.Fatal(err)
			}
		}
		got, err := table.ask(unix.NLM_F_DUMP, request{})
		if errno != 0 && !errors.Is(err, unix.Errno(errno)) || errno == 0 && (err != nil || !slices.Equal(got, want)) {
			t.Fatalf("got %v and %v, want %v or error %d", got, err, want, errno)
		}
	})
}
