package remit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/remit/remit/scope"
)

// Credential is one test account.
type Credential struct {
	// ID is assigned when it is empty.
	ID       string `json:"id,omitempty"`
	Role     string `json:"role,omitempty"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	LoginURL string `json:"loginUrl,omitempty"`
	APIKey   string `json:"apiKey,omitempty"`
	Tokens   Tokens `json:"tokens,omitzero"`
	// AdditionalFields are the login form's other inputs. All are secrets.
	AdditionalFields map[string]string `json:"additionalFields,omitempty"`
	// Context describes the account to an agent.
	Context      string `json:"context,omitempty"`
	GoogleSignIn bool   `json:"googleSignIn,omitzero"`
	// Hosts are where its secrets may go, instead of the targets and LoginURL.
	Hosts []string `json:"hosts,omitempty"`
	// ClientCertificate and ClientKey are PEM text, for mutual TLS.
	ClientCertificate string `json:"clientCertificate,omitempty"`
	ClientKey         string `json:"clientKey,omitempty"`
}

// Tokens are what an account sends instead of logging in.
type Tokens struct {
	BearerToken   string            `json:"bearerToken,omitempty"`
	Cookies       string            `json:"cookies,omitempty"`
	SessionToken  string            `json:"sessionToken,omitempty"`
	CustomHeaders map[string]string `json:"customHeaders,omitempty"`
}

// Refs maps the name of each secret field that is set to its reference. Entries
// of maps are named like customHeaders.X-Token.
func (c Credential) Refs() map[string]string {
	refs := map[string]string{}
	c.eachSecret(func(field, value string) string {
		if isRef(value) {
			refs[field] = value
		}
		return value
	})
	return refs
}

// SecretHosts gives the rules for where its secrets may go, in a session with these targets.
func (c Credential) SecretHosts(targets []string) []string {
	if len(c.Hosts) > 0 {
		return c.Hosts
	}
	hosts, _ := scope.TargetRules(targets) // a bad target is reported with the scope
	if login := c.LoginHost(); login != "" {
		hosts = appendNew(hosts, []string{login})
	}
	return hosts
}

// LoginHost gives the host and port of LoginURL, if that names one.
func (c Credential) LoginHost() string {
	scheme, _, rest := cutUserinfo(strings.TrimSpace(c.LoginURL))
	at, err := scope.ParseTarget(cmp.Or(scheme, "https://") + rest)
	if err != nil || strings.HasPrefix(rest, "/") {
		return ""
	}
	return at.HostPort()
}

// eachSecret replaces each secret that is set with what visit makes of it.
func (c *Credential) eachSecret(visit func(field, value string) string) {
	for field, value := range map[string]*string{
		"password": &c.Password, "apiKey": &c.APIKey, "clientKey": &c.ClientKey,
		"bearerToken": &c.Tokens.BearerToken, "cookies": &c.Tokens.Cookies, "sessionToken": &c.Tokens.SessionToken,
	} {
		if *value != "" {
			*value = visit(field, *value)
		}
	}
	for group, values := range map[string]map[string]string{"customHeaders.": c.Tokens.CustomHeaders, "additionalFields.": c.AdditionalFields} {
		mapValues(values, func(name, value string) string { return visit(group+name, value) })
	}
	c.LoginURL = mapUserinfo(c.LoginURL, func(value string) string { return visit("loginUrl", value) })
}

// mapValues writes only what changes, so that readers may share the map.
func mapValues(m map[string]string, visit func(name, value string) string) {
	for name, value := range maps.All(m) {
		if value == "" {
			continue
		}
		if mapped := visit(name, value); mapped != value {
			m[name] = mapped
		}
	}
}

// identifyCredentials gives an ID to each credential that lacks one. It depends
// on no secret and no position, so that Pensar Apex's credentials, which have
// none stored, get the same one at every reading.
func (s *Session) identifyCredentials() {
	creds := s.Config.AuthCredentials
	for i, c := range creds {
		for n := 0; creds[i].ID == ""; n++ {
			id := credentialID(s.ID, c.Role, c.Username, strconv.Itoa(n))
			if !slices.ContainsFunc(creds, func(other Credential) bool { return other.ID == id }) {
				creds[i].ID = id
			}
		}
	}
}

func credentialID(parts ...string) string {
	return refPrefix + hashOf([]byte(strings.Join(parts, "\x00")))[:16]
}
