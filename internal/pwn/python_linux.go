package pwn

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/remit/remit/internal/fspath"
)

// noPwntools is the exit code of pickPython when it finds none.
const noPwntools = 97

// pickPython runs its input with the first of its arguments that has pwntools. It does so
// inside the box, since a virtual environment may lie where blocks can write.
const pickPython = `for python; do
"$python" -c 'import sys, importlib.util as u; del sys.path[0]; sys.exit(sys.version_info < (3, 9) or not u.find_spec("pwnlib"))' </dev/null 2>/dev/null &&
exec "$python" -u -X utf8 -c 'import sys; del sys.path[0]; exec(compile(sys.stdin.read(), "<remit>", "exec"), {})'
done; exit 97`

// pythons lists the interpreters that may have pwntools, in the user's order.
func (f Folder) pythons() (found []string) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if venv := os.Getenv("VIRTUAL_ENV"); venv != "" {
		dirs = slices.Insert(dirs, 0, filepath.Join(venv, "bin"))
	}
	if pwn, ok := f.lookPath("pwn"); ok { // pipx links it from an environment of its own
		dirs = append(dirs, filepath.Dir(fspath.Resolve(pwn)))
	}
	for _, dir := range append(dirs, "/usr/bin") {
		python := filepath.Join(dir, "python3")
		if !f.steers(python) {
			python = filepath.Join(fspath.Resolve(dir), "python3")
		}
		if filepath.IsAbs(dir) && exists(python) && !slices.Contains(found, python) {
			found = append(found, python)
		}
	}
	return found
}

// installations are what those interpreters need to read, since the box hides the user's home.
// An environment in the folder has no say, so the usual places of its Python are always shown.
func (f Folder) installations(pythons []string, home string) []string {
	paths, _ := filepath.Glob(filepath.Join(home, ".local/lib/python3*"))
	paths = append(paths, filepath.Join(home, ".local/share/uv/python"), filepath.Join(home, ".pyenv/versions"))
	for _, python := range slices.DeleteFunc(slices.Clone(pythons), f.steers) {
		for _, program := range []string{python, fspath.Resolve(python)} {
			prefix := filepath.Dir(filepath.Dir(program))
			if config := filepath.Join(prefix, "pyvenv.cfg"); prefix != home && !f.steers(config) && exists(config) {
				paths = append(paths, prefix)
			} else if prefix != "/usr" && prefix != "/usr/local" {
				for _, part := range []string{"bin", "lib", "shims", "libexec", "version", "versions"} { // the last four are pyenv's
					paths = append(paths, filepath.Join(prefix, part))
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !filepath.IsAbs(path) || f.steers(path) || !exists(path) })
}
