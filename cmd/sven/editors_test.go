package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

const cursorSettings = "~/.cursor/mcp.json"

func appSettings(name string) string {
	if runtime.GOOS == "darwin" {
		return "~/Library/Application Support/" + name
	}
	return "~/.config/" + name
}

// editorWorld has no Helix to ask.
func editorWorld(t *testing.T, content files) *at.World {
	return at.NewWorld(t, at.Setup{Files: content, Env: list{"PATH=/nonexistent"}})
}

func wantEditorState(t *testing.T, w *at.World, name, want string) {
	t.Helper()
	for line := range strings.Lines(expectRun(t, w, 0, list{"editors", "list"})) {
		if strings.HasPrefix(line, name+" ") && strings.Contains(line, "  "+want) {
			return
		}
	}
	t.Errorf("%s is not listed as %q", name, want)
}

func TestEditorsUpdateAnEntryInPlace(t *testing.T) {
	t.Parallel()
	const entry = "{\"mcpServers\": {\"sven\": {\n\t\"type\": \"stdio\", \"command\": %q, // mine\n\t\"args\": [%s\"--tools\", \"grep\"], \"env\": {\"KEY\": \"k\"}}}}"
	w := editorWorld(t, files{"../dotfiles/mcp.json": fmt.Sprintf(entry, "sven", `"mcp", `), "~/.cursor/other": ""})
	target, link := w.Path("../dotfiles/mcp.json"), w.Path("../sven")
	if err := errors.Join(os.Symlink(target, w.Path(cursorSettings)), os.Chmod(target, 0o660), os.Symlink(at.Binary, link)); err != nil {
		t.Fatal(err)
	}
	wantEditorState(t, w, "cursor", "outdated")
	at.Contains(t, w.Start(w.Command(link, "editors", "install", "Cursor"))().Stdout, "updated ")
	equal(t, w.Read("../dotfiles/mcp.json"), fmt.Sprintf(entry, link, `"mcp", "serve", `))
	if info, _ := os.Stat(target); info.Mode() != 0o660 {
		t.Error(info.Mode())
	}
}

func TestClaudeDesktopKeepsItsWorkspace(t *testing.T) {
	t.Parallel()
	w := editorWorld(t, files{"sub/a": ""})
	install := list{"editors", "install", "claude-desktop"}
	fromHome := w.Command(at.Binary, install...)
	fromHome.Dir = w.Home
	at.Contains(t, w.Start(fromHome)().Stdout, "no folder to work in")
	expectRun(t, w, 0, install, "files in "+w.Dir+";")
	expectRun(t, w, 0, append(install, "--workspace", "sub"), "files in "+w.Path("sub"))
	expectRun(t, w, 0, install, "Nothing to change", "files in "+w.Path("sub"))
	wantEditorState(t, w, "claude-desktop", "installed")
	expectRun(t, w, 2, append(install, "--workspace", w.Home), "not your home folder")
	expectRun(t, w, 2, list{"editors", "install", "helix", "--workspace", "sub"}, "leave it out")
	expectRun(t, w, 2, list{"editors", "install", "emacs"}, "zed, vscode")
}

func TestEditorsRefuseWhatTheyCannotRead(t *testing.T) {
	t.Parallel()
	const helix = "~/.config/helix/languages.toml"
	for _, test := range []struct{ editor, file, content, want string }{
		{"cursor", cursorSettings, "{\n\"a\": 1\n\"b\": 2}", "line 3, column 1"},
		{"cursor", cursorSettings, "{\n\"mcpServers\": []}", `line 2: "mcpServers" must be an object`},
		{"cursor", cursorSettings, "{\"mcpServers\": {},\n\"mcpServers\": {}}", "line 2: \"mcpServers\" is there twice"},
		{"cursor", cursorSettings, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"cursor", cursorSettings, "// mine\r{}\r", "CR alone"},
		{"cursor", cursorSettings, strings.Repeat("[", 1<<20), "by hand"},
		{"vscode", appSettings("Code/User/mcp.json"), "[]", "line 1: the settings must be an object"},
		{"helix", helix, "[[language]]\nname = go\n", "line 2"},
		{"helix", helix, "\nlanguage = [{name = 'go'}]\n", "line 2: sven can add only"},
		{"helix", helix, "[[language]]\nname = 'go'\nlanguage-servers = 'gopls'\n", "line 3: language-servers must be a list"},
		{"nvim", "~/.local/share/nvim/site/pack/sven/start/sven/mine.lua", "", "did not make it"},
	} {
		w := editorWorld(t, files{test.file: test.content})
		expectRun(t, w, 1, list{"editors", "install", test.editor}, "was left as it is", test.want)
		w.WantFiles(files{test.file: test.content, appSettings("Code/User/settings.json"): at.Absent})
	}
}

func TestEditorsLeaveAReadOnlyFile(t *testing.T) {
	t.Parallel()
	w := editorWorld(t, files{cursorSettings: "{}"})
	if err := os.Chmod(w.Path(cursorSettings), 0o444); err != nil {
		t.Fatal(err)
	}
	expectRun(t, w, 1, list{"editors", "install", "cursor"}, "read-only", "--dry-run")
	equal(t, w.Read(cursorSettings), "{}")
}

func TestHelixIsAskedForItsServers(t *testing.T) {
	t.Parallel()
	w := editorWorld(t, files{"../tools/helix": "#!/bin/sh\necho \"Configured language servers:\"; echo \"  ✓ newer-$2: /bin/x\"\n"})
	expectRun(t, w, 0, list{"editors", "install", "helix"})
	w.Env = append(w.Env, "PATH="+w.Path("../tools"))
	expectRun(t, w, 0, list{"editors", "install", "helix"}, "updated ")
	at.Contains(t, w.Read("~/.config/helix/languages.toml"), `["newer-go", "sven"]`)
}
