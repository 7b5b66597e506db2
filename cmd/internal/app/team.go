package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"sven/acp/peer"
	"sven/agent"
	"sven/agent/node/mesh"
	"sven/agent/provider"
	"sven/agent/store"
	"sven/agent/team"
	"sven/cmd/internal/config"
	"sven/tools"
	"sven/tools/permission"
	"sven/tools/spelling"
)

// Teams gives all of the user's. It opens nothing.
func (a *App) Teams() *team.Hall {
	return &team.Hall{Store: a.Engine.Store, Dir: filepath.Join(a.dataDir, "teams"), Home: a.home, Project: config.ProjectRoot}
}

// addTeam adds the team tools, /tasks and /agents. A subagent has none, since a teammate would outlive its narrower mode.
func (a *App) addTeam(to assembly) {
	desk := &team.Desk{Hall: a.Teams(), Lead: to.id, Gate: to.kit.Gate, Seat: a.seat, Vet: func(ctx context.Context, r *team.Recruit) error {
		if conversation, err := a.Engine.Store.Get(to.id); err == nil && r.Peer == "" && (r.Model == "" || r.Model == "inherit") {
			r.Model = conversation.Model
		}
		return a.vet(ctx, to.loaded, r)
	}}
	if !to.conversing { // so that one `sven tool call` follows on from another
		desk.Lead = permission.Resolve(to.options.Dir)
	}
	if to.kit.Groups = append(to.kit.Groups, agent.Reserved(desk.Group())); to.conversing {
		addCommands(to.kit, func() []agent.Command { return desk.Commands(to.kit.Subagents) })
	}
}

// vet gives a recruit what it inherits from this process, and checks that it could work.
func (a *App) vet(ctx context.Context, loaded *config.Loaded, r *team.Recruit) error {
	if r.Config, r.MaxSteps = a.flags.Config, a.settings(loaded).MaxSteps; loaded.Trust != nil && loaded.Trust.Granted {
		r.Trusted = loaded.Trust.Digest
	}
	if r.Peer != "" {
		found, err := mesh.Lookup(ctx, a.Reach(), r.Peer)
		r.Peer, r.PeerName = found.ID, found.Name()
		return err
	}
	if r.Model == "" || r.Model == "inherit" {
		r.Model = a.flags.Model
	}
	if _, _, err := a.open(loaded, r.Model); err != nil {
		return fmt.Errorf("%s cannot use its model: %w", r.Name, err)
	}
	return nil
}

// Recruit makes ready a member that the user starts in a folder.
func (a *App) Recruit(ctx context.Context, loaded *config.Loaded, mode tools.Mode, r *team.Recruit) error {
	settings := a.settings(loaded)
	r.Rights = team.Rights{Mode: cmp.Or(mode, settings.Mode), Approvals: settings.Approvals, Allow: slices.Concat(loaded.Tools.AutoApprovePatterns, a.flags.Allow)}
	return a.vet(ctx, loaded, r)
}

// TeamDefinition reads and checks a team's file, for a team that works in dir.
func TeamDefinition(file, dir string) (team.Definition, error) {
	written, err := config.LoadTeam(file)
	if err != nil {
		return team.Definition{}, err
	}
	d := team.Definition{At: written.At, Team: store.Team{Name: written.Name, Goal: written.Goal, Dir: permission.Resolve(dir), TeamLimits: store.TeamLimits{
		MaxActive: written.MaxActive, TokenBudget: written.TokenBudget, MaxIterations: written.MaxIterations, LeaseSecs: written.LeaseSecs, IdleSecs: written.IdleSecs,
	}}}
	for _, m := range written.Members {
		profile := team.Profile{Model: m.Model, Instructions: m.Instructions, DenyTools: m.DenyTools, Peer: m.Peer}
		d.Members = append(d.Members, team.Placed[team.Recruit]{At: m.At, Item: team.Recruit{Name: m.Name, Role: m.Role, Profile: profile, WantsWorktree: m.Worktree}})
	}
	for _, t := range written.Tasks {
		d.Tasks = append(d.Tasks, team.Placed[team.Draft]{At: t.At, Item: team.Draft{Title: t.Title, Description: t.Description, AssignedTo: t.AssignedTo, DependsOn: t.DependsOn}})
	}
	err = d.Check()
	return d, err
}

// CheckDenials refuses a misspelt entry of deny_tools, which would deny nothing, and warns of others that cover no tool.
func (a *App) CheckDenials(ctx context.Context, d team.Definition, warn func(string)) error {
	built, err := a.ownTools("", agent.Options{Dir: d.Dir, CommandsChanged: func() {}}, true)
	if err != nil {
		return err
	}
	defer built.kit.Close()
	names := built.kit.ToolNames(ctx)
	for _, member := range d.Members {
		for _, entry := range member.Item.DenyTools {
			// An MCP server's tools, which are not known yet, are SERVER-TOOL.
			if team.Denies("*-*", entry) || slices.ContainsFunc(names, func(name string) bool { return team.Denies(entry, name) }) {
				continue
			}
			if meant := spelling.Nearest(entry, names); meant != "" {
				return fmt.Errorf("%s: deny_tools names no tool: %s; did you mean %s?", member.At, entry, meant)
			}
			warn(fmt.Sprintf("%s: deny_tools has %s, which covers no tool here", member.At, entry))
		}
	}
	return nil
}

// Work makes this process a member of a team, until it ends.
func (a *App) Work(ctx context.Context, w *team.Worker) error {
	a.seat, a.flags.Config, a.flags.Model, a.flags.MaxIterations = w, w.Config, w.Model, w.MaxSteps
	w.Mask, w.Lasting = a.LogSettings(w.Team.Dir).Mask, provider.Lasting
	started := time.Now()
	w.Engine = a.Engine.Amended(func(_ string, kit *agent.Kit, options agent.Options) {
		if options.Dir == w.Team.Dir {
			beWary(kit, started)
		}
	})
	w.Delegate = func(ctx context.Context, key, text string, mode tools.Mode, progress io.Writer) (string, store.Spend, error) {
		loaded, err := config.Load(a.source(w.Team.Dir, w.Trusted))
		if err != nil {
			return "", store.Spend{}, err
		}
		secrets := a.workspace(agent.Options{Dir: w.Team.Dir}, loaded).Secrets
		secrets.Refresh()
		answer, err := peer.Delegate(ctx, a.Reach(), w.Peer, peer.Task{Key: key, Text: secrets.Mask(text), Mode: mode}, progress)
		return answer.Text, answer.Spend, err
	}
	return w.Run(ctx)
}

// settingsDir is the team's folder for a member, whose worktree may lack the project's settings, or hold its own.
func (a *App) settingsDir(dir string) string {
	if a.seat != nil {
		return a.seat.Team.Dir
	}
	return dir
}

// projectRoot is the top of the files that a conversation works on.
func (a *App) projectRoot(loaded *config.Loaded) string {
	if a.seat != nil {
		return config.ProjectRoot(a.seat.Workspace())
	}
	return loaded.Root
}
