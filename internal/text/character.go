package text

import "unicode/utf8"

// CharacterStart moves an offset in s back to where it cuts no character in two.
func CharacterStart(s string, i int) int {
	for limit := max(0, i-utf8.UTFMax+1); i > limit && i < len(s) && !utf8.RuneStart(s[i]); {
		i--
	}
	return i
}
