package remit

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/staged"
)

type (
	// LogFile is the start of a file of the [Log], named from the session's LogsPath.
	LogFile = audit.File
	// LogPart is bytes of a log file that another machine wrote.
	LogPart = audit.Part
)

// Incoming is what other machines have sent.
type Incoming struct {
	// Histories may repeat what is here. Those of one file must end where its writer's [Outgoing] did.
	Histories []LogPart
	// Fetch opens an attachment by its SHA-256, in hexadecimal.
	Fetch func(sha256 string) (io.ReadCloser, error)
}

// Merged tells what [Session.Merge] did. Findings are given by their IDs.
type Merged struct {
	Added     []string `json:"added,omitempty"`
	Edited    []string `json:"edited,omitempty"`
	Removed   []string `json:"removed,omitempty"`
	Notes     int      `json:"notes,omitempty"`     // how many are new
	Rules     []string `json:"rules,omitempty"`     // the keys that changed
	Conflicts []string `json:"conflicts,omitempty"` // every finding that has one now
	Remarks   []string `json:"remarks,omitempty"`
	Refused   []string `json:"refused,omitempty"` // why a history was left as it was
}

const maxRemarks = 50

func (m *Merged) remarkf(format string, args ...any) {
	if len(m.Remarks) < maxRemarks {
		m.Remarks = append(m.Remarks, fmt.Sprintf(format, args...))
	}
}

// Held gives how many bytes of a log file are here, which is where its next part starts.
func (s *Session) Held(name string) (int64, error) { return s.Log().Held(name) }

// MergeTraffic checks, appends and anchors a part of another machine's traffic. Parts
// may be cut anywhere, and come in the order of [Outgoing].
func (s *Session) MergeTraffic(p LogPart) error {
	if p.IsHistory() {
		return invalidf("%.60q is a history, and not traffic", p.Name)
	}
	unlock, err := s.lock(receiveLock, durable.Lock)
	if err != nil {
		return err
	}
	defer unlock()
	return s.Log().Receive(p)
}

// Merge takes in other machines' histories, and makes the files and s what all histories
// add up to. The files change together or not at all. An attachment that cannot be
// fetched is asked for again by the next call.
func (s *Session) Merge(in Incoming) (Merged, error) {
	if !s.isShared() {
		return Merged{}, invalidf("session %s has no team: `remit team init` starts one", s.ID)
	}
	m := &merge{}
	err := s.commit(func(w *writer) (*Session, error) {
		m.writer = w
		err := m.run(in.Histories)
		return m.Session, err
	})
	if err != nil {
		return Merged{}, err
	}
	return m.done, s.fetchStored(m.wanted, in.Fetch, &m.done)
}

// A merge leads from the files that the histories up to before add up to, to those of after.
type merge struct {
	*writer
	change        *staged.Change
	before, after audit.Frontier
	wanted        []Attachment
	done          Merged
}

func (m *merge) isNew(e audit.Event) bool { return e.Position >= m.before[e.History] }

func (m *merge) run(parts []LogPart) error {
	index, err := m.catchUp()
	if err != nil {
		return err
	}
	log := m.Log()
	m.change = staged.New()
	m.change.Insists = true
	if m.done.Refused, err = receiveHistories(log, parts); err != nil {
		return err
	}
	if m.before, err = log.Frontier(); err != nil {
		return err
	}
	arrived, err := log.Arrived()
	if err != nil {
		return err
	}
	m.after = maps.Clone(m.before)
	maps.Copy(m.after, arrived)

	if err := m.stageRules(); err != nil {
		return err
	}
	if err := m.stageFindings(index); err != nil {
		return err
	}
	if err := m.stageNotes(); err != nil {
		return err
	}
	err = m.commitFiles(index, m.change, func() error {
		if len(m.change.Steps) == 0 && maps.Equal(m.before, m.after) {
			return nil
		}
		return log.Admit(arrived, m.change.ID)
	})
	if err != nil {
		return err
	}
	if m.change.Writes(notesFile) {
		m.saveNotesStamp(index, stampNotes(m.root))
	}
	if len(m.done.Rules) > 0 {
		if err := errors.Join(m.noteRecorded(), m.vault().Keep(m.refs())); err != nil {
			return err
		}
	}
	return m.writeBoard(func(*board) ([]TaskEvent, error) { return nil, nil }, func(*board) {})
}

// receiveHistories goes on after a part that is refused, so that it harms only its sender.
func receiveHistories(log *Log, parts []LogPart) (refused []string, _ error) {
	var whole []LogPart
	for _, p := range parts {
		i := slices.IndexFunc(whole, func(w LogPart) bool {
			return w.Name == p.Name && w.Key.Equal(p.Key) && w.Offset+int64(len(w.Data)) == p.Offset
		})
		if i >= 0 {
			whole[i].Data = append(whole[i].Data, p.Data...)
		} else if p.Data = slices.Clip(p.Data); p.IsHistory() {
			whole = append(whole, p)
		} else {
			refused = append(refused, fmt.Sprintf("refused %.60q: it is no history", p.Name))
		}
	}
	for _, p := range whole {
		if err := log.Receive(p); errors.Is(err, audit.ErrRefused) {
			refused = append(refused, err.Error())
		} else if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

func (m *merge) stageRules() error {
	recorded, err := m.rulesUntil(m.after)
	if err != nil {
		return err
	}
	next, err := m.following(recorded)
	if err != nil { // a pause must still arrive
		m.done.remarkf("the operators' rules cannot be used, so those here stay until an operator sets them again: %v", err)
		current, err := m.settings()
		if err != nil {
			return err
		}
		current["status"] = recorded["status"]
		if next, err = m.following(current); err != nil {
			next = m.Session
		}
	}
	event, err := describeChange(actionChange, m.Session, next, nil)
	if err != nil || len(event.Changes) == 0 {
		return err
	}
	for _, change := range event.Changes {
		m.done.Rules = append(m.done.Rules, change.Key)
	}
	m.change.Write(metadataName, next.stored)
	m.writer = &writer{next, m.root}
	return nil
}
