package remit

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/remit/remit/internal/durable"
)

// IsSecretHeader reports whether a header's value is sealed, going by its name.
func IsSecretHeader(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(secretHeaderWords, func(word string) bool { return strings.Contains(name, word) })
}

var secretHeaderWords = []string{
	"auth", "bearer", "bypass", "cookie", "credential", "csrf", "jwt", "key", "pass", "secret", "session", "signature", "token", "xsrf",
}

// These headers say where a request goes or ends, so only the request sets them.
var framingHeaders = []string{
	"connection", "content-encoding", "content-length", "expect", "host", "keep-alive",
	"proxy-connection", "te", "trailer", "transfer-encoding", "upgrade",
}

func checkHeaders(headers map[string]string) (problems []error) {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lower := strings.ToLower(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			// Only its start: a whole header line may have been given as the name.
			start, _, _ := strings.Cut(name, ":")
			problems = append(problems, fmt.Errorf("header name %q may hold only letters, digits and marks such as '-'", start))
		case slices.Contains(framingHeaders, lower):
			problems = append(problems, fmt.Errorf("header %s says where a request goes or ends, so it cannot be set for all requests", name))
		case !httpguts.ValidHeaderFieldValue(headers[name]):
			problems = append(problems, fmt.Errorf("the value of header %s holds a line break or another control character", name))
		case seen[lower]:
			problems = append(problems, fmt.Errorf("header %s is given twice, in different letter case", name))
		}
		seen[lower] = true
	}
	return problems
}

// The home's config is shared with Pensar Apex, which keeps its API keys there.
const homeConfigName = "config.json"

type homeConfig struct {
	DefaultHeaders map[string]string `json:"defaultHeaders"`
	Others         object            `json:",embed"`
}

// DefaultHeaders gives the headers that a new session copies unless it has its
// own. Their values are in plaintext: see [IsSecretHeader] before showing one.
func (st *Store) DefaultHeaders() (map[string]string, error) {
	c, err := st.readHomeConfig()
	return c.DefaultHeaders, err
}

// SetDefaultHeader sets one of the default headers. Existing sessions keep theirs.
func (st *Store) SetDefaultHeader(name, value string) error {
	if problems := checkHeaders(map[string]string{name: value}); problems != nil {
		return invalidf("%w", errors.Join(problems...))
	}
	return st.editDefaultHeaders(func(headers map[string]string) error {
		deleteFold(headers, name)
		headers[name] = value
		return nil
	})
}

// UnsetDefaultHeader removes one of the default headers.
func (st *Store) UnsetDefaultHeader(name string) error {
	return st.editDefaultHeaders(func(headers map[string]string) error {
		if !deleteFold(headers, name) {
			return notFoundf("there is no default header %q", name)
		}
		return nil
	})
}

// deleteFold deletes a key in any letter case, and reports whether it was there.
func deleteFold[V any](m map[string]V, key string) bool {
	size := len(m)
	maps.DeleteFunc(m, func(k string, _ V) bool { return strings.EqualFold(k, key) })
	return len(m) < size
}

func (st *Store) readHomeConfig() (homeConfig, error) {
	var c homeConfig
	path := filepath.Join(st.home, homeConfigName)
	data, err := readFile(path, nil)
	if err == nil && len(data) > 0 {
		err = unmarshalFile(data, &c)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, fmt.Errorf("cannot read the default headers in %s: %w", path, err)
	}
	if c.DefaultHeaders == nil {
		c.DefaultHeaders = map[string]string{}
	}
	return c, nil
}

func (st *Store) editDefaultHeaders(edit func(map[string]string) error) error {
	edited := func() ([]byte, error) {
		c, err := st.readHomeConfig()
		if err != nil {
			return nil, err
		}
		if err := edit(c.DefaultHeaders); err != nil {
			return nil, err
		}
		return encodeFile(c)
	}
	if _, err := edited(); err != nil { // before the lock leaves a trace
		return err
	}
	if err := os.MkdirAll(st.ownDir(), durable.DirMode); err != nil {
		return err
	}
	unlock, err := durable.Lock(filepath.Join(st.ownDir(), "config.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	data, err := edited()
	if err != nil {
		return err
	}
	home, err := durable.OpenDir(st.home)
	if err != nil {
		return err
	}
	defer home.Close()
	durable.Sweep(home, ".") // a stray copy could outlive a secret header in it
	return durable.WriteFile(home, homeConfigName, data)
}
