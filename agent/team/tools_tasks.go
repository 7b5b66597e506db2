package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sven/agent/store"
	"sven/tools"
)

const (
	// leadsLease is that of a claim made with claim_task, which no process renews.
	leadsLease = time.Hour
	// mostAdded is how many tasks an ordinary member may add while it does one.
	mostAdded = 20
)

func (d *Desk) taskTools() []tools.Tool {
	return []tools.Tool{
		tools.New("create_task", "Put a task on the board. A free teammate starts it at once, or when all that it depends on is completed. "+
			"It sees only the description and the summaries of those tasks, so be complete.", d.createTask, tools.Additive, tools.Local),
		tools.New("claim_task", "Take a task to do yourself, for up to an hour. End it with complete_task.", d.claimTask, tools.Additive, tools.Local),
		tools.New("complete_task", "End a task that you hold.", d.completeTask, tools.Local),
		tools.New("assign_task", "Keep a task for one teammate. A failed or cancelled one is tried again.", d.assignTask, tools.Local),
		tools.New("update_task", "Rewrite a task that nobody holds. A failed or cancelled one is tried again.", d.updateTask, tools.Local),
		tools.New("list_tasks", "Show the board. To wait for it to change, use wait_for_tasks.", d.listTasks, tools.ReadOnly, tools.Local),
		tools.New("wait_for_tasks", "Wait until tasks have ended, one fails, or none can go on. Gives the summaries that you have not had yet.", d.waitForTasks, tools.ReadOnly, tools.Local),
		tools.New("broadcast_abort", "Cancel every task that is pending or in progress. The teammates stay, for new ones.", d.abort, tools.Idempotent, tools.Local),
	}
}

func (d *Desk) createTask(ctx context.Context, args struct {
	Title       string   `json:"title"`
	Description string   `json:"description"`
	AssignedTo  string   `json:"assigned_to,omitzero" doc:"A teammate's name. Default: any"`
	DependsOn   []string `json:"depends_on,omitzero" doc:"Ids or titles of tasks on the board"`
}) (*tools.Action, error) {
	return d.onBoard(ctx, anyone, "Add the task "+args.Title, func(_ context.Context, c caller) (string, error) {
		if c.job != nil && !c.job.leads() && c.job.added.Add(1) > mostAdded {
			return "", fmt.Errorf("you have added %d tasks, which is the limit; say in your summary what is left", mostAdded)
		}
		task, err := c.Add(Draft(args), c.name, c.rights)
		if err != nil {
			return "", err
		}
		return "Created the task " + Short(task) + "." + c.Remark(task), nil
	})
}

// Remark says so if nobody is there to take a task, or if one who would take it cannot change files.
func (b *Board) Remark(task store.TeamTask) string {
	r, _ := b.rollCall() // the task is on the board in any case
	wanted, _ := decode[Rights](task.Rights)
	for i, member := range r.members {
		if profile, err := decode[Profile](member.Profile); err == nil && wanted.Mode == tools.ModeAgent && profile.Rights.Mode != wanted.Mode && takes(r.members[i:i+1], task) {
			return fmt.Sprintf(" %s was started in %s mode, and changes nothing until it is stopped and started again.", member.Name, profile.Rights.Mode)
		}
	}
	switch {
	case takes(r.members, task), strings.EqualFold(task.AssignedTo, leadRole):
		return ""
	case task.AssignedTo == "":
		return " No teammate is running yet."
	}
	return " No teammate called " + task.AssignedTo + " is running."
}

func (d *Desk) claimTask(ctx context.Context, args struct {
	TaskID string `json:"task_id,omitzero" doc:"Default: the next free one"`
}) (*tools.Action, error) {
	return d.reading(ctx, anyone, "Claim a task", func(_ context.Context, c caller) (string, error) {
		if c.job != nil {
			return "You hold " + label(c.job.task) + ". The next one is given to you when that has ended.", nil
		}
		v, err := c.Look()
		if err != nil {
			return "", err
		}
		var wanted store.TeamTask
		if args.TaskID != "" {
			if wanted, err = c.find(args.TaskID); err != nil {
				return "", err
			}
		}
		claimed, err := c.Board.Store.ClaimTeamTask(c.ID, store.Claimant{Name: c.name, Claim: c.claim, Task: wanted.Seq, Now: now(), Lease: uptime() + leadsLease.Microseconds()})
		if claimed == nil && args.TaskID != "" {
			return "", cmp.Or(err, errors.New("that task is not free:\n"+v.Line(wanted)))
		} else if claimed == nil {
			return "No task is free: " + v.Tally() + ".", err
		}
		task := claimed[0]
		if _, err := permitted(task, c.rights); err != nil {
			task.State = store.TaskPending
			return "", errors.Join(err, c.settle(task))
		}
		c.ring()
		needed, err := c.Board.Store.TasksNeededBy(task.Seq)
		return "You hold it.\n" + (&job{Worker: &Worker{}, task: task}).brief(needed), err
	})
}

