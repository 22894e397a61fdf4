package text

import "testing"

func TestCharacterStart(t *testing.T) {
	for i, want := range []int{0, 1, 1, 1, 1, 5, 5, 7} {
		if got := CharacterStart("a😀é", i); got != want {
			t.Errorf("offset %d moves to %d, want %d", i, got, want)
		}
	}
}
