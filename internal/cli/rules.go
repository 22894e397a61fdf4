package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/scope"
)

// rulesShown is how many rules of each kind a summary lists.
const rulesShown = 15

// printRules says in plain words what may be tested, and how hard.
func printRules(c *console, s *remit.Session) error {
	if err := printScope(c, s, rulesShown); err != nil {
		return err
	}
	config := s.Config
	c.field("Rate", describe.Rate(config))
	c.field("Destructive", allowedOrRefused(config.AllowDestructiveActions)+": deletes, drops and payments")
	c.field("Repeats", allowedOrRefused(config.AllowRateLimitTesting)+": bursts of one request")
	c.field("Exceptions", config.SafeEndpoints...)
	if from, until := localTime(config.Window.From), localTime(config.Window.Until); from != "" || until != "" {
		c.field("Window", "from "+cmp.Or(from, "the start")+" until "+cmp.Or(until, "it is closed"))
	}
	c.field("Headers", pairs(config.Headers, ": ")...)
	var credentials []string
	for _, credential := range config.AuthCredentials {
		credentials = append(credentials, strings.TrimSpace(credential.ID+" "+credential.Role+" "+credential.Username))
	}
	c.field("Credentials", credentials...)
	c.field("Resolves", pairs(config.Resolve, " to ")...)
	if n := len(config.TargetCAs); n > 0 {
		c.field("Trusts", count(n, "added CA file"))
	}
	c.field("Through", config.UpstreamProxy)
	return nil
}

// printScope prints at most so many rules of each kind.
func printScope(c *console, s *remit.Session, most int) error {
	rules, err := s.Scope()
	if err != nil {
		return err
	}
	allowed, excluded := rules.Describe()
	if len(allowed) == 0 {
		allowed = []string{"nothing: 'remit scope add RULE' adds a host"}
	}
	c.field("In scope", abridge(allowed, most)...)
	c.field("Excluded", abridge(excluded, most)...)
	var left []string
	for _, given := range s.Targets {
		if target, err := scope.ParseTarget(given); err != nil || !rules.Decide(target).Allowed {
			left = append(left, given+" (a target that the rules leave out)")
		}
	}
	c.field("Not in scope", abridge(left, most)...)
	c.field("Support hosts", s.Config.SupportHosts...)
	if s.Config.ScopeConstraints.StrictScope {
		c.field("Strict", "login hosts are not reachable")
	}
	return nil
}

func abridge(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most-1:most-1], fmt.Sprintf("and %d more: 'remit scope' lists them all", len(lines)-most+1))
}

func allowedOrRefused(allowed bool) string {
	if allowed {
		return "allowed"
	}
	return "refused"
}
