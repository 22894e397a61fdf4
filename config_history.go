package remit

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/durable"
)

// ConfigEvent is the Data of a log entry of kind "config". It holds no secret.
type ConfigEvent struct {
	// Action is "create", "change", "seal" or "reveal"; "hand-edit" for a change that was
	// found in the file; "undo" for the way back from one that was logged and never stored;
	// or "adopt" for the first write to a session of Pensar Apex.
	Action  string         `json:"action"`
	Changes []ConfigChange `json:"changes,omitempty"`
	// Secrets are the references whose secret was stored, replaced or revealed.
	Secrets []string `json:"secrets,omitempty"`
}

// ConfigChange is one key's change. A value is absent where the key was not set.
type ConfigChange struct {
	// Key is dotted, as [Session.Set] takes it.
	Key string          `json:"key"`
	Old json.RawMessage `json:"old,omitempty"`
	New json.RawMessage `json:"new,omitempty"`
}

const (
	actionCreate   = "create"
	actionChange   = "change"
	actionSeal     = "seal"
	actionReveal   = "reveal"
	actionHandEdit = "hand-edit"
	actionUndo     = "undo"
	actionAdopt    = "adopt"
)

// settings are a session's rules by dotted key. The history adds up to them.
type settings map[string]json.RawMessage

func (s *Session) settings() (settings, error) {
	flat := settings{}
	if s == nil {
		return flat, nil
	}
	var tree map[string]any
	if err := convert(s.Config, &tree); err != nil {
		return nil, err
	}
	tree["name"], tree["objective"], tree["status"], tree["targets"] = s.Name, s.Objective, s.Status, s.Targets
	return flat, flat.add("", tree)
}

func (flat settings) add(key string, value any) (err error) {
	members, ok := value.(map[string]any)
	if !ok {
		flat[key], err = json.Marshal(value)
		return err
	}
	for name, member := range members {
		if err := flat.add(strings.TrimPrefix(key+"."+name, "."), member); err != nil {
			return err
		}
	}
	return nil
}

func (flat settings) changesTo(next settings) []ConfigChange {
	var changes []ConfigChange
	keys := slices.AppendSeq(slices.Collect(maps.Keys(flat)), maps.Keys(next))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if !sameJSON(flat[key], next[key]) {
			changes = append(changes, ConfigChange{key, flat[key], next[key]})
		}
	}
	return changes
}

// sameJSON compares values, however their text is escaped.
func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return bytes.Equal(a, b) || json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func describeChange(action string, before, after *Session, secrets map[string]string) (ConfigEvent, error) {
	old, err := before.settings()
	if err != nil {
		return ConfigEvent{}, err
	}
	changed, err := after.settings()
	return ConfigEvent{action, old.changesTo(changed), slices.Sorted(maps.Keys(secrets))}, err
}

// recordHandEdit logs how the metadata differs from what the history adds up to.
func (w *writer) recordHandEdit() error {
	operates, err := w.Operates()
	if err != nil {
		return err
	}
	if !operates {
		return w.restoreRules()
	}
	if w.isRecorded() {
		return nil
	}
	recorded, err := w.recordedRules()
	if err != nil {
		return err
	}
	current, err := w.settings()
	if err != nil {
		return err
	}
	event := ConfigEvent{Action: actionHandEdit, Changes: recorded.changesTo(current)}
	if len(recorded) == 0 {
		event.Action = actionAdopt
	}
	if len(event.Changes) == 0 {
		return w.noteRecorded()
	}
	if noted, _ := os.ReadFile(w.statePath(recordedName)); bytes.Equal(noted, w.changingMark()) {
		event.Action = actionUndo
	} else if err := w.noteStale(); err != nil {
		return err
	}
	if err := w.record(audit.Config, event); err != nil {
		return err
	}
	return w.noteRecorded()
}

// restoreRules puts the operators' rules back on a member's machine.
func (w *writer) restoreRules() error {
	if data, _ := readFile(w.where.file, nil); !bytes.Equal(data, w.stored) {
		if err := durable.WriteFile(w.root, metadataName, w.stored); err != nil {
			return err
		}
	}
	if w.isRecorded() {
		return nil
	}
	return w.noteRecorded()
}

// recordedName caches the digest of the metadata that the history is known to
// match, which spares each write a reading of the history.
const recordedName = "config.recorded"

func (w *writer) noteRecorded() error {
	return os.WriteFile(w.statePath(recordedName), w.digest(), durable.FileMode)
}

// noteChanging lets the next write tell a change that was cut short from a hand edit.
func (w *writer) noteChanging() error {
	return durable.WriteIn(w.statePath(), recordedName, w.changingMark())
}

func (s *Session) changingMark() []byte { return append([]byte("changing "), s.digest()...) }

func (w *writer) noteStale() error { return os.RemoveAll(w.statePath(recordedName)) }

func (s *Session) digest() []byte { return []byte(hashOf(s.stored) + "\n") }
