package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/node"
	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
)

func nodeCommand() *cli.Command {
	return &cli.Command{
		Name: "node", Usage: "run all day, for chat channels, schedules, webhooks and editors",
		Description: "For these commands, -c names a node.yaml.",
		Action:      listCommands,
		Commands: []*cli.Command{
			{
				Name: "start", Usage: "run the node in the foreground", Action: withoutArguments(startNode),
				Flags: []cli.Flag{providerFlag(), &cli.BoolFlag{Name: "service", Usage: "systemd or launchd runs it", Hidden: true}, formerFlag("pty-insecure", noBrowserTerminal)},
			},
			nodeExecCommand(),
			nodeSessionsCommand(),
			{Name: "status", Usage: "tell whether the node runs, and where", Action: withoutArguments(nodeStatus)},
			{Name: "stop", Usage: "stop the node", Action: withoutArguments(stopNode)},
			nodeInstallCommand(),
			nodeIDCommand(),
			nodeRelayCommand(),
			nodeAuthorizeCommand(),
			nodeRevokeCommand(),
			nodeOperatorsCommand(),
			formerCommand("web-devices", noBrowserTerminal),
			{Name: "show-config", Usage: "print the node's configuration, with secrets masked", Action: withNodeConfig(showNodeConfig)},
			{Name: "regenerate-token", Usage: "replace the node's token, at once", Action: withNodeConfig(regenerateToken)},
			{Name: "export-ca", Usage: "print the certificate that other devices must trust", Action: withNodeConfig(exportCA)},
			{Name: "install-ca", Usage: "tell how to make another device trust the node's certificate", Action: withNodeConfig(explainCA)},
		},
	}
}

func providerFlag() cli.Flag {
	return &cli.StringFlag{Name: "provider", Aliases: []string{"P"}, Usage: "the `PROVIDER` of the model"}
}

// isNodeCommand tells whether -c names a node.yaml.
func isNodeCommand(command *cli.Command) bool {
	path := command.Path()
	return len(path) > 1 && slices.Contains([]string{"node", "gateway", "peer"}, path[1])
}

// withNodeConfig is for a command that works on the running node's configuration, or else on that of the working directory.
func withNodeConfig(action func(invocation, *config.LoadedNode) error) cli.ActionFunc {
	return withoutArguments(func(_ context.Context, in invocation) error {
		loaded, err := in.followedNode()
		if err != nil {
			return err
		}
		return action(in, loaded)
	})
}

func (in invocation) followedNode() (*config.LoadedNode, error) {
	loaded, err := in.app.NodeConfig(in.app.FollowNode(in.dir))
	if err != nil {
		return nil, usageError("%w", err)
	}
	warnEach(app.ConfigWarnings(loaded.Loaded))
	return loaded, nil
}

// runnableNode loads a configuration that a node can start with.
func (in invocation) runnableNode() (*config.LoadedNode, error) {
	if in.mode != "" {
		return nil, usageError("--mode has no effect on %s; set agent.default_mode in config.yaml", in.FullName())
	}
	loaded, err := in.app.NodeConfig(in.dir)
	if err == nil {
		err = in.app.CheckNode(loaded)
	}
	if err != nil {
		warnEach(app.ConfigWarnings(loaded.Loaded)) // an unset variable or a misspelt key is often the cause
		return nil, usageError("%w", err)
	}
	return loaded, nil
}

func startNode(ctx context.Context, in invocation) error {
	loaded, err := in.runnableNode()
	if err != nil {
		return err
	}
	launch := in.app.NodeLaunch(in.dir, loaded)
	launch.Service = in.Bool("service")
	return in.app.RunNode(ctx, loaded, launch, showToken)
}

func showToken(token string) {
	fmt.Printf("The node's token is shown only this once. Its clients need it:\n  export SVEN_NODE_TOKEN=%s\n", token)
}

// ensureToken makes the first token here, for a node whose output nobody will see.
func ensureToken(loaded *config.LoadedNode) error {
	token, err := node.TokenFile(loaded.HTTP.TokenFile).Ensure()
	if err == nil && token != "" {
		showToken(token)
	}
	return err
}

func nodeStatus(ctx context.Context, in invocation) error {
	running, err := in.app.RunningNode()
	if err != nil {
		fmt.Println(err)
		return errFailed
	}
	describeNode(running)
	describeMesh(ctx, in)
	if err := running.Health(ctx); err != nil {
		return fmt.Errorf("the node does not answer: %w; try `sven gateway restart`", err)
	}
	warnOfChannels(ctx, in, running)
	warnOfEdits(in, running)
	return nil
}

// warnOfEdits keeps the user from thinking that a peer or a user whom they have taken off a list is shut out.
func warnOfEdits(in invocation, running node.Running) {
	if file := in.app.UnreadByNode(running); file != "" {
		warn(file + " has changed since the node started, and that counts only after `sven gateway restart`")
	}
}

func warnOfChannels(ctx context.Context, in invocation, running node.Running) {
	for _, down := range in.app.ChannelsDown(ctx, running) {
		warnSafely(down)
	}
}

func describeNode(running node.Running) {
	fmt.Printf("The node is running at %s\n", running.URL)
	launch := running.Launch
	printRows([][2]string{
		{"process", fmt.Sprintf("%d, since %s", running.PID, running.Started.Local().Format(time.DateTime))},
		{"workspace", launch.Workspace}, {"channels", strings.Join(launch.Channels, ", ")},
		{"flags", strings.Join(launch.Flags(), " ")},
	})
}

func stopNode(ctx context.Context, in invocation) error {
	switch err := in.app.StopNode(ctx); {
	case errors.Is(err, node.ErrNotRunning):
		fmt.Println("No node is running.")
	case err != nil:
		return err
	default:
		fmt.Println("The node has stopped.")
	}
	return nil
}

func showNodeConfig(_ invocation, loaded *config.LoadedNode) error {
	_, err := os.Stdout.Write(loaded.Show())
	return err
}

func regenerateToken(in invocation, loaded *config.LoadedNode) error {
	token, err := in.app.ReplaceNodeToken(loaded)
	if err == nil {
		showToken(token)
	}
	return err
}

func exportCA(_ invocation, loaded *config.LoadedNode) error {
	_, text, err := app.NodeTLS(loaded).Anchor()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

func explainCA(_ invocation, loaded *config.LoadedNode) error {
	file, _, err := app.NodeTLS(loaded).Anchor()
	if err != nil {
		return err
	}
	fmt.Printf(`sven's own clients on this machine trust the node already. Others need %s:
  sven node export-ca > sven-ca.crt

curl            curl --cacert sven-ca.crt ...
Debian, Ubuntu  sudo cp sven-ca.crt /usr/local/share/ca-certificates/ && sudo update-ca-certificates
Fedora, Arch    sudo trust anchor sven-ca.crt
macOS           sudo security add-trusted-cert -d -r trustRoot -k /Library/Keychains/System.keychain sven-ca.crt
iOS             Open the file, install its profile, and enable it in Settings > General > About > Certificate Trust Settings
Android         Settings > Security > Encryption & credentials > Install a certificate > CA certificate

A device that trusts a CA accepts it for every site, so keep the CA's key to yourself.
`, file)
	return nil
}
