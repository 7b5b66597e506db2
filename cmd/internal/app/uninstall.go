package app

import (
	"context"
	"errors"
	"fmt"

	"sven/agent/node"
	"sven/cmd/internal/service"
	"sven/cmd/internal/uninstall"
	"sven/editors"
	"sven/index/pathname"
	"sven/tools/permission"
)

// PlanUninstall lists what removing this sven takes, and with purge the user's data too.
func (a *App) PlanUninstall(ctx context.Context, setup editors.Setup, purge bool) *uninstall.Plan {
	plan := &uninstall.Plan{}
	workspace := a.nodeInUse(a.home).Workspace
	for _, unit := range service.Installed(ServiceEnviron()) {
		plan.Add("switch off and delete "+unit.File, unit.Remove)
	}
	if running, err := a.RunningNode(); !errors.Is(err, node.ErrNotRunning) {
		plan.Add(fmt.Sprintf("stop the node, process %d", running.PID), func(ctx context.Context) error {
			if err := a.StopNode(ctx); !errors.Is(err, node.ErrNotRunning) { // its manager may have
				return err
			}
			return nil
		})
	}
	for _, editor := range setup.Editors() { // before the data folder goes, which knows how their settings were
		plan.Editor(editor)
	}
	binary := permission.Resolve(setup.Binary)
	plan.Folders(a.folders(), purge, a.home, workspace, binary)
	if pathname.Exists(workspace) {
		plan.Keep(workspace, "the node's workspace, whose files are yours")
	}
	plan.Program(ctx, binary)
	return plan
}

// folders must name all that sven writes at the top of each, or --purge keeps one that is not in its usual place.
func (a *App) folders() []uninstall.Folder {
	return []uninstall.Folder{
		{
			Path: a.configDir, Usual: []string{".config/sven", "Library/Application Support/sven"}, Holds: "your settings, keys, memories and skills",
			Names: "config.y*ml* node.y*ml* secrets.yaml* SOUL.md memories memory memory.json skills commands agents node scheduler *-token.json .*lock .no-bundled-skills",
		},
		{
			Path: a.dataDir, Usual: []string{".local/share/sven"}, Holds: "your chats, jobs, checkpoints and logs",
			Names: "sven.db* clock locks checkpoints logs runs editors email teams learnt* mcp-credentials.json* chat-history* node.* mesh.* .new-*",
		},
		{
			Path: a.cacheDir, Usual: []string{".cache/sven", "Library/Caches/sven"}, Holds: "indexes and other caches",
			Names: "index drift sandbox commands mcp nvim models-*.json",
		},
	}
}
