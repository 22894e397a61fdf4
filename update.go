package remit

import (
	"slices"

	"github.com/remit/remit/scope"
)

// Update changes the config as it is on disk, under the session's lock. The
// change is checked and logged, and its secrets are sealed.
func (s *Session) Update(edit func(*Config) error) error {
	return s.commit(func(w *writer) (*Session, error) {
		return w.save(actionChange, func(s *Session) error { return edit(&s.Config) })
	})
}

// SetStatus pauses, resumes or closes the session. A closed one stays closed.
// With [ErrUnreachable] the change holds here, but other machines have not heard of it.
func (s *Session) SetStatus(status Status) error {
	if err := s.amend(func(s *Session) error { return s.setStatus(status) }); err != nil {
		return err
	}
	return s.announce()
}

func (s *Session) setStatus(status Status) error {
	if status != Active && status != Paused && status != Closed {
		return invalidf("status %q is not active, paused or closed", status)
	}
	if s.Status == Closed && status != Closed {
		return invalidf("session %s is closed, which is final: start a new session to go on testing", s.ID)
	}
	s.Status = status
	return nil
}

// Allow adds rules to the scope. What was in scope stays in scope.
func (s *Session) Allow(rules ...string) error { return s.AddRules(rules, nil) }

// Exclude adds rules for what must never be touched.
func (s *Session) Exclude(rules ...string) error { return s.AddRules(nil, rules) }

// AddRules is [Session.Allow] and [Session.Exclude] as one change: all or nothing.
func (s *Session) AddRules(allow, exclude []string) error {
	return s.amend(func(s *Session) (err error) {
		c := &s.Config.ScopeConstraints
		if len(c.AllowedHosts) == 0 && len(allow) > 0 {
			if c.AllowedHosts, err = scope.TargetRules(s.Targets); err != nil {
				return invalidf("%w", err)
			}
		}
		c.AllowedHosts, c.Excluded = appendNew(c.AllowedHosts, allow), appendNew(c.Excluded, exclude)
		return nil
	})
}

// RemoveRules takes away allow rules and exclusions, as they were written. A rule
// that is both loses only its exclusion. The last allow rule stays, since without
// one the targets' hosts would come into scope.
func (s *Session) RemoveRules(rules ...string) error {
	return s.amend(func(s *Session) error {
		c := &s.Config.ScopeConstraints
		for _, rule := range appendNew(nil, rules) {
			same := func(written string) bool { return written == rule }
			switch {
			case slices.Contains(c.Excluded, rule):
				c.Excluded = slices.DeleteFunc(c.Excluded, same)
			case !slices.Contains(c.AllowedHosts, rule):
				return invalidf("no rule is written %q: `remit scope --json` lists allowedHosts and excluded", rule)
			default:
				if c.AllowedHosts = slices.DeleteFunc(c.AllowedHosts, same); len(c.AllowedHosts) == 0 {
					return invalidf("%q is the last allow rule, and without one the targets are in scope: exclude it instead", rule)
				}
			}
		}
		return nil
	})
}

// amend tries an edit before it takes the lock, so that bad input leaves no
// trace, not even in a session that remit has never written to.
func (s *Session) amend(edit func(*Session) error) error {
	current, err := s.Reload()
	if err != nil {
		return err
	}
	if _, _, err := current.draft(edit); err != nil {
		return err
	}
	return s.commit(func(w *writer) (*Session, error) { return w.save(actionChange, edit) })
}

// commit writes, and makes s the session that results.
func (s *Session) commit(save func(*writer) (*Session, error)) error {
	return s.write(func(w *writer) error {
		saved, err := save(w)
		if err == nil {
			*s = *saved
		}
		return err
	})
}

func unchanged(*Session) error { return nil }
