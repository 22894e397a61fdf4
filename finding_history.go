package remit

import (
	"maps"
	"slices"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/staged"
)

// A findingEvent is the data of a history entry of kind "finding".
type findingEvent struct {
	Action   string       `json:"action"`
	ByHand   bool         `json:"byHand,omitempty"` // found in the files, and not made through remit
	File     string       `json:"file,omitempty"`
	Finding  *Finding     `json:"finding,omitempty"`
	Replaced *Finding     `json:"replaced,omitempty"`
	Merged   []*Finding   `json:"merged,omitempty"` // into Finding, and so gone
	Stored   []Attachment `json:"stored,omitempty"`
	Imported []string     `json:"imported,omitempty"` // digests of the scanner results that it took in
	Change   string       `json:"change"`             // ties the entry to its staged files
}

const (
	actionAdded   = "added"
	actionEdited  = "edited"
	actionMerged  = "merged"
	actionRemoved = "removed"
	actionSaved   = "saved" // a proof of concept by itself
)

func logged(f Finding) *Finding {
	f.Path, f.Problem = "", ""
	return &f
}

// A handEdit is a way in which the files differ from the history.
type handEdit struct {
	findingEvent
	files *storedFinding // nil if they were deleted
}

func (s *Session) handEdits(h findingHistory, findings []*storedFinding) ([]handEdit, error) {
	clean, err := s.cleaner()
	if err != nil {
		return nil, err
	}
	var edits []handEdit
	gone, damaged := maps.Clone(h.latest), map[string]bool{}
	for _, f := range findings {
		delete(gone, f.ID)
		if f.damage != nil { // what it says is not known until it is mended
			damaged[stemOf(f.file())] = true
			continue
		}
		edit := findingEvent{Action: actionAdded, ByHand: true, File: f.file(), Finding: logged(f.Finding)}
		if last, ok := h.latest[f.ID]; ok {
			old := clean.finding(*last.Finding) // a secret may have been stored since
			if f.Conflicts = f.unsettled(&old); old.sameAs(f.Finding) && stemOf(last.File) == stemOf(f.file()) {
				continue
			}
			edit.Action, edit.Finding, edit.Replaced = actionEdited, logged(f.Finding), &old
		}
		edits = append(edits, handEdit{edit, f})
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		if last := gone[id]; !damaged[stemOf(last.File)] {
			old := clean.finding(*last.Finding)
			edits = append(edits, handEdit{findingEvent{Action: actionRemoved, ByHand: true, File: last.File, Replaced: &old}, nil})
		}
	}
	return edits, nil
}

// finishCutShort finishes or drops a change of files that a crash cut short.
func (w *writer) finishCutShort() error {
	return staged.Recover(w.root, func(id string) (bool, error) {
		if merged, err := w.Log().Admitted(id); merged || err != nil {
			return merged, err
		}
		h, err := w.findingHistory()
		return h.changes[id], err
	})
}

// catchUp logs what was edited by hand, so that the files and the history agree.
func (w *writer) catchUp() (*findingIndex, error) {
	wait := startStamp(w.root)
	index := w.readIndex(wholeIndex)
	if err := w.catchUpFindings(index, wait); err != nil {
		return nil, err
	}
	return index, w.catchUpNotes(index)
}

func (w *writer) catchUpFindings(index *findingIndex, stampNow func() (uint64, error)) error {
	stamp, err := stampNow()
	if err != nil || stamp == index.findingsStamp {
		return err
	}
	findings, err := w.readFindings(w.root)
	if err != nil {
		return err
	}
	history, err := w.findingHistory()
	if err != nil {
		return err
	}
	edits, err := w.handEdits(history, findings)
	if err != nil {
		return err
	}
	change, shared := staged.New(), w.isShared()
	var events []findingEvent
	for _, edit := range edits {
		switch f := edit.files; {
		case f == nil || f.Problem != "":
		case shared:
			err = w.shareHandEdit(change, &edit)
		case edit.Replaced != nil && f.isOurs(): // each file learns of an edit to the other; Apex's stay as they are
			err = w.stageFinding(change, f, *edit.Replaced, f.Finding)
		}
		if err != nil {
			return err
		}
		events = append(events, edit.findingEvent)
	}
	index.findingsStamp, index.rows = stamp, indexRows(findings)
	return w.commitFindings(index, change, events...)
}

// commitFindings logs the events and changes the files.
func (w *writer) commitFindings(index *findingIndex, change *staged.Change, events ...findingEvent) error {
	var records []any
	for _, event := range events {
		event.Change = change.ID
		records = append(records, event)
	}
	return w.commitFiles(index, change, func() error {
		if index.holds != nil && !index.holds() {
			return errStaleIndex
		}
		return w.record(audit.Finding, records...)
	})
}

// commitFiles makes a change, along with the summary and the README for the rows of the index.
func (w *writer) commitFiles(index *findingIndex, change *staged.Change, record func() error) error {
	if err := w.stageOverview(change, index); err != nil {
		return err
	}
	before := stampSteps(w.root, change.Steps)
	if err := change.Commit(w.root, record); err != nil {
		return err
	}
	index.findingsStamp += stampSteps(w.root, change.Steps) - before
	w.saveIndex(index)
	return nil
}
