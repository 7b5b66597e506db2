package team

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sven/agent/store"
	"sven/tools"
	"sven/tools/permission"
)

func (d *Desk) teamTools() []tools.Tool {
	return []tools.Tool{
		tools.New("create_team", "Start a team that you lead, for long work that splits into parts. Then call spawn_teammate and create_task, "+
			"wait_for_tasks, merge_teammate_branch for any worktree, and cleanup_team. For a quick job, task is simpler.", d.createTeam, tools.Additive, tools.Local),
		tools.New("load_team", "Lead a team that exists already.", d.loadTeam, tools.Additive, tools.Idempotent, tools.Local),
		tools.New("list_team", "Show the team's members, what each is doing, and the tokens used.", d.listTeam, tools.ReadOnly, tools.Local),
		tools.New("cleanup_team", "Stop the teammates, and remove the team with its board, logs, worktrees and branches. "+
			"Refused while tasks are unfinished or work is unmerged, unless force is set, which asks the user.", d.cleanupTeam, tools.Local),
	}
}

// fromOutside refuses a member, whose team is given.
func (d *Desk) fromOutside(ctx context.Context) error {
	if d.Seat != nil {
		return fmt.Errorf("you are a member of the team %s, and cannot create, load or remove one", d.Seat.Name)
	}
	return d.admit(ctx, leadOnly)
}

func (d *Desk) createTeam(ctx context.Context, args struct {
	Name      string `json:"name"`
	Goal      string `json:"goal,omitzero" doc:"Every teammate is told it"`
	MaxActive int    `json:"max_active,omitzero" doc:"The most teammates at a time. Default 8"`
	Budget    int    `json:"token_budget,omitzero" doc:"For all teammates together. Default none"`
}) (*tools.Action, error) {
	return act(tools.Converses, "Create the team "+args.Name, func(_ context.Context, permit tools.Permit) (string, error) {
		team := store.Team{Name: args.Name, Goal: args.Goal, Dir: d.dir(), TeamLimits: DefaultLimits(), Stranger: permit.User.Consent.Stance().Exposed}
		if team.TokenBudget = max(args.Budget, 0); args.MaxActive != 0 {
			team.MaxActive = args.MaxActive
		}
		b, err := d.Create(team)
		if err != nil {
			return "", err
		}
		return "Created the team " + b.Name + ". You are its lead.", d.Store.LeadTeam(d.Lead, b.ID)
	}), d.fromOutside(ctx)
}

func (d *Desk) loadTeam(ctx context.Context, args struct {
	Name string `json:"name"`
}) (*tools.Action, error) {
	action := act(tools.Converses, "Load the team "+args.Name, nil)
	action.Run = func(context.Context, tools.Permit) (tools.Result, error) {
		b, err := d.Own(args.Name, d.dir())
		if err != nil {
			return tools.Result{}, err
		}
		if !d.reaches(b.Team) {
			return tools.Result{}, fmt.Errorf("the team %s works in %s, outside this workspace; load it from there", b.Name, b.Team.Dir)
		}
		v, err := b.Look()
		return tools.Result{Text: strings.Join(v.Lines(100), "\n"), Stranger: v.Stranger}, errors.Join(err, d.Store.LeadTeam(d.Lead, b.ID))
	}
	return action, d.fromOutside(ctx)
}

func (d *Desk) listTeam(ctx context.Context, args struct {
	ShowClosed bool `json:"show_closed,omitzero"`
}) (*tools.Action, error) {
	return d.reading(ctx, anyone, "List the team", func(_ context.Context, c caller) (string, error) {
		v, err := c.Look()
		lines := append([]string{v.Heading()}, v.roster(args.ShowClosed)...)
		if hidden := len(v.Members) + 1 - len(lines); hidden > 0 {
			lines = append(lines, fmt.Sprintf("Closed members, which show_closed lists: %d.", hidden))
		}
		return strings.Join(lines, "\n"), err
	})
}

func (d *Desk) cleanupTeam(ctx context.Context, args struct {
	Force bool `json:"force,omitzero"`
}) (*tools.Action, error) {
	if err := d.fromOutside(ctx); err != nil {
		return nil, err
	}
	b, err := d.open()
	if err != nil {
		return nil, err
	}
	worktrees, losses, err := b.stakes(ctx)
	forced := args.Force && losses != nil // force covers only what the user is asked about
	action := act(tools.Converses, "Remove the team "+b.Name, func(ctx context.Context, _ tools.Permit) (string, error) {
		err := b.Cleanup(ctx, forced)
		if errors.Is(err, ErrWouldLose) {
			err = fmt.Errorf("%w\nFinish or merge that first, or set force, which asks the user", err)
		}
		return "Removed the team " + b.Name + ".", err
	})
	if worktrees != nil {
		action.Effect = tools.Operates
	}
	if action.Kind = tools.KindDelete; forced {
		action.Concerns = []permission.Concern{{Reason: "This loses for good: " + strings.Join(losses, "; ") + "."}}
	}
	return action, err
}
