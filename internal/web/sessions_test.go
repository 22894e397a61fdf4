package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/remit/remit"
)

func TestALargeHomeShowsItsNewestBeforeAllAreRead(t *testing.T) {
	f := &fixture{T: t}
	store, err := remit.Open(t.TempDir())
	f.check(err)
	plant := func(id, name string, created int64) {
		dir := filepath.Join(store.Home(), "sessions", id)
		f.check(os.MkdirAll(dir, 0o700))
		f.check(os.WriteFile(filepath.Join(dir, "session.json"),
			fmt.Appendf(nil, `{"id":%q,"name":%q,"targets":["a.test"],"time":{"created":%d}}`, id, name, created), 0o600))
	}
	for i := range manySessions {
		created := 1e12 + int64(i)
		plant(fmt.Sprintf("ci%d-ses_%s-0a", i%7, strconv.FormatInt(created, 36)), fmt.Sprint("Nightly ", i), created)
	}
	plant("renamed", "Latest", 2e12)

	v := &viewer{store: store, gate: newGate(), mux: http.NewServeMux()}
	v.routes()
	wantPage := func(path, part, first string, stale bool) {
		t.Helper()
		request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Remit-Part", part)
		v.mux.ServeHTTP(reply, request)
		page := reply.Body.String()
		_, rows, _ := strings.Cut(page, `/live"><b>`)
		if !strings.HasPrefix(rows, first+"<") || !strings.Contains(page, "1 to 50 of 1,001") || strings.Contains(page, "data-then") != stale {
			t.Errorf("want %s first, and stale to be %t:\n%s", first, stale, page)
		}
	}
	wantPage("/", "", "Nightly 999", true)
	wantPage("/?page=1", "1", "Latest", false)
	wantPage("/", "", "Latest", true)
}
