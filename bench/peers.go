package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/remit/remit/internal/demo"
)

// A side starts a fresh proxy that keeps its files in dir.
type side struct {
	name      string
	onlyHTTP1 bool
	start     func(ctx context.Context, dir string) (*proxy, error)
}

// A proxy is a side that is running. The zero value is no proxy at all.
type proxy struct {
	url      *url.URL
	cmd      *exec.Cmd
	output   strings.Builder
	recorded func() (int, error) // exchanges in its record, once it has stopped
}

func (p *proxy) start() error {
	p.cmd.Stderr = &p.output
	p.cmd.WaitDelay = 5 * time.Second
	return p.cmd.Start()
}

// stop gives the most memory that the proxy held.
func (p *proxy) stop() (mib float64, err error) {
	if p.cmd == nil {
		return 0, nil
	}
	mib = peakMiB(p.cmd.Process.Pid)
	if err := errors.Join(p.cmd.Process.Signal(syscall.SIGTERM), p.cmd.Wait()); err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", p.cmd.Path, err, p.output.String())
	}
	return mib, nil
}

// startPeer gives a program a port, and returns once it listens there.
func startPeer(command func(port string) (*exec.Cmd, error)) (*proxy, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	p := &proxy{url: &url.URL{Host: "127.0.0.1:" + strconv.Itoa(port)}}
	if p.cmd, err = command(p.url.Port()); err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && peakMiB(p.cmd.Process.Pid) > 0; {
		if conn, err := net.Dial("tcp", p.url.Host); err == nil {
			return p, conn.Close()
		}
		time.Sleep(20 * time.Millisecond)
	}
	_, err = p.stop()
	return nil, errors.Join(fmt.Errorf("%s never listened", p.cmd.Path), err)
}

const squidConfig = `
http_port 127.0.0.1:PORT ssl-bump tls-cert=DIR/ca.pem generate-host-certificates=on dynamic_cert_mem_cache_size=4MB
sslcrtd_program /usr/lib/squid/security_file_certgen
ssl_bump bump all
tls_outgoing_options cafile=DIR/origin.pem
http_access allow localhost
workers 1
cache deny all
access_log stdio:DIR/access.log buffer-size=64KB
buffered_logs on
cache_log DIR/cache.log
pid_filename none
netdb_filename none
pinger_enable off
hosts_file DIR/hosts
dns_nameservers 127.0.0.1
udp_incoming_address 127.0.0.1
visible_hostname localhost
shutdown_lifetime 0 seconds
`

func squid(ctx context.Context, originCA []byte) (side, error) {
	const program = "/usr/sbin/squid"
	if _, err := os.Stat(program); err != nil {
		if err := aptInstall(ctx, "squid-openssl"); err != nil {
			return side{}, err
		}
	}
	version, err := output(exec.CommandContext(ctx, program, "--version"))
	if err != nil || !strings.Contains(version, "--with-openssl") {
		return side{}, errors.Join(errors.New("this squid cannot intercept TLS: install squid-openssl"), err)
	}
	ca, err := demo.NewIdentity("squid.test")
	if err != nil {
		return side{}, err
	}
	return side{name: "squid " + strings.Fields(version)[3], onlyHTTP1: true, start: func(ctx context.Context, dir string) (*proxy, error) {
		return startPeer(func(port string) (*exec.Cmd, error) {
			path := func(name string) string { return filepath.Join(dir, name) }
			config := strings.NewReplacer("PORT", port, "DIR", dir).Replace(squidConfig)
			return exec.CommandContext(ctx, program, "-N", "-n", "bench"+strconv.Itoa(os.Getpid()), "-f", path("squid.conf")), errors.Join(
				os.Chmod(dir, os.ModeSticky|0o777), // started by root, squid becomes another user
				os.WriteFile(path("squid.conf"), []byte(config), 0o644),
				os.WriteFile(path("ca.pem"), append(ca.CertificatePEM, ca.KeyPEM...), 0o644),
				os.WriteFile(path("origin.pem"), originCA, 0o644),
				os.WriteFile(path("hosts"), []byte("127.0.0.1 "+originName+"\n"), 0o644),
			)
		})
	}}, nil
}

func (b *bench) mitmdump(ctx context.Context, originCAFile string) (side, error) {
	prefix := filepath.Join(b.repo, ".tools", "mitmproxy")
	program := filepath.Join(prefix, "bin", "mitmdump")
	if _, err := os.Stat(program); err != nil {
		progress("installing mitmproxy with micromamba")
		if _, err := output(exec.CommandContext(ctx, "micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "mitmproxy")); err != nil {
			return side{}, err
		}
	}
	version, err := output(exec.CommandContext(ctx, program, "--version"))
	if err != nil {
		return side{}, err
	}
	return side{name: "mitmdump " + strings.Fields(version)[1], start: func(ctx context.Context, dir string) (*proxy, error) {
		return startPeer(func(port string) (*exec.Cmd, error) {
			return exec.CommandContext(ctx, program, "--quiet", "--listen-host", "127.0.0.1", "--listen-port", port,
				"--set", "confdir="+dir, "--set", "ssl_verify_upstream_trusted_ca="+originCAFile,
				"--save-stream-file", filepath.Join(dir, "flows")), nil
		})
	}}, nil
}

// used is the processor time of a proxy that has stopped.
func (p *proxy) used() time.Duration {
	if p.cmd == nil {
		return 0
	}
	return processorUsed(p.cmd)
}

// freePort is for a program that cannot pick a port and say which.
func freePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}
