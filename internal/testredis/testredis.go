// Package testredis runs a real redis-server for a test, behind a link that can be slowed or hung.
package testredis

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/remit/remit/internal/testenv"
	"github.com/remit/remit/internal/testsite"
)

// Password is every server's.
const Password = "Zq7vK2-limiter-9xW" //nolint:gosec // for tests

// A Server listens on loopback until its test ends.
type Server struct {
	// Hung drops what is sent, and leaves connections open.
	Hung atomic.Bool
	// Bytes counts both ways.
	Bytes atomic.Int64

	t       testing.TB
	address string
	dir     string
	process *exec.Cmd
}

// Start gives a server that is roundTrip away.
func Start(t testing.TB, roundTrip time.Duration) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "redis") //nolint:usetesting // a socket's path must be short
	testenv.Check(t, err)
	s := &Server{t: t, dir: dir}
	t.Cleanup(func() { s.Stop(); _ = os.RemoveAll(dir) })
	s.Restart()
	s.address = testsite.TCP(t, testsite.Inside, func(client net.Conn) {
		server, err := net.Dial("unix", s.socket()) //nolint:forbidigo // to the server that it started
		if err != nil {
			return
		}
		go s.carry(server, client, roundTrip/2)
		s.carry(client, server, roundTrip/2)
	}).Addr().String()
	return s
}

func (s *Server) socket() string { return filepath.Join(s.dir, "socket") }

func (s *Server) carry(to io.WriteCloser, from io.Reader, delay time.Duration) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if time.Sleep(delay); !s.Hung.Load() {
			s.Bytes.Add(int64(n))
			_, _ = to.Write(buffer[:n])
		}
	}
}

// URL has the password in.
func (s *Server) URL() string { return "redis://:" + Password + "@" + s.address }

// Stop kills the server, if it runs.
func (s *Server) Stop() {
	if s.process != nil {
		_, _ = s.process.Process.Kill(), s.process.Wait()
		s.process = nil
	}
}

// Restart brings the server back empty.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	process := exec.Command(testenv.Need(s.t, "redis-server"), //nolint:gosec // a fixed program
		"--port", "0", "--unixsocket", s.socket(), "--requirepass", Password, "--save", "", "--dir", s.dir)
	testenv.Check(s.t, process.Start())
	s.process = process
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if _, err := s.Do("PING"); err == nil {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatal(err)
		}
	}
}

// Do runs one command, as the server's administrator would.
func (s *Server) Do(command string, args ...any) (any, error) {
	conn, err := redis.Dial("unix", s.socket(), redis.DialPassword(Password))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.Do(command, args...)
}
