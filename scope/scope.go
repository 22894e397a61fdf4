// Package scope decides whether a request or a connection is within what a
// client has authorized. It does no I/O and reads no clock.
//
// Where a rule or a path can be read in several ways, an exclusion holds if any
// reading matches it, and an allow rule only if every reading does.
package scope

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Options are the rules of a scope, as text. [ParseRule] gives their forms.
type Options struct {
	// Targets put their hosts in scope, whatever their paths. A folder adds
	// nothing. A port spelt out limits that host to it, unless Ports is set.
	Targets []string
	// Allow replaces the hosts of Targets. A target's port still limits its
	// host under the rules that give no port of their own.
	Allow []string
	// Exclude wins over Targets and Allow.
	Exclude []string
	// Ports, if set, are the only ports in scope, under every rule.
	Ports []int
}

// Scope is a set of rules. It never changes, and is safe for concurrent use.
type Scope struct {
	allow, exclude index
	ports          []uint16          // sorted; nil for all
	targetPorts    map[Host][]uint16 // the hosts that Targets give only with ports
}

// New checks the rules and builds their scope. Without rules it refuses everything.
func New(o Options) (*Scope, error) {
	s := &Scope{exclude: index{anyCase: true}}
	for _, port := range o.Ports {
		if port < 1 || port > math.MaxUint16 {
			return nil, fmt.Errorf("port %d is not from 1 to 65535", port)
		}
		s.ports = append(s.ports, uint16(port))
	}
	s.ports = sortedSet(s.ports)
	if err := s.addTargets(o.Targets, len(o.Allow) > 0); err != nil {
		return nil, err
	}
	for _, text := range o.Allow {
		r, err := ParseRule(text)
		if err == nil {
			err = r.CheckAllow()
		}
		if err != nil {
			return nil, err
		}
		r.port = r.Port()
		s.allow.add(&r)
	}
	for _, text := range o.Exclude {
		r, err := ParseRule(text)
		if err != nil {
			return nil, err
		}
		s.exclude.add(&r)
	}
	return s, nil
}

func (s *Scope) addTargets(targets []string, replaced bool) error {
	ports := map[Host][]uint16{}
	for _, target := range targets {
		r, err := targetRule(target)
		if err != nil {
			return err
		}
		if r == nil {
			continue
		}
		if s.ports != nil {
			r.port = 0
		}
		if !replaced {
			s.allow.add(r)
		} else if h, ok := r.hosts.(Host); ok {
			ports[h] = append(ports[h], r.port)
		}
	}
	s.targetPorts = map[Host][]uint16{}
	for h, spelt := range ports {
		if !slices.Contains(spelt, 0) {
			s.targetPorts[h] = sortedSet(spelt)
		}
	}
	return nil
}

// TargetRules gives allow rules that put in scope what the targets do alone.
// Starting Options.Allow with them keeps the targets in scope.
func TargetRules(targets []string) ([]string, error) {
	var rules []string
	for _, target := range targets {
		r, err := targetRule(target)
		if err != nil {
			return nil, err
		}
		if r == nil {
			continue
		}
		text := r.text
		if h, ok := r.hosts.(Host); ok {
			text = h.inURL() // the target itself goes on limiting the port
		} else if _, _, isBlock := cutBlock(text); !isBlock {
			u, _ := splitURL(text)
			if text = u.host; u.port != 0 {
				text = fmt.Sprintf("%s:%d", u.host, u.port)
			}
		}
		if !slices.Contains(rules, text) {
			rules = append(rules, text)
		}
	}
	return rules, nil
}

// targetRule gives the hosts and the spelt port of a target, or nil for a folder.
func targetRule(target string) (*Rule, error) {
	text := strings.TrimSpace(target)
	if strings.HasPrefix(text, regexMark) {
		return nil, fmt.Errorf("target %q: a regular expression can be a rule, but not a target", target)
	}
	if isFolder(text) {
		return nil, nil
	}
	r, err := parseRule(text)
	if err != nil {
		return nil, fmt.Errorf("target %q is not a URL, a host or a folder such as ./repo: %w", target, err)
	}
	r = Rule{text: text, hosts: r.hosts, port: r.port}
	return &r, r.CheckAllow()
}

func isFolder(target string) bool {
	if strings.HasPrefix(target, "file://") {
		return true
	}
	head, _, hasSlash := strings.Cut(turnBackslashes(target), "/")
	switch {
	case strings.HasPrefix(target, "//"):
		return false
	case head == "." || head == ".." || strings.HasPrefix(head, "~"):
		return true
	case len(head) == 2 && head[1] == ':': // a drive
		return hasSlash && !strings.Contains(target, "://")
	}
	couldBeHost := strings.ContainsAny(strings.TrimPrefix(head, "."), ".:*") || strings.EqualFold(head, "localhost")
	return hasSlash && !couldBeHost && !isWebScheme(head) && !strings.HasPrefix(target[len(head):], "//")
}

func sortedSet(ports []uint16) []uint16 {
	slices.Sort(ports)
	return slices.Compact(ports)
}
