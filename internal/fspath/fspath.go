// Package fspath tells where paths lead.
package fspath

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is dir, or lies below it. Both must be clean.
func Within(dir, path string) bool {
	const separator = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

// Resolve follows links, in a path that exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
