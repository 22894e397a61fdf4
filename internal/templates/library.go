package templates

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/remit/remit/internal/bounded"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/text"
)

// ErrName means that a template needs another name.
var ErrName = errors.New("cannot save a template as")

// A Library is the built-in templates, and those that a user keeps in a folder.
type Library struct{ dir string }

// In gives the library of a home folder.
func In(home string) Library { return Library{filepath.Join(home, "remit", "templates")} }

// Names lists the templates, sorted.
func (l Library) Names() (names []string) {
	own, _ := fs.Glob(os.DirFS(l.dir), "*.yaml") // only a bad pattern fails
	shipped, _ := fs.Glob(builtin, "builtin/*.yaml")
	for _, file := range append(own, shipped...) {
		if name := strings.TrimSuffix(filepath.Base(file), ".yaml"); isName(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Get finds a template by its name, in any letter case.
func (l Library) Get(name string) (t Template, err error) {
	folded := fold(name)
	if !slices.Contains(l.Names(), folded) {
		return t, fmt.Errorf("there is no template %q: choose from %s", name, strings.Join(l.Names(), ", "))
	}
	path := ""
	data, err := builtin.ReadFile("builtin/" + folded + ".yaml")
	if err != nil {
		path = filepath.Join(l.dir, folded+".yaml")
		data, err = bounded.ReadFile(path)
	}
	if err == nil {
		data, err = text.Decode(data)
	}
	if err == nil {
		t, err = parse(data)
	}
	if err != nil {
		return t, fmt.Errorf("template %s: %w", cmp.Or(path, folded), err)
	}
	t.Name, t.Path, t.Source = folded, path, string(data)
	return t, nil
}

// Save keeps a template's source under a name. One of that name is an error, unless replace is set.
func (l Library) Save(name string, source []byte, replace bool) (Template, error) {
	name = fold(name)
	_, notBuiltin := fs.Stat(builtin, "builtin/"+name+".yaml")
	switch {
	case !isName(name):
		return Template{}, fmt.Errorf("%w %q: use up to 64 letters, digits, hyphens and underscores", ErrName, name)
	case notBuiltin == nil:
		return Template{}, fmt.Errorf("%w %q: that one is built in, so choose another name", ErrName, name)
	case !replace && slices.Contains(l.Names(), name):
		return Template{}, fmt.Errorf("%w %q: there is one already, so choose another name, or replace it with --force", ErrName, name)
	}
	root, err := durable.OpenDir(l.dir)
	if err != nil {
		return Template{}, err
	}
	defer root.Close()
	if err := durable.WriteFile(root, name+".yaml", source); err != nil {
		return Template{}, err
	}
	return l.Get(name)
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func isName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}
