package app

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"sven/agent"
	"sven/cmd/internal/config"
	"sven/index/walk"
	"sven/tools"
	"sven/tools/checkpoint"
	"sven/tools/files"
	"sven/tools/permission"
	"sven/tools/search"
	"sven/tools/search/codebase"
	"sven/tools/shell"
)

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }

// ForOneCall comes before equipping a process that calls one tool, or none, and ends.
func (a *App) ForOneCall(tool string) {
	a.oneCall = true
	if slices.Contains([]string{"grep", "find_file", "search_codebase"}, tool) {
		a.listings = new(walk.Listings) // the look for secrets to mask walks the same tree
	}
}

// EquipLightly assembles sven's own tools: it loads no model and starts no MCP server.
func (a *App) EquipLightly(id string, options agent.Options) (*agent.Kit, error) {
	built, err := a.ownTools(id, options, false)
	return built.kit, err
}

// EquipWithServers is EquipLightly with the MCP servers' tools too.
func (a *App) EquipWithServers(id string, options agent.Options) (*agent.Kit, error) {
	built, err := a.ownTools(id, options, false)
	if err == nil {
		a.addServers(built.kit, built.loaded, options, built.warn)
	}
	return built.kit, err
}

// assembly is a kit in the making, which each feature adds to.
type assembly struct {
	kit     *agent.Kit
	loaded  *config.Loaded
	node    nodeView
	id      string
	options agent.Options
	shell   *shell.Shell
	// conversing is false where tools are called directly, with no model and no system prompt.
	conversing bool
	// warn may be called at any time.
	warn func(string)
}

func (a *App) ownTools(id string, options agent.Options, conversing bool) (assembly, error) {
	loaded, err := config.Load(a.source(options.Dir, options.Trusted))
	if err != nil {
		return assembly{}, err
	}
	node := a.nodeInUse(options.Dir)
	gate, commands := a.gate(id, options, loaded, node)
	ws := gate.Workspace
	root := a.projectRoot(loaded)
	if ws.Places.Closed(permission.Resolve(root)) { // the home folder is a repository
		root = options.Dir
	}
	ws.Index = a.Indexes.Open(root, ws.Places.CredentialEntry)
	if a.listings != nil { // otherwise the places may be a batch's, and in use
		ws.Index.Listings, ws.Places.Listings = a.listings, a.listings
	}
	warnings := &inbox{texts: loaded.Warnings}
	kit := &agent.Kit{
		Settings:  a.settings(loaded),
		Gate:      gate,
		Tools:     workspaceTools(ws, commands.Tool()),
		Groups:    []tools.Group{tools.NewGroup("processes", "watch, feed and stop background commands; read long output in full.", commands.ProcessTools())},
		Commands:  func() []agent.Command { return nil },
		Ready:     func(context.Context) {},
		Root:      root,
		Warnings:  warnings.take,
		Untrusted: a.untrusted(loaded.Trust),
		Close:     together(commands.Close, gate.History.Close, ws.Index.Close),
	}
	// A subagent gets these tools anew and unwrapped, so what must bind it too belongs on the gate.
	kit.Branch = func(own *tools.Workspace) []tools.Tool {
		all := slices.Clone(kit.Tools)
		for _, bound := range workspaceTools(own, commands.ToolIn(own)) {
			if at := slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Spec().Name == bound.Spec().Name }); at >= 0 {
				all[at] = bound
			}
		}
		return all
	}
	built := assembly{kit, loaded, node, id, options, commands, conversing, warnings.add}
	if options.Visitor != nil {
		a.addForVisitor(built)
		return built, nil
	}
	for _, add := range []func(assembly){
		a.addLints, a.addFindings, a.addWeb, a.addLargeContent, a.addMemory, a.addRecall, a.addKnowledge, a.addSkills, a.addGDB, a.addPeers, a.addVoice, a.addMessages, a.addJobs, a.addEmail, a.addCalendar, a.addTeam,
	} {
		add(built)
	}
	return built, nil
}

// addCommands adds slash commands. Of two with one name, the one that was added first counts.
func addCommands(kit *agent.Kit, more func() []agent.Command) {
	earlier := kit.Commands
	kit.Commands = func() []agent.Command { return append(earlier(), more()...) }
}

// workspaceTools are those that depend on a working directory, or on what has been read.
func workspaceTools(ws *tools.Workspace, shell tools.Tool) []tools.Tool {
	return slices.Concat(files.Tools(ws), search.Tools(ws), []tools.Tool{codebase.Tool(ws), shell})
}

func together(jobs ...func()) func() {
	return func() {
		var running sync.WaitGroup
		for _, job := range jobs {
			running.Go(job)
		}
		running.Wait()
	}
}

// Equip assembles all that one conversation works with.
func (a *App) Equip(id string, options agent.Options) (*agent.Kit, error) {
	built, err := a.ownTools(id, options, true)
	if err != nil {
		return nil, err
	}
	kit := built.kit
	kit.Models = a.conversationModels(built.loaded)
	a.addServers(kit, built.loaded, options, built.warn)
	go func() { // for each conversation, since a node may run for months
		if err := checkpoint.Prune(a.checkpointDir(), a.Engine.Store.SettledTime()); err != nil { // safe to abandon at exit
			slog.Warn("old checkpoints were not pruned", "error", err)
		}
	}()
	return kit, nil
}

func (a *App) settings(loaded *config.Loaded) agent.Settings {
	settings := agent.Settings{
		Mode:         tools.Mode(loaded.Agent.DefaultMode),
		Approvals:    tools.Approvals(loaded.Tools.ApprovalMode),
		MaxSteps:     cmp.Or(a.flags.MaxIterations, loaded.Agent.MaxToolRounds),
		SystemPrompt: loaded.Agent.SystemPrompt,
		Compaction: agent.Compaction{
			Threshold: loaded.Agent.CompactionThreshold, Reserve: loaded.Agent.CompactionOverheadReserve,
			KeepRecent: loaded.Agent.CompactionKeepRecent, Strategy: loaded.Agent.CompactionStrategy,
		},
		PerRun:     agent.Cap{Dollars: loaded.Budget.PerRun, Tokens: loaded.Budget.PerRunTokens},
		PerDay:     agent.Cap{Dollars: loaded.Budget.PerDay, Tokens: loaded.Budget.PerDayTokens},
		Unattended: agent.Cap{Dollars: loaded.Budget.Unattended},
	}
	// A node's clients can trust a project, and that must not switch approvals off.
	if a.Engine.Sharing != nil && settings.Approvals == tools.ApprovalsOff && loaded.Trust != nil && slices.Contains(loaded.Trust.Keys, "tools.approval_mode") {
		settings.Approvals = tools.ApprovalsAsk
	}
	if a.flags.Yolo {
		settings.Approvals = tools.ApprovalsOff
	}
	return settings
}

// inbox collects warnings until a turn can show them.
type inbox struct {
	mu    sync.Mutex
	texts []string
}

func (i *inbox) add(text string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.texts = append(i.texts, text)
}

func (i *inbox) take() (texts []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	texts, i.texts = i.texts, nil
	return texts
}
