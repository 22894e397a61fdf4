package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
)

func (a *app) tasksCommand() *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:     "tasks",
		Aliases: []string{"task"},
		Short:   "List, add and finish the tasks that agents share",
		Long: `List the tasks, oldest first. With taskDriven, an agent must claim one before it
sends traffic. A task whose agent has died is open again.`,
		Example: `  remit tasks
  remit tasks --status open
  remit log --task t-3f9a1c07b2e4`,
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			status := remit.TaskStatus(lower(only))
			if only != "" && !slices.Contains(remit.TaskStatuses, status) {
				return usagef("--status %q is unknown: use open, claimed or done", only)
			}
			tasks, err := s.Tasks()
			if err != nil {
				return err
			}
			tasks = slices.DeleteFunc(tasks, func(t remit.Task) bool { return only != "" && t.Status != status })
			if !a.json && len(tasks) == 0 {
				a.msg.printf("No tasks to show in %s. Add one with 'remit tasks add TITLE'.\n", s.Name)
				return nil
			}
			return a.printTasks(tasks)
		}),
	}
	cmd.Flags().StringVar(&only, "status", "", "only tasks of this `STATUS`: open, claimed or done")
	completeFlag(cmd, "status", remit.TaskStatuses)
	return withSubcommands(cmd, a.tasksAddCommand(), a.tasksShowCommand(), a.tasksFinishCommand())
}

func (a *app) printTasks(tasks []remit.Task) error {
	if a.json {
		return a.printJSON(list(tasks))
	}
	rows := newTable("ID", "STATUS", "BY", "TITLE").cutting(3)
	for _, t := range tasks {
		look := map[remit.TaskStatus]style{remit.TaskOpen: plain, remit.TaskClaimed: yellow, remit.TaskDone: green}[t.Status]
		rows.add(cyan.of(t.ID), look.of(string(t.Status)), plain.of(cmp.Or(t.ClaimedBy, "-")), plain.of(t.Title))
	}
	rows.print(a.out)
	return nil
}

func (a *app) tasksAddCommand() *cobra.Command {
	var description string
	cmd := &cobra.Command{
		Use:   "add TITLE|-",
		Short: "Add a task, or one for each line of standard input",
		Long: `Add a task, or with - one for each line of standard input. An unfinished task with
the same title and description is not added twice. JSON: a list of tasks.`,
		Example: `  remit tasks add "Check the password reset" -d "Use the viewer role"
  remit tasks add - < endpoints.txt`,
		Args: takes(1, -1),
		RunE: a.inSession(func(s *remit.Session, words []string) error {
			titles, err := a.textOrInput(strings.Join(words, " "))
			if err != nil {
				return err
			}
			var tasks []remit.Task
			for _, title := range filledLines(titles) {
				tasks = append(tasks, remit.Task{Title: title, Description: description})
			}
			if len(tasks) == 0 {
				return usagef("a task needs a title")
			}
			if tasks, err = s.AddTasks(tasks...); err != nil {
				return err
			}
			return a.printTasks(tasks)
		}),
	}
	cmd.Flags().StringVarP(&description, "description", "d", "", "`TEXT` that says what is to be done")
	return cmd
}

func (a *app) tasksShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a task with its description and result",
		Example: `  remit tasks show 3f9a`,
		Args:    takes(1, 1),
		RunE: a.inSession(func(s *remit.Session, args []string) error {
			t, err := findTask(s, args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(t)
			}
			a.out.printf("%s\n\n", bold.of(t.Title))
			a.out.field("Task", t.ID)
			a.out.field("Added", localTime(t.Created)+" by "+t.Actor)
			a.out.field("Status", strings.TrimSuffix(string(t.Status)+" by "+t.ClaimedBy, " by "))
			a.out.field("Description", strings.Split(t.Description, "\n")...)
			a.out.field("Result", strings.Split(t.Result, "\n")...)
			return nil
		}),
	}
}

func (a *app) tasksFinishCommand() *cobra.Command {
	var result string
	cmd := &cobra.Command{
		Use:        "finish ID",
		Short:      "Mark an open task as done, so that no agent takes it",
		SuggestFor: []string{"done", "rm", "close", "cancel"},
		Example:    `  remit tasks finish 3f9a --result "Dropped: the feature is gone"`,
		Args:       takes(1, 1),
		RunE: a.inSession(func(s *remit.Session, args []string) error {
			t, err := findTask(s, args[0])
			if err != nil {
				return err
			}
			claim, err := s.ClaimTask(t.ID)
			if err != nil {
				return err
			}
			defer claim.Release()
			if t, err = claim.Finish(result); err != nil {
				return err
			}
			a.say().printf("Finished %s: %s\n", cyan.of(t.ID), bold.of(t.Title))
			return a.printJSON(t)
		}),
	}
	cmd.Flags().StringVar(&result, "result", "", "`TEXT` that says what came of it")
	return cmd
}

// findTask takes an ID, or a part of one that is unique.
func findTask(s *remit.Session, part string) (remit.Task, error) {
	tasks, err := s.Tasks()
	if err != nil {
		return remit.Task{}, err
	}
	wanted := lower(part)
	switch tasks = slices.DeleteFunc(tasks, func(t remit.Task) bool { return !strings.Contains(t.ID, wanted) }); {
	case len(tasks) == 0 || part == "":
		return remit.Task{}, usagef("no task has %.40q in its ID: 'remit tasks' lists the IDs", part)
	case len(tasks) > 1:
		return remit.Task{}, usagef("%.40q matches %d tasks, among them %s and %s: give more of the ID", part, len(tasks), tasks[0].ID, tasks[1].ID)
	}
	return tasks[0], nil
}
