package app

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"sven/agent"
	"sven/cmd/internal/config"
	mcpclient "sven/mcp/client"
	"sven/tools"
	"sven/tools/oauth"
)

// editorServerTimeout is for the MCP servers that an editor passes, which have no setting for it.
const editorServerTimeout = 5 * time.Minute

func (a *App) addServers(kit *agent.Kit, loaded *config.Loaded, options agent.Options, warn func(string)) {
	set := a.openServers(kit.Gate.Workspace, loaded, options, warn)
	addCommands(kit, set.Commands)
	kit.Groups, kit.Close = append(kit.Groups, set.Groups()...), together(kit.Close, set.Close)
	earlier := kit.Ready
	kit.Ready = func(ctx context.Context) {
		earlier(ctx)
		set.Ready(ctx)
	}
}

// OpenServers starts the servers of a folder's configuration, for no conversation.
func (a *App) OpenServers(dir string, loaded *config.Loaded) *mcpclient.Set {
	options := agent.Options{Dir: dir}
	return a.openServers(a.workspace(options, loaded), loaded, options, func(string) {})
}

// openServers starts a door's own servers, and the configured ones that have other names.
func (a *App) openServers(ws *tools.Workspace, loaded *config.Loaded, options agent.Options, warn func(string)) *mcpclient.Set {
	var all []mcpclient.Settings
	add := func(settings mcpclient.Settings) {
		if !slices.ContainsFunc(all, func(other mcpclient.Settings) bool { return other.Name == settings.Name }) {
			settings.Dir, settings.Environ = ws.Dir, append(slices.Clip(ws.Environ), settings.Environ...)
			all = append(all, settings)
		}
	}
	for _, server := range options.Servers {
		if isOwnServer(server) {
			continue
		}
		add(mcpclient.Settings{
			Name: server.Name, Type: cmp.Or(server.Type, "stdio"), Command: server.Command, Args: server.Args, Environ: server.Env,
			URL: server.URL, Headers: server.Headers, OAuth: oauth.Config{Store: a.tokenFile()}, Timeout: editorServerTimeout,
		})
	}
	for _, server := range loaded.MCPServers {
		if server.Enabled {
			add(a.ServerSettings(server))
		}
	}
	return a.servers.Open(all, mcpclient.Options{
		Version: Version(), SaveDir: filepath.Join(a.cacheDir, "mcp"), Mask: ws.Secrets.Mask,
		Unattended: options.Unattended, Warn: warn, CommandsChanged: options.CommandsChanged,
	})
}

// isOwnServer is true of `sven mcp`. An editor that has sven both as an agent and as a server passes the one to the other.
func isOwnServer(server agent.Server) bool {
	self, _ := os.Executable()
	program, _ := exec.LookPath(server.Command)
	return slices.Contains(server.Args, "mcp") && sameFile(self, program)
}

// ServerSettings has no folder yet, and only the server's own variables.
func (a *App) ServerSettings(server config.MCPServer) mcpclient.Settings {
	settings := mcpclient.Settings{
		Name: server.Name, Type: server.Type, Command: server.Command, Args: server.Args,
		URL: server.URL, Headers: server.Headers, Timeout: seconds(server.TimeoutSecs),
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		settings.Environ = append(settings.Environ, name+"="+server.Env[name])
	}
	if own := server.OAuth; own != nil {
		settings.OAuth = oauth.Config{Scopes: own.Scopes, ClientID: own.ClientID, ClientSecret: own.ClientSecret, RedirectURI: own.RedirectURI, CallbackPort: own.CallbackPort}
	}
	settings.OAuth.Store = a.tokenFile()
	return settings
}

// tokenFile is in the one folder that no tool and no sandbox can read, whenever the file is made or replaced.
func (a *App) tokenFile() string { return filepath.Join(a.dataDir, oauth.StoreName) }

// EditServers changes the files that hold in a folder. The user's own change costs a project none of the trust that it had.
func (a *App) EditServers(dir string, edit func(config.Source) error) error {
	before, broken := a.Config(dir)
	if err := edit(a.source(dir, "")); err != nil {
		return err
	}
	if after, err := a.Config(dir); err == nil && broken == nil && after.Untrusted() && !before.Untrusted() {
		return a.Project(after.Trust.Project).Trust(after.Trust.Digest)
	}
	return nil
}
