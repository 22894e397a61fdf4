package cli

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/remit/remit"
)

// printTeamwork sums up the plan, the tasks and the agents, where there are any.
func printTeamwork(c *console, s *remit.Session) error {
	var (
		tasks               []remit.Task
		agents              []string
		tasksErr, agentsErr error
		asking              sync.WaitGroup // a rate limiter that hangs is waited for once
	)
	asking.Go(func() { tasks, tasksErr = s.Tasks() })
	asking.Go(func() { agents, agentsErr = s.Agents() })
	standing, err := s.Standing()
	if asking.Wait(); err != nil {
		c.field("Limiter", "all traffic is refused, and claims are unknown: "+err.Error())
	} else if standing.Status != s.Status {
		c.field("Limiter", "another machine has made the session "+string(standing.Status))
	}
	plan, planErr := s.Plan()
	if err := cmp.Or(planErr, tasksErr, agentsErr); err != nil {
		return err
	}
	if plan != nil {
		c.field("Plan", plan.ID+", "+describePlan(s, plan))
	} else if s.Config.NeedsPlan() {
		c.field("Plan", "none: traffic waits for 'remit plan submit FILE'")
	}
	counts, working := map[remit.TaskStatus]int{}, map[string]string{}
	for _, t := range tasks {
		if counts[t.Status]++; t.Status == remit.TaskClaimed {
			working[t.ClaimedBy] += ", on " + t.ID + " (" + t.Title + ")"
		}
	}
	if len(tasks) > 0 || s.Config.TaskDriven {
		c.field("Tasks", fmt.Sprintf("%d open, %d claimed, %d done", counts[remit.TaskOpen], counts[remit.TaskClaimed], counts[remit.TaskDone]))
	}
	for i, name := range agents {
		agents[i] += working[name]
	}
	c.field("Agents", agents...)
	return nil
}
