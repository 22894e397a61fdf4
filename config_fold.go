package remit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
)

// operated reports whether an operator wrote the event. Without a team, everyone is one.
func (t *Team) operated(e audit.Event) bool {
	return t == nil || slices.ContainsFunc(t.Members, func(m Member) bool {
		return (m.Operator || e.Position < m.OperatorUntil) && audit.HistoryOf(m.Key) == e.History
	})
}

func (s *Session) recordedRules() (settings, error) {
	until, err := s.Log().Frontier()
	if err != nil {
		return nil, err
	}
	return s.rulesUntil(until)
}

// EachRuleChange visits the log's entries of kind "config", oldest first. In a team it
// leaves out those that no operator wrote.
func (s *Session) EachRuleChange(visit func(ConfigEvent, *Entry)) error {
	until, err := s.Log().Frontier()
	if err != nil {
		return err
	}
	return s.eachRuleChange(until, func(event ConfigEvent, at audit.Event) { visit(event, at.Entry) })
}

func (s *Session) eachRuleChange(until audit.Frontier, visit func(ConfigEvent, audit.Event)) error {
	team, err := s.Team()
	if err != nil {
		return err
	}
	events, err := s.Log().EventsUntil(until, audit.Config)
	if err != nil {
		return err
	}
	events = audit.Order(slices.DeleteFunc(events, func(e audit.Event) bool { return !team.operated(e) }))
	return decodeEach(listed(events), team != nil, visit)
}

// rulesUntil adds up the operators' changes.
func (s *Session) rulesUntil(until audit.Frontier) (settings, error) {
	type version struct {
		at    audit.Event
		value json.RawMessage
	}
	recorded, versions := settings{}, map[string][]version{}
	err := s.eachRuleChange(until, func(event ConfigEvent, at audit.Event) {
		for _, change := range event.Changes {
			rivals := slices.DeleteFunc(versions[change.Key], func(v version) bool { return v.at.ID == at.ID || at.Follows(v.at) })
			value := change.New
			if joined, ok := joinLists(recorded[change.Key], change); ok && len(rivals) > 0 {
				value = joined
			} else {
				for _, rival := range rivals {
					if isSafer(change.Key, rival.value, value) {
						value = rival.value
					}
				}
			}
			recorded[change.Key], versions[change.Key] = value, append(rivals, version{at, change.New})
		}
	})
	return recorded, err
}

// isSafer reports whether a allows less than b. Either is nil where the key was taken away.
func isSafer(key string, a, b json.RawMessage) bool {
	switch key {
	case "status":
		order := []Status{Active, Paused, Closed}
		return slices.Index(order, valueOf[Status](a)) > slices.Index(order, valueOf[Status](b))
	case "requestsPerSecond", "connectionsPerSecond":
		x, y := valueOf[float64](a), valueOf[float64](b)
		return x > 0 && (y == 0 || x < y)
	case "window.from":
		return valueOf[time.Time](a).After(valueOf[time.Time](b))
	case "window.until":
		x, y := valueOf[time.Time](a), valueOf[time.Time](b)
		return !x.IsZero() && (y.IsZero() || x.Before(y))
	case "requirePlan", "requireApproval", "taskDriven", "disableSubagents", "scopeConstraints.strictScope":
		return valueOf[bool](a) && !valueOf[bool](b)
	}
	return valueOf[bool](b) && !valueOf[bool](a) // every other switch allows more when it is on
}

// valueOf gives the zero value for JSON of another type.
func valueOf[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// joinLists makes a change in a list that another operator has changed too. A list of
// what is allowed never ends up empty by that, since an empty one allows more.
func joinLists(current json.RawMessage, change ConfigChange) (json.RawMessage, bool) {
	items := func(list json.RawMessage) (texts []string) {
		for _, item := range valueOf[[]any](list) {
			data, _ := json.Marshal(item) // it came from JSON
			texts = append(texts, string(data))
		}
		return texts
	}
	joined := joinSets(items(current), items(change.Old), items(change.New))
	named := map[string]bool{} // of two versions of one credential, the later stays
	for i, item := range slices.Backward(joined) {
		if id := valueOf[struct{ ID string }]([]byte(item)).ID; id != "" && named[id] {
			joined = slices.Delete(joined, i, i+1)
		} else {
			named[id] = true
		}
	}
	if len(joined) == 0 {
		return nil, len(items(change.Old)) > 0 && !strings.HasPrefix(change.Key, "scopeConstraints.allowed")
	}
	return json.RawMessage("[" + strings.Join(joined, ",") + "]"), true
}

// withRules gives a copy of the session that has these settings. Its file is not written.
func (s *Session) withRules(flat settings) (*Session, error) {
	tree := map[string]any{}
	for key, value := range flat {
		group, name, nested := strings.Cut(key, ".") // a header's or a host's name may have more dots
		switch members, _ := tree[group].(map[string]any); {
		case value == nil:
		case !nested:
			tree[key] = valueOf[any](value)
		case members == nil:
			tree[group] = map[string]any{name: valueOf[any](value)}
		default:
			members[name] = valueOf[any](value)
		}
	}
	var top rules
	next := *s
	next.Config = Config{apex: s.Config.apex}
	if err := cmp.Or(convert(tree, &top), convert(tree, &next.Config)); err != nil {
		return nil, err
	}
	next.Name, next.Objective, next.Status, next.Targets = top.Name, top.Objective, top.Status, append([]string{}, top.Targets...)
	next.origin.oneTarget = s.origin.oneTarget && len(next.Targets) == 1
	return &next, nil
}

// following gives the session as the recorded settings have it, with the file that says so.
func (s *Session) following(recorded settings) (*Session, error) {
	next, err := s.withRules(recorded)
	if err != nil {
		return nil, err
	}
	if event, err := describeChange(actionChange, s, next, nil); err != nil || len(event.Changes) == 0 {
		return s, err
	}
	data, err := s.patchedFile(s.rules(), next.rules())
	if err == nil {
		next, err = s.store.decode(s.where, data)
	}
	if err != nil {
		return nil, err
	}
	next.inherit(s)
	return next, checkLimitKeys(data)
}

// underOperators undoes, in memory, what was typed into the rules on a member's machine.
func (s *Session) underOperators() (*Session, error) {
	if operates, err := s.Operates(); operates || err != nil || s.isRecorded() {
		return s, err
	}
	recorded, err := s.recordedRules()
	if err != nil {
		return nil, err
	}
	ruled, err := s.following(recorded)
	if err != nil {
		return nil, fmt.Errorf("the operators' rules cannot be used: %w", err)
	}
	return ruled, nil
}

func (s *Session) isRecorded() bool {
	noted, _ := os.ReadFile(s.statePath(recordedName))
	return bytes.Equal(noted, s.digest())
}

// checkOperates refuses what only an operator may do.
func (s *Session) checkOperates(what string) error {
	operates, err := s.Operates()
	if err == nil && !operates {
		return invalidf("only an operator of the team can %s: ask one, and then run `remit sync`", what)
	}
	return err
}
