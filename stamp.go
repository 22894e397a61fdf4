package remit

import (
	"errors"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// fileFacts are a file's size, permissions and time.
type fileFacts [3]int64

func factsOf(root *os.Root, name string) (fileFacts, bool) {
	info, err := root.Stat(name)
	if err != nil {
		return fileFacts{}, false
	}
	return fileFacts{info.Size(), int64(info.Mode().Perm()), info.ModTime().UnixNano()}, true
}

func (f fileFacts) modified() time.Time { return time.Unix(0, f[2]) }

// stamp is a hash of the facts and the file's name. An edit changes it.
func (f fileFacts) stamp(name []byte) uint64 {
	stamp := uint64(crc32.ChecksumIEEE(name))
	for _, n := range f {
		stamp = mix(stamp, n)
	}
	return stamp
}

func mix(stamp uint64, n int64) uint64 {
	stamp = (stamp ^ uint64(n)) * 0x9e3779b97f4a7c15
	return stamp ^ stamp>>32
}

// stampFile gives 0 for a file that is missing.
func stampFile(root *os.Root, name string) uint64 {
	if facts, ok := factsOf(root, name); ok {
		return facts.stamp([]byte(name))
	}
	return 0
}

// A statter gives a file's facts, and when its inode last changed if the system tells.
type statter func(name string) (facts fileFacts, changed int64, ok bool)

// statFolder shares the names in a large folder among all processors, in batches.
func statFolder(folder *os.Root, visit func(names []string, stat statter)) error {
	file, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer file.Close()
	stat := statsIn(folder, file)
	var listing sync.Mutex
	var workers errgroup.Group
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			for {
				listing.Lock()
				names, err := file.Readdirnames(128)
				listing.Unlock()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				visit(names, stat)
				runtime.Gosched() // for a write that goes on meanwhile
			}
		})
	}
	return workers.Wait()
}
