package pwn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A request is for worker.py, whose method of that name serves it.
type request struct {
	Do   string   `json:"do"`
	ID   int      `json:"id,omitzero"`
	Args []string `json:"args,omitzero"`
	Keep []int    `json:"keep,omitzero"`
	Wait float64  `json:"wait,omitzero"` // in seconds
	Host string   `json:"host,omitzero"`
	Port int      `json:"port,omitzero"`
	Pid  int      `json:"pid,omitzero"`
}

// An answer comes from where blocks run, so it may say anything. Its pid means nothing outside.
type answer struct {
	Error, Ended string
	Pid          int
	Flag         *string

	file *os.File
}

// A channel carries requests and their answers, in order.
type channel struct {
	conn   *net.UnixConn
	buffer []byte
}

func newChannel() (*channel, *os.File, error) {
	const longestAnswer = 64 << 10
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	return &channel{ours, make([]byte, longestAnswer)}, theirs, err
}

func socketPair(kind int) (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket: %w", err)
	}
	file, theirs := os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

func memoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("block", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make a file for the block: %w", err)
	}
	return os.NewFile(uintptr(fd), "block"), nil
}

func fill(file *os.File, text string) error {
	_, err := file.WriteAt([]byte(text), 0)
	return errors.Join(err, file.Truncate(int64(len(text))))
}

func (c *channel) send(r request, files ...*os.File) error {
	data, _ := json.Marshal(r)
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(patience))
	_, _, err := c.conn.WriteMsgUnix(data, unix.UnixRights(fds...), nil)
	return err
}

// receive keeps the descriptor that an answer carries only if one is wanted.
func (c *channel) receive(ctx context.Context, wantFile bool) (a answer, err error) {
	var rights []byte
	if wantFile {
		rights = make([]byte, unix.CmsgLen(4))
	}
	defer readUntilDone(ctx, c.conn)()
	n, rightsSize, _, _, err := c.conn.ReadMsgUnix(c.buffer, rights)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return a, context.Cause(ctx)
	} else if err != nil || n == 0 {
		return a, io.EOF
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:rightsSize]); len(messages) > 0 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
			a.file = os.NewFile(uintptr(fds[0]), "theirs")
		}
	}
	return a, json.Unmarshal(c.buffer[:n], &a)
}

func (c *channel) call(ctx context.Context, r request, files ...*os.File) (answer, error) {
	if err := c.send(r, files...); err != nil {
		return answer{}, err
	}
	return c.receive(ctx, false)
}

// readUntilDone has reads fail once ctx ends, until stop is called.
func readUntilDone(ctx context.Context, conn net.Conn) (stop func()) {
	_ = conn.SetReadDeadline(time.Time{})
	fired := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Unix(1, 0))
		close(fired)
	})
	return func() {
		if !cancel() {
			<-fired
		}
	}
}
