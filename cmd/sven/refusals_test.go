package main

import (
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestSkillsSyncNamesAFolderSharedWithTheData(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Env = append(w.Env, "XDG_DATA_HOME="+w.Path("~/.config"))
	at.Contains(t, nodeSays(t, w, 1, "skills", "sync"), "XDG_CONFIG_HOME and XDG_DATA_HOME must differ")
}

func TestADeepOutputSchemaIsRefused(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"s.json": strings.Repeat(`{"items":`, 100) + "{}" + strings.Repeat("}", 100)}})
	at.Contains(t, nodeSays(t, w, 2, "--output-schema", "s.json", "go"), "more than 100 levels")
}

// Each of these would take a parser gigabytes, minutes or its whole stack.
func TestFilesPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	discover, brackets := list{"tool", "call", "gdb_start_server", "--json", "{}"}, strings.Repeat("[", 100_001)
	for name, c := range map[string]struct {
		file, text string
		args       list
		want       string
	}{
		"launch.json":     {".vscode/launch.json", brackets, discover, "over 100,000 lists"},
		"runners.yaml":    {"build/zephyr/runners.yaml", brackets[:201], discover, "limit of 200 levels"},
		"Embed.toml":      {"Embed.toml", strings.Repeat("#\n", 128<<10+1), discover, "256 KiB"},
		"languages.toml":  {"~/.config/helix/languages.toml", strings.Repeat("#\n", 256<<10+1), list{"editors", "install", "helix"}, "512 KiB"},
		"deep mock rules": {"rules.yaml", brackets[:201], list{"--model", "mock", "go"}, "limit of 200 levels"},
		"long mock rules": {"rules.yaml", strings.Repeat("#", 1<<20+1), list{"--model", "mock", "go"}, "1 MiB"},
		"no chat":         {"c.yaml", strings.Repeat("a: b\n", 300_000), list{"chats", "import", "c.yaml"}, "over 1 MiB outside"},
		"jobs":            {jobsFile, strings.Repeat("#", 16<<20+1), list{"schedule", "list"}, "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := at.NewWorld(t, at.Setup{Files: files{c.file: c.text}, Env: list{"SVEN_MOCK_RESPONSES=rules.yaml"}}).Run("", c.args...)
			at.Contains(t, out.Stdout+out.Stderr, c.want)
		})
	}
}

func TestANoBreakSpaceInYAMLIsNamed(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"c.yaml": "tools:\u00a0\n  timeout_secs: 1\n"}})
	at.Contains(t, nodeSays(t, w, 2, "show-config", "--config", "c.yaml"), "no-break space")
}
