package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/config"
	mcpclient "sven/mcp/client"
	"sven/tools/oauth"
)

func mcpCommand() *cli.Command {
	serve := mcpServeCommand()
	for _, flag := range serve.Flags {
		if flag, ok := flag.(*cli.StringSliceFlag); ok {
			flag.Local = true // they mean nothing to add or list
		}
	}
	return &cli.Command{
		Name:   "mcp",
		Usage:  "offer sven's tools over MCP, or manage the MCP servers that sven uses",
		Flags:  serve.Flags,
		Action: serve.Action,
		Commands: []*cli.Command{
			mcpServeCommand(), mcpAddCommand(), mcpRemoveCommand(),
			{
				Name: "list", Usage: "start each server, and show its state, tools and last error",
				Flags:  []cli.Flag{jsonFlag()},
				Action: withServers(listServers),
			},
			{Name: "login", Usage: "sign in to a server", ArgsUsage: "NAME", Action: withServers(loginToServer)},
			{Name: "logout", Usage: "erase the tokens of a server", ArgsUsage: "NAME", Action: withServers(logoutOfServer)},
		},
	}
}

func withServers(action func(context.Context, invocation, *config.Loaded) error) cli.ActionFunc {
	return withConfig(func(ctx context.Context, in invocation, loaded *config.Loaded) error {
		warnOfSkipped(loaded)
		return action(ctx, in, loaded)
	})
}

func listServers(ctx context.Context, in invocation, loaded *config.Loaded) error {
	if in.Args().Present() {
		return in.unexpectedArgument()
	}
	set := in.app.OpenServers(in.dir, loaded)
	defer set.Close()
	set.Ready(ctx)
	statuses := set.Statuses()
	for _, server := range loaded.MCPServers {
		if !server.Enabled {
			statuses = append(statuses, mcpclient.Status{Name: server.Name, Type: server.Type, State: "disabled"})
		}
	}
	switch {
	case in.Bool("json"):
		return printJSON(statuses)
	case len(statuses) == 0:
		fmt.Println("There are no MCP servers. Add one with sven mcp add.")
	default:
		fmt.Print(mcpclient.Table(statuses))
	}
	return nil
}

func namedServer(in invocation, loaded *config.Loaded) (config.MCPServer, error) {
	if in.NArg() != 1 {
		return config.MCPServer{}, usageError("name one server, as in: %s tickets", in.FullName())
	}
	at := slices.IndexFunc(loaded.MCPServers, func(server config.MCPServer) bool { return server.Name == in.Args().First() })
	if at < 0 {
		return config.MCPServer{}, usageError("there is no MCP server %q; see sven mcp list", in.Args().First())
	}
	return loaded.MCPServers[at], nil
}

func loginToServer(ctx context.Context, in invocation, loaded *config.Loaded) error {
	server, err := namedServer(in, loaded)
	if err != nil {
		return err
	}
	if !server.Enabled {
		return usageError("the MCP server %q is disabled; take enabled: false out of its settings", server.Name)
	}
	loaded.MCPServers = []config.MCPServer{server}
	set := in.app.OpenServers(in.dir, loaded)
	defer set.Close()
	set.Ready(ctx) // its refusal says where to sign in
	if err := set.Login(ctx, server.Name, oauth.Terminal(os.Stdin, os.Stderr)); err != nil {
		return err
	}
	fmt.Print("Signed in.\n", mcpclient.Table(set.Statuses()))
	return nil
}

func logoutOfServer(ctx context.Context, in invocation, loaded *config.Loaded) error {
	server, err := namedServer(in, loaded)
	if err != nil {
		return err
	}
	reply, err := in.app.ServerSettings(server).Logout(ctx)
	if err == nil {
		fmt.Println(reply)
	}
	return err
}
