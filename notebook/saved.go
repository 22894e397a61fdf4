package notebook

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
)

// ErrNone means that the session has no notebook.
var ErrNone = failure(remit.ErrNotFound, "this session has no notebook yet")

// Saved gives a session's blocks as they come back after a restart: all pending.
func Saved(session *remit.Session) (Snapshot, error) {
	return replay(session, session.Log().History(audit.Block))
}

// Recorded is [Saved] with what the log has of the runs since the last reset. It has no pid.
func Recorded(session *remit.Session) (Snapshot, error) {
	return replay(session, session.Log().Entries(remit.Filter{Kinds: []remit.Kind{audit.Block}}))
}

func replay(session *remit.Session, entries iter.Seq2[*remit.Entry, error]) (s Snapshot, _ error) {
	team, err := session.Team()
	if err != nil {
		return s, err
	}
	outputs := map[string]remit.Blob{}
	for entry, err := range entries {
		var e Event
		if err == nil {
			if err = json.Unmarshal(entry.Data, &e); err != nil && team != nil {
				continue // one member must not close the notebook to all
			}
		}
		if err != nil {
			return s, fmt.Errorf("read the notebook of session %s: %w", session.ID, err)
		}
		switch at, missing := s.Find(e.Block); {
		case e.Action == Flagged:
			s.Flag = &e.Flag
		case e.Action != Ran:
			if e.Index <= s.Frontier || missing == nil && at <= s.Frontier {
				s.rewind()
			}
			s.apply(e)
		case missing == nil:
			s.replayRun(at, entry)
			outputs[e.Block] = entry.ReplyBody
		}
	}
	if len(s.Blocks) == 0 {
		return s, ErrNone
	}
	for i, b := range s.Blocks {
		if b.Status != Pending && outputs[b.ID].Size > 0 {
			output, err := session.Log().ReadBlob(outputs[b.ID])
			if err != nil {
				return s, err
			}
			s.Blocks[i].Output = string(output)
		}
	}
	scrubber, err := scrubberOf(session)
	return s.without(scrubber), err
}

func (s *Snapshot) replayRun(at int, entry *remit.Entry) {
	if at == 0 {
		s.rewind()
	}
	switch b := &s.Blocks[at]; {
	case entry.Unfinished:
		b.Status = Running
	case entry.Error != "":
		b.Status = Failed
	default:
		b.Status, s.Frontier = Done, at
	}
}
