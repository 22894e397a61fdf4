package remit

import (
	"maps"
	"reflect"
	"slices"

	"github.com/remit/remit/internal/audit"
)

// A findingStep is an event with its place in the history.
type findingStep struct {
	findingEvent
	at audit.Event
}

// A findingLife adds up the events of one finding, in the order of [audit.Order].
type findingLife struct {
	born     *findingStep
	now      *Finding // nil once it is removed
	file     string
	files    []string                  // every name that it has had
	heads    []*findingStep            // the edits that no other follows
	versions map[string][]*findingStep // by field, the edits that no other replaced
	removals []*findingStep
	raced    []*findingStep // edits that met a removal
}

func (s *findingStep) followsAll(others []*findingStep) bool {
	return !slices.ContainsFunc(others, func(other *findingStep) bool { return !s.at.Follows(other.at) })
}

func (s *findingStep) notFollowed(others []*findingStep) []*findingStep {
	return slices.DeleteFunc(others, func(other *findingStep) bool { return s.at.Follows(other.at) })
}

func (l *findingLife) remove(step *findingStep) {
	l.raced = append(l.raced, step.notFollowed(l.heads)...)
	l.now, l.heads, l.removals = nil, nil, append(step.notFollowed(l.removals), step)
}

// write takes in an addition or an edit. Only one who knew of a removal can undo it.
func (l *findingLife) write(step *findingStep) (applied bool) {
	switch {
	case !step.followsAll(l.removals):
		l.raced = append(l.raced, step)
		return false
	case l.now == nil:
		*l = findingLife{born: step, now: step.Finding, file: step.File, raced: l.raced}
	default:
		l.edit(step)
	}
	if !slices.Contains(l.files, step.File) {
		l.files = append(l.files, step.File)
	}
	l.heads = append(step.notFollowed(l.heads), step)
	l.showConflicts()
	return true
}

func (l *findingLife) edit(step *findingStep) {
	before, after := step.Replaced, step.Finding
	addedTwice := before == nil
	if addedTwice {
		before = l.born.Finding
	}
	if l.versions == nil {
		l.versions = map[string][]*findingStep{}
	}
	merged := l.now.clone()
	for _, field := range findingFields() {
		if addedTwice && slices.Contains([]string{"actor", "task", "created"}, field.key) || field.join(&merged, before, after, addedTwice) {
			continue
		}
		old, value := field.text(before), field.text(after)
		_, had := before.conflictIn(field)
		if _, has := after.conflictIn(field); old == value && (!had || has) {
			continue
		}
		rivals := l.versions[field.key]
		if addedTwice && rivals == nil {
			rivals = []*findingStep{l.born}
		}
		l.versions[field.key] = append(slices.DeleteFunc(step.notFollowed(rivals), func(rival *findingStep) bool {
			theirs := field.text(rival.Finding)
			return theirs == value || theirs == old && !addedTwice
		}), step)
		field.in(&merged).Set(field.in(after))
	}
	if l.now = &merged; step.followsAll(l.heads) { // its writer had all of this before them
		l.now, l.file = after, step.File
	} else if !addedTwice && step.ByHand && !slices.Contains(l.files, step.File) {
		l.file = step.File
	}
}

// join makes in f the changes from before to after, if the field is a set or a map.
func (field findingField) join(f, before, after *Finding, onlyAdd bool) bool {
	switch into := field.in(f).Addr().Interface().(type) {
	case *[]string:
		joinField(into, field, before, after, onlyAdd)
	case *[]Attachment:
		joinField(into, field, before, after, onlyAdd)
	case *[]Section:
		joinField(into, field, before, after, onlyAdd)
	case *map[string]string:
		old, _ := reflect.TypeAssert[map[string]string](field.in(before))
		changed, _ := reflect.TypeAssert[map[string]string](field.in(after))
		joined := map[string]string{}
		maps.Copy(joined, *into)
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(changed)) {
			if changed[key] == "" && !onlyAdd {
				delete(joined, key)
			} else if changed[key] != "" && changed[key] != old[key] {
				joined[key] = changed[key]
			}
		}
		*into = joined
	default:
		return false
	}
	return true
}

func joinField[T comparable](into *[]T, field findingField, before, after *Finding, onlyAdd bool) {
	old, _ := reflect.TypeAssert[[]T](field.in(before))
	changed, _ := reflect.TypeAssert[[]T](field.in(after))
	if onlyAdd {
		changed = union(old, changed)
	}
	*into = joinSets(*into, old, changed)
}

// showConflicts believes no event's own list of them.
func (l *findingLife) showConflicts() {
	var conflicts []Conflict
	for _, field := range findingFields() {
		if steps := l.versions[field.key]; len(steps) > 1 {
			c := Conflict{Field: field.key}
			for _, step := range steps {
				c.Versions = append(c.Versions, Version{step.at.Actor, step.at.ID, field.text(step.Finding)})
			}
			conflicts = append(conflicts, c)
		}
	}
	if conflicts != nil || l.now.Conflicts != nil {
		l.now = new(*l.now)
		l.now.Conflicts = conflicts
	}
}
