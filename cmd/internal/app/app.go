// Package app is the one place that assembles sven from its configuration.
package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"sven/agent"
	"sven/agent/node/mesh"
	"sven/agent/node/presence"
	"sven/agent/node/talk"
	"sven/agent/skills"
	"sven/agent/store"
	"sven/agent/team"
	"sven/cmd/internal/config"
	"sven/index"
	"sven/index/walk"
	mcpclient "sven/mcp/client"
	"sven/tools"
	"sven/tools/checkpoint"
	"sven/tools/permission"
)

// Flags are the command line's part of the settings.
type Flags struct {
	Config, Model string
	Allow         []string
	Yolo          bool
	// Trust accepts a project's own settings until sven ends, and stores nothing.
	Trust bool
	// MaxIterations, if set, replaces agent.max_tool_rounds.
	MaxIterations int
	// NodeConfig is read after all other node.yaml files.
	NodeConfig string
}

// App serves any number of projects. It opens nothing before it is needed.
type App struct {
	Engine  *agent.Engine
	Indexes *index.Pool

	flags Flags
	// configDir also holds what the user may edit: memories, skills and the persona.
	home, configDir, dataDir, cacheDir string
	servers                            mcpclient.Pool
	batch                              atomic.Pointer[agent.Kit]
	// batchSkills spares each line of sven map from reading every skill again.
	batchSkills skills.Scans
	surveyed    permission.Trees
	// node is set in the process that runs as the node.
	node     atomic.Pointer[config.LoadedNode]
	mesh     atomic.Pointer[mesh.Mesh]
	exchange atomic.Pointer[talk.Exchange]
	// seat is set in the process of a team's member.
	seat *team.Worker
	// oneCall is set in a process that ends after one call of a tool, and listings if that is a search.
	oneCall  bool
	listings *walk.Listings
}

// New checks the flags and finds sven's folders.
func New(flags Flags) (*App, error) {
	for _, pattern := range flags.Allow {
		if _, err := permission.ParseGrant(pattern); err != nil {
			return nil, fmt.Errorf("--allow: %w", err)
		}
	}
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return nil, errors.New("sven cannot find your home folder: set HOME to its absolute path")
	}
	for _, file := range []*string{&flags.Config, &flags.NodeConfig} {
		if *file != "" {
			if *file, err = filepath.Abs(*file); err != nil {
				return nil, err
			}
		}
	}
	folder := func(variable, fallback string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "sven")
		}
		return filepath.Join(home, fallback, "sven")
	}
	a := &App{flags: flags, home: home, configDir: folder("XDG_CONFIG_HOME", ".config"), dataDir: folder("XDG_DATA_HOME", ".local/share"), cacheDir: folder("XDG_CACHE_HOME", ".cache")}
	a.Indexes = index.NewPool(filepath.Join(a.cacheDir, "index"))
	a.Engine = &agent.Engine{
		Store: store.New(a.dataDir),
		Equip: a.Equip,
		Erase: a.erase,
	}
	return a, nil
}

// RingNode wakes the node, and reports whether one is running.
func (a *App) RingNode() bool { return presence.Ring(a.dataDir) }

// Close comes after every session's.
func (a *App) Close() error { return a.Engine.Store.Close() }

func (a *App) checkpointDir() string { return filepath.Join(a.dataDir, "checkpoints") }

// progressFile is where an unfinished workflow keeps what it needs to go on.
func (a *App) progressFile(id string) string { return filepath.Join(a.dataDir, "runs", id+".jsonl") }

func (a *App) erase(id string) error {
	return errors.Join(os.RemoveAll(a.progressFile(id)), checkpoint.Erase(a.checkpointDir(), id))
}

// Project returns what the user has allowed in the project at root.
func (a *App) Project(root string) store.Project {
	return a.Engine.Store.Project(permission.Resolve(root))
}

func (a *App) source(dir, trustedNow string) config.Source {
	return config.Source{
		Dir: a.settingsDir(dir), Home: a.home, File: a.flags.Config, Getenv: os.LookupEnv,
		Trusted: func(project, digest string) (bool, error) {
			if a.flags.Trust || digest == trustedNow {
				return true, nil
			}
			return a.Project(project).Trusts(digest)
		},
	}
}

// Config loads the configuration that holds in a folder.
func (a *App) Config(dir string) (*config.Loaded, error) { return config.Load(a.source(dir, "")) }

// typedPath reads a path as a tool would in dir.
func (a *App) typedPath(dir, path string) string {
	return (&tools.Workspace{Dir: dir, Places: &permission.Places{Home: a.home}}).Abs(path)
}
