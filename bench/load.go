package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// originName is one that every peer resolves without asking a name server.
const originName = "localhost"

// A load is a kind of traffic.
type load struct {
	secure, reconnect bool
	http2             bool // then its connections are the streams of one
	connections, size int
}

// A generator sends a load to the origin, one request at a time on each connection.
type generator struct {
	load
	port  int
	proxy *url.URL // nil for none
	sent  atomic.Int64
}

// run sends for about the given time, and gives each exchange's duration in milliseconds.
func (g *generator) run(ctx context.Context, duration time.Duration) (took []float64, elapsed time.Duration, err error) {
	work := g.work
	if g.http2 {
		conn, err := g.connectHTTP2(ctx)
		if err != nil {
			return nil, 0, err
		}
		defer conn.Close()
		work = conn.work
	}
	group, ctx := errgroup.WithContext(ctx)
	each := make([][]float64, g.connections)
	start := time.Now()
	for i := range each {
		group.Go(func() (err error) {
			each[i], err = work(ctx, start.Add(duration))
			return err
		})
	}
	err = group.Wait()
	return slices.Concat(each...), time.Since(start), err
}

func (g *generator) work(ctx context.Context, until time.Time) (took []float64, err error) {
	host := originName + ":" + strconv.Itoa(g.port)
	prefix, suffix := "GET ", " HTTP/1.1\r\nHost: "+host+"\r\nUser-Agent: bench\r\nAccept: */*\r\n"
	if g.proxy != nil && !g.secure {
		prefix, suffix = prefix+"http://"+host, suffix+g.authorization()
	}
	prefix, suffix = prefix+"/"+strconv.Itoa(g.size)+"/item?id=", suffix+"\r\n"

	in := bufio.NewReaderSize(nil, 32<<10)
	var request []byte
	for len(took) == 0 || time.Now().Before(until) {
		conn, err := g.connect(ctx, host, in, until.Add(30*time.Second))
		if err != nil {
			return nil, err
		}
		for again := true; again && err == nil; again = !g.reconnect && time.Now().Before(until) {
			request = append(strconv.AppendInt(append(request[:0], prefix...), g.sent.Add(1), 10), suffix...)
			start := time.Now()
			err = exchange(conn, in, request, g.size)
			took = append(took, milliseconds(time.Since(start)))
		}
		if _ = conn.Close(); err != nil {
			return nil, err
		}
	}
	return took, nil
}

func (g *generator) authorization() string {
	if g.proxy.User == nil {
		return ""
	}
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(g.proxy.User.String())) + "\r\n"
}

func (g *generator) connect(ctx context.Context, host string, in *bufio.Reader, deadline time.Time) (net.Conn, error) {
	address := "127.0.0.1:" + strconv.Itoa(g.port)
	if g.proxy != nil {
		address = g.proxy.Host
	}
	conn, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(deadline)
	in.Reset(conn)
	if !g.secure {
		return conn, nil
	}
	if g.proxy != nil {
		request := "CONNECT " + host + " HTTP/1.1\r\nHost: " + host + "\r\n" + g.authorization() + "\r\n"
		if err := exchange(conn, in, []byte(request), 0); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	// Checking the proxy's certificate would be the generator's work, on the proxy's cores.
	config := &tls.Config{ServerName: originName, InsecureSkipVerify: true, CurvePreferences: curves, DynamicRecordSizingDisabled: true}
	if g.http2 {
		config.NextProtos = []string{"h2"}
	}
	conn = tls.Client(conn, config)
	in.Reset(conn)
	return conn, nil
}

// readHeaders gives the length of the body that follows them.
func readHeaders(in *bufio.Reader) (length int, err error) {
	for {
		line, err := in.ReadSlice('\n')
		if name, value, _ := bytes.Cut(line, []byte(":")); bytes.EqualFold(name, []byte("Content-Length")) {
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
		}
		if err != nil || len(line) <= len("\r\n") {
			return length, err
		}
	}
}

// exchange accepts only a 200 with a body of the given size.
func exchange(conn io.Writer, in *bufio.Reader, request []byte, size int) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	line, err := in.ReadSlice('\n')
	if err == nil && !bytes.Contains(line, []byte(" 200")) {
		return fmt.Errorf("the reply is %q", line)
	}
	length := 0
	if err == nil {
		length, err = readHeaders(in)
	}
	switch {
	case err != nil:
		return err
	case length != size:
		return fmt.Errorf("the reply declares %d bytes, not %d", length, size)
	}
	_, err = in.Discard(size)
	return err
}
