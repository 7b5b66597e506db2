package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	at "sven/agent/agenttest"
)

// remoteTools compares a round to another server's tool with one to sven's own. The program is `sven mcp serve`.
func remoteTools(b *bench) {
	w := b.world(map[string]string{"a": "text"})
	w.Configure(fmt.Sprintf("mcp_servers:\n  program: {command: %q, args: [mcp, serve]}\n  new: {url: %s}\n  old: {url: %s}",
		at.Binary, b.echoServer("2026-07-28"), b.echoServer("2025-11-25")))
	w.Model.Lenient()
	e := w.Editor("", "--allow", "tool:*")
	round := func(name string, count int, tool, args string) {
		reportTime(name, b.rounds(w, e.NewSession(), numbered(count, func(int) at.Reply { return at.Use(tool, args) }))...)
	}
	round("file-read round", 40, "read_file", `{"path":"a"}`)
	round("file-read round, through a program", 40, "program-read_file", `{"path":"a"}`)
	round("round over HTTP, 2026-07-28", 40, "new-echo", `{"text":"hi"}`)
	round("round over HTTP, 2025-11-25", 40, "old-echo", `{"text":"hi"}`)
	round("round over HTTP, with 1 MB each way", 1, "new-echo", `{"text":"`+strings.Repeat("x", 1<<20)+`"}`)
}

func (b *bench) echoServer(version string) (url string) {
	s := server.NewMCPServer("echo", "1")
	s.AddTool(mcp.NewTool("echo", mcp.WithString("text")), echo)
	return b.site(server.NewStreamableHTTPServer(s, server.WithStreamableHTTPProtocolVersions(version)))
}

func echo(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText(request.GetString("text", "")), nil
}
