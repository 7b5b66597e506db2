package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

const completionsConfig = `providers:
  lab: {name: ollama, models: {"llama3:8b": {}, "x$(touch pwned)": {}}}
mcp_servers: {docs: {command: "true", enabled: false}}
`

// completionsWorld has sven on its path.
func completionsWorld(t *testing.T) *at.World {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: completionsConfig, Files: files{
		"flow.md": "", "folder/a": "", "extra.yaml": "providers: {extra: {name: ollama}}",
	}})
	bin := t.TempDir()
	if err := os.Symlink(at.Binary, filepath.Join(bin, "sven")); err != nil {
		t.Fatal(err)
	}
	w.Env = append(w.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	return w
}

// completedLines has what is typed before a tab, and what every shell makes of it.
var completedLines = map[string]string{
	"sven vali":                          "sven validate",
	"sven review --fail":                 "sven review --fail-on",
	"sven --mode=res":                    "sven --mode=research",
	"sven -M anthr":                      "sven -M anthropic/",
	"sven -M lab/llama3:":                "sven -M lab/llama3:8b",
	"sven --allow 'go test' comple":      "sven --allow 'go test' completions",
	"sven validate -f ./fl":              "sven validate -f ./flow.md",
	"sven mcp serve --workspace ./fo":    "sven mcp serve --workspace ./folder",
	"sven --config=extra.yaml -M extr":   "sven --config=extra.yaml -M extra/",
	"sven --model=lab/llama3:8b valida":  "sven --model=lab/llama3:8b validate",
	"sven editors install --dry-run hel": "sven editors install --dry-run helix",
}

// pressTabs tries completedLines in an interactive shell, whose start-up file ends by printing READY.
func pressTabs(t *testing.T, w *at.World, shell string, args ...string) {
	for typed, want := range completedLines {
		terminal := chatOn(t, w, w.Command(shell, args...))
		t.Cleanup(func() { _ = terminal.cmd.Process.Kill() }) // an interactive shell ignores SIGTERM
		terminal.see("READY", ">")
		terminal.press(typed, "\t")
		unquoted := strings.NewReplacer("'", "").Replace // elvish quotes = and :
		terminal.until(want, func() bool { return strings.Contains(unquoted(terminal.text()), unquoted(want)) })
	}
}

func TestCompletionsInBash(t *testing.T) {
	w := completionsWorld(t)
	w.Write("~/rc", `PS1='> '; eval "$(sven completions bash)"; echo READY`)
	pressTabs(t, w, "bash", "--rcfile", w.Path("~/rc"), "-i")
}
