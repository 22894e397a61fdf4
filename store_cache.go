package remit

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/remit/remit/internal/durable"
)

const (
	// With fewer new rows than this, rewriting a cache costs more than it saves.
	worthCaching = 200
	// A file younger than this could change again and keep its modification time.
	clockGrain = 2 * time.Second
)

// writeCache writes nothing in a home that remit has never written to.
func (st *Store) writeCache(name string, data []byte) {
	if own, err := os.OpenRoot(st.ownDir()); err == nil {
		defer own.Close()
		_ = durable.WriteFile(own, name, data) // without it, work is only slower
	}
}

// dropCaches keeps a removed session's name and targets from lingering.
func (st *Store) dropCaches() error {
	return errors.Join(os.RemoveAll(filepath.Join(st.ownDir(), listCacheName)), os.RemoveAll(filepath.Join(st.ownDir(), nameCacheName)))
}
