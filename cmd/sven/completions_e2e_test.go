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
