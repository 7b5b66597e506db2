//go:build e2e

package main

import (
	"fmt"
	"testing"

	at "sven/agent/agenttest"
)

func TestReasoningOutlivesRestartsAndNewInstructions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, name, handedBack string }{
		{"deepseek", "deepseek-v4-pro", "[first] [second] [third]"},
		{"openrouter", "anthropic/claude-sonnet-4.6", "[first] [second] [third]"},
		{"anthropic", "claude-haiku-4-5", "[first] [second] [third]"},
		{"openai", "gemini-3-pro", "[] [] []"},
		{"mistral", "mistral-large-latest", "[] [] []"},
	} {
		t.Run(c.provider, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Files: files{"a": "text"}})
			w.Model.Imitate(at.Quirks{BindsThoughts: true})
			w.Write("~/.config/sven/config.yaml", fmt.Sprintf("model: {provider: %s, name: %s, base_url: %q, api_key_env: SCRIPTED_KEY, effort: high}",
				c.provider, c.name, w.Model.URL()+"/v1"))
			editor := w.Editor("")
			s := editor.NewSession()
			for _, thought := range (list{"first", "second", "third"}) {
				read := at.Reply{Thought: thought, Calls: []at.Call{{Name: "read_file", Args: `{"path":"a"}`}}}
				equal(t, s.Prompt("read", read, at.Say("Done.")).Text(), "Done.")
				editor.Close()
				w.Write("AGENTS.md", "Rules after the "+thought+" turn.")
				editor = w.Editor("")
				s, _ = editor.Load(s.ID)
			}
			m := w.Last().Messages
			equal(t, fmt.Sprint(m[1].Thoughts, m[5].Thoughts, m[9].Thoughts), c.handedBack)
		})
	}
}
