package remit

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/vault"
)

// A Team is the machines that share a session, as this machine knows them. It is
// kept outside the session's folder, so nothing that arrives there can change it.
type Team struct {
	Members []Member `json:"members"`
}

// A Member is one machine of a [Team].
type Member struct {
	Name string            `json:"name"`
	Key  ed25519.PublicKey `json:"key"` // signs its log
	// Operator says that its rules, pauses and approvals count.
	Operator bool `json:"operator,omitempty"`
	// OperatorUntil is the size of a former operator's history when it stopped being one.
	OperatorUntil int64 `json:"operatorUntil,omitempty"`
}

const teamName = "team.json"

// IsOperator reports whether the machine with this key is an operator now.
func (t *Team) IsOperator(key ed25519.PublicKey) bool {
	return slices.ContainsFunc(t.Members, func(m Member) bool { return m.Operator && m.Key.Equal(key) })
}

// SigningKey gives the key that signs this machine's logs, and makes it if need be.
func (st *Store) SigningKey() (ed25519.PrivateKey, error) { return vault.SigningKey(st.ownDir()) }

func publicKey(key ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(key[ed25519.SeedSize:])
}

// Team gives the session's team, or nil if it has none.
func (s *Session) Team() (*Team, error) {
	data, err := os.ReadFile(s.statePath(teamName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var team Team
	if err == nil {
		err = json.Unmarshal(data, &team)
	}
	if err != nil {
		return nil, fmt.Errorf("read the team of session %s from %s: %w", s.ID, s.statePath(teamName), err)
	}
	return &team, nil
}

// isShared is also true where that cannot be told.
func (s *Session) isShared() bool {
	_, err := os.Stat(s.statePath(teamName))
	return !errors.Is(err, fs.ErrNotExist)
}

// SetTeam makes the session a team's, or changes who is in it. A change of operators
// takes effect at the next [Session.Merge].
func (s *Session) SetTeam(t Team) error {
	if filepath.Dir(s.where.file) != s.RootPath {
		return invalidf("session %s keeps its rules outside its folder, so it cannot be shared: start one with `remit new`", s.ID)
	}
	return s.writeRecord(func(w *writer, _ *findingIndex) error { return w.keepTeam(t) })
}

func (s *Session) keepTeam(t Team) error {
	if !slices.ContainsFunc(t.Members, func(m Member) bool { return m.Operator }) {
		return invalidf("a team needs an operator")
	}
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return durable.WriteIn(s.statePath(), teamName, data)
}

// Operates reports whether this machine may change the rules. Without a team it may.
func (s *Session) Operates() (bool, error) {
	team, err := s.Team()
	if team == nil {
		return err == nil, err
	}
	key, err := s.store.SigningKey()
	return err == nil && team.IsOperator(publicKey(key)), err
}
