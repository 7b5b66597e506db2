//go:build e2e

package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestABadMCPServerCostsOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]struct{ warning, result string }{
		"silent":   {"did not answer in 2s", "did not start"},
		"crash":    {"it exited with code 3, saying: Error: the key [secret hidden by sven] is wrong", "did not start"},
		"flooding": {"flooded sven", "did not start"},
		"paging":   {"over 500 pages", "did not start"},
		"circling": {"goes round in a circle", "did not start"},
		"huge":     {"over 32 MiB", "did not start"},
		"noisy":    {"text that is not MCP", "ran echo"},
		"broken":   {"4 broken tools: bad-text is left out, as its schema does not describe an object; bad-typo is left out, as its schema is invalid: at '/properties/a/type'", "ran echo"},
		"touchy":   {"", "ran echo"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			more := map[string]string{"silent": ", timeout_secs: 1"}[kind]
			w := at.NewWorld(t, at.Setup{Config: noApprovals + "\nmcp_servers:" + mcpProgram("bad", kind, more) + mcpProgram("good", "plain", "")})
			s := w.Editor("", "-v").NewSession()
			said := s.Prompt("go", loadMCP("bad"), at.Use("bad-echo", `{}`), at.Use("good-echo", `{}`)).Text() + s.Prompt("more").Text()
			at.Contains(t, said, want.warning)
			equal(t, strings.Count(said, `"bad"`), min(1, len(want.warning)))
			results := w.Last().Results()
			at.Contains(t, results[1].Text, want.result)
			at.Contains(t, results[2].Text, "echo map[]")
			at.Lacks(t, fmt.Sprint(w.Last().Tools), "typo", "dangling")
			at.Lacks(t, said+string(w.Last().Raw)+s.Close().Stderr, "tok-8c1f")
		})
	}
}
