package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/agent"
	"sven/agent/node/scheduler"
	"sven/agent/provider"
	"sven/cmd/internal/config"
	"sven/index/pathname"
	"sven/tools"
	"sven/tools/checkpoint"
	"sven/tools/hooks"
	"sven/tools/permission"
	"sven/tools/shell"
)

// resultBytesPerToken makes the default cap on a result 20,000 bytes.
const resultBytesPerToken = 5

// Judge says what the gate would do with a command in a folder, and runs nothing.
func (a *App) Judge(dir string, mode tools.Mode, command string) (tools.Ruling, error) {
	loaded, err := a.Config(dir)
	if err != nil {
		return tools.Ruling{}, err
	}
	gate, commands := a.gate("", agent.Options{Dir: dir}, loaded, a.nodeInUse(dir))
	defer commands.Close()
	settings := a.settings(loaded)
	stance := tools.Stance{Mode: cmp.Or(mode, settings.Mode), Approvals: settings.Approvals}
	return gate.Judge(stance, "shell", &tools.Action{Effect: tools.Executes, Command: &tools.Command{Text: command, Dir: dir}}), nil
}

func (a *App) gate(id string, options agent.Options, loaded *config.Loaded, node nodeView) (*tools.Gate, *shell.Shell) {
	ws := a.workspaceBeside(node, options, loaded)
	commands := shell.New(ws, shell.Settings{Timeout: seconds(loaded.Tools.TimeoutSecs), CacheDir: a.cacheDir})
	set := hooks.Set{Conversation: id, Dir: ws.Dir, Environ: ws.Environ}
	for moment, configured := range map[hooks.Moment][]config.Hook{
		hooks.BeforeTool: loaded.Hooks.BeforeTool, hooks.AfterTool: loaded.Hooks.AfterTool, hooks.TurnEnd: loaded.Hooks.TurnEnd,
	} {
		for _, hook := range configured {
			set.Hooks = append(set.Hooks, hooks.Hook{Moment: moment, Command: hook.Command, Tools: hook.Tools, Timeout: seconds(hook.TimeoutSecs)})
		}
	}
	return &tools.Gate{
		Workspace: ws,
		Allow:     slices.Concat(loaded.Tools.AutoApprovePatterns, a.flags.Allow),
		Deny:      loaded.Tools.DenyPatterns,
		Grants:    a.Project(loaded.Root),
		Sandbox:   commands.Sandbox,
		Hooks:     set,
		History:   checkpoint.Open(a.checkpointDir(), ws.Places.Roots(), id, ws.Places.Credential),
	}, commands
}

func (a *App) workspace(options agent.Options, loaded *config.Loaded) *tools.Workspace {
	return a.workspaceBeside(a.nodeInUse(options.Dir), options, loaded)
}

func (a *App) workspaceBeside(node nodeView, options agent.Options, loaded *config.Loaded) *tools.Workspace {
	if kit := a.batchKit(); kit != nil {
		shared := kit.Gate.Workspace
		return &tools.Workspace{Dir: shared.Dir, Places: shared.Places, Secrets: shared.Secrets, Environ: slices.Clip(shared.Environ), OutputLimit: outputLimit(loaded)}
	}
	private := slices.Concat(config.UserFiles(a.source(options.Dir, "")), node.private, loaded.TokenFiles(), []string{a.dataDir})
	for _, codexSignIn := range []string{
		os.Getenv("AKVAN_CODEX_AUTH_PATH"), filepath.Join(os.Getenv("CODEX_HOME"), "auth.json"), filepath.Join(a.home, "codex", "auth.json"),
	} {
		if filepath.IsAbs(codexSignIn) {
			private = append(private, codexSignIn)
		}
	}
	// A denied path is hidden like a credential, so that no search or script reaches it either.
	private = append(private, a.pathsIn(loaded.Tools.DenyPatterns)...)
	obeyed := slices.Clone(loaded.Files)
	if node.Workspace != "" {
		obeyed = append(obeyed, filepath.Join(node.Workspace, scheduler.Checklist))
	}
	if self, err := os.Executable(); err == nil {
		obeyed = append(obeyed, self)
	}
	if options.Visitor != nil {
		private, obeyed = append(private, filepath.Join(a.configDir, "memories")), append(obeyed, instructionsIn(options.Dir)...)
	}
	places := permission.NewPlaces(a.home, append([]string{options.Dir}, options.ExtraDirs...), private, obeyed)
	places.Trees = &a.surveyed
	if options.Visitor != nil {
		places.Fence(os.Getenv("PATH"), a.openTo(options, loaded))
	}

	withheld, known := append(loaded.KeyVariables(), config.WebKeyVariables()...), loaded.Secrets()
	withheld, known = append(withheld, node.Loaded.KeyVariables()...), append(known, node.Loaded.Secrets()...)
	for _, vendor := range provider.Vendors() {
		withheld = append(withheld, vendor.KeyEnv, vendor.OtherKeyEnv)
	}
	for _, name := range withheld {
		known = append(known, os.Getenv(name))
	}
	// Secrets tells from a variable's name whether its value is one.
	variables := os.Environ()
	for _, server := range options.Servers {
		variables = append(variables, server.Env...)
		for name, value := range server.Headers {
			variables = append(variables, strings.ReplaceAll(name, "-", "_")+"="+value)
		}
	}
	return &tools.Workspace{
		Dir:         options.Dir,
		Places:      places,
		Secrets:     permission.NewSecrets(places, variables, known),
		Environ:     permission.Environ(os.Environ(), loaded.Tools.PassEnv, withheld, known),
		Editor:      options.Editor,
		OutputLimit: outputLimit(loaded),
	}
}

// pathsIn picks the paths out of a list of grants.
func (a *App) pathsIn(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		if grant, err := permission.ParseGrant(pattern); err == nil && grant.Kind == permission.PathGrant {
			paths = append(paths, pathname.ExpandHome(a.home, grant.Value))
		}
	}
	return paths
}

func outputLimit(loaded *config.Loaded) int {
	return max(loaded.Agent.ToolResultTokenCap*resultBytesPerToken, 500)
}
