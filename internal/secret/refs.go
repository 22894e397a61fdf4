package secret

import (
	"bytes"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/remit/remit/internal/text"
)

const (
	refPrefix = "cred_"
	refDigits = 16
	// fieldStart is where the field's name begins in a reference.
	fieldStart = len(refPrefix) + refDigits + len("_")
)

// FindRefs gives the start and end of everything shaped like a reference,
// cred_<16 hex>_<field>. Letters and digits that follow one look like more of
// its field: [KnownRef] tells them apart.
func FindRefs(b []byte) [][2]int {
	var found [][2]int
	for at := 0; ; {
		// Searching from the underscore is quicker: it is far rarer than a c.
		i := bytes.IndexByte(b[at:], '_')
		if i < 0 {
			return found
		}
		at += i + 1
		start := at - len(refPrefix)
		if start < 0 || !startsRef(b[start:]) {
			continue
		}
		end := start + fieldStart + 1
		for end < len(b) && text.IsAlphanumeric(b[end]) && !startsRef(b[end:]) {
			end++
		}
		found, at = append(found, [2]int{start, end}), end
	}
}

func startsRef(b []byte) bool {
	if len(b) <= fieldStart || string(b[:len(refPrefix)]) != refPrefix {
		return false
	}
	for _, c := range b[len(refPrefix) : fieldStart-1] {
		if (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return b[fieldStart-1] == '_' && text.IsAlphanumeric(b[fieldStart]) && !bytes.HasPrefix(b[fieldStart:], []byte(refPrefix))
}

// KnownRef gives the longest reference in secrets that a find of [FindRefs] starts with.
func KnownRef(secrets map[string]string, found []byte) (ref string, ok bool) {
	const longestRef = 256
	for end := min(len(found), longestRef); end > fieldStart; end-- {
		if _, ok := secrets[string(found[:end])]; ok {
			return string(found[:end]), true
		}
	}
	return "", false
}

// Expand gives secrets together with every reference that a Scrubber derives
// from them, so that what it replaced can be put back. A derived reference is
// its secret's own with a suffix: PartN for a cookie's value or a header's
// token, and B64 and two characters for a stretch of base64.
func Expand(secrets map[string]string) map[string]string {
	all := map[string]string{}
	for _, p := range patternsOf(secrets) {
		all[p.ref] = p.text
	}
	maps.Copy(all, secrets)
	return all
}

// pattern is a text to hide, and what to put in its place.
type pattern struct {
	text, ref string
	base64    bool
}

// patternsOf lists what to hide, each text once, under its plainest reference.
func patternsOf(secrets map[string]string) []pattern {
	var all []pattern
	seen := map[string]bool{}
	add := func(p pattern) {
		if !seen[p.text] && !Ordinary(p.text) {
			seen[p.text] = true
			all = append(all, p)
		}
	}
	refs := slices.Sorted(maps.Keys(secrets))
	for _, ref := range refs {
		add(pattern{text: secrets[ref], ref: ref})
	}
	for _, ref := range refs {
		for i, part := range parts(secrets[ref]) {
			add(pattern{text: part, ref: ref + "Part" + strconv.Itoa(i+1)})
		}
	}
	for _, p := range slices.Clone(all) {
		for shift := range 3 {
			ref := p.ref + "B64" + strconv.Itoa(shift)
			add(pattern{base64Core(base64.RawStdEncoding, p.text, shift), ref + "s", true})
			add(pattern{base64Core(base64.RawURLEncoding, p.text, shift), ref + "u", true})
		}
	}
	return all
}

// base64Core gives the characters that depend on text alone, when it is encoded after shift other bytes.
func base64Core(encoding *base64.Encoding, text string, shift int) string {
	encoded := encoding.EncodeToString(append(make([]byte, shift), text...))
	return encoded[(8*shift+5)/6 : 8*(shift+len(text))/6]
}

// parts gives the pieces of a secret that are of use alone: the token after a
// scheme such as Bearer, the password in a Basic token, and cookies' values.
func parts(secret string) []string {
	found := []string{strings.TrimSpace(secret)}
	if words := strings.Fields(secret); len(words) == 2 {
		switch scheme, token := strings.ToLower(words[0]), words[1]; {
		case scheme == "basic":
			pair, _ := base64.StdEncoding.DecodeString(token)
			_, password, _ := strings.Cut(string(pair), ":")
			found = append(found, token, password)
		case scheme == "bearer" || scheme == "token" || !strings.Contains(scheme, "=") && isTokenLike(token):
			found = append(found, token)
		}
	}
	for cookie := range strings.FieldsFuncSeq(secret, func(r rune) bool { return r == ';' || r == ' ' }) {
		_, value, _ := strings.Cut(cookie, "=")
		if value = strings.Trim(value, `",`); isTokenLike(value) {
			decoded, _ := url.PathUnescape(value)
			found = append(found, value, decoded)
		}
	}
	found = slices.DeleteFunc(found, func(part string) bool { return part == secret || part == "" })
	return slices.Compact(found)
}

// isTokenLike tells a session's value from a setting such as en-US, which pages are full of.
func isTokenLike(value string) bool {
	const settingLength = 10
	mixed := strings.ContainsAny(value, digits) && strings.Trim(value, digits+".-") != ""
	return mixed || len(value) > settingLength
}
