package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"sven/tools"
	"sven/tools/permission"
)

func (d *Desk) memberTools() []tools.Tool {
	return []tools.Tool{
		tools.New("spawn_teammate", "Start a teammate: an agent that takes free tasks from the board, each in a fresh context, until it is shut down. "+
			"It has your mode and rules, and cannot ask the user anything. Give a worktree to each one that edits beside others.", d.spawnTeammate, tools.Local),
		tools.New("register_teammate", "Make a peer on another machine a teammate. It works on its own files, and sees only each task's text.", d.registerTeammate),
		tools.New("shutdown_teammate", "Stop a teammate now. Its task returns to the board, and its worktree stays.", d.shutdownTeammate, tools.Idempotent, tools.Local),
		tools.New("read_teammate_log", "Read the last lines of what a teammate has done.", d.readLog, tools.ReadOnly, tools.Local),
		tools.New("merge_teammate_branch", "Merge a teammate's commits into the current branch. A conflict is reported, and changes nothing.", d.mergeBranch, tools.Local),
	}
}

func (c caller) recruit(ctx context.Context, r *Recruit) error {
	if r.Rights = c.rights; c.job != nil && r.Peer == "" {
		r.DenyTools = c.job.DenyTools
	}
	if strings.EqualFold(strings.TrimSpace(r.Role), leadRole) {
		return errors.New("the team has its lead; choose another role")
	}
	if err := c.Vet(ctx, r); err != nil {
		return err
	}
	return c.spawn(ctx, r, c.mostMembers())
}

// mostMembers leaves a member who leads out of max_active.
func (c caller) mostMembers() int {
	if c.MaxActive > 0 && c.job != nil {
		return min(c.MaxActive+1, maxMembers)
	}
	return cmp.Or(c.MaxActive, maxMembers)
}

func (d *Desk) spawnTeammate(ctx context.Context, args struct {
	Name        string `json:"name"`
	Role        string `json:"role" doc:"Such as implementer, reviewer, explorer or tester"`
	Model       string `json:"model,omitzero" doc:"provider/name. Default: yours"`
	TaskPrompt  string `json:"task_prompt,omitzero" doc:"A first task, for it alone"`
	UseWorktree bool   `json:"use_worktree,omitzero" doc:"Work on its own git branch, from HEAD. It does not see your uncommitted changes"`
}) (*tools.Action, error) {
	action, err := d.onBoard(ctx, leadOnly, "Start the teammate "+args.Name, func(ctx context.Context, c caller) (string, error) {
		r := Recruit{Name: args.Name, Role: args.Role, Profile: Profile{Model: args.Model}, WantsWorktree: args.UseWorktree}
		if len(args.TaskPrompt) > maxText {
			return "", tooLong("task_prompt")
		}
		if err := c.recruit(ctx, &r); err != nil {
			return "", err
		}
		text := "Started " + r.String() + "."
		if r.Rights.AskBeforeEdits {
			text += " It cannot edit, since the user has chosen to be asked before edits."
		}
		if strings.TrimSpace(args.TaskPrompt) == "" {
			return text, nil
		}
		title, _, _ := strings.Cut(strings.TrimSpace(args.TaskPrompt), "\n")
		task, err := c.Add(Draft{Title: fmt.Sprintf("%.80s", title), Description: args.TaskPrompt, AssignedTo: r.Name}, c.name, c.rights)
		if err != nil {
			return "", fmt.Errorf("%s has started, but has no task: %w", r.Name, err)
		}
		return text + " Its task is " + Short(task) + ".", nil
	})
	if err == nil && args.UseWorktree {
		action.Effect = tools.Operates
	}
	return action, err
}

func (d *Desk) registerTeammate(ctx context.Context, args struct {
	PeerID string `json:"peer_id" doc:"An id or a name from list_peers"`
	Name   string `json:"name"`
	Role   string `json:"role,omitzero"`
	Model  string `json:"model,omitzero" doc:"-"`
}) (*tools.Action, error) {
	if strings.TrimSpace(args.PeerID) == "" {
		return nil, errors.New("peer_id is empty; list_peers shows the peers")
	}
	if (permission.Policy{Deny: d.Gate.Deny}).Denies("delegate_task") {
		return nil, errors.New("a deny pattern forbids delegate_task, and so giving tasks to a peer")
	}
	return d.onBoard(ctx, leadOnly, "Add the peer "+args.PeerID+" to the team", func(ctx context.Context, c caller) (string, error) {
		r := Recruit{Name: args.Name, Role: cmp.Or(args.Role, "teammate"), Profile: Profile{Peer: args.PeerID}}
		err := c.recruit(ctx, &r)
		return "Added " + r.String() + ". It uses its own model.", err
	})
}

func (d *Desk) shutdownTeammate(ctx context.Context, args struct {
	Name   string `json:"name,omitzero"`
	PeerID string `json:"peer_id,omitzero" doc:"In place of name"`
}) (*tools.Action, error) {
	name := cmp.Or(args.Name, args.PeerID)
	if name == "" {
		return nil, errors.New("give the teammate's name or peer_id")
	}
	return d.onBoard(ctx, leadOnly, "Stop the teammate "+name, func(ctx context.Context, c caller) (string, error) {
		if c.job != nil && named(name)(c.job.Member) {
			return "", errors.New("you cannot stop yourself; end your task instead")
		}
		_, err := c.Stop(ctx, name)
		return name + " has stopped.", err
	})
}

func (d *Desk) readLog(ctx context.Context, args struct {
	Name  string `json:"name"`
	Lines int    `json:"lines,omitzero" doc:"Default 50"`
}) (*tools.Action, error) {
	return d.reading(ctx, anyone, "Read the log of "+args.Name, func(_ context.Context, c caller) (string, error) {
		return c.Log(args.Name, cmp.Or(max(args.Lines, 0), 50))
	})
}

func (d *Desk) mergeBranch(ctx context.Context, args struct {
	Branch  string `json:"branch" doc:"The branch, or its teammate's name"`
	Message string `json:"message,omitzero"`
}) (*tools.Action, error) {
	if err := d.admit(ctx, leadOnly); err != nil {
		return nil, err
	}
	if d.Seat != nil && d.Seat.Workspace() != d.Seat.Team.Dir {
		return nil, errors.New("you are in a worktree of your own; run git merge there")
	}
	b, err := d.open()
	if err != nil {
		return nil, err
	}
	return b.prepareMerge(ctx, d.Gate.Workspace.Places, args.Branch, args.Message)
}
