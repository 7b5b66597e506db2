package app

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"sven/agent"
	"sven/agent/headless"
	"sven/agent/knowledge"
	"sven/agent/prompt"
	"sven/cmd/internal/config"
	"sven/tools"
	"sven/tools/permission"
)

// How long the check for drift may have run before sven goes on without it.
const (
	// beforeRequest is short, since the warning can come with any later request.
	beforeRequest = 8 * time.Millisecond
	// beforeCall is for a host's call, which may be its only one.
	beforeCall = 100 * time.Millisecond
	// afterAnswer is for a script that has ended sooner than git.
	afterAnswer = 2 * time.Second
)

// Knowledge gives the documents of the project at root, outside any conversation.
func (a *App) Knowledge(root string) knowledge.Folder {
	private := append(config.UserFiles(a.source(root, "")), a.dataDir)
	return knowledge.Folder{Root: root, Places: permission.NewPlaces(a.home, []string{root}, private, nil)}
}

func (a *App) addKnowledge(to assembly) {
	kit := to.kit
	folder := knowledge.Folder{Root: kit.Root, Places: kit.Gate.Workspace.Places, CacheDir: filepath.Join(a.cacheDir, "drift")}
	addCommands(kit, func() []agent.Command {
		return []agent.Command{{
			Name: "knowledge", Description: "List the project's knowledge documents, and which are out of date",
			Reply: func(ctx context.Context, _ tools.User, _ string) (string, error) { return folder.Overview(ctx), nil },
		}}
	})
	if to.conversing && folder.Empty() {
		return
	}
	watch, warnings := a.batchWatch(), kit.Warnings
	if watch == nil {
		watch = knowledge.NewWatch(folder, to.warn)
		kit.Close = together(kit.Close, func() {
			if to.conversing && to.options.Unattended {
				watch.Await(afterAnswer)
				for _, text := range warnings() { // no turn is left to tell them
					headless.Tag(os.Stderr, "warn", "%s", text)
				}
			}
			watch.Close()
		})
	}
	kit.Groups = append(kit.Groups, watch)
	if a.oneCall { // git's log would take longer than most calls
		return
	}
	patience := beforeCall
	if to.conversing {
		patience = beforeRequest
	}
	kit.Warnings = func() []string { // which a turn asks for before each request, and a host before each call
		watch.Await(patience)
		return warnings()
	}
	if !to.conversing {
		return
	}
	watch.Start()
	kit.Brief = append(kit.Brief, func(source *prompt.Source) {
		if listing := watch.Listing(); listing != "" {
			source.Sections = append(source.Sections, listing)
		}
	})
}

// batchWatch lets all the conversations of a batch share one check.
func (a *App) batchWatch() *knowledge.Watch {
	if kit := a.batchKit(); kit != nil {
		for _, group := range kit.Groups {
			if watch, ok := group.(*knowledge.Watch); ok {
				return watch
			}
		}
	}
	return nil
}
