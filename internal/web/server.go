// Package web is the viewer: a store's sessions in a browser, on loopback.
package web

import (
	"context"
	"embed"
	"net/http"
	"sync"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/loopback"
)

//go:embed pages/*.html static/*.css static/*.js static/*.svg
var files embed.FS

// maxForm has room for a finding's screenshots.
const maxForm = 64 << 20

type viewer struct {
	store     *remit.Store
	gate      gate
	mux       *http.ServeMux
	templates sync.Map // by page, parsed at first use
	catalog   catalog
	rankings  sync.Map // by session
	siteMaps  sync.Map // by session
	jobs      jobs
}

// ListenAndServe serves the viewer on a loopback address until ctx ends. It gives ready the
// URL to open, which holds the token and leads to the session with this ID, or for "" to the list.
func ListenAndServe(ctx context.Context, store *remit.Store, address, id string, ready func(url string) error) error {
	listener, err := store.Listeners().Listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	v := &viewer{store: store, gate: newGate(), mux: http.NewServeMux()}
	v.routes()
	defer v.jobs.close()
	if id != "" {
		v.gate.landing = sessionPath(id)
	}
	if err := ready("http://" + listener.Addr().String() + "/?token=" + v.gate.token); err != nil {
		return err
	}
	return loopback.Serve(ctx, listener, confined(loopback.SameOrigin(v.gate.before(http.MaxBytesHandler(v.mux, maxForm)))))
}
