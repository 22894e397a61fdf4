package remit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/filename"
	"github.com/remit/remit/internal/staged"
)

// AddFinding records a finding with its files, and gives it back as stored. If the
// session has a finding that says the same, that one is given and nothing changes.
func (s *Session) AddFinding(f Finding, files ...File) (Finding, error) {
	added, _, err := s.addFinding(f, files)
	return added, err
}

// addFinding also gives the rows of all findings, as it has just checked them.
func (s *Session) addFinding(f Finding, files []File) (Finding, []findingRow, error) {
	f, err := s.checked(f, Finding{})
	if err != nil {
		return Finding{}, nil, err
	}
	uploads, err := s.readUploads(files)
	if err != nil {
		return Finding{}, nil, err
	}
	var added *storedFinding
	var rows []findingRow
	err = s.writeOnTrust(func(w *writer, index *findingIndex) (err error) {
		added, err = w.add(index, f.clone(), uploads)
		rows = index.rows
		return err
	})
	if err != nil {
		return Finding{}, nil, err
	}
	return added.Finding, rows, nil
}

func (w *writer) add(index *findingIndex, f Finding, uploads []upload) (*storedFinding, error) {
	change := staged.New()
	stored, err := w.attach(change, &f, Finding{}, uploads)
	if err != nil {
		return nil, err
	}
	digest := f.contentDigest()
	if i := slices.IndexFunc(index.rows, func(r findingRow) bool { return r.digest == digest }); i >= 0 && len(change.Steps) == 0 {
		return w.readRow(w.root, index.rows[i])
	}
	f.ID, f.Actor, f.Created, f.Problem = w.findingID(rand.Text()), w.Actor(), time.Now().UTC().Truncate(time.Millisecond), ""
	f.Task = w.task
	added := &storedFinding{}
	if added.markdownPath, err = w.freeFindingName(index, &f, digest); err != nil {
		return nil, err
	}
	return added, w.saveFinding(index, change, added, f, findingEvent{Action: actionAdded, Stored: stored})
}

// EditFinding changes the finding that [Session.Finding] would give, and stores more
// files with it. Whatever else is in its files stays. Other writers wait for edit, so
// it should be quick and must not write to the session.
func (s *Session) EditFinding(id string, edit func(*Finding) error, files ...File) (Finding, error) {
	uploads, err := s.readUploads(files)
	if err != nil {
		return Finding{}, err
	}
	return s.changeFinding(func(w *writer, index *findingIndex) (*storedFinding, error) {
		f, err := w.lookUpWhole(index, id)
		if err != nil {
			return nil, err
		}
		old, next := f.Finding, f.clone()
		if err := edit(&next); err != nil {
			return nil, err
		}
		next.ID, next.Actor, next.Task, next.Created = old.ID, old.Actor, old.Task, old.Created
		if next, err = w.checked(next, old); err != nil {
			return nil, err
		}
		change := staged.New()
		stored, err := w.attach(change, &next, old, uploads)
		if err != nil || next.sameAs(old) && len(change.Steps) == 0 {
			return f, err
		}
		if err := w.saveFinding(index, change, f, next, findingEvent{Action: actionEdited, Replaced: logged(old), Stored: stored}); err != nil {
			return nil, err
		}
		return w.readRow(w.root, f.row()) // the edit may have mended its Problem
	})
}

// RemoveFinding deletes a finding's two files. The history keeps what they said,
// and its attachments stay.
func (s *Session) RemoveFinding(id string) error {
	_, err := s.changeFinding(func(w *writer, index *findingIndex) (*storedFinding, error) {
		f, err := w.lookUpWhole(index, id)
		if err != nil {
			return nil, err
		}
		change := staged.New()
		for _, name := range f.paths() {
			change.Remove(name)
		}
		index.remove(f.ID)
		return f, w.commitFindings(index, change, findingEvent{Action: actionRemoved, File: f.file(), Replaced: logged(f.Finding)})
	})
	return err
}

func (s *Session) changeFinding(change func(*writer, *findingIndex) (*storedFinding, error)) (Finding, error) {
	var changed *storedFinding
	err := s.writeRecord(func(w *writer, index *findingIndex) (err error) {
		changed, err = change(w, index)
		return err
	})
	if err != nil {
		return Finding{}, err
	}
	return changed.Finding, nil
}

// writeRecord runs a write on files and a history that agree.
func (s *Session) writeRecord(write func(*writer, *findingIndex) error) error {
	return s.write(func(w *writer) error { return w.caughtUp(write) })
}

func (w *writer) caughtUp(write func(*writer, *findingIndex) error) error {
	index, err := w.catchUp()
	if err != nil {
		return err
	}
	return write(w, index)
}

var errStaleIndex = errors.New("a finding was edited by hand")

// writeOnTrust is writeRecord for a write that may run twice. It stages its files while
// the findings are checked. If one was edited, the change is dropped before it is logged.
func (s *Session) writeOnTrust(write func(*writer, *findingIndex) error) error {
	return s.write(func(w *writer) error {
		wait, index := startStamp(w.root), w.readIndex(wholeIndex)
		saved := index.findingsStamp
		index.holds = func() bool {
			stamp, err := wait()
			return err == nil && stamp == saved
		}
		if saved != 0 && index.notesStamp == stampNotes(w.root) {
			if err := write(w, index); index.holds() {
				return err
			}
		}
		_, _ = wait() // catching up checks again
		return w.caughtUp(write)
	})
}

// lookUpWhole refuses a finding with a damaged file, since the history could not
// keep what a change to it would replace.
func (w *writer) lookUpWhole(index *findingIndex, id string) (*storedFinding, error) {
	f, err := w.lookUp(w.root, index, id)
	if err == nil && f.damage != nil {
		return nil, fmt.Errorf("finding %s is left as it is until its file is mended or deleted: %w", f.ID, f.damage)
	}
	return f, err
}

func (w *writer) saveFinding(index *findingIndex, change *staged.Change, f *storedFinding, next Finding, event findingEvent) error {
	if err := w.stageFinding(change, f, f.Finding, next); err != nil {
		return err
	}
	index.put(f.row())
	event.File, event.Finding = f.file(), logged(next)
	return w.commitFindings(index, change, event)
}

func (w *writer) freeFindingName(index *findingIndex, f *Finding, digest string) (string, error) {
	wanted := "findings/" + f.Created.Format(time.DateOnly) + "-" + filename.Slug(f.Title) + ".md"
	if w.isShared() { // no other machine chooses this name for another finding
		f.ID = w.sharedID(index, digest)
		wanted = stemOf(wanted) + "-" + f.ID + ".md"
	}
	taken, stem := map[string]bool{}, stemOf(wanted) // a scanner may give one title thousands of times
	for _, row := range index.rows {
		if strings.HasPrefix(row.file, stem) {
			taken[row.file] = true
		}
	}
	for n := 1; ; n++ {
		name := filename.Numbered(wanted, n)
		if taken[name] {
			continue
		}
		noMarkdown, err := isMissing(w.root, name)
		noTwin, twinErr := isMissing(w.root, stemOf(name)+".json")
		if err = cmp.Or(err, twinErr); err != nil || noMarkdown && noTwin {
			return name, err
		}
	}
}
