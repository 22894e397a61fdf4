package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"
)

func (o *origin) serveHTTP2() {
	server := http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			_, _ = w.Write(o.appendBody(make([]byte, 0, smallBody), smallBody)) // the generator checks what arrives
		}),
	}
	_ = server.Serve(o.http2) // it ends with the listener
}

// multiplexed is a generator's one HTTP/2 connection.
type multiplexed struct {
	*http.ClientConn
	g    *generator
	host string
}

func (g *generator) connectHTTP2(ctx context.Context) (multiplexed, error) {
	m := multiplexed{g: g, host: originName + ":" + strconv.Itoa(g.port)}
	transport := http.Transport{
		Protocols: new(http.Protocols), DisableCompression: true,
		DialTLSContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return g.connect(ctx, m.host, bufio.NewReader(nil), time.Time{})
		},
	}
	transport.Protocols.SetHTTP2(true)
	var err error
	m.ClientConn, err = transport.NewClientConn(ctx, "https", m.host)
	return m, err
}

func (m multiplexed) work(ctx context.Context, until time.Time) (took []float64, err error) {
	ctx, cancel := context.WithDeadline(ctx, until.Add(30*time.Second))
	defer cancel()
	for len(took) == 0 || time.Now().Before(until) {
		start := time.Now()
		if err := m.exchange(ctx); err != nil {
			return nil, err
		}
		took = append(took, milliseconds(time.Since(start)))
	}
	return took, nil
}

func (m multiplexed) exchange(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("https://%s/item?id=%d", m.host, m.g.sent.Add(1)), nil)
	if err != nil {
		return err
	}
	reply, err := m.RoundTrip(request)
	if err != nil {
		return err
	}
	size, err := io.Copy(io.Discard, reply.Body)
	if reply.StatusCode != http.StatusOK || reply.ProtoMajor != 2 || int(size) != m.g.size {
		err = errors.Join(fmt.Errorf("the reply is %s %s, with %d bytes", reply.Proto, reply.Status, size), err)
	}
	return errors.Join(err, reply.Body.Close())
}
