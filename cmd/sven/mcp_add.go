package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
)

const (
	mcpAddForms = "NAME -- COMMAND [ARGUMENT...], NAME URL, or [NAME] JSON"
	maxSnippet  = 1 << 20
)

func mcpAddCommand() *cli.Command {
	return &cli.Command{
		Name:      "add",
		Usage:     "add a server to the configuration",
		ArgsUsage: mcpAddForms,
		Description: "sven mcp add files --env LEVEL=debug -- my-mcp --root .\n" +
			"sven mcp add tickets https://mcp.example.com/v1 --header 'Authorization: Bearer ${TICKETS_TOKEN}'\n" +
			`sven mcp add '{"mcpServers": {"files": {"command": "my-mcp"}}}', or - to read the JSON from standard input`,
		Flags: []cli.Flag{
			scopeFlag("write to the user's or the project's file: `SCOPE` is user, the default, or project"),
			&cli.StringSliceFlag{Name: "env", Aliases: []string{"e"}, Usage: "give the command a variable, as `NAME=VALUE`; can be repeated"},
			&cli.StringSliceFlag{Name: "header", Usage: "send a header to the URL, as `'NAME: VALUE'`; can be repeated"},
			&cli.StringFlag{Name: "transport", Aliases: []string{"t"}, Usage: "the `TYPE` of transport: stdio, http or sse; by default sven finds it out"},
			&cli.StringFlag{Name: "client-id", Usage: "sign in as the OAuth client `ID`, where sven cannot register itself"},
			&cli.StringFlag{Name: "client-secret", Usage: "the `SECRET` of that OAuth client"},
		},
		Action: withApp(addServers),
		OnUsageError: func(ctx context.Context, command *cli.Command, err error, isSubcommand bool) error {
			return usageError("%w\nA server's own command and flags go after --, as in: sven mcp add NAME -- npx -y PACKAGE", explainUsage(ctx, command, err, isSubcommand))
		},
	}
}

func mcpRemoveCommand() *cli.Command {
	return &cli.Command{
		Name: "remove", Usage: "take a server out of the configuration", ArgsUsage: "NAME",
		Flags:  []cli.Flag{scopeFlag("change only the files of this `SCOPE`: user or project")},
		Action: withApp(removeServer),
	}
}

func scopeFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "scope", Aliases: []string{"s"}, Usage: usage, Validator: func(scope string) error {
		if scope := config.Scope(scope); scope != config.UserScope && scope != config.ProjectScope {
			return errors.New("choose user or project")
		}
		return nil
	}}
}

func addServers(ctx context.Context, in invocation) error {
	servers, err := serversToAdd(in)
	if err != nil {
		return usageError("%w", err)
	}
	var file string
	if err := in.app.EditServers(in.dir, func(source config.Source) (err error) {
		file, err = config.AddServers(ctx, source, config.Scope(in.String("scope")), servers)
		return err
	}); err != nil {
		return usageError("%w", err)
	}
	loaded, err := in.app.Config(in.dir)
	for _, server := range servers {
		fmt.Printf("Added %s to %s.\n", server.Name, file)
	}
	if err != nil {
		return usageError("%w", err)
	}
	warnEach(loaded.Warnings)
	switch {
	case slices.ContainsFunc(loaded.MCPServers, func(server config.MCPServer) bool { return server.Name == servers[0].Name }):
		fmt.Println("Try it with sven mcp list. An open chat needs /reload.")
	case loaded.Untrusted():
		warn(app.SkippedNotice(loaded.Trust))
	default:
		warn("It is not used in this folder, where a later file's list of mcp_servers replaces it; write that list as a map.")
	}
	return nil
}

func serversToAdd(in invocation) (servers []config.MCPServer, err error) {
	args := in.Args().Slice()
	// Without the two dashes, the command's own flags could have been taken for sven's.
	isCommand := len(args) >= 2 && os.Args[len(os.Args)-len(args)] == "--"
	switch {
	case isCommand:
		servers = []config.MCPServer{{Name: args[0], Command: args[1], Args: args[2:], Enabled: true}}
	case len(args) == 1 && looksLikeSnippet(args[0]):
		servers, err = readSnippet(args[0], "")
	case len(args) == 2 && looksLikeSnippet(args[1]):
		servers, err = readSnippet(args[1], args[0])
	case len(args) == 2 && (strings.Contains(args[1], "://") || strings.HasPrefix(args[1], "$")):
		servers = []config.MCPServer{{Name: args[0], URL: args[1], Enabled: true}}
	default:
		err = fmt.Errorf("give %s; see sven mcp add --help", mcpAddForms)
	}
	for i := 0; i < len(servers) && err == nil; i++ {
		err = applyServerFlags(in, &servers[i])
	}
	return servers, err
}

func looksLikeSnippet(arg string) bool { return arg == "-" || strings.ContainsRune(arg, '"') }

func readSnippet(arg, name string) ([]config.MCPServer, error) {
	data := []byte(arg)
	if arg == "-" {
		var err error
		if data, err = io.ReadAll(io.LimitReader(os.Stdin, maxSnippet)); err != nil {
			return nil, err
		}
	}
	servers, ignored, err := config.ParseSnippet(data, name)
	if len(ignored) > 0 {
		warn("Left out, as sven has no such setting: " + strings.Join(ignored, ", ") + ".")
	}
	return servers, err
}

func applyServerFlags(in invocation, server *config.MCPServer) (err error) {
	server.Type = cmp.Or(strings.ToLower(in.String("transport")), server.Type)
	if in.IsSet("client-id") || in.IsSet("client-secret") {
		server.OAuth = &config.OAuth{ClientID: in.String("client-id"), ClientSecret: in.String("client-secret")}
	}
	if server.Env, err = withPairs(server.Env, in, "env", "="); err == nil {
		server.Headers, err = withPairs(server.Headers, in, "header", ":")
	}
	return err
}

func withPairs(pairs map[string]string, in invocation, flag, separator string) (map[string]string, error) {
	if pairs == nil {
		pairs = map[string]string{}
	}
	for _, pair := range in.StringSlice(flag) {
		name, value, ok := strings.Cut(pair, separator)
		if !ok {
			return nil, fmt.Errorf("--%s takes NAME%sVALUE", flag, separator) // what was given may be the secret itself
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return pairs, nil
}

func removeServer(ctx context.Context, in invocation) error {
	if in.NArg() != 1 {
		return usageError("name one server, as in: %s tickets", in.FullName())
	}
	return in.app.EditServers(in.dir, func(source config.Source) error {
		files, err := config.RemoveServer(ctx, source, config.Scope(in.String("scope")), in.Args().First())
		if err != nil {
			return usageError("%w", err)
		}
		fmt.Printf("Removed %s from %s.\n", in.Args().First(), strings.Join(files, " and "))
		return nil
	})
}
