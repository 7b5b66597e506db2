//go:build e2e

package main

import (
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestCompletionsInZsh(t *testing.T) {
	for name, load := range map[string]string{
		"evaluated": `compinit -u; eval "$(sven completions zsh)"`,
		"as a file": `sven completions zsh >~/_sven; fpath=(~ $fpath); compinit -u`,
	} {
		t.Run(name, func(t *testing.T) {
			w := completionsWorld(t)
			w.Write("~/.zshrc", "PS1='> '; autoload -U compinit; "+load+"; echo READY")
			pressTabs(t, w, "zsh", "--no-globalrcs", "-i")
		})
	}
}

func TestCompletionsInElvish(t *testing.T) {
	w := completionsWorld(t)
	w.Write("~/rc.elv", "eval (sven completions elvish | slurp); set edit:prompt = { put '> ' }; set edit:rprompt = { }; echo READY")
	pressTabs(t, w, "elvish", "-rc", w.Path("~/rc.elv"), "-db", w.Path("~/db"), "-sock", w.Path("~/sock"))
}

// askCompleter gives a shell's script each line as its argument, and expects the line's last word back.
func askCompleter(t *testing.T, w *at.World, shell string, args ...string) {
	ask := func(typed string) string { return w.Start(w.Command(shell, append(args, typed)...))().Stdout }
	for typed, want := range completedLines {
		at.Contains(t, ask(typed), want[strings.LastIndex(want, " ")+1:])
	}
	at.Contains(t, ask("sven --mode "), "agent", "plan", "research")
	at.Lacks(t, ask("sven usage fl"), "flow.md")
}

func TestCompletionsInFish(t *testing.T) {
	w, args := completionsWorld(t), list{"--no-config", "-c", "sven completions fish | source; complete -C $argv[1]", "--"}
	askCompleter(t, w, "fish", args...)
	w.Write("~/at-home.md", "")
	for typed, want := range map[string]string{"sven --file=fl": "--file=flow.md", "sven -f ~/at": "~/at-home.md", "sven mcp serve --workspace=f": "--workspace=folder/"} {
		at.Contains(t, w.Start(w.Command("fish", append(args, typed)...))().Stdout, want)
	}
}

func TestCompletionsInPowerShell(t *testing.T) {
	w := completionsWorld(t)
	w.Env = append(w.Env, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
	w.Write("~/ask.ps1", `param($line)
		sven completions powershell | Out-String | Invoke-Expression
		try { (TabExpansion2 $line $line.Length).CompletionMatches.CompletionText } catch {}`)
	askCompleter(t, w, "pwsh", "-NoProfile", "-NonInteractive", "-File", w.Path("~/ask.ps1"))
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
