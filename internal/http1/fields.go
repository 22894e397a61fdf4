// Package http1 reads and writes HTTP/1 messages without tidying them: what is
// not changed goes out byte for byte as it came in.
package http1

import (
	"slices"
	"strings"
)

// Field is one header line.
type Field struct {
	Name, Value string
	raw         string // the line as it came, with its ending
}

// Fields are header lines in their order, with their case and duplicates.
type Fields []Field

// Is reports whether the field has this name, in any case.
func (f *Field) Is(name string) bool {
	return len(f.Name) == len(name) && strings.EqualFold(f.Name, name)
}

// Room gives no fields and the room for this many, in the memory of these if that is enough.
func (fs Fields) Room(count int) Fields { return slices.Grow(fs[:0], count) }

func (fs Fields) index(name string) int {
	for i := range fs {
		if fs[i].Is(name) {
			return i
		}
	}
	return -1
}

// Get returns the first value of a field, or "".
func (fs Fields) Get(name string) string {
	if i := fs.index(name); i >= 0 {
		return fs[i].Value
	}
	return ""
}

// List returns every value of a field as one comma-separated list.
func (fs Fields) List(name string) string {
	var values []string
	for i := range fs {
		if fs[i].Is(name) {
			values = append(values, fs[i].Value)
		}
	}
	return strings.Join(values, ", ")
}

// Has reports whether a field is present, even with no value.
func (fs Fields) Has(name string) bool { return fs.index(name) >= 0 }

// HasToken reports whether a comma-separated field lists token.
func (fs Fields) HasToken(name, token string) bool {
	for item := range strings.SplitSeq(fs.List(name), ",") {
		if strings.EqualFold(strings.TrimSpace(item), token) {
			return true
		}
	}
	return false
}

// Set gives a field one value, in the place of its first line or else at the end.
func (fs *Fields) Set(name, value string) {
	i := fs.index(name)
	if i < 0 {
		*fs = append(*fs, Field{Name: name, Value: value})
		return
	}
	first := Field{Name: (*fs)[i].Name, Value: value}
	fs.Del(name)
	*fs = slices.Insert(*fs, i, first)
}

// Del removes every line of a field.
func (fs *Fields) Del(name string) {
	*fs = slices.DeleteFunc(*fs, func(f Field) bool { return f.Is(name) })
}

// Append writes the lines and the empty one that ends them.
func (fs Fields) Append(b []byte) []byte { return append(fs.appendLines(b), crlf...) }

func (fs Fields) appendLines(b []byte) []byte {
	for i := range fs {
		if f := &fs[i]; f.raw != "" {
			b = append(b, f.raw...)
		} else {
			b = append(append(append(append(b, f.Name...), ": "...), f.Value...), crlf...)
		}
	}
	return b
}
