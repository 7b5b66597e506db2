package main

import (
	"context"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/acp/remote"
	"sven/mcp"
	"sven/protocol"
)

func mcpServeCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "offer sven's tools to an MCP host, on standard input and output",
		Flags: append(attachFlags(true),
			&cli.StringSliceFlag{Name: "tools", Usage: "offer only these `TOOLS`, separated by commas, or all"},
			&cli.StringSliceFlag{Name: "workspace", Usage: "work in this `FOLDER`, not the host's roots or the working directory; can be repeated"},
			&cli.StringFlag{Name: "brave-api-key", Usage: "search the web on Brave, with this `KEY`"},
		),
		Action: withoutArguments(serveMCPHost),
	}
}

func serveMCPHost(ctx context.Context, in invocation) error {
	if key := in.String("brave-api-key"); key != "" {
		if err := os.Setenv("SVEN_BRAVE_API_KEY", key); err != nil {
			return usageError("--brave-api-key: %w", err)
		}
	}
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(in.StringSlice("tools"), ","), ",", " ")))
	if in.IsSet("tools") && len(names) == 0 {
		return usageError("--tools names no tool; give names separated by commas, or all")
	}
	input, output, err := takeStdio("an MCP host")
	if err != nil {
		return err
	}
	protocol.Widen(output)
	if in.attaches() {
		return in.relay(ctx, input, output, remote.Hello{Door: remote.MCP, Tools: names, Workspace: in.StringSlice("workspace")})
	}
	settings, err := in.app.MCPSettings(ctx, in.dir, in.mode, in.StringSlice("workspace"), names)
	if err != nil {
		return usageError("%w", err)
	}
	// With so small a heap, every large read would start a collection. These pages are
	// never touched, whereas a higher GOGC would multiply the memory of an index build.
	defer runtime.KeepAlive(make([]byte, 8<<20))
	mcp.Serve(ctx, input, output, in.app.Engine, settings)
	return nil
}
