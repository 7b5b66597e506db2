package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/store"
	"sven/agent/team"
	"sven/tools/permission"
)

func teamCommand() *cli.Command {
	text := func(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }
	count := func(name string, value, least int32, usage string) cli.Flag {
		return &cli.Int32Flag{Name: name, Value: value, Usage: usage, Validator: atLeast(least)}
	}
	naming := func(more ...cli.Flag) []cli.Flag {
		return append([]cli.Flag{text("name", "call the team `NAME`"), text("goal", "tell every member this `GOAL`")}, more...)
	}
	return &cli.Command{
		Name:   "team",
		Usage:  "have several agents work through a board of tasks",
		Action: withApp(listTeams),
		Commands: []*cli.Command{
			{Name: "init", Usage: "write a team's file in .sven/teams", Flags: naming(), Action: withApp(initTeam)},
			{Name: "definitions", Usage: "list and check the files in .sven/teams", Action: withApp(listDefinitions)},
			{Name: "create", Usage: "make a team with no members", Action: withApp(createTeam), Flags: naming(
				count("max-active", 8, 0, "let `N` members work at a time; 0 is no limit"), count("token-budget", 0, 0, "stop once `N` tokens are used; 0 is no limit"),
			)},
			{Name: "start", Usage: "start the members of a team's file, each a process of its own", ArgsUsage: "[NAME]", Action: withApp(startTeam), Flags: []cli.Flag{
				fileFlag("file", "read the team from `FILE`, not from .sven/teams/NAME.yaml", "f"), fileFlag("sven-bin", "run each member with this sven `PROGRAM`"),
				&cli.BoolFlag{Name: "dry-run", Usage: "check the file, and start nothing"},
			}},
			{Name: "add", Usage: "put a task on the board, and print its id", ArgsUsage: "NAME TITLE [DESCRIPTION]", Action: withBoard(2, 3, addTask), Flags: []cli.Flag{
				text("assign", "keep it for this `MEMBER`"), &cli.StringSliceFlag{Name: "depends-on", Usage: "wait for the `TASK` with this id or title; can be repeated"},
			}},
			{Name: "retry", Usage: "put a failed or cancelled task back on the board", ArgsUsage: "NAME TASK", Action: withBoard(2, 2, retryTask), Flags: []cli.Flag{
				text("assign", "hand it, or a pending one, to this `MEMBER`; '' is any"),
			}},
			{Name: "cancel", Usage: "end a task that is pending or in progress", ArgsUsage: "NAME TASK", Action: withBoard(2, 2, cancelTask)},
			{Name: "list", Usage: "list the teams", Action: withApp(listTeams)},
			{Name: "status", Usage: "show a team's members and tasks", ArgsUsage: "NAME", Action: withBoard(1, 1, showTeam)},
			{Name: "watch", Usage: "show the board live, until no task can go on", ArgsUsage: "NAME", Action: withBoard(1, 1, watchTeam), Flags: []cli.Flag{
				count("interval", 3, 1, "refresh the token counts every `SECONDS`; other changes show at once"), count("timeout", 0, 0, "stop watching after `SECONDS`; 0 is no limit"),
			}},
			{Name: "logs", Usage: "show what a member has done", ArgsUsage: "NAME MEMBER", Action: withBoard(2, 2, showMemberLog), Flags: []cli.Flag{
				count("lines", 50, 1, "show the last `N` lines"),
			}},
			{Name: "stop", Usage: "end one member or all; their tasks return to the board", ArgsUsage: "NAME [MEMBER]", Action: withBoard(1, 2, stopTeam)},
			{Name: "cleanup", Usage: "stop a team, and remove its board, logs, worktrees and branches", ArgsUsage: "NAME", Action: withBoard(1, 1, cleanupTeam), Flags: []cli.Flag{
				&cli.BoolFlag{Name: "force", Usage: "remove unfinished tasks, and unmerged or uncommitted work, too"},
			}},
		},
	}
}

