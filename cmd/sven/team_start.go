package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/team"
	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
	"sven/cmd/internal/console"
	"sven/tools/permission"
)

const teamTemplate = `name: %s
goal: %s
max_active: 8      # members that work at a time
token_budget: 0    # for all members together; 0 is no limit
max_iterations: 0  # requests to the model in one task; 0 leaves agent.max_tool_rounds
members:
  - name: builder
    role: implementer
    instructions: Write the code and its tests.
    # model: provider/name
    # worktree: true
  - name: checker
    role: reviewer
    instructions: Read what the others have done, and report faults.
    deny_tools: [write_file, edit_file, delete_file]
# tasks:
#   - {title: Build it, description: What to build., assigned_to: builder}
#   - {title: Review it, assigned_to: checker, depends_on: [Build it]}
`

func initTeam(_ context.Context, in invocation) error {
	name, err := in.teamName()
	if err != nil {
		return err
	}
	path := filepath.Join(config.TeamsDir(in.dir), name+".yaml")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists already; edit it, or choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, teamTemplate, strconv.Quote(name), strconv.Quote(in.String("goal")))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // half a file would be in the way of the next try
	}
	return printOutcome(fmt.Sprintf("Wrote %s. Edit it, and run `sven team start %s`.", path, name), err)
}

func teamFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(config.TeamsDir(dir)) // a project need not have the folder
	for _, entry := range entries {
		if extension := strings.ToLower(filepath.Ext(entry.Name())); (extension == ".yaml" || extension == ".yml") && entry.Name()[0] != '.' {
			files = append(files, filepath.Join(config.TeamsDir(dir), entry.Name()))
		}
	}
	return files
}

func teamFileName(file string) string {
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}

func describeTeam(d team.Definition) string {
	lines := []string{fmt.Sprintf("%s: max_active %d, token_budget %d, max_iterations %d, tasks %d", d.Name, d.MaxActive, d.TokenBudget, d.MaxIterations, len(d.Tasks))}
	if goal := strings.Join(strings.Fields(d.Goal), " "); goal != "" {
		lines = append(lines, "Goal: "+goal)
	}
	for _, member := range d.Members {
		lines = append(lines, "- "+member.Item.String())
	}
	return strings.Join(lines, "\n")
}

func listDefinitions(_ context.Context, in invocation) (faults error) {
	files := teamFiles(in.dir)
	if files == nil {
		return printOutcome(config.TeamsDir(in.dir)+" has no team. `sven team init --name NAME` writes one.", nil)
	}
	for _, file := range files {
		d, err := app.TeamDefinition(file, in.dir)
		faults = errors.Join(faults, printOutcome(file+"\n"+describeTeam(d)+"\n", err))
	}
	if faults != nil {
		return usageError("%w", faults)
	}
	return nil
}

// teamFile is --file, or else the project's file of that name.
func (in invocation) teamFile() (string, error) {
	if in.IsSet("file") && !in.Args().Present() {
		return in.String("file"), nil
	}
	if in.IsSet("file") || in.NArg() != 1 {
		return "", errors.New("give either the NAME of a file in .sven/teams, or -f FILE; `sven team definitions` lists the files")
	}
	files, name := teamFiles(in.dir), in.Args().First()
	at := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(teamFileName(file), name) })
	if at < 0 {
		return "", fmt.Errorf("%s has no %s.yaml; `sven team definitions` lists the files, and -f takes any other", config.TeamsDir(in.dir), name)
	}
	return files[at], nil
}

// runnableTeam gives a definition whose members could all start.
func (in invocation) runnableTeam(ctx context.Context) (d team.Definition, err error) {
	file, err := in.teamFile()
	if err != nil {
		return d, err
	}
	if d, err = app.TeamDefinition(file, in.dir); err != nil {
		return d, err
	}
	if d.Members == nil {
		return d, fmt.Errorf("%s: the team has no members; list some under members", d.At)
	}
	loaded, err := in.app.Config(in.dir)
	if err != nil {
		return d, err
	}
	warnEach(app.ConfigWarnings(loaded))
	if err := in.app.CheckDenials(ctx, d, warnSafely); err != nil || in.Bool("dry-run") {
		return d, err
	}
	for i, member := range d.Members {
		if err := in.app.Recruit(ctx, loaded, in.mode, &d.Members[i].Item); err != nil {
			return d, fmt.Errorf("%s: %w", member.At, err)
		}
	}
	return d, nil
}

func startTeam(ctx context.Context, in invocation) error {
	d, err := in.runnableTeam(ctx)
	if err != nil {
		return usageError("%w", err)
	}
	if in.Bool("dry-run") {
		return printOutcome(describeTeam(d)+"\nNothing was started.", nil)
	}
	hall := in.app.Teams()
	if in.IsSet("sven-bin") {
		if hall.Program, err = exec.LookPath(in.String("sven-bin")); err != nil {
			return usageError("--sven-bin: %w", err)
		}
	}
	board, err := hall.Start(ctx, d, in.mode, func(text string) { fmt.Println(console.Safe(text)) })
	if err != nil {
		return err
	}
	return printOutcome(fmt.Sprintf("`sven team add %s TITLE` adds a task, `sven team watch %[1]s` shows the board, and `sven team stop %[1]s` ends the members.", board.Name), nil)
}

// teammateFlags make sven itself a member of a team.
func teammateFlags() (flags []cli.Flag) {
	for _, names := range [][]string{{"team-name"}, {"teammate-name", "agent-name"}, {"team-role"}, {"team-lead-peer"}, {"team-life"}} {
		flags = append(flags, &cli.StringFlag{Name: names[0], Aliases: names[1:], Hidden: true, Local: true})
	}
	return flags
}

func runTeammate(ctx context.Context, in invocation) error {
	name := in.String("teammate-name")
	if name == "" || in.String("team-name") == "" || in.Args().Present() {
		return usageError("a teammate needs --team-name and --teammate-name, and takes its tasks from the board, not from a prompt")
	}
	if in.IsSet("team-lead-peer") {
		warn("--team-lead-peer is ignored: a teammate works on this machine's board, and a lead adds a peer with register_teammate")
	}
	board, err := in.app.Teams().Own(in.String("team-name"), in.dir)
	if err != nil {
		return err
	}
	var worker *team.Worker
	if in.IsSet("team-life") {
		worker, err = board.Resume(name, in.String("team-life"))
	} else {
		worker, err = joinTeam(ctx, in, board, team.Recruit{Name: name, Role: cmp.Or(in.String("team-role"), "teammate")})
	}
	if err != nil {
		return err
	}
	if !in.IsSet("team-life") {
		worker.Echo = func(text string) { fmt.Fprintln(os.Stderr, console.Safe(text)) }
	}
	if err = in.app.Work(ctx, worker); err == nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func joinTeam(ctx context.Context, in invocation, board *team.Board, recruit team.Recruit) (*team.Worker, error) {
	if permission.Resolve(in.dir) != board.Team.Dir {
		return nil, usageError("the team %s works in %s; start its teammate there", board.Name, board.Team.Dir)
	}
	loaded, err := in.app.Config(in.dir)
	if err == nil {
		err = in.app.Recruit(ctx, loaded, in.mode, &recruit)
	}
	if err != nil {
		return nil, usageError("%w", err)
	}
	return board.Join(ctx, recruit)
}
