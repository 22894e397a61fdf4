package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/text"
	"github.com/remit/remit/scope"
)

// These bound each list in the briefing. Other tools have the rest.
const (
	briefingPart = 800
	workPart     = 400
)

func addBriefingTools(s *Server) {
	addTool(s, "get_briefing", reads, "Call first: objective, rules, credentials, work so far.", call.briefing)
	addTool(s, "check_scope", reads, "Is a URL or host in scope? Sends nothing.", call.checkScope)
}

type briefing struct {
	Actor                      string    `json:"actor"`
	Objective                  string    `json:"objective"`
	Targets                    []string  `json:"targets"`
	Rules                      []string  `json:"rules"`
	OutcomeGuidance            string    `json:"outcomeGuidance"`
	Prompt                     string    `json:"prompt,omitempty"`
	AuthenticationInstructions string    `json:"authenticationInstructions,omitempty"`
	CodebasePath               string    `json:"codebasePath,omitempty"`
	ExfilMode                  bool      `json:"exfilMode"`
	EnumerateSubdomains        bool      `json:"enumerateSubdomains"`
	Credentials                []account `json:"credentials"`
	Plan                       *plan     `json:"plan,omitempty"`
	Findings                   []string  `json:"findings"`
	Tasks                      []string  `json:"tasks"`
	Notes                      int       `json:"notes"`
}

type account struct {
	ID           string            `json:"id"`
	Role         string            `json:"role,omitempty"`
	Username     string            `json:"username,omitempty"`
	References   map[string]string `json:"references"`
	LoginURL     string            `json:"loginUrl,omitempty"`
	GoogleSignIn bool              `json:"googleSignIn,omitzero"`
	Context      string            `json:"context,omitempty"`
}

type briefingArgs struct {
	PlanOffset int `json:"plan_offset,omitempty"`
}

// shownPlan has the start of the text, or a page from the offset that is asked for.
func (c call) shownPlan(p *remit.Plan, offset int) *plan {
	whole, size := c.scrubber.String(p.Text), workPart
	if offset = min(max(offset, 0), len(whole)); offset > 0 {
		size = pageSize
	}
	shown := &plan{ID: p.ID, Status: p.Status, Reason: p.Reason, Text: whole[offset:]}
	if len(shown.Text) > size {
		size = text.CharacterStart(shown.Text, size)
		shown.Text, shown.NextOffset = shown.Text[:size], offset+size
	}
	return shown
}

func (c call) briefing(_ context.Context, in briefingArgs) (briefing, error) {
	s, config := c.session, c.session.Config
	findings, findingsErr := s.Findings()
	tasks, tasksErr := s.Tasks()
	notes, notesErr := s.Notes()
	submitted, planErr := s.Plan()
	rules, rulesErr := describeRules(s, submitted)
	if err := errors.Join(rulesErr, findingsErr, tasksErr, notesErr, planErr); err != nil {
		return briefing{}, err
	}
	b := briefing{
		Actor: s.Actor(), Objective: s.Objective, Targets: firstOf(s.Targets, briefingPart), Rules: rules,
		OutcomeGuidance: config.OutcomeGuidance, Prompt: config.Prompt, AuthenticationInstructions: config.AuthenticationInstructions,
		CodebasePath: config.CodebasePath, ExfilMode: config.ExfilMode, EnumerateSubdomains: config.EnumerateSubdomains, Notes: len(notes),
	}
	for _, cred := range config.AuthCredentials {
		b.Credentials = append(b.Credentials, account{cred.ID, cred.Role, cred.Username, cred.Refs(), cred.LoginURL, cred.GoogleSignIn, cred.Context})
	}
	if submitted != nil {
		b.Plan = c.shownPlan(submitted, in.PlanOffset)
	}
	for _, f := range findings {
		b.Findings = append(b.Findings, fmt.Sprintf("%s %s %s", f.ID, f.Severity, c.clip(f.Title, 120)))
	}
	for _, t := range tasks {
		if line := t.ID + " " + c.clip(t.Title, 120); t.ID == c.task() {
			b.Tasks = slices.Insert(b.Tasks, 0, line+" (you hold it)")
		} else if t.Status == remit.TaskOpen {
			b.Tasks = append(b.Tasks, line)
		}
	}
	b.Findings, b.Tasks = firstOf(b.Findings, workPart), firstOf(b.Tasks, workPart)
	return b, nil
}

