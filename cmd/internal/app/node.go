package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"sven/agent"
	"sven/agent/node"
	"sven/agent/node/channels"
	"sven/agent/node/mesh"
	"sven/agent/node/presence"
	"sven/cmd/internal/config"
	"sven/cmd/internal/logs"
)

// nodeAssembly is a node in the making, which each feature adds its routes and services to.
type nodeAssembly struct {
	*node.Server
	config *config.LoadedNode
	// workspace is the folder that the node's own conversations work in. It exists.
	workspace string
	presence  *presence.Node
	// post is set by addChannels, also where there are no channels.
	post channels.Post
	// mesh is set by addMesh, and nil where swarm.peers is empty.
	mesh *mesh.Mesh
}

// RunningNode finds the node of this user. Its error is node.ErrNotRunning if there is none.
func (a *App) RunningNode() (node.Running, error) { return node.Find(a.dataDir) }

// StopNode ends it, and waits.
func (a *App) StopNode(ctx context.Context) error { return node.Stop(ctx, a.dataDir) }

// ReplaceNodeToken also has a running node drop the clients that came with the old one.
func (a *App) ReplaceNodeToken(loaded *config.LoadedNode) (string, error) {
	defer a.RingNode()
	return node.TokenFile(loaded.HTTP.TokenFile).Replace()
}

// RunNode runs as the node until ctx ends. It calls showToken if it has made the first token.
func (a *App) RunNode(ctx context.Context, loaded *config.LoadedNode, launch node.Launch, showToken func(string)) error {
	a.node.Store(loaded)
	held, err := presence.Hold(a.dataDir)
	if err != nil {
		return err
	}
	defer held.Release()
	if err := os.MkdirAll(loaded.Workspace, 0o700); err != nil {
		return fmt.Errorf("cannot make the workspace: %w; set workspace in node.yaml to a folder that you may write", err)
	}
	logs.KeepCrash(a.LogDir())
	for _, warning := range a.NodeWarnings(loaded) {
		slog.Warn(warning)
	}
	a.Engine.Sharing = &agent.Sharing{}
	built := &nodeAssembly{Server: node.New(a.nodeSettings(loaded, launch, held)), config: loaded, workspace: loaded.Workspace, presence: held}
	for _, add := range []func(*nodeAssembly) error{
		a.addMesh,
		a.addChannels,
		a.addTalk,
		a.addSchedule,
		a.addDoors,
		a.addDelegation,
		a.openMesh,
	} {
		if err := add(built); err != nil {
			return err
		}
	}
	return built.Run(ctx, showToken, a.Engine.Sharing.Close)
}

func (a *App) nodeSettings(loaded *config.LoadedNode, launch node.Launch, held *presence.Node) node.Settings {
	launch.Workspace, launch.Private = loaded.Workspace, nodeFiles(loaded)
	for _, channel := range loaded.Channels.Configured() {
		if channel.Enabled {
			launch.Channels = append(launch.Channels, channel.Name)
		}
	}
	http := loaded.HTTP
	return node.Settings{
		Bind: http.Bind, MaxBody: int64(http.MaxBodyBytes), Plain: http.InsecureDevMode,
		Token: node.TokenFile(http.TokenFile), TLS: NodeTLS(loaded), DataDir: a.dataDir, Launch: launch, Rings: held.Rings(),
	}
}
