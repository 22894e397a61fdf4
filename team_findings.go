package remit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/notefile"
	"github.com/remit/remit/internal/staged"
)

// findingsBeforeAndAfter reads each event once.
func (m *merge) findingsBeforeAndAfter() (before, after findingHistory, err error) {
	events, err := m.Log().EventsUntil(m.after, audit.Finding)
	if err != nil {
		return before, after, err
	}
	steps, err := findingSteps(listed(events), true)
	byID := map[string]*findingStep{}
	for _, step := range steps {
		byID[step.at.ID] = step
	}
	var old []*findingStep
	for _, event := range audit.Order(slices.DeleteFunc(events, m.isNew)) {
		if step := byID[event.ID]; step != nil {
			old = append(old, step)
		}
	}
	return addUpFindings(old, true), addUpFindings(steps, true), err
}

// stageFindings touches only the findings that differ.
func (m *merge) stageFindings(index *findingIndex) error {
	before, after, err := m.findingsBeforeAndAfter()
	if err != nil {
		return err
	}
	m.report(before, after)
	rows, byStem := map[string]findingRow{}, map[string]findingRow{}
	for _, row := range index.rows {
		rows[row.id], byStem[stemOf(row.file)] = row, row
	}
	rowOf := func(id string) (findingRow, bool) {
		row, ok := rows[id]
		if other, named := byStem[stemOf(before.latest[id].File)]; !ok && named && before.latest[other.id].Finding == nil {
			return other, true // its files are damaged, and no longer give its ID
		}
		return row, ok
	}
	stale, files := map[string]bool{}, map[string]*storedFinding{}
	for _, id := range union(slices.Sorted(maps.Keys(before.latest)), slices.Sorted(maps.Keys(after.latest))) {
		old, next := before.latest[id].Finding, after.latest[id]
		row, here := rowOf(id)
		switch {
		case old == nil:
			m.done.Added = append(m.done.Added, id)
		case next.Finding == nil:
			m.done.Removed = append(m.done.Removed, id)
		case here && stemOf(row.file) == stemOf(next.File) && (old == next.Finding || old.sameAs(*next.Finding)):
			continue
		default:
			m.done.Edited = append(m.done.Edited, id)
		}
		if files[id] = new(storedFinding); here {
			stale[row.id] = true
			if files[id], err = m.vacate(row, next.File); err != nil {
				return err
			}
		}
	}
	clean, err := m.cleaner()
	if err != nil || len(files) == 0 {
		return err
	}
	var fresh []findingRow
	for _, id := range slices.Sorted(maps.Keys(files)) {
		f, next := files[id], after.latest[id]
		if next.Finding == nil {
			continue
		}
		if stem := stemOf(next.File); f.file() == "" {
			if other, taken := byStem[stem]; taken && !stale[other.id] {
				stale[other.id] = true
				m.setAside(other)
			}
			f.markdownPath = stem + ".md"
		}
		if err := m.stageFinding(m.change, f, f.Finding, clean.finding(*next.Finding)); err != nil {
			return err
		}
		fresh = append(fresh, f.row())
	}
	index.rows = append(slices.DeleteFunc(index.rows, func(row findingRow) bool { return stale[row.id] }), fresh...)
	slices.SortFunc(index.rows, compareRows)
	return nil
}

// vacate reads a finding's files, and removes them unless it is to keep their name.
func (m *merge) vacate(row findingRow, next string) (*storedFinding, error) {
	f, err := m.readRow(m.root, row)
	switch {
	case err != nil:
		return nil, err
	case f.damage != nil:
		m.setAside(row)
		return &storedFinding{}, nil //nolint:nilerr // it is written anew
	case stemOf(row.file) == stemOf(next):
		return f, nil
	}
	for _, name := range f.paths() {
		m.change.Remove(name)
	}
	if f.markdownPath, f.twinPath = "", ""; f.doc != nil && next != "" {
		m.change.Write(stemOf(next)+".md", []byte(f.doc.String()))
	}
	return f, nil
}

// setAside keeps files that the history does not have, as they could not be read.
func (m *merge) setAside(row findingRow) {
	for _, name := range union([]string{row.file, row.twin}) {
		m.change.SetAside(name)
		m.done.remarkf("%s could not be read, and was changed elsewhere: it is kept as %s", name, m.change.Aside(name))
	}
}

