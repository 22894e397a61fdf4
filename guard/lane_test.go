package guard

import (
	"fmt"
	"net/http"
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
