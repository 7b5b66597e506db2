package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTopLevelFolders(t *testing.T) {
	entries, err := os.ReadDir("../..")
	if err != nil {
		t.Fatal(err)
	}
	allowed := strings.Fields("protocol acp mcp lsp nvim agent tools index cmd editors docs bin dist")
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' && !slices.Contains(allowed, entry.Name()) {
			t.Errorf("%s/ is not part of the layout", entry.Name())
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	doors := "protocol agent tools index"
	mayImport := map[string]string{
		"cmd": "acp mcp lsp nvim editors " + doors, "acp": doors, "mcp": doors, "lsp": doors, "nvim": "editors " + doors,
		"agent": "tools index", "tools": "index", "editors": "tools",
	}
	wireTypes := map[string]string{
		"github.com/coder/acp-go-sdk": "acp", "github.com/mark3labs/mcp-go": "mcp", "github.com/sourcegraph/jsonrpc2": "protocol",
		"github.com/urfave/cli": "cmd", "go.lsp.dev": "lsp", "github.com/neovim/go-client": "nvim",
	}
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "sven/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	top := func(path string) string { return strings.Split(path, "/")[1] }
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		from := fields[0]
		for _, to := range fields[1:] {
			wrong := strings.HasPrefix(to, "sven/") && top(to) != top(from) && !slices.Contains(strings.Fields(mayImport[top(from)]), top(to)) ||
				from == "sven/agent" && slices.Contains(strings.Fields("node team headless workflow provider"), strings.TrimPrefix(to, "sven/agent/")) ||
				to == "sven/index/testkit" && from != "sven/agent/agenttest" ||
				to == "sven/cmd/internal/reference" || // only tests may, which keeps it out of the binary
				to == "sven/agent/agenttest" && from != "sven/cmd/bench"
			wrong = wrong && (from != "sven/agent/node/channels/signal" || to != "sven/protocol") // signal-cli speaks JSON-RPC
			for module, owner := range wireTypes {
				wrong = wrong || strings.HasPrefix(to, module) && top(from) != owner && from != "sven/cmd/bench"
			}
			if wrong {
				t.Errorf("%s must not import %s", from, to)
			}
		}
	}
}
