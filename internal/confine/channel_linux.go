package confine

import (
	"bytes"
	"encoding/gob"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// A message passes between a Box and its process 1.
type message struct {
	Setup  *setup
	Signal unix.Signal // for the program's group
	Dial   string      // an address inside

	Error string
	// Started goes with an Error that is the program's own, and not the machine's.
	Started bool
}

// A channel carries messages, and open files with them. JSON would change a path that is not UTF-8.
type channel struct{ *net.UnixConn }

const maxMessage, maxFiles = 200 << 10, 32

func openChannel(file *os.File) (channel, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return channel{}, err
	}
	return channel{conn.(*net.UnixConn)}, nil
}

// send closes the files.
func (c channel) send(m message, files ...*os.File) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(m); err != nil {
		return err
	}
	var fds []int
	for _, file := range files {
		defer file.Close()
		raw, err := file.SyscallConn() // Fd would make the socket block
		if err != nil {
			return err
		}
		_ = raw.Control(func(fd uintptr) { fds = append(fds, int(fd)) })
	}
	var rights []byte
	if fds != nil {
		rights = unix.UnixRights(fds...)
	}
	_, _, err := c.WriteMsgUnix(data.Bytes(), rights, nil)
	runtime.KeepAlive(files)
	return err
}

func (c channel) receive() (m message, files []*os.File, err error) {
	data, rights := make([]byte, maxMessage), make([]byte, unix.CmsgSpace(4*maxFiles))
	n, rightsLength, _, _, err := c.ReadMsgUnix(data, rights)
	if err != nil {
		return m, nil, err
	} else if n == 0 {
		return m, nil, io.EOF
	}
	controls, _ := unix.ParseSocketControlMessage(rights[:rightsLength])
	for _, control := range controls {
		fds, _ := unix.ParseUnixRights(&control)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "socket"))
		}
	}
	err = gob.NewDecoder(bytes.NewReader(data[:n])).Decode(&m)
	return m, files, err
}
