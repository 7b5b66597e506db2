package app

import (
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"

	"sven/agent"
	"sven/agent/knowledge"
	"sven/agent/prompt"
	"sven/agent/skills"
	"sven/cmd/internal/config"
	"sven/mcp"
	"sven/tools"
)

func (a *App) addSkills(built assembly) {
	kit := built.kit
	library := a.library(kit.Gate.Workspace, kit.Root, built.warn)
	kit.Tools, kit.Groups = append(kit.Tools, library.LoadTool()), append(kit.Groups, a.watched(built, library.Group()))
	if !built.conversing {
		return
	}
	if a.batchKit() != nil {
		library.Shared = &a.batchSkills
	}
	library.Changed = built.options.CommandsChanged
	if curator := built.loaded.Curator; curator.AutoArchive {
		archiveIdle(library.Store, curator.ArchiveAfterDays, built.warn)
	}
	addCommands(kit, library.Commands)
	kit.Subagents = library.Subagents
	kit.Brief = append(kit.Brief, func(source *prompt.Source) {
		for _, listing := range []string{library.Listing(), library.SubagentListing()} {
			if listing != "" {
				source.Sections = append(source.Sections, listing)
			}
		}
	})
}

func archiveIdle(store skills.Store, days int, warn func(string)) {
	moved, err := store.Archive(days)
	if len(moved) > 0 {
		warn(fmt.Sprintf("Archived these skills, unused for %d days: %s. `sven skills curator restore NAME` brings one back.", days, strings.Join(moved, ", ")))
	}
	if err != nil {
		warn("Idle skills were not archived: " + err.Error())
	}
}

func (a *App) library(ws *tools.Workspace, root string, warn func(string)) *skills.Library {
	return &skills.Library{Store: skills.Store{ConfigDir: a.configDir, Places: ws.Places}, Root: root, Workspace: ws, Warn: warn}
}

// Skills gives the skills, commands and subagents of a folder, for no conversation.
func (a *App) Skills(dir string, loaded *config.Loaded, warn func(string)) *skills.Library {
	return a.library(a.workspace(agent.Options{Dir: dir}, loaded), loaded.Root, warn)
}

// prompts gives a folder's skills and commands, for an MCP host.
func (a *App) prompts(dir string) ([]agent.Command, error) {
	loaded, err := a.Config(dir)
	if err != nil {
		return nil, err
	}
	return a.Skills(dir, loaded, func(text string) { slog.Warn(text) }).Prompts(), nil
}

// resources gives a folder's knowledge documents, for an MCP host.
func (a *App) resources(dir string) (resources []mcp.Resource, err error) {
	loaded, err := a.Config(dir)
	if err != nil {
		return nil, err
	}
	ws := a.workspace(agent.Options{Dir: dir}, loaded)
	documents, _ := knowledge.Folder{Root: loaded.Root, Places: ws.Places}.List() // list_knowledge names the broken ones
	for _, document := range documents {
		uri := url.URL{Scheme: "file", Path: filepath.Join(loaded.Root, document.Path())}
		resources = append(resources, mcp.Resource{
			URI: uri.String(), Name: document.Name, Description: document.Subsystem, MIME: "text/markdown",
			Read: func() (string, error) { return ws.Secrets.Mask(document.Text), nil },
		})
	}
	return resources, nil
}
