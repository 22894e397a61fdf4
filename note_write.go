package remit

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/notefile"
	"github.com/remit/remit/internal/staged"
	"github.com/remit/remit/internal/text"
)

// A noteEvent is the data of a history entry of kind "note".
type noteEvent struct {
	Action string `json:"action"` // added or removed: an edit is one of each
	ByHand bool   `json:"byHand,omitempty"`
	Note
}

// AddNote appends a note to the scratchpad, and gives it back as stored.
func (s *Session) AddNote(note string, category Category) (Note, error) {
	category, err := ParseCategory(string(category))
	switch {
	case err != nil:
		return Note{}, err
	case strings.TrimSpace(note) == "":
		return Note{}, invalidf("the note is empty")
	case len(note) > maxNote:
		return Note{}, invalidf("the note has %d bytes and the limit is %d MiB: attach long output to a finding", len(note), maxNote>>20)
	}
	clean, err := s.cleaner()
	if err != nil {
		return Note{}, err
	}
	added := Note{Category: category, Note: clean.text(note)}
	err = s.write(func(w *writer) error {
		wait, index := startStamp(w.root), w.readIndex(stampsOnly)
		defer wait() //nolint:errcheck // it must not outlast the lock
		if err := w.catchUpNotes(index); err != nil {
			return err
		}
		added.Time = time.Now().UTC().Truncate(time.Millisecond)
		if err := w.appendNote(added); err != nil {
			return err
		}
		_ = staged.Backdate(w.root, notesFile) // only sharpens the stamp
		w.saveNotesStamp(index, stampNotes(w.root))
		_ = w.catchUpFindings(index, wait) // the note is stored, and an edit stays in its file until it is logged
		return nil
	})
	if err != nil {
		return Note{}, err
	}
	return added, nil
}

// appendNote writes the note unfinished, logs it, and then finishes it with one byte.
func (w *writer) appendNote(n Note) error {
	size, _ := statRegular(w.root, notesFile)
	lead, err := w.leadIn(size)
	if err != nil {
		return err
	}
	entry := notefile.Format(string(n.Category), n.Time, n.Note)
	if err = durable.Append(w.root, notesFile, []byte(lead+notefile.Unfinished+entry[1:])); err == nil {
		err = w.record(audit.Note, noteEvent{Action: actionAdded, Note: n})
	}
	if err != nil && size == 0 {
		_ = w.root.Remove(notesFile)
		return err
	}
	file, openErr := w.root.OpenFile(notesFile, os.O_WRONLY, 0)
	if openErr != nil {
		return cmp.Or(err, openErr)
	}
	defer file.Close()
	if err != nil {
		return errors.Join(err, file.Truncate(size))
	}
	if _, err := file.WriteAt([]byte(notefile.Finished), size+int64(len(lead))); err != nil {
		return err
	}
	return file.Sync()
}

// leadIn is what has to come before the next note: the file's header, or the end
// of a line that an editor left open.
func (w *writer) leadIn(size int64) (string, error) {
	if size == 0 {
		const header = "# Scratchpad - Session %s\n\n**Target:** %s  \n**Objective:** %s\n\n---\n\n"
		return fmt.Sprintf(header, w.ID, w.targetLine(), text.Line(w.Objective)), nil
	}
	file, err := w.root.Open(notesFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	last := []byte{0}
	if _, err := file.ReadAt(last, size-1); err != nil || last[0] == '\n' {
		return "", err
	}
	return "\n\n", nil
}

// catchUpNotes finishes a note that was logged before a crash, drops one that was
// not, and logs what was edited by hand.
func (w *writer) catchUpNotes(index *findingIndex) error {
	stamp := stampNotes(w.root)
	if stamp == index.notesStamp {
		return nil
	}
	durable.Sweep(w.root, path.Dir(notesFile))
	stored, file, err := readScratchpad(w.root)
	if err != nil {
		return err
	}
	history, err := w.noteHistory()
	if err != nil {
		return err
	}
	if file = mendNotes(file, history); file != string(stored) { // also turns UTF-16 into UTF-8, to append to
		if err := durable.WriteFile(w.root, notesFile, []byte(file)); err != nil {
			return err
		}
		stamp = stampNotes(w.root)
	}
	edits, err := w.noteEdits(history, file)
	if err != nil {
		return err
	}
	var records []any
	for _, edit := range edits {
		records = append(records, edit)
	}
	if err := w.record(audit.Note, records...); err != nil {
		return err
	}
	w.saveNotesStamp(index, stamp)
	return nil
}

func mendNotes(file string, history noteHistory) string {
	header, entries := notefile.Parse(file)
	pieces := []string{header}
	for _, e := range entries {
		if !e.Unfinished {
			pieces = append(pieces, e.Raw)
		} else if slices.ContainsFunc(history.all, func(n Note) bool { return n.Time.Equal(e.Time) && strings.HasPrefix(e.Text, n.Note) }) {
			pieces = append(pieces, notefile.Finished+e.Raw[1:])
		}
	}
	return strings.Join(pieces, "")
}

// In a noteHistory, shown are the notes that the scratchpad has room for.
type noteHistory struct{ all, shown []Note }

// noteHistory gives the notes that the events add up to.
func (s *Session) noteHistory() (noteHistory, error) { return s.addUpNotes(s.Log().Events(audit.Note)) }

func (s *Session) addUpNotes(events iter.Seq2[audit.Event, error]) (noteHistory, error) {
	clean, err := s.cleaner()
	if err != nil {
		return noteHistory{}, err
	}
	writers := map[Note]string{}
	var added, removed []Note
	counts, shared := map[Note]int{}, s.isShared()
	err = decodeEach(events, shared, func(e noteEvent, at audit.Event) {
		n := Note{e.Category, e.Time.UTC().Truncate(time.Millisecond), clean.text(e.Note.Note)} // a secret may have been stored since
		switch {
		case shared && !n.isSound():
		case e.Action != actionRemoved:
			added, writers[n] = append(added, n), at.History
			counts[n]++
		case counts[n] > 0: // two machines may remove the same note
			removed = append(removed, n)
			counts[n]--
		}
	})
	all := notesWithout(added, removed)
	if !shared {
		return noteHistory{all, all}, err
	}
	return noteHistory{all, notesThatFit(all, writers, maxTeamNotes)}, err
}

func (s *Session) noteEdits(history noteHistory, file string) ([]noteEvent, error) {
	notes, err := s.notesIn(file)
	if err != nil {
		return nil, err
	}
	var edits []noteEvent
	for _, n := range notesWithout(history.shown, notes) {
		edits = append(edits, noteEvent{actionRemoved, true, n})
	}
	for _, n := range notesWithout(notes, history.all) {
		edits = append(edits, noteEvent{actionAdded, true, n})
	}
	return edits, nil
}

// notesWithout takes one note out of notes for each that is in others.
func notesWithout(notes, others []Note) []Note {
	counts := map[Note]int{}
	for _, n := range others {
		counts[n]++ // all times are in UTC, so they compare as keys
	}
	return slices.DeleteFunc(slices.Clone(notes), func(n Note) bool {
		counts[n]--
		return counts[n] >= 0
	})
}
