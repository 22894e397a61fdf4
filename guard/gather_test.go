package guard

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit/internal/http1"
)

// The race detector does the finding here.
func TestATrailerMayComeJustAsGatheringEnds(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		head := http1.NewResponse("HTTP/2", http.StatusOK)
		head.Length = http1.Chunked
		head.Set("trailer", "Grpc-Status")
		late := func() http1.Fields {
			time.Sleep(10 * gatherFor)
			return http1.Fields{{Name: "grpc-status", Value: "0"}}
		}
		_ = answerStream(w, &reply{Response: head, body: source{strings.NewReader("hello"), late}}, r.Method)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	resp, err := server.Client().Get(server.URL)
	check(t, err)
	defer resp.Body.Close()
	body := string(must(io.ReadAll(resp.Body)))
	equal(t, "the reply", fmt.Sprint(body, resp.Trailer.Values("Grpc-Status")), "hello[0]")
}
