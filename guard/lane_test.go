package guard

import (
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/testsite"
)

func TestAConnectionGoesOnAfterACutAndCanBeCutAgain(t *testing.T) {
	arrived := make(chan struct{}, 1)
	site := testsite.HTTP(t, testsite.Inside, nil, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			arrived <- struct{}{}
			<-r.Context().Done()
		}
		fmt.Fprint(w, r.URL.Path)
	})
	root := site.URL("app.test")
	r := newRig(t, remit.Config{}, root)
	conn, token := r.dial()
	get := func(path string) answered {
		return conn.ask("GET " + root + path + " HTTP/1.1\r\nHost: app.test\r\n" + token + "\r\n")
	}
	for range 2 {
		equal(t, "before a cut", get("/before").body, "/before")
		cut := make(chan answered, 1)
		go func() { cut <- get("/slow") }()
		select {
		case <-arrived:
		case got := <-cut:
			t.Fatalf("an earlier cut hit this request: %s", got.body)
		}
		r.operate("status", "paused")
		equal(t, "the cut", (<-cut).refused, reasonPaused)
		r.operate("status", "active")
	}
	equal(t, "after the cuts", get("/after").body, "/after")

	var record []string
	for _, e := range r.entries(audit.HTTP) {
		record = append(record, fmt.Sprint(strings.Fields(string(e.Head))[1], ":", r.blob(e.ReplyBody), ":", e.Error != ""))
	}
	equal(t, "the record", strings.Join(record, " "), "/before:/before:false /slow::true /before:/before:false /slow::true /after:/after:false")
}

func TestNothingOfOneExchangeShowsInTheNext(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, nil, func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), r.Header)
		fmt.Fprint(w, len(r.Header))
	})
	root := site.URL("app.test")
	r := newRig(t, remit.Config{}, root)
	conn, token := r.dial()
	counts := []int{9, 2, 200, 0, 30, 1}
	for i, count := range counts {
		fields := ""
		for n := range count {
			fields += fmt.Sprintf("X-Field-%d: of %d\r\n", n, i)
		}
		equal(t, "fields at the target", conn.ask("GET "+root+"/ HTTP/1.1\r\nHost: app.test\r\n"+token+fields+"\r\n").body, fmt.Sprint(count))
	}
	for i, e := range r.entries(audit.HTTP) {
		heads := string(e.Head) + string(e.ReplyHead)
		equal(t, "fields on the record", fmt.Sprint(strings.Count(heads, "X-Field-"), strings.Count(heads, fmt.Sprint(": of ", i))), fmt.Sprint(2*counts[i], 2*counts[i]))
	}
}

func TestAnIdleConnectionKeepsNoHugeHead(t *testing.T) {
	const connections, size = 40, 200 << 10
	site := testsite.HTTP(t, testsite.Inside, nil, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Huge", strings.Repeat("x", size))
	})
	root := site.URL("app.test")
	r := newRig(t, remit.Config{AllowRateLimitTesting: true}, root)
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := inUse()
	for range connections {
		conn, token := r.dial()
		conn.ask("GET " + root + "/ HTTP/1.1\r\nHost: app.test\r\n" + token + "\r\n")
	}
	if kept := inUse() - before; kept > connections*size/2 {
		t.Errorf("%d idle connections keep %d KiB", connections, kept>>10)
	}
}
