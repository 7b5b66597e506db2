//go:build e2e

package main

import (
	"regexp"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestHelixKeepsItsOwnServers(t *testing.T) {
	t.Parallel()
	const settings = "~/.config/helix/languages.toml"
	w := at.NewWorld(t, at.Setup{Files: files{
		settings: "[[language]]\nname = 'rust'\nauto-format = false\n[[language]]\nname = 'python'\nlanguage-servers = [{name = 'ruff', only-features = ['format']}]\n",
		// A project's list may not end up in the user's settings.
		".helix/languages.toml": "[[language]]\nname = 'go'\nlanguage-servers = ['clangd']\n",
	}})
	servers := func(language string) (names string) {
		cmd := w.Command("hx", "--health", language)
		cmd.Dir = w.Home
		for _, line := range regexp.MustCompile(`(?m)^  \S+ (\S+): `).FindAllStringSubmatch(w.Start(cmd)().Stdout, -1) {
			names += line[1] + " "
		}
		return names
	}
	before := files{}
	for language := range strings.FieldsSeq("go rust python c-sharp markdown tsx") {
		before[language] = servers(language)
	}
	expectRun(t, w, 0, list{"editors", "install", "helix"})
	for language, own := range before {
		equal(t, servers(language), own+"sven ")
	}
	// What sven assumes where it finds no Helix is what this one says.
	w.Env = append(w.Env, "PATH=/nonexistent")
	expectRun(t, w, 0, list{"editors", "install", "helix"}, "Nothing to change")
}

func TestNeovimLoadsTheInstalledPlugin(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	for _, step := range []struct{ command, loaded string }{{"install", "true"}, {"uninstall", "false"}} {
		expectRun(t, w, 0, list{"editors", step.command, "nvim"})
		equal(t, w.Start(w.Command("nvim", "--headless", "+lua io.write(tostring(vim.g.loaded_sven ~= nil))", "+quit"))().Stdout, step.loaded)
	}
}

func TestEditorsInstallAndUninstall(t *testing.T) {
	t.Parallel()
	const acp, mcp = `"args": ["acp", "serve"]`, `"args": ["mcp", "serve"`
	for name, want := range map[string]map[string]list{
		"zed":            {"~/.config/zed/settings.json": {"agent_servers", `"type": "custom"`, acp, "context_servers", mcp}},
		"vscode":         {appSettings("Code/User/settings.json"): {`"acp.agents"`, acp}, appSettings("Code/User/mcp.json"): {`"servers"`, `"type": "stdio"`, mcp}},
		"jetbrains":      {"~/.jetbrains/acp.json": {"agent_servers", acp}},
		"cursor":         {cursorSettings: {"mcpServers", mcp + "]"}},
		"claude-desktop": {appSettings("Claude/claude_desktop_config.json"): {"mcpServers", mcp + `, "--workspace"`}},
		"nvim":           {"~/.local/share/nvim/site/pack/sven/start/sven/binary-path": nil},
		"helix":          {"~/.config/helix/languages.toml": {`args = ["lsp", "serve"]`, `["gopls", "golangci-lint-lsp", "sven"]`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := editorWorld(t, nil)
			expectRun(t, w, 0, list{"editors", "install", name, "--dry-run"}, "+++ ", at.Binary)
			wantEditorState(t, w, name, "not installed")
			expectRun(t, w, 0, list{"editors", "install", name}, "created ")
			expectRun(t, w, 0, list{"editors", "install", name}, "Nothing to change")
			expectRun(t, w, 0, list{"editors", "uninstall", "--dry-run", name}, "--- ")
			for file, parts := range want {
				at.Contains(t, w.Read(file), append(parts, at.Binary)...)
			}
			expectRun(t, w, 0, list{"editors", "uninstall", name}, "removed ")
			for file := range want {
				equal(t, w.Read(file), at.Absent)
			}
		})
	}
}