func (d *Desk) completeTask(ctx context.Context, args struct {
	TaskID  string `json:"task_id"`
	Summary string `json:"summary"`
	Failed  bool   `json:"failed,omitzero" doc:"It could not be done, and summary says why"`
}) (*tools.Action, error) {
	return d.onBoard(ctx, anyone, "End the task "+args.TaskID, func(_ context.Context, c caller) (string, error) {
		present, err := c.rollCall()
		if err != nil {
			return "", err
		}
		task, err := c.find(args.TaskID)
		if err != nil {
			return "", err
		}
		task.State, task.Outcome, task.Claim, task.Stranger = store.TaskCompleted, tools.Clip(args.Summary, maxText), c.claim, c.rights.Exposed
		if args.Failed {
			task.State = store.TaskFailed
		}
		if c.job == nil {
			if _, err := permitted(task, c.rights); err != nil {
				return "", err
			}
			return Short(task) + " is " + string(task.State) + ".", c.settle(task)
		}
		if task.Seq != c.job.task.Seq || !c.job.heldIn(present) {
			return "", errNotHeld
		}
		c.job.declared.Store(&result{state: task.State, text: task.Outcome}) // others must not start before it has stopped writing
		return "Noted. End your turn now.", nil
	})
}

func (c caller) revised(task store.TeamTask, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return Short(task) + " is changed, and pending." + c.Remark(task), nil
}

func (d *Desk) assignTask(ctx context.Context, args struct {
	TaskID   string `json:"task_id"`
	Assignee string `json:"assignee" doc:"A teammate's name, or empty for any"`
}) (*tools.Action, error) {
	name, err := assignee(args.Assignee)
	if err != nil {
		return nil, err
	}
	return d.onBoard(ctx, leadOnly, "Assign the task "+args.TaskID, func(_ context.Context, c caller) (string, error) {
		return c.revised(c.revise(args.TaskID, c.rights, nil, func(task *store.TeamTask) { task.AssignedTo = name }))
	})
}

func (d *Desk) updateTask(ctx context.Context, args struct {
	TaskID      string   `json:"task_id"`
	Description string   `json:"description"`
	DependsOn   []string `json:"depends_on,omitzero" doc:"If given, replaces its dependencies"`
}) (*tools.Action, error) {
	return d.onBoard(ctx, leadOnly, "Change the task "+args.TaskID, func(_ context.Context, c caller) (string, error) {
		return c.revised(c.revise(args.TaskID, c.rights, args.DependsOn, func(task *store.TeamTask) { task.Description = args.Description }))
	})
}

func (d *Desk) listTasks(ctx context.Context, args struct {
	Status string `json:"status_filter,omitzero" enum:"all,pending,in_progress,completed,failed,cancelled"`
	TaskID string `json:"task_id,omitzero" doc:"Show only this one, with its description and whole summary"`
}) (*tools.Action, error) {
	return d.reading(ctx, anyone, "List the tasks", func(_ context.Context, c caller) (string, error) {
		v, err := c.Look()
		if err == nil && args.TaskID != "" {
			task, err := c.find(args.TaskID)
			return v.entry(task, strings.TrimSpace) + "\n\nDescription:\n" + task.Description, err
		}
		lines := []string{v.Heading()}
		for _, task := range v.Tasks {
			if slices.Contains([]string{"", "all", string(task.State)}, args.Status) {
				lines = append(lines, v.Line(task))
			}
		}
		return strings.Join(lines, "\n"), err
	})
}

func (d *Desk) abort(ctx context.Context, args struct {
	Reason string `json:"reason,omitzero"`
}) (*tools.Action, error) {
	return d.onBoard(ctx, leadOnly, "Cancel all tasks", func(_ context.Context, c caller) (string, error) {
		if err := c.expose(c.rights.Exposed); err != nil {
			return "", err
		}
		defer c.ring()
		count, err := c.Board.Store.CancelTeamTasks(c.ID, 0, c.claimToKeep(), oneLine(cmp.Or(args.Reason, "The lead aborted it.")), c.rights.Exposed, now())
		return fmt.Sprintf("Tasks cancelled: %d.", count), err
	})
}

// claimToKeep is that of the task which a member who leads is working on.
func (c caller) claimToKeep() string {
	if c.job == nil {
		return ""
	}
	return c.claim
}