func (m *merge) report(before, after findingHistory) {
	m.wanted = after.attachments("")
	for id, last := range after.latest {
		if len(last.Finding.Conflicts) > 0 {
			m.done.Conflicts = append(m.done.Conflicts, id)
		}
	}
	slices.Sort(m.done.Conflicts)
	for _, step := range without(after.raced, before.raced) {
		m.done.remarkf("%s", step.racedRemark())
	}
	for _, event := range after.skipped {
		if m.isNew(event) {
			m.done.remarkf("entry %s is no change that remit makes to a finding, and does not count", event.ID)
		}
	}
}

// stageNotes writes the notes by their times, whatever order they came in.
func (m *merge) stageNotes() error {
	events, err := m.Log().EventsUntil(m.after, audit.Note)
	if err != nil || len(events) == 0 {
		return err
	}
	history, err := m.addUpNotes(listed(events))
	if err != nil {
		return err
	}
	notes := history.shown
	if over := len(history.all) - len(notes); over > 0 {
		m.done.remarkf("the team's notes pass %d MiB, so %d from the machines with the most are only in the log", maxTeamNotes>>20, over)
	}
	_, file, err := readScratchpad(m.root)
	if err != nil {
		return err
	}
	here, err := m.notesIn(file)
	if err != nil {
		return err
	}
	m.done.Notes = len(notesWithout(notes, here))
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Category, b.Category), cmp.Compare(a.Note, b.Note))
	})
	if file != "" && slices.Equal(notes, here) {
		return nil
	}
	header, _ := notefile.Parse(file)
	if file == "" {
		header, _ = m.leadIn(0) // reads no file
	} else if header != "" && !strings.HasSuffix(header, "\n") {
		header += "\n\n"
	}
	out := []byte(header)
	for _, n := range notes {
		out = append(out, notefile.Format(string(n.Category), n.Time, n.Note)...)
	}
	m.change.Write(notesFile, out)
	return nil
}

const maxTeamNotes = maxNotesFile / 2

// notesThatFit leaves out the notes of the machines with the most, so that none can make the scratchpad unreadable.
func notesThatFit(notes []Note, writers map[Note]string, room int) []Note {
	sizes := map[string]int{}
	for _, n := range notes {
		sizes[writers[n]] += len(notefile.Format(string(n.Category), n.Time, n.Note))
	}
	fits := map[string]bool{}
	for _, writer := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) }) {
		room -= sizes[writer]
		fits[writer] = room >= 0
	}
	return slices.DeleteFunc(slices.Clone(notes), func(n Note) bool { return !fits[writers[n]] })
}

// isSound reports whether the scratchpad would give a note back as it is.
func (n Note) isSound() bool {
	_, entries := notefile.Parse(notefile.Format(string(n.Category), n.Time, ""))
	return len(n.Category) <= maxName && len(entries) == 1 && entries[0].Category == string(n.Category)
}

// sharedID comes from what a finding says, so that two machines that add the same one end with one.
func (w *writer) sharedID(index *findingIndex, digest string) string {
	id := w.findingID(digest)
	for slices.ContainsFunc(index.rows, func(r findingRow) bool { return r.id == id }) {
		id = w.findingID(id)
	}
	return id
}

func (s *findingStep) racedRemark() string {
	return fmt.Sprintf("finding %s was deleted while %.80q edited it: `remit log show %s` has the edit", s.Finding.ID, s.at.Actor, s.at.ID)
}

// shareHandEdit makes an edit fit to travel: its new attachments are stored, and a new
// finding gets an ID that does not come from its file's name alone.
func (w *writer) shareHandEdit(change *staged.Change, edit *handEdit) error {
	f := edit.files
	next, old := f.clone(), cmp.Or(edit.Replaced, &Finding{})
	if stored, err := w.attach(change, &next, *old, nil); err == nil {
		edit.Stored = stored
	} else { // it names a file that is not there
		next = f.clone()
	}
	if edit.Replaced == nil && f.twin == nil && f.doc.Get("ID") == "" {
		next.ID = w.findingID(f.file() + next.contentDigest())
		f.doc.Set("ID", next.ID)
		change.Write(f.markdownPath, []byte(f.doc.String()))
	} else if !f.isOurs() && next.sameAs(f.Finding) {
		return nil
	}
	edit.Finding = logged(next)
	return w.stageFinding(change, f, *cmp.Or(edit.Replaced, logged(f.Finding)), next)
}
