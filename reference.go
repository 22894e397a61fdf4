package remit

import (
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/remit/remit/internal/text"
)

// A reference stands for a secret: cred_<16 hex digits>_<letters and digits>.
// No encoding changes it.
const (
	refPrefix = "cred_"
	refIDLen  = len(refPrefix) + 16
)

func isRefID(s string) bool {
	return len(s) == refIDLen && strings.HasPrefix(s, refPrefix) && isHex(s[len(refPrefix):])
}

func isRef(s string) bool {
	return len(s) > refIDLen+1 && isRefID(s[:refIDLen]) && s[refIDLen] == '_' && alphanumeric(s[refIDLen+1:]) == s[refIDLen+1:]
}

func alphanumeric(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && text.IsAlphanumeric(byte(r)) {
			return r
		}
		return -1
	}, s)
}

// refFor names the secret in a field of owner: a credential's ID or a config key.
func (s *Session) refFor(owner, field string) string {
	plain := alphanumeric(field)
	if !isRefID(owner) || plain != field { // X-Key and XKey must not meet
		owner = credentialID(s.ID, owner, field)
	}
	if plain == "" {
		plain = "secret"
	}
	return owner + "_" + plain
}

// eachSecret replaces each secret of the session with what visit makes of it.
// This is the one list of where secrets live.
func (s *Session) eachSecret(visit func(ref, value string) string) {
	in := func(owner string) func(field, value string) string {
		return func(field, value string) string { return visit(s.refFor(owner, field), value) }
	}
	c := &s.Config
	for i, target := range s.Targets {
		if strings.Contains(target, "@") {
			s.Targets[i] = mapUserinfo(target, func(v string) string { return in("targets."+strconv.Itoa(i))("password", v) })
		}
	}
	mapValues(c.Headers, func(name, value string) string {
		if IsSecretHeader(name) || isRef(value) {
			return in("headers")(name, value)
		}
		return value
	})
	for i := range c.AuthCredentials {
		c.AuthCredentials[i].eachSecret(in(c.AuthCredentials[i].ID))
	}
	c.UpstreamProxy = mapUserinfo(c.UpstreamProxy, func(v string) string { return in("upstreamProxy")("password", v) })
	c.RateLimiter = mapUserinfo(c.RateLimiter, func(v string) string { return in("rateLimiter")("password", v) })
	for key, value := range c.apex {
		if isSecret := apexSecrets(key); isSecret != nil {
			c.apex[key] = mapLeaves(value, key, "", func(path, name, leaf string) string {
				if !isSecret(name) {
					return leaf
				}
				return in(path)(name, leaf)
			})
		}
	}
}

// cutUserinfo splits a URL around its user and password, with or without a scheme.
func cutUserinfo(rawURL string) (scheme, userinfo, rest string) {
	rest = rawURL
	if i := strings.Index(rest, "://"); i >= 0 && !strings.ContainsAny(rest[:i], "/?#@") {
		scheme, rest = rest[:i+3], rest[i+3:]
	}
	authority := rest
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		authority = rest[:end]
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		return scheme, rest[:at], rest[at+1:]
	}
	return scheme, "", rest
}

// mapUserinfo replaces the secret in a URL: its password, or a user that stands
// alone, which is a token.
func mapUserinfo(rawURL string, visit func(secret string) string) string {
	scheme, userinfo, rest := cutUserinfo(rawURL)
	user, secret := "", strings.TrimSuffix(userinfo, ":")
	if name, password, _ := strings.Cut(userinfo, ":"); password != "" {
		user, secret = name+":", password
	}
	if secret = unescape(secret); secret == "" {
		return rawURL
	}
	if mapped := visit(secret); mapped != secret {
		return scheme + user + mapped + "@" + rest
	}
	return rawURL
}

// unescape takes a stray percent sign as written.
func unescape(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}
