// Package redact hides the cookies and tokens that a target handed out.
package redact

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/remit/remit/internal/text"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// A Redactor hides what would let a reader into an account: the cookies and tokens that a
// target handed out, which no vault knows. It remembers them, to hide their echoes too.
type Redactor struct{ seen map[string]bool }

// New gives a Redactor that has seen nothing.
func New() *Redactor { return &Redactor{seen: map[string]bool{}} }

// In each pattern, the last group that matched is the secret.
type patterns struct {
	afterName, afterWeakName, afterHeaderName, scheme, cookie, tagValue *regexp.Regexp
	anywhere                                                            map[string]*regexp.Regexp // by a word that every match holds
}

var secrets = sync.OnceValue(func() patterns {
	parameter := `=([^&\s"'<>;` + "`" + `][^&\s"<>;` + "`" + `]*)|%3[Dd]((?:[^&\s"<>%]|%[^2]|%2[^6])+)`
	return patterns{
		afterName: regexp.MustCompile(`^(?:` + strings.Join([]string{
			`["']?\s*(?::|=>?)\s*(?:"((?:[^"\\\n]|\\.)+)|'([^'\n]+))`, // JSON, scripts, attributes
			`\\"\s*:\s*\\"([^"\\]+)`,                                  // JSON in a JSON string
			`(?:&quot;|%22)(?::|%3[Aa])(?:&quot;([^&]+)|%22((?:[^%&\s]|%[^2]|%2[^2])+))`,
			`"\s*:\s*(?:(\d+)|\[\s*"([^\]]+)"\s*\]?)`,
			`"\r?\n(?:[\w-]+:.*\n)*\r?\n([^\r\n]+)`, // multipart
			`>([^<\n]+)</`,                          // XML
			parameter,
		}, "|") + `)`),
		afterWeakName:   regexp.MustCompile(`^(?:` + parameter + `)`),
		afterHeaderName: regexp.MustCompile(`^:[ \t]*([^\s][^\r\n]*(?:\r\n[ \t][^\r\n]*)*)`),
		scheme:          regexp.MustCompile(`^(?i:basic|bearer|digest|negotiate|ntlm|oauth|token|aws4-hmac-sha256) +`),
		cookie:          regexp.MustCompile(`(?:^|;)\s*(?:[^=;\s]+=([^;\s][^;]*)?|([^=;\s]+))`),
		tagValue:        regexp.MustCompile(`(?i)\s(?:value|content)\s*=\s*(?:"([^"]+)|'([^']+)|([^\s"'>]+))`),
		anywhere: map[string]*regexp.Regexp{
			"eyJ":         regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w.-]*[\w-])`),
			"Bearer ":     regexp.MustCompile(`Bearer ([\w.~+/=-]{16,})`),
			"@":           regexp.MustCompile(`://[^\s/:@]*:([^\s/@]+)@`),
			"PRIVATE KEY": regexp.MustCompile(`PRIVATE KEY-----(?:\s|\\n)+([\w+/=][\w+/=\s\\]+)`),
		},
	}
})

var (
	secretEndings = strings.Fields("token tokens secret password passwd passphrase apikey accesskey privatekey secretkey " +
		"sessionkey session sessionid sessid csrf xsrf jwt signature credential authorization authentication cookie " +
		"samlresponse assertion codeverifier")
	secretWords = strings.Fields("auth sid pwd pass otp totp pin")
	// weakWords are secrets in a query or a header, but ordinary in a document.
	weakWords = strings.Fields("key code sig ticket")
)

// Text hides the values of secret names, in any of the ways that heads, queries and bodies spell them.
func (r *Redactor) Text(s string) string {
	var out strings.Builder
	done := 0
	for start := 0; start < len(s); {
		end := start
		for end < len(s) && (text.IsAlphanumeric(s[end]) || strings.IndexByte("_-.[]", s[end]) >= 0) {
			end++
		}
		if strings.HasPrefix(s[end:], "%5D") { // user%5Bpassword%5D
			end += len("%5D")
		}
		if from, to, hidden := r.valueOf(s, start, end); to > from && from >= done {
			out.WriteString(s[done:from] + hidden)
			done = to
		}
		if start = max(end+1, done); start == end+1 && end+3 <= len(s) && s[end] == '%' {
			start += 2 // an escape's digits are no part of the next name
		}
	}
	s = out.String() + s[done:]
	for _, word := range slices.Sorted(maps.Keys(secrets().anywhere)) {
		if strings.Contains(s, word) {
			s = r.hideAll(secrets().anywhere[word], s)
		}
	}
	return s
}