// describeRules speaks to the agent: what it may do, and what it has to do first.
func describeRules(s *remit.Session, plan *remit.Plan) (rules []string, err error) {
	inScope, err := s.Scope()
	if err != nil {
		return nil, err
	}
	c := s.Config
	say := func(applies bool, format string, args ...any) {
		if applies {
			rules = append(rules, fmt.Sprintf(format, args...))
		}
	}
	list := func(name string, items []string) {
		say(len(items) > 0, "%s: %s", name, strings.Join(firstOf(items, briefingPart), ", "))
	}
	allowed, excluded := inScope.Describe()
	list("In scope, and nothing else", allowed)
	list("Excluded", excluded)
	list("For tools to use, not to be tested", c.SupportHosts)
	say(true, "Only the operator can change these rules. Do not work around a refusal: note it and move on.")
	status := s.HeardStatus()
	say(status != remit.Active, "The session is %s, so no traffic passes.", status)
	say(!c.Window.From.IsZero(), "Testing starts at %s.", c.Window.From.Format(time.RFC3339))
	say(!c.Window.Until.IsZero(), "Testing ends at %s.", c.Window.Until.Format(time.RFC3339))
	say(c.RequestsPerSecond > 0, "All agents share %g requests a second. Requests wait their turn.", c.RequestsPerSecond)
	say(true, "Destructive actions are %s.", permitted(c.AllowDestructiveActions))
	say(true, "Rate-limit testing is %s. Never loop what sends mail, SMS or payments.", permitted(c.AllowRateLimitTesting))
	list("Declared safe to call", c.SafeEndpoints)
	say(true, "Pivoting within the scope and extracting flags are %s.", permitted(c.ExfilMode))
	say(c.ExfilMode, "For a binary challenge, use the notebook: new_session, add_block, then step.")
	say(c.EnumerateSubdomains, "Enumerate subdomains, but test only those in scope.")
	say(!c.EnumerateSubdomains, "Do not enumerate subdomains.")
	list("Headers that are added for you", slices.Sorted(maps.Keys(c.Headers)))
	say(len(c.AuthCredentials) > 0, "Write a credential's reference where its secret belongs. Pass its role in `as` to keep its cookies apart.")
	say(c.NeedsPlan(), "%s", describePlan(&s.Config, plan))
	say(c.RequireApproval, "Each new plan needs the operator's approval, and stops all traffic until then.")
	say(c.TaskDriven, "You need a claimed task to send traffic: create_task, claim_task, finish_task.")
	say(c.DisableSubagents, "Work alone: the session takes one agent at a time.")
	return rules, nil
}

// describePlan keeps an agent that resumes from replacing a plan that stands.
func describePlan(c *remit.Config, plan *remit.Plan) string {
	switch {
	case plan == nil:
		return "No traffic passes until you call submit_plan."
	case plan.Status == remit.PlanRejected:
		return "The plan was rejected. No traffic passes until you call submit_plan with a new one."
	case c.Permits(plan.Status):
		return "The plan stands: follow it."
	}
	return "The plan waits for the operator, and no traffic passes yet."
}

// firstOf shortens a list for the briefing, and says how many it leaves out.
func firstOf(items []string, size int) []string {
	shown, m := pageOf(items, 0, size, func(s string) string { return s })
	if m.NextOffset > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", m.Total-m.NextOffset))
	}
	return shown
}

func permitted(allowed bool) string {
	if allowed {
		return "allowed"
	}
	return "not allowed"
}

type scopeArgs struct {
	URL string `json:"url"`
}

type scopeAnswer struct {
	Allowed bool         `json:"allowed"`
	Reason  scope.Reason `json:"reason"`
	Rule    string       `json:"rule,omitempty"`
}

func (c call) checkScope(_ context.Context, in scopeArgs) (scopeAnswer, error) {
	target, err := scope.ParseTarget(in.URL)
	if err != nil {
		return scopeAnswer{}, fmt.Errorf("url: %w. Give a URL, a host or host:port", err)
	}
	rules, err := c.session.Scope()
	if err != nil {
		return scopeAnswer{}, err
	}
	d := rules.Decide(target)
	return scopeAnswer{d.Allowed, d.Reason, d.Rule}, nil
}
