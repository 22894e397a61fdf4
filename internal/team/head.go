package team

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A head is a machine's signed word on how far its work goes.
type head struct {
	Serial    int          `json:"serial"`
	Enrolment signed       `json:"enrolment"`
	Streams   [streams]ref `json:"streams"`
	// Vouches are for work that this machine took from a member before it learnt of their removal.
	Vouches []mark `json:"vouches,omitempty"`
	// Secrets are stored credentials, sealed to the members with these numbers.
	Secrets map[int][]byte `json:"secrets,omitempty"`
}

func (r *roster) headPlace() string { return "head in " + r.id() }

// readHead gives a head that is signed by the machine whose place it has.
func (r *run) readHead(ctx context.Context, name string) (h head, machine ed25519.PublicKey, tag string, err error) {
	sealed, tag, err := r.bucket.read(ctx, name)
	if err != nil {
		return h, nil, "", err
	}
	var s signed
	if err = unsealJSON(sealed, &s, r.roster.keys...); err == nil {
		err = s.open(r.roster.headPlace(), &h)
	}
	if err == nil && r.roster.headName(s.By) != name {
		err = errors.New("it is another machine's")
	}
	if err != nil {
		return h, nil, "", damagedError{r.bucket.key(name), fmt.Errorf("was changed in the bucket: %w", err)}
	}
	return h, s.By, tag, nil
}

var errRolledBack = errors.New("was rolled back to an older version")

// readOwnHead takes this machine's head off the index, and sees to one that is not as it was left.
func (r *run) readOwnHead(ctx context.Context, listed index) error {
	name := r.roster.headName(r.machine)
	tag, exists := listed[name]
	delete(listed, name)
	if r.Peers[name] != nil {
		r.withhold = reasonBehind
	}
	if tag == r.HeadTag && (tag != "" || !exists) {
		return nil
	}
	h, _, tag, err := r.readHead(ctx, name)
	switch {
	case err != nil && !errors.As(err, new(damagedError)):
		return err
	case err == nil && h.Serial > r.Head.Serial:
		// The session was deleted here and joined again, or the home comes from a backup.
		self := newPeer(r.machine, r.member(), r.Head.Enrolment)
		self.Have.Streams, self.Head = r.Head.Streams, h
		h.Enrolment = r.Head.Enrolment
		r.Peers[name], r.Head, r.withhold = self, h, reasonBehind
		r.touch()
		return nil
	case err == nil && h.Serial == r.Head.Serial && r.HeadTag != "":
		r.HeadTag = tag
		return nil
	case err == nil:
		err = damagedError{r.bucket.key(name), errRolledBack}
	}
	if r.HeadTag != "" {
		r.problemf("this machine's head: %v. It is written anew", err)
		r.touch()
	}
	return nil
}

const reasonBehind = "the bucket has work signed by this machine's key that could not be merged here. If this home is a copy of another, join from a new one"

// caughtUp reports that this machine has just fetched the last of its own work.
func (r *run) caughtUp() bool {
	name := r.roster.headName(r.machine)
	self := r.Peers[name]
	if self == nil || self.Have.Streams != self.Head.Streams {
		return false
	}
	maps.Copy(r.Files, self.Files)
	delete(r.Peers, name)
	return true
}

