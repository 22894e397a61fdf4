package remit

import (
	"cmp"
	"strings"
	"time"

	"github.com/remit/remit/internal/audit"
)

// A Task is a piece of work for one agent. Only Title is required, and the
// session sets all but that and Description.
type Task struct {
	ID          string     `json:"id"`
	Title       string     `json:"title"`
	Description string     `json:"description,omitempty"`
	Status      TaskStatus `json:"status"`
	ClaimedBy   string     `json:"claimedBy,omitempty"` // who holds it, or who finished it
	Result      string     `json:"result,omitempty"`
	Actor       string     `json:"actor"`
	Created     time.Time  `json:"created"`
}

// TaskStatus says where a task stands.
type TaskStatus string

// The statuses of a task. Done is final.
const (
	TaskOpen    TaskStatus = "open"
	TaskClaimed TaskStatus = "claimed"
	TaskDone    TaskStatus = "done"
)

// TaskStatuses lists every status.
var TaskStatuses = []TaskStatus{TaskOpen, TaskClaimed, TaskDone}

const (
	maxTaskTitle   = 1000
	maxTaskText    = 64 << 10
	maxTasksAtOnce = 50_000
)

type taskContent struct{ title, description string }

// UnderTask gives a copy of the session whose findings and notes are filed under a task.
func (s *Session) UnderTask(id string) *Session {
	under := *s
	under.task = id
	return &under
}

// AddTasks adds all of the tasks or none, and gives them back as stored. For one with
// the title and description of an unfinished task, it gives that task.
func (s *Session) AddTasks(tasks ...Task) ([]Task, error) {
	if len(tasks) > maxTasksAtOnce {
		return nil, invalidf("these are %d tasks, and the limit is %d at a time", len(tasks), maxTasksAtOnce)
	}
	clean, err := s.cleaner()
	if err != nil {
		return nil, err
	}
	contents := make([]taskContent, len(tasks))
	for i, t := range tasks {
		if contents[i], err = clean.taskContent(t); err != nil {
			return nil, err
		}
	}
	var holders map[string]string
	ids, stored := map[taskContent]string{}, make([]Task, len(tasks))
	err = s.changeBoard(func(b *board) (events []TaskEvent, err error) {
		for _, c := range contents {
			if same := b.unfinished[c]; same != nil {
				ids[c] = same.ID
			} else if ids[c] == "" {
				ids[c] = randomID("t-")
				events = append(events, TaskEvent{Action: actionAdded, Task: ids[c], Title: c.title, Text: c.description})
			}
		}
		holders, err = s.claimHolders()
		return events, err
	}, func(b *board) {
		for i, c := range contents {
			stored[i] = clean.task(b.byID[ids[c]], holders[ids[c]])
		}
	})
	if err != nil {
		return nil, err
	}
	return stored, nil
}

func (c cleaner) taskContent(t Task) (taskContent, error) {
	title, titleErr := c.fit("a task's title", t.Title, maxTaskTitle)
	description, err := c.fit("a task's description", t.Description, maxTaskText)
	if titleErr == nil && title == "" {
		titleErr = invalidf("a task needs a title")
	}
	return taskContent{strings.Join(strings.Fields(title), " "), description}, cmp.Or(titleErr, err)
}

// Tasks gives every task, oldest first. One whose holder has died is open again.
func (s *Session) Tasks() ([]Task, error) {
	clean, err := s.cleaner()
	if err != nil {
		return nil, err
	}
	holders, err := s.claimHolders() // first, so that a task that is finished meanwhile does not look open
	if err != nil {
		return nil, err
	}
	var tasks []Task
	err = s.withBoard(func(b *board) error {
		tasks = make([]Task, len(b.tasks))
		for i, t := range b.tasks {
			tasks[i] = clean.task(t, holders[t.ID])
		}
		return nil
	})
	return tasks, err
}

// task gives t as callers see it, without the secrets that were stored since.
func (c cleaner) task(t *Task, holder string) Task {
	task := *t
	task.Title, task.Description, task.Result = c.text(t.Title), c.text(t.Description), c.text(t.Result)
	if t.Status == TaskOpen && holder != "" {
		task.Status, task.ClaimedBy = TaskClaimed, holder
	}
	return task
}

func (b *board) applyToTask(event TaskEvent, entry *audit.Entry) {
	t := b.byID[event.Task]
	if t == nil { // also for a finish, which a slow clock elsewhere can put first
		if !isTaskID(event.Task) {
			return
		}
		t = &Task{ID: event.Task, Title: event.Title, Status: TaskOpen, Created: entry.Time}
		b.byID[t.ID], b.tasks = t, append(b.tasks, t)
	}
	if event.Action == actionAdded {
		t.Description, t.Actor, t.Created = event.Text, entry.Actor, entry.Time
	} else if t.Status == TaskOpen {
		t.Status, t.ClaimedBy, t.Result = TaskDone, entry.Actor, event.Text
	}
	if content := (taskContent{t.Title, t.Description}); t.Status == TaskOpen {
		b.unfinished[content] = t
	} else if b.unfinished[content] == t {
		delete(b.unfinished, content)
	}
}

// isTaskID keeps an ID from another machine's log from naming a file outside tasks/.
func isTaskID(id string) bool {
	digits, ok := strings.CutPrefix(id, "t-")
	return ok && len(id) <= maxName && isHex(digits)
}
