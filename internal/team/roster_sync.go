package team

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
)

var errNotMember = errors.New("the team's roster is not encrypted to your key: you were removed or never added, or the roster was replaced.\nAsk an operator to run 'remit team add' with the key that 'remit team key' prints, or name your own with --identity")

// readRoster takes the newest roster that follows from the one that is known. It takes the rosters off the index.
func (r *run) readRoster(ctx context.Context, listed index) error {
	known := len(r.Changes)
	var newer []int
	tag := listed[rosterName(r.Address.Operator, known)]
	for n := maxChanges; n > 0; n-- {
		name := rosterName(r.Address.Operator, n)
		if _, ok := listed[name]; ok && (n > known || (n == known && tag != r.RosterTag)) {
			newer = append(newer, n)
		}
		delete(listed, name)
	}
	for _, n := range newer {
		err := r.takeRoster(ctx, n)
		damaged, isDamaged := errors.AsType[damagedError](err)
		switch {
		case !isDamaged:
			return err
		case n == known:
			return r.restoreRoster(ctx, damaged)
		case isForOthers(damaged.cause) && (known == 0 || !r.roster.operates(r.machine)):
			return errNotMember
		case isForOthers(damaged.cause):
			return fmt.Errorf("%w.\nAsk the other operators about %s: if none of them wrote it, delete it", errNotMember, damaged.key)
		case known == 0:
			return fmt.Errorf("the team's roster cannot be trusted: %w", err)
		}
		r.problemf("the team's roster has a new version that cannot be trusted: %v. The operator who wrote it restores it with 'remit sync'. If none did, delete it", err)
		r.withhold = "a member may have been removed"
	}
	switch {
	case known == 0:
		return inputf("%s holds no team of the operator that the URL names: check the URL and the endpoint", r.Address)
	case tag == "":
		return r.restoreRoster(ctx, damagedError{r.bucket.key(rosterName(r.Address.Operator, known)), errMissing})
	}
	return nil
}

func (r *run) takeRoster(ctx context.Context, number int) error {
	name := rosterName(r.Address.Operator, number)
	sealed, tag, err := r.bucket.read(ctx, name)
	if err != nil {
		return err
	}
	var changes []signed
	if r.roster == nil || unsealJSON(sealed, &changes, r.roster.keys[0]) != nil {
		identities, err := r.identities()
		if err != nil {
			return err
		}
		if err := unsealJSON(sealed, &changes, identities...); errors.As(err, new(passphraseError)) {
			return err
		} else if err != nil {
			return damagedError{r.bucket.key(name), fmt.Errorf("cannot be decrypted: %w", err)}
		}
	}
	next, err := replay(r.Address.Operator, changes)
	switch {
	case err != nil:
	case len(changes) != number:
		err = errors.New("it is another version")
	case r.roster != nil && !next.holds(r.roster.last()), r.Address.Roster != "" && !next.holds(r.Address.Roster):
		err = errors.New("it lacks a change that this machine or its join URL knows of")
	}
	if err != nil {
		return damagedError{r.bucket.key(name), fmt.Errorf("was changed or rolled back: %w", err)}
	}
	return r.adopt(next, tag)
}

// adopt also enrols this machine, if it is new or its member has been added again.
func (r *run) adopt(next *roster, tag string) error {
	if member, ok := next.enrolled(r.machine, r.Head.Enrolment); !ok || !next.active(member) {
		identities, err := r.identities()
		if err != nil {
			return err
		}
		enrolment, err := next.enrol(r.machine, identities)
		if err != nil {
			return err
		}
		r.Head.Enrolment = enrolment
		r.touch()
	}
	r.roster, r.Changes, r.RosterTag = next, next.changes, tag
	return nil
}

func (r *run) restoreRoster(ctx context.Context, damage error) error {
	if !r.roster.operates(r.machine) {
		r.problemf("the team's roster: %v. An operator restores it with 'remit sync'", damage)
		return nil
	}
	sealed, err := r.roster.sealed()
	if err != nil {
		return err
	}
	tag, err := r.bucket.put(ctx, rosterName(r.Address.Operator, len(r.Changes)), bytes.NewReader(sealed), int64(len(sealed)))
	if err != nil {
		return err
	}
	if r.RosterTag != "" {
		r.problemf("the team's roster: %v. It has been restored", damage)
	}
	r.RosterTag = tag
	return nil
}

// amend publishes one more change, unless another operator was quicker.
func (r *run) amend(ctx context.Context, c change) error {
	if len(r.Changes) >= maxChanges {
		return fmt.Errorf("the roster has had %d changes, which is the limit: go on in a new session", maxChanges)
	}
	next, err := replay(r.Address.Operator, append(slices.Clone(r.Changes), sign(r.key, r.roster.nextPlace(), c)))
	if err != nil {
		return err
	}
	sealed, err := next.sealed()
	if err != nil {
		return err
	}
	tag, err := r.bucket.create(ctx, rosterName(r.Address.Operator, len(next.changes)), sealed)
	if errors.Is(err, errTaken) {
		return errors.New("another operator changed the team at the same moment: try again")
	} else if err != nil {
		return err
	}
	if err := r.adopt(next, tag); err != nil {
		return err
	}
	return errors.Join(r.keep(), r.tellSession())
}
