package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/internal/secret"
)

// outgoing is a request twice: as the target gets it, and as the log shows it.
type outgoing struct {
	route      route
	request    *http1.Request
	head, body []byte

	shownHead, shownBody []byte // with references in place of secrets
	added                []string

	cookies map[string]string // what a reference to cookies stands for here, less the tool's own
}

// prepare adds what the session puts on a request, and puts in the secrets that may go there.
func (k *keyring) prepare(req *request, body []byte, to recipient, in *scratch) (outgoing, error) {
	role, err := k.role(req.route.role)
	if err != nil {
		return outgoing{}, refuse(reasonCredential, err.Error(), "remit cred add")
	}
	fields := append(in.sent.Room(len(req.Fields)+len(k.headers)+2), req.Fields...)
	in.sent = *req.Request
	in.sent.Fields = fields
	out := outgoing{route: req.route, request: &in.sent, body: body}
	if to.foreign {
		out.route.role = ""
	}
	if to.pass.standing != supportHost {
		out.keepReadable(k.scrubber != nil)
	}
	if role != nil && role.belongsAt(to) {
		out.addRole(k, role)
	}
	if to.pass.standing == targetHost && !to.foreign {
		out.addSessionHeaders(k, role)
	}
	out.head = in.sentHead.fill(in.sent.Append)
	out.shownHead, out.shownBody = out.head, body
	if to.pass.standing == supportHost {
		return out, nil
	}
	return out, out.putSecretsIn(k, to)
}

// keepReadable drops the offers that would take later traffic out of the guard's sight.
// A server then answers as it does to any client without them.
func (o *outgoing) keepReadable(hasSecrets bool) {
	if o.request.HasToken("Upgrade", "h2c") {
		o.request.Del("Upgrade")
		o.request.Del("HTTP2-Settings")
		o.request.Del("Connection")
	}
	if hasSecrets { // messages that are compressed one by one are not searched
		o.request.Del("Sec-WebSocket-Extensions")
		o.request.Del("Grpc-Accept-Encoding")
	}
}

func (o *outgoing) addRole(k *keyring, c *credential) {
	for _, name := range slices.Sorted(maps.Keys(c.Tokens.CustomHeaders)) {
		o.offer(k, name, c.Tokens.CustomHeaders[name])
	}
	if token := cmp.Or(c.Tokens.BearerToken, c.Tokens.SessionToken); token != "" {
		if !strings.HasPrefix(strings.ToLower(k.secrets[token]), "bearer ") {
			token = "Bearer " + token
		}
		o.offer(k, "Authorization", token)
	}
	if c.Tokens.Cookies != "" {
		o.offer(k, "Cookie", c.Tokens.Cookies)
	}
}

func (o *outgoing) addSessionHeaders(k *keyring, role *credential) {
	for _, f := range k.headers {
		identifies := f.Is("Authorization") || f.Is("Cookie")
		switch {
		case o.route.role == Nobody && (identifies || secret.FindRefs([]byte(f.Value)) != nil):
		case role != nil && cmp.Or(k.holder(f.Value), role) != role: // it refers to another role's secret
		case identifies || role != nil && role.hasHeader(f): // the tool's own wins, and then the role's
			o.offer(k, f.Name, f.Value)
		default:
			o.set(f.Name, f.Value)
		}
	}
}

func (c *credential) hasHeader(f http1.Field) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.Tokens.CustomHeaders)), f.Is)
}

func (o *outgoing) set(name, value string) {
	o.request.Set(name, value)
	if !slices.Contains(o.added, name) {
		o.added = append(o.added, name)
	}
}

// offer adds a token unless the tool sent its own: a tampered one must not be rescued by a good one.
func (o *outgoing) offer(k *keyring, name, value string) {
	if !o.request.Has(name) {
		o.set(name, value)
		return
	}
	if !strings.EqualFold(name, "Cookie") {
		return
	}
	var present []string
	for _, f := range o.request.Fields {
		if f.Is("Cookie") {
			present = append(present, f.Value)
		}
	}
	sent := strings.Join(present, "; ")
	if missing := cookiesNotIn(k.reveal(sent, verbatim), k.reveal(value, verbatim)); missing != "" {
		if o.cookies == nil {
			o.cookies = map[string]string{}
		}
		o.cookies[value] = missing
		o.set(name, sent+"; "+value)
	}
}

func cookiesNotIn(sent, stored string) string {
	name := func(cookie string) string {
		name, _, _ := strings.Cut(cookie, "=")
		return strings.TrimSpace(name)
	}
	var missing []string
	for cookie := range strings.SplitSeq(stored, ";") {
		sameName := func(other string) bool { return name(other) == name(cookie) }
		if name(cookie) != "" && !slices.ContainsFunc(strings.Split(sent, ";"), sameName) {
			missing = append(missing, strings.TrimSpace(cookie))
		}
	}
	return strings.Join(missing, "; ")
}
