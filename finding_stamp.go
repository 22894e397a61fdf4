package remit

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/remit/remit/internal/staged"
)

// stampFindings adds up the stamps of the files that findingsStamp covers, so that
// a write can take out and put in those that it touches.
func stampFindings(root *os.Root) (uint64, error) {
	total := 1 + stampFile(root, summaryFile) + stampFile(root, readmeFile) // 0 is an empty index
	for _, dir := range findingDirs {
		stamp, err := stampFolder(root, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		total += stamp
	}
	return total, nil
}

// startStamp runs stampFindings beside the caller's work, since it is most of a write's
// time in a large session. The caller waits for it before it closes root.
func startStamp(root *os.Root) (wait func() (uint64, error)) {
	wait = sync.OnceValues(func() (uint64, error) { return stampFindings(root) })
	go wait() //nolint:errcheck // the caller gets the result
	return wait
}

func stampFolder(root *os.Root, dir string) (uint64, error) {
	folder, err := root.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	var total atomic.Uint64
	err = statFolder(folder, func(names []string, stat statter) {
		path, sum := append(make([]byte, 0, 256), dir+"/"...), uint64(0)
		for _, name := range onlyFindingFiles(names) {
			if facts, _, ok := stat(name); ok {
				sum += facts.stamp(append(path, name...))
			}
		}
		total.Add(sum)
	})
	return total.Load(), err
}

// stampSteps is the part of the findings' stamp that a change replaces.
func stampSteps(root *os.Root, steps []staged.Step) uint64 {
	var names []string
	for _, step := range steps {
		if isStamped(step.Path) {
			names = append(names, step.Path)
		}
	}
	var total atomic.Uint64
	inParallel(union(names), func(name string) { total.Add(stampFile(root, name)) })
	return total.Load()
}

func stampNotes(root *os.Root) uint64 { return 1 + stampFile(root, notesFile) }

func isStamped(name string) bool {
	return name == summaryFile || name == readmeFile || slices.Contains(findingDirs, path.Dir(name))
}