func (r *run) readHeads(ctx context.Context, listed index) error {
	for name, p := range r.Peers {
		if _, ok := listed[name]; !ok && p.HeadTag != "" {
			listed[name] = "" // reading it tells of its loss
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		p := r.Peers[name]
		if p != nil && p.HeadTag != "" && p.HeadTag == listed[name] {
			continue
		}
		err := r.takeHead(ctx, name)
		damaged, isDamaged := errors.AsType[damagedError](err)
		switch {
		case err == nil:
		case !isDamaged:
			return err
		case p == nil:
			r.report.Remarks = union(r.report.Remarks, fmt.Sprintf("ignored what no member is known to have signed: %v", err))
		case r.roster.active(p.Have.Member):
			r.problemf("the head of %s: %v. They restore it with 'remit sync'", r.nameOf(p), err)
			if r.roster.operates(p.Have.Machine) && isForOthers(damaged.cause) {
				r.withhold = "an operator uses a key that this machine has not been given: a newer roster may have been deleted"
			}
		}
	}
	r.noteRemoved()
	return nil
}

func (r *run) takeHead(ctx context.Context, name string) error {
	h, machine, tag, err := r.readHead(ctx, name)
	if err != nil {
		return err
	}
	member, ok := r.roster.enrolled(machine, h.Enrolment)
	if !ok {
		return damagedError{r.bucket.key(name), errors.New("is from a machine that no member enrolled")}
	}
	p := r.Peers[name]
	if p == nil {
		p = newPeer(machine, member, h.Enrolment)
	}
	switch {
	case !r.roster.active(member) && r.roster.active(p.Have.Member), h.Serial < p.Head.Serial:
		return damagedError{r.bucket.key(name), errRolledBack}
	case r.roster.active(member):
		p.Have.Member, p.Have.Enrolment, p.Head = member, h.Enrolment, h
	}
	r.Peers[name], p.HeadTag = p, tag
	return nil
}

// marks are the points up to which the work of removed members counts: where the operator
// cut it, or further where a member had taken more by then. So all end with the same.
func (r *run) marks() []mark {
	marks := slices.Clone(r.roster.cuts)
	for _, p := range r.sortedPeers() {
		for _, m := range p.Head.Vouches {
			if r.roster.active(p.Have.Member) && r.roster.proves(m) {
				marks = append(marks, m)
			}
		}
	}
	return slices.DeleteFunc(marks, func(m mark) bool {
		return !r.roster.known(m.Member) || r.roster.active(m.Member) || len(m.Machine) != ed25519.PublicKeySize || m.Machine.Equal(r.machine)
	})
}

// noteRemoved makes peers of removed members' machines, whose heads may be gone.
func (r *run) noteRemoved() {
	for _, m := range r.marks() {
		if name := r.roster.headName(m.Machine); r.Peers[name] == nil {
			r.Peers[name] = newPeer(m.Machine, m.Member, m.Enrolment)
		}
	}
}

func (r *run) vouches() (vouches []mark) {
	for _, p := range r.sortedPeers() {
		cut := slices.ContainsFunc(r.roster.cuts, func(m mark) bool {
			return m.Machine.Equal(p.Have.Machine) && m.Streams[history].Number >= p.Have.Streams[history].Number && m.Streams[traffic].Number >= p.Have.Streams[traffic].Number
		})
		if !r.roster.active(p.Have.Member) && !cut && p.Have.Streams != [streams]ref{} {
			vouches = append(vouches, p.Have)
		}
	}
	return vouches
}

// publish writes the head, if it has changed. The state goes first, so that it is never behind the bucket.
func (r *run) publish(ctx context.Context) error {
	if vouches := r.vouches(); fingerprint(vouches) != fingerprint(r.Head.Vouches) {
		r.Head.Vouches = vouches
		r.touch()
	}
	if r.HeadTag != "" || r.withhold != "" {
		return nil
	}
	if err := r.keep(); err != nil {
		return err
	}
	sealed, err := sealJSON(sign(r.key, r.roster.headPlace(), r.Head), r.roster.recipient)
	if err != nil {
		return err
	}
	r.HeadTag, err = r.bucket.put(ctx, r.roster.headName(r.machine), bytes.NewReader(sealed), int64(len(sealed)))
	return err
}

func (r *run) member() int {
	member, _ := r.roster.enrolled(r.machine, r.Head.Enrolment) // adopt has seen to it
	return member
}

func (r *run) nameOf(p *peer) string { return r.roster.members[p.Have.Member].Name }

func (r *run) sortedPeers() (peers []*peer) {
	for _, name := range slices.Sorted(maps.Keys(r.Peers)) {
		peers = append(peers, r.Peers[name])
	}
	return peers
}

// machines lists every machine that is known, once each.
func (r *run) machines() []operator {
	all := append(slices.Clone(r.roster.operators), operator{r.machine, r.member()})
	for _, p := range r.sortedPeers() {
		all = append(all, operator{p.Have.Machine, p.Have.Member})
	}
	slices.SortStableFunc(all, func(a, b operator) int { return bytes.Compare(a.Machine, b.Machine) })
	return slices.CompactFunc(all, func(a, b operator) bool { return a.Machine.Equal(b.Machine) })
}
