package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/remit/remit/internal/fspath"
)

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return fspath.Within(dir, path) })
}

// outermost leaves out the folders that lie in another.
func outermost(dirs []string) (outer []string) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !withinAny(outer, dir) {
			outer = append(outer, dir)
		}
	}
	return outer
}

// stepsWithin lists every folder, link and file below dir that is passed on the way to the paths.
func stepsWithin(dir string, paths []string) (steps []string) {
	seen := map[string]bool{}
	var walk func(at, path string)
	walk = func(at, path string) {
		if filepath.IsAbs(path) {
			at = "/"
		}
		for name := range strings.SplitSeq(path, "/") {
			step := filepath.Join(at, name)
			if _, err := os.Lstat(step); err == nil && !seen[step] {
				if seen[step] = true; step != dir && fspath.Within(dir, step) {
					steps = append(steps, step)
				}
				if target, err := os.Readlink(step); err == nil {
					walk(at, target)
				}
			}
			at = fspath.Resolve(step)
		}
	}
	for _, path := range paths {
		walk("/", path)
	}
	slices.Sort(steps)
	return steps
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, fspath.Resolve(path))
	}
	return resolved
}
