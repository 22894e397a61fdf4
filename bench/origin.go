package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/remit/remit/internal/demo"
)

const (
	smallBody = 1 << 10
	largeBody = 1 << 20
)

// Every side agrees keys in the same way, so that none pays for a larger handshake.
var curves = []tls.CurveID{tls.X25519}

// An origin answers a request for /SIZE/ANYTHING with SIZE bytes, never the same ones twice.
type origin struct {
	plain, secure, http2 net.Listener
	filler               []byte
	served               atomic.Int64
}

func startOrigin(certificate tls.Certificate) (*origin, error) {
	noise := make([]byte, 4*largeBody)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	o := &origin{filler: base64.StdEncoding.AppendEncode(nil, noise)}
	var err error
	if o.plain, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	// Records are full from the first, as OpenSSL's are.
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, CurvePreferences: curves, DynamicRecordSizingDisabled: true}
	if o.secure, err = tls.Listen("tcp", "127.0.0.1:0", config); err != nil {
		return nil, err
	}
	config = config.Clone()
	config.NextProtos = []string{"h2"}
	if o.http2, err = tls.Listen("tcp", "127.0.0.1:0", config); err != nil {
		return nil, err
	}
	go o.serveHTTP2()
	go o.accept(o.plain)
	go o.accept(o.secure)
	return o, nil
}

// startOrigin also gives the origin's certificate, as a file and as PEM.
func (b *bench) startOrigin() (o *origin, caFile string, ca []byte, err error) {
	identity, err := demo.NewIdentity(originName)
	if err != nil {
		return nil, "", nil, err
	}
	caFile = filepath.Join(b.dir, "origin.pem")
	if err := os.WriteFile(caFile, identity.CertificatePEM, 0o600); err != nil {
		return nil, "", nil, err
	}
	o, err = startOrigin(identity.Certificate)
	return o, caFile, identity.CertificatePEM, err
}

func (o *origin) close() {
	_ = o.plain.Close()
	_ = o.secure.Close()
	_ = o.http2.Close()
}

func (o *origin) port(l load) int {
	listener := o.plain
	if l.http2 {
		listener = o.http2
	} else if l.secure {
		listener = o.secure
	}
	return listener.Addr().(*net.TCPAddr).Port
}

// appendBody counts a request as served.
func (o *origin) appendBody(b []byte, size int) []byte {
	end := len(b) + size
	b = strconv.AppendInt(b, o.served.Add(1), 10)
	return append(b, o.filler[rand.IntN(len(o.filler)-size):][:end-len(b)]...)
}

func (o *origin) accept(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go o.serve(conn)
	}
}

func (o *origin) serve(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	var reply []byte
	for {
		line, err := in.ReadSlice('\n')
		_, path, _ := bytes.Cut(line, []byte("/"))
		digits, _, _ := bytes.Cut(path, []byte("/"))
		size, _ := strconv.Atoi(string(digits))
		length := 0
		if err == nil {
			length, err = readHeaders(in)
		}
		if err == nil {
			_, err = in.Discard(length)
		}
		if err != nil || size < smallBody || size > largeBody {
			return
		}
		reply = fmt.Appendf(reply[:0], "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n", size)
		reply = o.appendBody(reply, size)
		if _, err := conn.Write(reply); err != nil {
			return
		}
	}
}
