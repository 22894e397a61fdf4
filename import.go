package remit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/filename"
	"github.com/remit/remit/internal/staged"
)

// Imported tells what [Session.Import] did, in numbers of findings.
type Imported struct {
	Added      int `json:"added"`
	Updated    int `json:"updated"`
	Unchanged  int `json:"unchanged"`
	Deleted    int `json:"deleted"`    // someone deleted them, and they stay so
	OutOfScope int `json:"outOfScope"` // of all the above
	// FixedButSeen are the IDs of findings that are marked fixed, and have new results.
	FixedButSeen []string `json:"fixedButSeen,omitempty"`
}

// Import records a scanner's findings: all of them or none. A finding that was
// imported before only gains its new results, so what people did to it stays. One that
// was merged passes them on, and one that was deleted stays deleted.
func (s *Session) Import(scans []*ScanFinding) (Imported, error) {
	var done Imported
	err := s.writeRecord(func(w *writer, index *findingIndex) error {
		past, err := w.importHistory()
		if err != nil {
			return err
		}
		clean, err := w.cleaner()
		if err != nil {
			return err
		}
		batch := &importBatch{w, past, clean, staged.New(), time.Now().UTC().Truncate(time.Millisecond), map[string]findingRow{}, map[string]*importDraft{}, nil}
		for _, row := range index.rows {
			batch.rows[row.id] = row
		}
		for _, scan := range scans {
			if err := batch.take(scan, &done); err != nil {
				return fmt.Errorf("import %.80q: %w", scan.Title, err)
			}
		}
		return batch.commit(index)
	})
	if err != nil {
		return Imported{}, err
	}
	return done, nil
}

// An importHistory is what earlier imports left, and what people made of it.
type importHistory struct {
	results    map[string]bool // by digest
	imported   map[string]bool // by finding ID, as are the rest
	rated      map[string]bool // a person chose its severity
	dropped    map[[2]string]bool
	mergedInto map[string]string
}

func (s *Session) importHistory() (importHistory, error) {
	h := importHistory{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[[2]string]bool{}, map[string]string{}}
	err := eachEvent(s, audit.Finding, func(e findingEvent) {
		f := e.Finding
		if f == nil {
			return
		}
		for _, digest := range e.Imported {
			h.results[digest], h.imported[f.ID] = true, true
		}
		for _, alias := range f.SameAs {
			id, _, _ := strings.Cut(alias, ":")
			h.mergedInto[id] = f.ID
		}
		if old := e.Replaced; old != nil && e.Imported == nil {
			h.rated[f.ID] = h.rated[f.ID] || old.Severity != f.Severity
			for _, place := range old.Places() {
				h.dropped[[2]string{f.ID, place}] = true
			}
			for _, place := range f.Places() {
				delete(h.dropped, [2]string{f.ID, place})
			}
		}
	})
	return h, err
}

type importBatch struct {
	*writer
	past   importHistory
	clean  cleaner
	change *staged.Change
	now    time.Time
	rows   map[string]findingRow
	byID   map[string]*importDraft
	drafts []*importDraft
}

// An importDraft is a finding on its way to the disk.
type importDraft struct {
	files *storedFinding
	next  *Finding
	event findingEvent

	// What staging it gave.
	change staged.Change
	row    findingRow
	err    error
}

func (b *importBatch) take(scan *ScanFinding, done *Imported) error {
	outside := !slices.ContainsFunc(scan.Results, func(r ScanResult) bool { return !r.OutOfScope })
	if outside {
		done.OutOfScope++
	}
	ownID := b.findingID("import\x00" + scan.Key)
	id := b.heir(ownID)
	if id == "" && b.past.imported[ownID] {
		done.Deleted++
		return nil
	}
	results, digests := b.unseen(scan)
	if len(results) == 0 {
		done.Unchanged++
		return nil
	}
	d, err := b.draft(cmp.Or(id, ownID), scan)
	if err != nil {
		return err
	}
	f := d.next
	if d.event.Action == actionAdded {
		done.Added++
		f.OutOfScope, f.Parameter = outside, sharedParameter(results)
	} else {
		done.Updated++
		f.OutOfScope = f.OutOfScope && outside
		if scan.Severity.Rank() < f.Severity.Rank() && !b.past.rated[f.ID] {
			f.Severity = scan.Severity
		}
		if f.Status == FindingFixed {
			done.FixedButSeen = union(done.FixedButSeen, []string{f.ID})
		}
	}
	d.event.Imported = append(d.event.Imported, digests...)
	if all := f.addResults(results, func(place string) bool { return b.past.dropped[[2]string{f.ID, place}] }); all != nil {
		all = []byte(b.clean.text(string(all)))
		sum := hashOf(all)
		list := Attachment{fmt.Sprintf("evidence/results-%s-%s.txt", filename.Slug(f.ID), sum[:8]), sum}
		b.change.Write(list.Path, all)
		f.Attachments, d.event.Stored = append(f.Attachments, list), append(d.event.Stored, list)
	}
	return nil
}

