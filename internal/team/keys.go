package team

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/archive"
)

// Identity says where a member's private key is, if it is not the one that remit made.
type Identity struct {
	// File holds an age or SSH private key. Its path is remembered.
	File string
	// Passphrase is asked only when the key is needed: to join, after a removal, and for credentials.
	Passphrase func(file string) ([]byte, error)
}

// PublicKey is what an operator needs to add this user.
func PublicKey(store *remit.Store) (string, error) {
	key, err := store.TeamKey()
	if err != nil {
		return "", err
	}
	return key.Recipient().String(), nil
}

func (id Identity) load(store *remit.Store) ([]age.Identity, error) {
	own, err := store.TeamKey()
	if err != nil || id.File == "" {
		return []age.Identity{own}, err
	}
	file, err := os.ReadFile(id.File)
	if err != nil {
		return nil, inputf("cannot read your private key: %v: name its file with --identity", err)
	}
	identities, err := archive.ParseIdentities(file, func() ([]byte, error) { return id.Passphrase(id.File) })
	if err != nil {
		return nil, inputf("%s: %v", id.File, err)
	}
	for i, identity := range identities {
		if locked, ok := identity.(*agessh.EncryptedSSHIdentity); ok {
			identities[i] = lockedIdentity{locked}
		}
	}
	return append(identities, own), nil
}

// lockedIdentity keeps a missing or wrong passphrase from looking like damage in the bucket.
type lockedIdentity struct{ age.Identity }

type passphraseError struct{ error }

func (l lockedIdentity) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	key, err := l.Identity.Unwrap(stanzas)
	if err != nil && !errors.Is(err, age.ErrIncorrectIdentity) {
		err = passphraseError{err}
	}
	return key, err
}

// parseKey reads one public key, and splits off the comment of one from SSH.
func parseKey(text string) (key, comment string, _ error) {
	recipients, err := archive.ParseRecipients(text)
	if err != nil {
		return "", "", inputf("cannot use that key: %v", err)
	}
	if len(recipients) > 1 {
		return "", "", inputf("that is %d public keys: add one at a time", len(recipients))
	}
	_, comment, _, _, _ = ssh.ParseAuthorizedKey([]byte(text)) // an age key has none
	return fmt.Sprint(recipients[0]), comment, nil
}

// anyKind hides the label with which age keeps post-quantum keys from sharing a file with others.
type anyKind struct{ age.Recipient }

func recipientOf(key string) (age.Recipient, error) {
	recipients, err := archive.ParseRecipients(key)
	if err != nil {
		return nil, fmt.Errorf("a member's key: %w", err)
	}
	return anyKind{recipients[0]}, nil
}

func newEntrant(name, key string) (*entrant, error) {
	recipient, err := recipientOf(key)
	if err != nil {
		return nil, err
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	enrolment, err := sealJSON(private.Seed(), recipient)
	return &entrant{name, key, public, enrolment}, err
}

func (r *roster) enrolmentPlace() string { return "enrolment in " + r.id() }

// enrol finds the member that the identities belong to, and signs that the machine is theirs.
func (r *roster) enrol(machine ed25519.PublicKey, identities []age.Identity) (signed, error) {
	for _, m := range r.members {
		var seed []byte
		if !m.removed && unsealJSON(m.Enrolment, &seed, identities...) == nil && len(seed) == ed25519.SeedSize {
			return sign(ed25519.NewKeyFromSeed(seed), r.enrolmentPlace(), machine), nil
		}
	}
	return signed{}, errNotMember
}

// enrolled gives the number of the member, present or removed, who signed for a machine.
func (r *roster) enrolled(machine ed25519.PublicKey, enrolment signed) (member int, ok bool) {
	var named ed25519.PublicKey
	if enrolment.open(r.enrolmentPlace(), &named) != nil || !named.Equal(machine) {
		return 0, false
	}
	for n, m := range r.members {
		if m.Enrols.Equal(enrolment.By) {
			return n, true
		}
	}
	return 0, false
}
