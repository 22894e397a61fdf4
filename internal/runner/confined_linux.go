package runner

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/internal/confine"
	"github.com/remit/remit/internal/desk"
)

type confined struct {
	session   *remit.Session
	g         *guard.Guard
	spec      confine.Spec
	attend    desk.Attendant
	published []*net.TCPListener

	box         *confine.Box
	waitForDesk func()
}

func prepareConfined(session *remit.Session, g *guard.Guard, job Job) (launcher, guard.Endpoint, error) {
	endpoint, err := g.ConfinedEndpoint()
	if err != nil {
		return nil, endpoint, err
	}
	c := &confined{session: session, g: g, attend: job.MCP}
	if c.spec, err = view(session, job); err != nil {
		return nil, endpoint, err
	}
	c.spec.Readable = append(c.spec.Readable, filepath.Dir(endpoint.CA))
	for _, address := range job.Publish {
		if err := c.publish(address); err != nil {
			c.close()
			return nil, endpoint, err
		}
	}
	return c, endpoint, nil
}

func (c *confined) publish(address string) error {
	full := address
	if !strings.Contains(address, ":") {
		full = "[::]:" + address
	}
	at, err := netip.ParseAddrPort(full)
	if err != nil || at.Port() == 0 {
		return fmt.Errorf("--publish takes PORT or ADDRESS:PORT, not %q", address)
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if err != nil {
		return fmt.Errorf("--publish: %w", err)
	}
	c.published = append(c.published, listener)
	return nil
}

func (c *confined) start(cmd *exec.Cmd) error {
	box, err := confine.Start(cmd, c.spec)
	if err != nil {
		return err
	}
	c.g.Confine(box.Tap, box.Dial)
	c.box, c.waitForDesk = box, desk.Serve(box.Desk, c.session, c.attend)
	for _, listener := range c.published {
		inside := fmt.Sprint("127.0.0.1:", listener.Addr().(*net.TCPAddr).Port)
		c.g.Publish(listener, func() (net.Conn, error) { return box.Dial(inside) })
	}
	return nil
}

func (c *confined) signal(signal os.Signal) { _ = c.box.Signal(signal) }

func (c *confined) close() {
	for _, listener := range c.published {
		_ = listener.Close()
	}
	if c.box != nil {
		c.box.Close()
		c.waitForDesk()
	}
}
