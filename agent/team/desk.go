package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sven/agent"
	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/index/pathname"
	"sven/tools"
	"sven/tools/permission"
)

const groupName = "team"

// Desk is one conversation's way to its team.
type Desk struct {
	*Hall
	// Lead names the conversation, for its choice of a team and for its claims.
	Lead string
	Gate *tools.Gate
	// Seat is set in a member's process.
	Seat *Worker
	// Vet fills in what a recruit inherits, other than its rights. It checks its model, and finds its peer.
	Vet func(context.Context, *Recruit) error

	mu    sync.Mutex
	board *Board
	// told holds, for each task whose end a wait has reported, the time of that end.
	told map[string]int64
}

// Group makes the tools only once they are needed.
func (d *Desk) Group() tools.Group {
	return lazyGroup(sync.OnceValue(func() tools.Group {
		return tools.NewGroup(groupName, "", slices.Concat(d.teamTools(), d.memberTools(), d.taskTools()))
	}))
}

type lazyGroup func() tools.Group

func (lazyGroup) Name() string    { return groupName }
func (lazyGroup) Summary() string { return "lead parallel teammates: task board, worktrees." }

func (g lazyGroup) Tools(ctx context.Context) ([]tools.Tool, error) { return g().Tools(ctx) }
func (g lazyGroup) Offered(room int) []tools.Tool                   { return g().Offered(room) }
func (g lazyGroup) Holds(name string) bool                          { return g().Holds(name) }

// reaches keeps a conversation from putting members to work outside its own workspace.
func (d *Desk) reaches(team store.Team) bool {
	return slices.ContainsFunc(d.Gate.Workspace.Places.Roots(), func(root string) bool { return pathname.Within(root, team.Dir) }) || team.Dir == d.dir()
}

func (d *Desk) dir() string { return permission.Resolve(d.Gate.Workspace.Dir) }

var errNoChoice = errors.New("this conversation has no team; call create_team, or load_team")

// open gives the member's team, the one that the lead has chosen, or else the only one in the workspace.
func (d *Desk) open() (*Board, error) {
	if d.Seat != nil {
		return d.Seat.Board, nil
	}
	teams, err := d.Store.TeamLedBy(d.Lead)
	if teams == nil && err == nil {
		teams, err = d.Store.Teams()
	}
	if teams = slices.DeleteFunc(teams, func(team store.Team) bool { return !d.reaches(team) }); len(teams) != 1 {
		return nil, cmp.Or(err, errNoChoice)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.board == nil || d.board.ID != teams[0].ID || d.board.TeamLimits != teams[0].TeamLimits {
		d.board = &Board{Hall: d.Hall, Team: teams[0]}
	}
	return d.board, nil
}

// caller is whoever calls a tool.
type caller struct {
	*Desk
	*Board
	name, claim string
	rights      Rights
	// job is set for a member.
	job *job
}

// admit refuses a caller who may not use a tool.
func (d *Desk) admit(ctx context.Context, who audience) error {
	switch {
	case mesh.TrailOf(ctx).Hops > 0:
		return errors.New("work for a peer cannot use this machine's teams, which its budget would not bind")
	case who == leadOnly && d.Seat != nil && !d.Seat.leads():
		return errors.New("only the team's lead can do this; say in your summary what is needed")
	}
	return nil
}

func (d *Desk) caller(ctx context.Context, b *Board, permit tools.Permit) caller {
	stance := permit.User.Consent.Stance()
	c := caller{Desk: d, Board: b, name: leadRole, claim: d.Lead, rights: Rights{
		Mode: stance.Mode, Approvals: stance.Approvals, AskBeforeEdits: stance.AskBeforeEdits, Exposed: stance.Exposed,
		Allow: slices.Concat(d.Gate.Allow, stance.Grants), Deny: d.Gate.Deny, Purpose: agent.Purpose(ctx),
	}}
	if d.Seat != nil {
		c.job, c.name, c.claim = d.Seat.job.Load(), d.Seat.Member.Name, d.Seat.Member.Life
		c.rights.Deny = nil // less its deny_tools: a reviewer may ask others to write
		c.rights = c.rights.within(c.job.rights)
		c.rights.Depth++
	}
	return c
}

func act(effect tools.Effect, title string, run func(context.Context, tools.Permit) (string, error)) *tools.Action {
	return &tools.Action{
		Effect: effect, View: tools.View{Title: oneLine(title), Kind: tools.KindOther},
		Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			text, err := run(ctx, permit)
			return tools.Result{Text: text}, err
		},
	}
}

// audience is who may call a tool.
type audience int

const (
	anyone audience = iota
	leadOnly
)

// onBoard prepares an action on the conversation's team.
func (d *Desk) onBoard(ctx context.Context, who audience, title string, run func(context.Context, caller) (string, error)) (*tools.Action, error) {
	if err := d.admit(ctx, who); err != nil {
		return nil, err
	}
	b, err := d.open()
	if err != nil {
		return nil, err
	}
	return act(tools.Converses, title, func(ctx context.Context, permit tools.Permit) (string, error) {
		return run(ctx, d.caller(ctx, b, permit))
	}), nil
}

// reading is onBoard for an action whose result holds what others have written.
func (d *Desk) reading(ctx context.Context, who audience, title string, run func(context.Context, caller) (string, error)) (*tools.Action, error) {
	var b *Board
	action, err := d.onBoard(ctx, who, title, func(ctx context.Context, c caller) (string, error) {
		b = c.Board
		return run(ctx, c)
	})
	if err != nil {
		return nil, err
	}
	plain := action.Run
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := plain(ctx, permit)
		team, unread := b.current()
		result.Stranger = team.Stranger || unread != nil
		return result, err
	}
	return action, nil
}

// Commands are /tasks and /agents. subagents lists those that the user has defined.
func (d *Desk) Commands(subagents func() []agent.Subagent) []agent.Command {
	look := func() (View, error) {
		b, err := d.open()
		if err != nil {
			return View{}, err
		}
		return b.Look()
	}
	return []agent.Command{
		{Name: "tasks", Description: "Show the team's task board", Reply: func(context.Context, tools.User, string) (string, error) {
			v, err := look()
			if errors.Is(err, errNoChoice) {
				return "This conversation has no team. Ask for one, or run `sven team start`.", nil
			}
			return strings.Join(v.Lines(100), "\n"), err
		}},
		{Name: "agents", Description: "List the teammates, and the subagents that you have defined", Reply: func(context.Context, tools.User, string) (string, error) {
			var lines []string
			if v, err := look(); err == nil {
				lines = append([]string{v.Heading(), ""}, append(v.roster(true), "")...)
			} else if !errors.Is(err, errNoChoice) {
				return "", err
			}
			for i, subagent := range subagents() {
				if i == 0 {
					lines = append(lines, "Subagents:", "")
				}
				lines = append(lines, fmt.Sprintf("- %s: %s", subagent.Name, oneLine(subagent.Description)))
			}
			return cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), "There is no team here, and no subagent is defined."), nil
		}},
	}
}
