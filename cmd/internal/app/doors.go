package app

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"sven/acp"
	"sven/agent"
	"sven/agent/team"
	"sven/mcp"
	"sven/tools"
)

// ACPSettings are those of the door for an editor that started sven in a folder.
func (a *App) ACPSettings(dir string, mode tools.Mode) acp.Settings {
	return acp.Settings{Version: Version(), Mode: mode, CheckKey: func() error { return a.CheckKey(dir) }, LocalOffer: a.LocalOffer}
}

// MCPSettings are those of the door for a host, given what --workspace and --tools name.
func (a *App) MCPSettings(ctx context.Context, dir string, mode tools.Mode, workspace, names []string) (mcp.Settings, error) {
	settings := mcp.Settings{Version: Version(), Dir: dir, Home: a.home, Mode: mode, Equip: a.EquipLightly, Prompts: a.prompts, Resources: a.resources}
	for _, folder := range workspace {
		folder = a.typedPath(dir, folder) // a host starts no shell that would expand ~
		if err := mcp.CheckWorkspace(a.home, folder); err != nil {
			return settings, fmt.Errorf("--workspace: %w; name a project's folder", err)
		}
		settings.Workspace = append(settings.Workspace, folder)
	}
	kit, err := a.EquipLightly(uuid.NewString(), agent.Options{Dir: "/"}) // the list depends on no project
	if err != nil {
		return settings, err
	}
	defer kit.Close()
	teamTools := new(team.Desk).Group() // they would crowd a host that takes only 40 tools
	if settings.Tools, err = mcp.NewOffer(tools.All(ctx, kit.Tools, kit.Groups), teamTools.Holds, names); err != nil {
		return settings, fmt.Errorf("--tools: %w", err)
	}
	return settings, nil
}
