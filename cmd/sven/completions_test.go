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

func TestCompletionCandidates(t *testing.T) {
	w := completionsWorld(t)
	complete := func(line string) string {
		return w.Run("", append(list{"completions", "__complete"}, strings.Split(line, " ")...)...).Stdout
	}
	w.Write(".sven/teams/written.yaml", "name: written")
	for _, args := range []list{{"team", "create", "--name", "made"}, {"schedule", "create", "--name", "nightly", "every 2h", "look"}} {
		equal(t, w.Run("", args...).Code, 0)
	}
	for line, want := range map[string]string{
		"help va":                         "words validate",
		"team start ":                     "words written",
		"team status ":                    "words made",
		"schedule pause ":                 "words nightly",
		"tool call read_f":                "words read_file",
		"mcp add x -- ./":                 "files",
		"va":                              "words validate",
		"-v --mode plan mcp log":          "words login logout",
		"explain va":                      "words",
		"-- va":                           "words",
		"--mod":                           "words --model --mode",
		"--log":                           "words",
		"--vers":                          "words --version",
		"review --nv":                     "words",
		"review --yo":                     "words --yolo",
		"--resume --yo":                   "words --yolo",
		"-m ":                             "words agent plan research",
		"--mode=p":                        "words --mode=plan",
		"--mode 'p":                       "words plan",
		"--yolo=":                         "words",
		"--output-format ":                "words conversation json compact jsonl",
		"review --format ":                "words text sarif github",
		"mcp add --scope ":                "words user project",
		"chats export --format ":          "words markdown jsonl yaml openai anthropic raw",
		"logs e":                          "words errors",
		"-M anth":                         "words anthropic/",
		"-M moc":                          "words mock",
		"-M lab/":                         "words lab/llama3:8b",
		"model anthropic/claude-opus-4-1": "words anthropic/claude-opus-4-1-20250805",
		"-c extra.yaml -M ext":            "words extra/",
		"-c missing.yaml -M ":             "words",
		"list-models -p la":               "words lab",
		"mcp remove ":                     "words docs",
		"mcp add ":                        "words",
		"editors install z":               "words zed",
		"completions ":                    "words bash zsh fish powershell elvish",
		"completions bash ":               "words",
		"validate a.md ":                  "files",
		"--config=":                       "files",
		"mcp serve --workspace ./f":       "folders",
	} {
		var got list
		for row := range strings.Lines(complete(line)) {
			got = append(got, strings.Fields(row)[0])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("sven %s: got %q, want %q", line, got, want)
		}
	}
	session := w.Editor("").NewSession()
	session.Prompt("count\tthe files", at.Say("ok"))
	at.Contains(t, complete("--resume "+session.ID[:2]), "\n"+session.ID+"\t20")
	at.Contains(t, complete("chats delete other "), session.ID)
	at.Lacks(t, complete("--resume z"), session.ID)
	w.Write(oldMarkdownFile, oldMarkdown)
	at.Contains(t, complete("--resume 2025-"), oldMarkdownID+"\t2025-", "Fix the build")
	if got := w.Run("", "completions", "tcsh"); got.Code != 2 || !strings.Contains(got.Stderr, "bash|zsh") {
		t.Errorf("%+v", got)
	}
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
