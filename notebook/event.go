package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/secret"
)

// Action is what an [Event] records.
type Action string

// Ran has the block's source and output as its entry's bodies. The rest are edits, and add up to the saved blocks.
const (
	Opened   Action = "opened"
	Added    Action = "added"
	Modified Action = "modified"
	Moved    Action = "moved"
	Deleted  Action = "deleted"
	Ran      Action = "ran"
	Flagged  Action = "flag"
)

// An Event is the data of a log entry of kind "block".
type Event struct {
	Action Action `json:"action"`
	Block  string `json:"block,omitempty"`
	// Index is where the block was, or where it was added or moved to.
	Index     int     `json:"index"`
	Type      Type    `json:"type,omitempty"`
	Source    string  `json:"source,omitempty"`
	Challenge Address `json:"challenge,omitzero"`
	Flag      string  `json:"flag,omitempty"`
}

// apply makes an edit. It passes over one whose block another machine had deleted.
func (s *Snapshot) apply(e Event) {
	at, missing := s.Find(e.Block)
	switch {
	case e.Action == Opened:
		if s.Address = e.Challenge; len(s.Blocks) == 0 {
			s.Blocks = []Block{{ID: e.Block, Type: Exploit, Source: Block0Source}}
		}
		s.rewind()
	case len(s.Blocks) == 0:
	case e.Action == Added:
		s.insert(e.Index, Block{ID: e.Block, Type: e.Type, Source: e.Source, Status: Pending})
	case missing != nil || at == 0:
	case e.Action == Modified:
		s.Blocks[at] = Block{ID: e.Block, Type: s.Blocks[at].Type, Source: e.Source, Status: Pending}
	case e.Action == Moved:
		moved := s.Blocks[at]
		s.Blocks = slices.Delete(s.Blocks, at, at+1)
		s.insert(e.Index, moved)
	case e.Action == Deleted:
		s.Blocks = slices.Delete(s.Blocks, at, at+1)
	}
	for i := range s.Blocks {
		s.Blocks[i].Index = i
	}
}

func (s *Snapshot) insert(index int, b Block) {
	s.Blocks = slices.Insert(s.Blocks, min(max(index, 1), len(s.Blocks)), b)
}

func scrubberOf(session *remit.Session) (*secret.Scrubber, error) {
	secrets, err := session.Secrets()
	if err != nil && !errors.Is(err, remit.ErrSealed) {
		return nil, err
	}
	return secret.NewScrubber(secrets), nil
}

// without gives a copy with references in place of secrets.
func (s Snapshot) without(secrets *secret.Scrubber) Snapshot {
	s.Blocks = slices.Clone(s.Blocks)
	for i, b := range s.Blocks {
		s.Blocks[i].Source, s.Blocks[i].Output = secrets.String(b.Source), secrets.String(b.Output)
	}
	if s.Flag != nil {
		s.Flag = new(secrets.String(*s.Flag))
	}
	if s.Pid != nil {
		s.Pid = new(*s.Pid)
	}
	return s
}

func (n *Notebook) entry(e Event) *remit.Entry {
	e.Source, e.Flag = n.scrub(e.Source), n.scrub(e.Flag)
	data, _ := json.Marshal(e) // only strings and numbers
	return &remit.Entry{Kind: audit.Block, Actor: n.by.Actor, Task: n.by.task(), Data: data}
}

// save makes edits once they are on disk.
func (n *Notebook) save(events ...Event) error {
	entries := make([]*remit.Entry, len(events))
	for i, e := range events {
		entries[i] = n.entry(e)
	}
	if err := n.log.Append(entries...); err != nil {
		return fmt.Errorf("save the notebook: %w", err)
	}
	n.change(func(s *Snapshot) {
		for _, e := range events {
			s.apply(e)
		}
	})
	return nil
}
