package ticket

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Settings say where tickets go.
type Settings struct {
	Project   string
	URL       string // if empty, from the environment or the service's default
	Labels    []string
	IssueType string // Jira's
	Getenv    func(string) string
}

func (s Settings) env(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(s.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

func (s Settings) need(what string, names ...string) (string, error) {
	if value := s.env(names...); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("no %s: set %s", what, strings.Join(names, " or "))
}

// base never quotes the address in an error, since it may hold a password.
func (s Settings) base(fallback string, variables ...string) (*url.URL, error) {
	address := cmp.Or(s.URL, s.env(variables...), fallback)
	if address == "" {
		return nil, fmt.Errorf("no address: give --url, or set %s", variables[0])
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the tracker's address must look like https://HOST or https://HOST/PATH, with no user or query")
	}
	u.Host = strings.ToLower(u.Host)
	if u.Scheme == "https" {
		u.Host = strings.TrimSuffix(u.Host, ":443")
	} else if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "http" || !ip.IsLoopback() && u.Hostname() != "localhost" {
		return nil, fmt.Errorf("the token and the findings would travel to %s in the clear: use https", u.Host)
	}
	return u, nil
}

// project checks that the name has from least to most parts, none of which can change a URL's meaning.
func (s Settings) project(example string, least, most int) (string, error) {
	name := strings.TrimSuffix(strings.Trim(s.Project, "/ "), ".git")
	parts := strings.Split(name, "/")
	ok := least <= len(parts) && len(parts) <= most
	for _, part := range parts {
		ok = ok && strings.Trim(part, ".") != "" && url.QueryEscape(part) == part
	}
	if !ok {
		return "", fmt.Errorf("--project takes a name such as %s, and the server's address goes in --url", example)
	}
	return name, nil
}