// heir is the finding that stands for id today, if any.
func (b *importBatch) heir(id string) string {
	for range len(b.past.mergedInto) + 1 {
		if _, exists := b.rows[id]; exists {
			return id
		}
		id = b.past.mergedInto[id]
	}
	return ""
}

func (b *importBatch) unseen(scan *ScanFinding) (results []ScanResult, digests []string) {
	results = make([]ScanResult, 0, len(scan.Results))
	for _, r := range scan.Results {
		sum := sha256.Sum256([]byte(b.clean.text(strings.Join([]string{scan.Key, r.Place, r.Parameter, r.Detail}, "\x00"))))
		if digest := hex.EncodeToString(sum[:8]); !b.past.results[digest] {
			b.past.results[digest] = true
			results, digests = append(results, r), append(digests, digest)
		}
	}
	return results, digests
}

func (b *importBatch) draft(id string, scan *ScanFinding) (*importDraft, error) {
	if d := b.byID[id]; d != nil {
		return d, nil
	}
	d := &importDraft{}
	if row, exists := b.rows[id]; exists {
		var err error
		if d.files, err = b.lookUpWhole(&findingIndex{rows: []findingRow{row}}, id); err != nil {
			return nil, err
		}
		d.next, d.event = new(d.files.clone()), findingEvent{Action: actionEdited, Replaced: logged(d.files.Finding)}
	} else {
		f := scan.clone()
		f.ID, f.Actor, f.Task, f.Created = id, b.Actor(), b.task, b.now
		f.CWE, _ = parseCWE(f.CWE) // scanners write 0 and "nvd-cwe-other" for none
		if _, err := ParseCVSS(f.CVSS); err != nil {
			f.CVSS = "" // such as a vector of version 2
		}
		name := "findings/" + b.now.Format(time.DateOnly) + "-" + filename.Slug(f.Title) + "-" + id + ".md"
		d.files, d.next, d.event = &storedFinding{markdownPath: name}, &f, findingEvent{Action: actionAdded}
	}
	b.byID[id], b.drafts = d, append(b.drafts, d)
	return d, nil
}

func (b *importBatch) commit(index *findingIndex) error {
	if len(b.drafts) == 0 {
		return nil
	}
	index.rows = slices.DeleteFunc(index.rows, func(r findingRow) bool { return b.byID[r.id] != nil })
	inParallel(b.drafts, func(d *importDraft) { d.err = b.stage(d) })
	events := make([]findingEvent, len(b.drafts))
	for i, d := range b.drafts {
		if d.err != nil {
			return fmt.Errorf("import %.80q: %w", d.next.Title, d.err)
		}
		b.change.Steps = append(b.change.Steps, d.change.Steps...)
		index.rows, events[i] = append(index.rows, d.row), d.event
	}
	b.drafts, b.byID = nil, nil // so that their content goes once it is written
	slices.SortFunc(index.rows, compareRows)
	return b.commitFindings(index, b.change, events...)
}

func (b *importBatch) stage(d *importDraft) error {
	next, err := b.checkedWith(b.clean, *d.next, d.files.Finding)
	if err == nil {
		err = b.stageFinding(&d.change, d.files, d.files.Finding, next)
	}
	if err != nil {
		return err
	}
	d.row, d.event.File, d.event.Finding = d.files.row(), d.files.file(), logged(next)
	d.files, d.next = nil, nil // they are large
	return nil
}
