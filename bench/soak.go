package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	soakClients = 500
	soakSamples = 100

	// The last quarter's median may be this many times the second's. The first warms up.
	flat = 1.05

	// Each client opens with this much in both directions. crypto/tls stretches a connection's buffer once, at its
	// first full record. Left to chance, that goes on for millions of requests and cannot be told from a leak.
	opening = 32 << 10
)

// A soak is a fixed number of mixed requests through one guard.
type soak struct {
	origin *origin
	proxy  *url.URL
	pid    int
	total  int64

	taken, connections, uploads atomic.Int64
	memory, descriptors         [soakSamples]float64
}

func (b *bench) soak(ctx context.Context) error {
	if b.exchanges < soakSamples {
		return fmt.Errorf("a soak needs %d exchanges or more", soakSamples)
	}
	o, caFile, _, err := b.startOrigin()
	if err != nil {
		return err
	}
	defer o.close()
	home := filepath.Join(b.dir, "soak")
	p, err := b.guardSide("remit", o, caFile, map[string]any{}).start(ctx, home)
	if err != nil {
		return err
	}
	s := &soak{origin: o, proxy: p.url, pid: p.cmd.Process.Pid, total: int64(b.exchanges)}
	progress("sending %d requests on %d connections", s.total, soakClients)
	start := time.Now()
	group, sending := errgroup.WithContext(ctx)
	for i := range soakClients {
		group.Go(func() error { return s.client(sending, i) })
	}
	err = group.Wait()
	elapsed := time.Since(start)
	peak, stopErr := p.stop()
	if err := errors.Join(err, stopErr); err != nil {
		return err
	}
	recorded, err := p.recorded()
	if err != nil {
		return err
	}
	verdict, err := output(b.remit(ctx, home, "verify"))
	if err != nil {
		return err
	}

	fmt.Printf("\nSent %d in %.0f s, %d with a body, on %d connections in all. The origin saw %d, and the log holds %d.\n",
		s.total, elapsed.Seconds(), s.uploads.Load(), s.connections.Load(), o.served.Load(), recorded)
	fmt.Printf("Peak memory: %s MiB. %s\n", figure(peak), verdict)
	memory, memoryErr := trend("Resident memory (MiB)", s.memory[:])
	descriptors, descriptorsErr := trend("Descriptors", s.descriptors[:])
	printTable([]string{"Median in quarter", "1", "2", "3", "4"}, [][]string{memory, descriptors})
	if o.served.Load() != s.total || int64(recorded) != s.total {
		err = errors.New("the counts differ")
	}
	return errors.Join(err, memoryErr, descriptorsErr)
}

// client takes requests until none is left. Every other one speaks HTTPS, and every
// fifth reconnects after about 50 requests.
func (s *soak) client(ctx context.Context, number int) error {
	secure, reconnects := number%2 == 0, number%5 == 0
	g := &generator{load: load{secure: secure}, port: s.origin.port(load{secure: secure}), proxy: s.proxy}
	host := originName + ":" + strconv.Itoa(g.port)
	base, headers := "", "Host: "+host+"\r\nUser-Agent: soak\r\n"
	if !secure {
		base, headers = "http://"+host, headers+g.authorization()
	}
	random := rand.New(rand.NewPCG(uint64(number), 0))
	in := bufio.NewReader(nil)
	var request []byte
	for s.taken.Load() < s.total {
		conn, err := g.connect(ctx, host, in, time.Now().Add(time.Minute))
		if err != nil {
			return err
		}
		s.connections.Add(1)
		for again := true; again && err == nil; again = !reconnects || random.IntN(50) > 0 {
			n := s.taken.Add(1)
			if n > s.total {
				break
			}
			size, upload := smallBody, 0
			if random.IntN(500) == 0 {
				size = largeBody / 4
			}
			if request == nil {
				size, upload = opening, opening
			} else if random.IntN(10) == 0 {
				upload = 1 + random.IntN(4*size)
			}
			if upload > 0 {
				s.uploads.Add(1)
				body := s.origin.filler[random.IntN(largeBody):][:upload]
				request = fmt.Appendf(request[:0], "POST %s/%d/item?id=%d HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s", base, size, n, headers, len(body), body)
			} else {
				request = fmt.Appendf(request[:0], "GET %s/%d/item?id=%d HTTP/1.1\r\n%s\r\n", base, size, n, headers)
			}
			_ = conn.SetDeadline(time.Now().Add(time.Minute))
			err = errors.Join(ctx.Err(), s.sample(n), exchange(conn, in, request, size))
		}
		if _ = conn.Close(); err != nil {
			return err
		}
	}
	return nil
}

// sample looks at the guard whenever another hundredth of the requests has been taken.
func (s *soak) sample(n int64) error {
	step := s.total / soakSamples
	if n%step != 0 || n/step > soakSamples {
		return nil
	}
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.pid))
	s.memory[n/step-1], s.descriptors[n/step-1] = statusMiB(s.pid, "VmRSS"), float64(len(open))
	return err
}

// trend is a table's row with the median of each quarter, and an error unless they are flat.
func trend(title string, samples []float64) (row []string, err error) {
	row = []string{title}
	var medians []float64
	for quarter := range slices.Chunk(samples, len(samples)/4) {
		medians, row = append(medians, median(quarter)), append(row, figure(median(quarter)))
	}
	if medians[3] > flat*medians[1] {
		err = fmt.Errorf("%s grew from %s to %s", strings.ToLower(title), row[2], row[4])
	}
	return row, err
}
