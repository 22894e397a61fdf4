package remit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Glance is a quick guess at the start of [Store.Survey], for a home too large to wait for.
// It reads only the n sessions whose IDs say that they are the newest, and counts the folders.
func (st *Store) Glance(n int) (sessions []*Session, folders int, err error) {
	places, _, err := st.places()
	type dated struct {
		*place
		ms int64
	}
	order := make([]dated, len(places))
	for i := range places {
		order[i] = dated{&places[i], timeInID(places[i].id)}
	}
	slices.SortFunc(order, func(a, b dated) int {
		if a.ms != b.ms {
			return cmp.Compare(b.ms, a.ms)
		}
		return strings.Compare(a.id, b.id)
	})
	for _, p := range order[:min(n, len(order))] {
		if s, err := st.read(*p.place, nil); err == nil {
			sessions = append(sessions, s)
		}
	}
	slices.SortStableFunc(sessions, func(a, b *Session) int { return b.Created.Compare(a.Created) })
	return sessions, len(places), err
}

// timeInID gives the milliseconds that newID put in an ID, or 0 for an ID of another kind.
func timeInID(id string) int64 {
	_, rest, _ := strings.Cut(id, idMark)
	digits, _, _ := strings.Cut(rest, "-")
	if ms, err := strconv.ParseInt(digits, 36, 64); err == nil {
		return ms
	}
	return 0
}