// valueOf finds the secret that the name s[start:end] introduces, and what to show in its place.
func (r *Redactor) valueOf(s string, start, end int) (from, to int, hidden string) {
	if end-start < 3 || end == len(s) {
		return 0, 0, ""
	}
	name, before := s[start:end], s[:start]
	secret, weak := classify(name)
	if !secret && !weak {
		return 0, 0, ""
	}
	if s[end] == ':' && isHeader(name, before, secret) {
		from, to = lastGroup(secrets().afterHeaderName.FindStringSubmatchIndex(s[end:]))
		value := s[end+from : end+to]
		if quote := before[max(0, start-1):]; quote == `"` || quote == "'" || quote == "`" { // as in curl -H '…'
			value, _, _ = strings.Cut(value, quote)
		}
		return end + from, end + from + len(value), r.header(name, value)
	}
	after := secrets().afterName
	if !secret {
		after = secrets().afterWeakName
	}
	offset := end
	from, to = lastGroup(after.FindStringSubmatchIndex(s[end:]))
	if query := strings.IndexByte(s[end+from:end+to], '?'); query > 0 && strings.HasSuffix(before, ";") {
		to = from + query // a path's parameter ends with the path
	}
	if to == 0 && secret { // a form field or a meta tag, whose value may come before its name
		var tag string
		offset, tag = enclosingTag(s, start)
		from, to = lastGroup(secrets().tagValue.FindStringSubmatchIndex(tag))
	}
	return offset + from, offset + to, r.hide(s[offset+from : offset+to])
}

func classify(name string) (secret, weak bool) {
	words := strings.FieldsFunc(strings.ToLower(strings.TrimSuffix(name, "%5D")), func(c rune) bool { return !unicode.IsLetter(c) })
	if len(words) == 0 {
		return false, false
	}
	joined, last := strings.Join(words, ""), words[len(words)-1]
	secret = slices.Contains(words, "password") || strings.HasPrefix(joined, "password") || slices.Contains(secretWords, last) ||
		slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(joined, ending) })
	return secret, slices.Contains(weakWords, last) && !strings.EqualFold(name, "Sec-WebSocket-Key")
}

// isHeader tells a header from a sentence with a colon in it.
func isHeader(name, before string, secret bool) bool {
	switch strings.ToLower(name) {
	case "cookie", "set-cookie", "authorization":
		return true
	}
	before = strings.TrimRight(before, " \t")
	return strings.Contains(name, "-") && (secret || strings.HasSuffix(strings.ToLower(name), "key")) ||
		secret && (before == "" || strings.HasSuffix(before, "\n"))
}

// header keeps what a reader needs of a secret header: cookie names and attributes, and the scheme.
func (r *Redactor) header(name, value string) string {
	switch strings.ToLower(name) {
	case "cookie":
		return r.hideAll(secrets().cookie, value)
	case "set-cookie":
		pair, _, _ := strings.Cut(value, ";")
		return r.hideAll(secrets().cookie, pair) + value[len(pair):]
	}
	scheme := secrets().scheme.FindString(value)
	return scheme + r.hide(value[len(scheme):])
}

// Cookies hides only the values in Cookie and Set-Cookie lines, also as curl -v prints them.
func (r *Redactor) Cookies(s string) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		name, rest, _ := strings.Cut(line, ":")
		if header := strings.TrimLeft(name, "<> "); strings.EqualFold(header, "cookie") || strings.EqualFold(header, "set-cookie") {
			value := strings.TrimRight(rest, "\r\n")
			line = line[:len(line)-len(rest)] + r.header(header, value) + rest[len(value):]
		}
		out.WriteString(line)
	}
	return out.String()
}

func enclosingTag(s string, at int) (start int, tag string) {
	const reach = 4 << 10
	window := max(0, at-reach)
	start = window + strings.LastIndexAny(s[window:at], "<>")
	if start < window || s[start] != '<' {
		return 0, ""
	}
	tag, _, _ = strings.Cut(s[start:min(len(s), at+reach)], ">")
	return start, tag
}

func lastGroup(match []int) (from, to int) {
	for i := len(match) - 2; i >= 2; i -= 2 {
		if match[i] >= 0 {
			return match[i], match[i+1]
		}
	}
	return 0, 0
}

func (r *Redactor) hideAll(pattern *regexp.Regexp, s string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
		if from, to := lastGroup(match); to > from {
			out.WriteString(s[done:from] + r.hide(s[from:to]))
			done = to
		}
	}
	return out.String() + s[done:]
}

func (r *Redactor) hide(secret string) string {
	// A short or wordlike value, such as a language cookie's, would be found in innocent places.
	secret = strings.Trim(secret, `" .,`)
	distinctive := len(secret) >= 16 || len(secret) >= 8 && strings.ContainsAny(secret, "0123456789")
	if distinctive && !strings.ContainsAny(secret, " (<$") { // nor is a sentence, a call or a placeholder one
		r.seen[secret], r.seen[url.QueryEscape(secret)] = true, true
		if plain, err := url.PathUnescape(secret); err == nil && len(plain) >= 8 {
			r.seen[plain] = true
		}
	}
	return Mark
}

// Remember takes a value for a secret, if it is distinctive enough to be told from other text.
func (r *Redactor) Remember(secret string) { r.hide(secret) }

// Notice only remembers the secrets in s.
func (r *Redactor) Notice(s string) { r.Text(s) }

// Remembered counts the spellings of secrets that Echoes would hide.
func (r *Redactor) Remembered() int { return len(r.seen) }

// Echoes hides the secrets seen so far, whatever name they come under.
func (r *Redactor) Echoes() *strings.Replacer {
	var pairs []string
	for _, secret := range slices.Backward(slices.Sorted(maps.Keys(r.seen))) { // a secret before its prefixes
		pairs = append(pairs, secret, Mark)
	}
	return strings.NewReplacer(pairs...)
}
