package remit

import (
	"errors"

	"github.com/remit/remit/internal/shared"
)

// leases are shared by all machines if there is a rate limiter.
func (s *Session) leases(name string) (shared.Leases, error) {
	if s.Config.RateLimiter == "" {
		return shared.FileLeases(s.statePath(name)), nil
	}
	server, err := s.limiterServer()
	return shared.RedisLeases(server, name), err
}

func (s *Session) takeLease(name, key, holder string) (shared.Hold, error) {
	leases, err := s.leases(name)
	if err != nil {
		return nil, err
	}
	return leases.Take(key, holder)
}

// heldLeases gives none while the limiter is away: nobody can take one then, and the record stays readable.
func (s *Session) heldLeases(name string) (held []shared.Lease, err error) {
	leases, err := s.leases(name)
	if err == nil {
		held, err = leases.Held()
	}
	if errors.Is(err, ErrUnreachable) {
		return nil, nil
	}
	return held, err
}
