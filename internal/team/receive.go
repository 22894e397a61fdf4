package team

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
)

// maxHistory bounds how much of one machine's history a sync holds in memory.
const maxHistory = 1 << 30

// targets are the bundles up to which a peer's work counts, in order.
func (r *run) targets(p *peer, kind stream) (targets []ref) {
	if r.roster.active(p.Have.Member) {
		return []ref{p.Head.Streams[kind]}
	}
	for _, m := range r.marks() {
		if m.Machine.Equal(p.Have.Machine) {
			targets = append(targets, m.Streams[kind])
		}
	}
	slices.SortStableFunc(targets, func(a, b ref) int { return cmp.Compare(a.Number, b.Number) })
	return targets
}

// missing fetches the bundles of a peer that are not merged yet, and lists them oldest first.
// They are fetched newest first, since each one's hash is known only from the next.
func (r *run) missing(ctx context.Context, p *peer, kind stream) (bundles []ref, err error) {
	have := p.Have.Streams[kind]
	for _, target := range r.targets(p, kind) {
		var found []ref
		at := target
		for at.Number > have.Number && at.Sum != "" {
			if !r.roster.wrote(p.Have.Machine, kind, at) {
				return bundles, fmt.Errorf("bundle %d is not signed by their machine", at.Number)
			}
			m, err := r.readBundle(ctx, at.Sum, nil)
			if err == nil && m.Number != at.Number {
				err = fmt.Errorf("bundle %d calls itself %d", at.Number, m.Number)
			}
			if err == nil && kind == traffic {
				err = r.interlude(ctx)
			}
			if err != nil {
				return bundles, err
			}
			found, at = append(found, at), ref{at.Number - 1, m.After, m.AfterSig}
		}
		if at.Sum != "" && at.Number == have.Number && at.Sum != have.Sum {
			return bundles, fmt.Errorf("bundle %d is not the one that was merged here: two machines may be using one key", at.Number)
		}
		if found != nil {
			slices.Reverse(found)
			bundles, have = append(bundles, found...), target
		}
	}
	return bundles, nil
}

// blame makes a problem of what is wrong with one peer's work, so that the others' still arrives.
func (r *run) blame(ctx context.Context, p *peer, err error) error {
	if err == nil || ctx.Err() != nil || errors.As(err, new(storeError)) || errors.Is(err, errNotMember) {
		return err
	}
	next := ""
	if errors.As(err, new(damagedError)) && r.roster.active(p.Have.Member) {
		next = ". They send it anew with 'remit sync --repair'"
	}
	r.problemf("work of %s has not arrived: %v%s", r.nameOf(p), err, next)
	return nil
}

// An arrival is the new end of a peer's history.
type arrival struct {
	parts []remit.LogPart
	last  ref
}

func (r *run) fetchHistory(ctx context.Context, p *peer) (a arrival, _ error) {
	bundles, missingErr := r.missing(ctx, p, history)
	var size int64
	for _, bundle := range bundles {
		m, err := r.readBundle(ctx, bundle.Sum, func(part piece, data []byte) error {
			if size += part.Size; size > maxHistory {
				return errors.New("it holds over 1 GiB of history")
			}
			a.parts = append(a.parts, remit.LogPart{Name: part.Name, Key: p.Have.Machine, Offset: part.Offset, Data: bytes.Clone(data)})
			return nil
		})
		if err != nil {
			return arrival{}, err
		}
		maps.Copy(p.Files, m.Files)
		a.last = bundle
	}
	return a, missingErr
}

