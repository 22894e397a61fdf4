package remit

import (
	"errors"
	"slices"
	"strings"
)

// Find opens the session that query names: by its ID, else by its name in any
// letter case, else by a part of its ID. Several matches are an error.
func (st *Store) Find(query string) (*Session, error) {
	p, err := st.find(query)
	if err != nil {
		return nil, err
	}
	return st.load(p)
}

// FindID is [Store.Find] without opening the session, which may be damaged.
func (st *Store) FindID(query string) (string, error) {
	p, err := st.find(query)
	return p.id, err
}

func (st *Store) find(query string) (place, error) {
	if query = strings.TrimSpace(query); query == "" {
		return place{}, invalidf("give a session's ID, a part of it, or its name")
	}
	if isID(query) {
		if p, err := st.locate(query); !errors.Is(err, ErrNotFound) {
			return p, err
		}
	}
	// A name goes before a part, but means checking every session. What holds the
	// mark of an ID is tried as a part first.
	searches := []func(string) ([]place, error){st.named, st.withPart}
	if strings.Contains(query, idMark) {
		slices.Reverse(searches)
	}
	for _, search := range searches {
		switch matches, err := search(query); {
		case err != nil:
			return place{}, err
		case len(matches) == 1:
			return matches[0], nil
		case len(matches) > 1:
			return place{}, ambiguousSession(query, matches)
		}
	}
	if strings.Contains(query, "..") && !isID(query) {
		return place{}, invalidf("%q is not a session's ID or name: an ID is one folder's name", query)
	}
	return place{}, notFoundf("no session in %s has the ID or name %q", st.home, query)
}

func (st *Store) withPart(part string) ([]place, error) {
	places, _, err := st.places()
	return slices.DeleteFunc(places, func(p place) bool { return !strings.Contains(p.id, part) || !p.hasMetadata() }), err
}

func ambiguousSession(query string, matches []place) error {
	var ids []string
	for _, p := range matches[:min(len(matches), 5)] {
		ids = append(ids, p.id)
	}
	return invalidf("%q fits %d sessions: give a whole ID, such as %s", query, len(matches), strings.Join(ids, ", "))
}
