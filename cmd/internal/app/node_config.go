package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sven/agent/node"
	"sven/cmd/internal/config"
	"sven/tools"
)

func (a *App) nodeSource(dir string) config.Source {
	source := a.source(dir, "")
	source.File = a.flags.NodeConfig
	return source
}

// NodeConfig loads the node.yaml files that hold in a folder. With an error, it returns what it could read.
func (a *App) NodeConfig(dir string) (*config.LoadedNode, error) {
	return config.LoadNode(a.nodeSource(dir))
}

// FollowNode takes the running node's flags where none were given here, and returns the folder that its files are read from.
// So a command works on the files that are in use, wherever it is typed. Only --trust and --yolo must be said each time.
func (a *App) FollowNode(dir string) string {
	running, err := a.RunningNode()
	if err != nil {
		return dir
	}
	own, its := &a.flags, running.Launch
	if own.NodeConfig == "" {
		own.NodeConfig, dir = its.Config, its.Dir
	}
	own.Model = cmp.Or(own.Model, its.Model)
	own.MaxIterations = cmp.Or(own.MaxIterations, its.MaxIterations)
	own.Yolo = own.Yolo || its.Yolo && its.Service // whose unit says it again
	if len(own.Allow) == 0 {
		own.Allow = its.Allow
	}
	return dir
}

// UnreadByNode names a file of the running node's that has changed since it started, or gives "".
func (a *App) UnreadByNode(running node.Running) string {
	source := a.nodeSource(running.Launch.Dir)
	source.File = running.Launch.Config
	loaded, _ := config.LoadNode(source) // the start reports a fault
	for _, file := range loaded.Loaded.Files {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(running.Started) && info.ModTime().Before(time.Now()) { // a date in the future says nothing
			return file
		}
	}
	return ""
}

// SaveChannel sets keys of a channel.
func (a *App) SaveChannel(ctx context.Context, name string, settings []config.Setting) (config.Saved, error) {
	return config.SaveChannel(ctx, a.nodeSource(a.home), name, settings)
}

// NodeLaunch tells how to start a node that is like one started here.
func (a *App) NodeLaunch(dir string, loaded *config.LoadedNode) node.Launch {
	f := a.flags
	launch := node.Launch{Dir: a.home, Config: f.NodeConfig, Model: f.Model, Yolo: f.Yolo, Trust: f.Trust, MaxIterations: f.MaxIterations, Allow: f.Allow}
	if trust := loaded.Loaded.Trust; f.NodeConfig != "" || trust != nil && trust.Granted { // only these files' paths depend on the folder
		launch.Dir = dir
	}
	return launch
}

// CheckNode finds the faults in the files that would keep a node from starting. It starts nothing.
func (a *App) CheckNode(loaded *config.LoadedNode) error {
	if err := loaded.Check(); err != nil {
		return err
	}
	if _, _, err := net.SplitHostPort(loaded.HTTP.Bind); err != nil {
		return fmt.Errorf("http.bind is %q; write HOST:PORT, as in 127.0.0.1:18790", loaded.HTTP.Bind)
	}
	trial := &nodeAssembly{Server: node.New(node.Settings{}), config: loaded, workspace: loaded.Workspace}
	_, channelFault := a.adaptChannels(trial)
	_, heartbeatFault := heartbeatOf(loaded)
	return errors.Join(channelFault, heartbeatFault, addWebhooks(trial, nil), a.MeshSettings(loaded).Check())
}

// NodeWarnings lists what a node starts in spite of.
func (a *App) NodeWarnings(loaded *config.LoadedNode) []string {
	warnings := slices.Concat(ConfigWarnings(loaded.Loaded), scheduleWarnings(loaded), a.MeshSettings(loaded).Warnings())
	if err := a.CheckKey(loaded.Workspace); err != nil {
		warnings = append(warnings, "the node cannot answer yet: "+err.Error())
	}
	if a.flags.Yolo {
		warnings = append(warnings, "--yolo: whoever may write to this node can run any command, with no approval and no sandbox")
	}
	if len(loaded.Swarm.Peers) > 0 && a.approvalsOff(loaded.Workspace) {
		warnings = append(warnings, "approvals are off for peers too: each in swarm.peers can run any command here, and so read all your files; "+
			"drop --yolo or tools.approval_mode, and grant what they need in swarm.delegated.allow")
	}
	return warnings
}

// NodeTLS is the configured source of certificates.
func NodeTLS(loaded *config.LoadedNode) node.TLS {
	return node.TLS{Mode: loaded.HTTP.TLSMode, Dir: loaded.HTTP.TLSCertDir, Names: loaded.HTTP.TLSSANExtra}
}

// nodeFiles are those with which a tool could take the node over. Its certificates' folder may hold other things.
func nodeFiles(loaded *config.LoadedNode) []string {
	return slices.Concat(loaded.Loaded.Files, NodeTLS(loaded).Files(), []string{
		loaded.HTTP.TokenFile, loaded.Swarm.KeypairPath, loaded.Control.KeypairPath, loaded.Control.AuthorizedPeersFile,
	})
}

// nodeView is what a session knows of the node, also in another process.
type nodeView struct {
	// LoadedNode is as much as could be read before any fault.
	*config.LoadedNode
	fault error
	// private lists the files that no tool gets.
	private []string
}

// nodeInUse gives the configuration that holds in a folder, under the running node's --config.
func (a *App) nodeInUse(dir string) nodeView {
	running, _ := a.RunningNode()
	view := nodeView{LoadedNode: a.node.Load()}
	if view.LoadedNode == nil {
		source := a.nodeSource(dir)
		if _, err := os.Stat(running.Launch.Config); err == nil { // one that is gone must not keep the others from being read
			source.File = cmp.Or(source.File, running.Launch.Config)
		}
		view.LoadedNode, view.fault = config.LoadNode(source)
	}
	view.private = slices.Concat(nodeFiles(view.LoadedNode), running.Launch.Private, []string{filepath.Join(a.configDir, "node")})
	return view
}

func (a *App) approvalsOff(dir string) bool {
	loaded, err := a.Config(dir) // CheckKey reports a fault
	return err == nil && a.settings(loaded).Approvals == tools.ApprovalsOff
}