// withBoard opens the team that the first argument names.
func withBoard(least, most int, action func(context.Context, invocation, *team.Board) error) cli.ActionFunc {
	return withApp(func(ctx context.Context, in invocation) error {
		if in.NArg() < least || in.NArg() > most {
			return usageError("give it as: %s %s", in.FullName(), in.ArgsUsage)
		}
		for _, flag := range []string{"allow", "yolo", "max-iterations"} {
			if in.IsSet(flag) {
				return usageError("--%s has no effect on %s; it belongs to sven team start", flag, in.FullName())
			}
		}
		board, err := in.app.Teams().Open(in.Args().First(), in.dir)
		if err != nil {
			return err
		}
		return action(ctx, in, board)
	})
}

func createTeam(_ context.Context, in invocation) error {
	name, err := in.teamName()
	if err != nil {
		return err
	}
	limits := team.DefaultLimits()
	limits.MaxActive, limits.TokenBudget = int(in.Int32("max-active")), int(in.Int32("token-budget"))
	board, err := in.app.Teams().Create(store.Team{Name: name, Goal: in.String("goal"), Dir: permission.Resolve(in.dir), TeamLimits: limits})
	if err != nil {
		return err
	}
	return printOutcome(fmt.Sprintf("Created the team %s. `sven team add %[1]s TITLE` gives it a task, and a conversation here can start its teammates.", board.Name), nil)
}

func (in invocation) teamName() (string, error) {
	name, err := team.Name("--name", in.String("name"))
	if in.Args().Present() {
		err = fmt.Errorf("unexpected argument %q; give the team's name with --name", in.Args().First())
	}
	if err != nil {
		return "", usageError("%w", err)
	}
	return name, nil
}

func listTeams(_ context.Context, in invocation) error {
	if in.Args().Present() {
		return usageError("%q is not understood; see sven team --help", in.Args().First())
	}
	teams, err := in.app.Engine.Store.Teams()
	if teams == nil {
		return printOutcome("There are no teams. `sven team init --name NAME` writes the file for one.", err)
	}
	for _, listed := range teams {
		v, err := (&team.Board{Hall: in.app.Teams(), Team: listed}).Look()
		if err := printOutcome(fmt.Sprintf("%s: %d of %d members running; %s; in %s", v.Name, v.Living(), len(v.Members), v.Tally(), v.Dir), err); err != nil {
			return err
		}
	}
	return nil
}

func showTeam(_ context.Context, _ invocation, board *team.Board) error {
	v, err := board.Look()
	return printOutcome(strings.Join(v.Lines(0), "\n"), err)
}

func addTask(_ context.Context, in invocation, board *team.Board) error {
	draft := team.Draft{Title: in.Args().Get(1), Description: in.Args().Get(2), AssignedTo: in.String("assign"), DependsOn: in.StringSlice("depends-on")}
	task, err := board.Add(draft, "user", team.UsersRights(in.mode))
	if err != nil {
		return err
	}
	if remark := board.Remark(task); remark != "" {
		warnSafely(strings.TrimSpace(remark))
	}
	return printOutcome(team.Short(task), nil)
}

func retryTask(_ context.Context, in invocation, board *team.Board) error {
	var member *string
	if in.IsSet("assign") {
		member = new(in.String("assign"))
	}
	task, err := board.Retry(in.Args().Get(1), member, team.UsersRights(in.mode))
	if err != nil {
		return err
	}
	return printOutcome(team.Short(task)+" is back on the board."+board.Remark(task), nil)
}

func cancelTask(_ context.Context, in invocation, board *team.Board) error {
	task, err := board.Cancel(in.Args().Get(1))
	if err != nil {
		return err
	}
	return printOutcome(team.Short(task)+" is cancelled.", nil)
}

func showMemberLog(_ context.Context, in invocation, board *team.Board) error {
	return printOutcome(board.Log(in.Args().Get(1), int(in.Int32("lines"))))
}

func stopTeam(ctx context.Context, in invocation, board *team.Board) error {
	stopped, err := board.Stop(ctx, in.Args().Get(1))
	return printOutcome(fmt.Sprintf("Members stopped: %d. The board and the worktrees stay.", stopped), err)
}

func cleanupTeam(ctx context.Context, in invocation, board *team.Board) error {
	err := board.Cleanup(ctx, in.Bool("force"))
	if errors.Is(err, team.ErrWouldLose) {
		return fmt.Errorf("%w\nFinish, merge or move that first, or pass --force", err)
	}
	return printOutcome("Removed the team "+board.Name+".", err)
}