// receiveHistory gives merge what is new in the others' histories. merge leaves a session in r.
func (r *run) receiveHistory(ctx context.Context, merge func(remit.Incoming) (remit.Merged, error)) error {
	in := remit.Incoming{Fetch: func(file string) (io.ReadCloser, error) { return r.fetchFile(ctx, file) }}
	arrivals := map[*peer]arrival{}
	for _, p := range r.sortedPeers() {
		a, err := r.fetchHistory(ctx, p)
		if err := r.blame(ctx, p, err); err != nil {
			return err
		}
		if a.last.Number > 0 {
			arrivals[p], in.Histories = a, append(in.Histories, a.parts...)
		}
	}
	merged, err := merge(in)
	if err != nil {
		return err
	}
	r.report.add(merged)
	for p, a := range arrivals {
		// Not from the parts: an operator could end with an old one, and so take back rules on being removed.
		if p.Have.HistorySize, err = r.session.Held(historyName(p.Have.Machine)); err != nil {
			return err
		}
		if len(a.parts) > 0 {
			last := a.parts[len(a.parts)-1]
			end := last.Offset + int64(len(last.Data))
			if held, err := r.session.Held(last.Name); err != nil || held < end || (len(merged.Refused) > 0 && p.Have.Machine.Equal(r.machine)) {
				continue // merge has said why
			}
			r.noteOwn(p, last.Name, end)
		}
		p.Have.Streams[history] = a.last
	}
	return r.takeSecrets()
}

func historyName(machine ed25519.PublicKey) string {
	return "history/" + audit.HistoryOf(machine) + ".jsonl"
}

// noteOwn keeps a machine that fetches its own work from sending it again.
func (r *run) noteOwn(p *peer, name string, end int64) {
	if p.Have.Machine.Equal(r.machine) {
		r.Sent[name] = end
	}
}

func (r *Report) add(m remit.Merged) {
	r.Added, r.Edited, r.Removed = union(r.Added, m.Added...), union(r.Edited, m.Edited...), union(r.Removed, m.Removed...)
	r.Conflicts, r.Rules, r.Notes = union(r.Conflicts, m.Conflicts...), union(r.Rules, m.Rules...), r.Notes+m.Notes
	r.Remarks, r.Problems = union(r.Remarks, m.Remarks...), union(r.Problems, m.Refused...)
}

func (r *run) fetchFile(ctx context.Context, file string) (io.ReadCloser, error) {
	err := errors.New("no member has sent it yet")
	for _, sum := range r.objectsOf(file) {
		var content []byte
		err = r.readData(ctx, sum, func(plain io.Reader) (err error) {
			content, err = io.ReadAll(io.LimitReader(plain, maxObject))
			if got := sha256.Sum256(content); err == nil && hex.EncodeToString(got[:]) != file {
				err = errors.New("a member sent another file in its place")
			}
			return err
		})
		if err == nil {
			r.discard(sum)
			return io.NopCloser(bytes.NewReader(content)), nil
		}
	}
	if errors.As(err, new(damagedError)) {
		r.problemf("a stored file has not arrived: %v. Whoever added it sends it anew with 'remit sync --repair'", err)
	} else if errors.As(err, new(storeError)) {
		r.problemf("a stored file has not arrived: %v", err)
	}
	return nil, err
}

func (r *run) receiveTraffic(ctx context.Context) error {
	for _, p := range r.sortedPeers() {
		if err := r.blame(ctx, p, r.mergeTraffic(ctx, p)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) mergeTraffic(ctx context.Context, p *peer) error {
	bundles, missingErr := r.missing(ctx, p, traffic)
	for _, bundle := range bundles {
		_, err := r.readBundle(ctx, bundle.Sum, func(part piece, data []byte) error {
			err := r.session.MergeTraffic(remit.LogPart{Name: part.Name, Key: p.Have.Machine, Offset: part.Offset, Data: data})
			if err == nil {
				r.noteOwn(p, part.Name, part.Offset+part.Size)
			}
			return err
		})
		if err != nil {
			return err
		}
		p.Have.Streams[traffic] = bundle
		r.discard(bundle.Sum)
		if time.Since(r.looked) >= pollEvery { // a bundle that is merged twice costs only time
			if err := errors.Join(r.keep(), r.interlude(ctx)); err != nil {
				return err
			}
		}
	}
	return missingErr
}
