//go:build e2e

package main

import (
	"fmt"
	"testing"

	at "sven/agent/agenttest"
)

func TestHundredsOfMCPTools(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Run("", "go")
	without := w.Last()
	w.Configure(noApprovals + "\nmcp_servers:" + mcpProgram("m", "many", ""))
	w.Run("", "go")
	if added := w.Last().Size - without.Size; added <= 0 || added >= 1000 {
		t.Errorf("200 tools add %d bytes to a request", added)
	}

	w.Configure(noApprovals + "\nmcp_servers:" + mcpProgram("m", "many", "") + mcpProgram("n", "many", "") + mcpProgram("small", "plain", ""))
	w.Model.Play(loadMCP("m"), loadMCP("n"), loadMCP("small"), at.Use("m-find_tools", `{}`), at.Use("m-find_tools", `{"query":"does job171"}`), at.Use("n-tool_199", `{}`))
	equal(t, w.Run("", "go").Code, 0)
	at.Contains(t, fmt.Sprint(w.Last().Results()), "tool_000, tool_001", "tool_199", "You can now call:\nm-tool_171: Does job171.", "ran tool_199")
	at.Contains(t, fmt.Sprint(w.Last().Tools), "m-tool_171", "n-tool_199", "small-echo")

	at.Contains(t, w.Run("", "tool", "list").Stdout, "m-tool_000", "n-tool_199", "small-echo")

	var all replies // the model refuses a request with over 128 tools
	for i := range 150 {
		all = append(all, at.Use(fmt.Sprintf("m-tool_%03d", i), `{}`))
	}
	w.Model.Play(loadMCP("m"), together(all...))
	equal(t, w.Run("", "go").Code, 0)
	at.Contains(t, fmt.Sprint(w.Last().Tools), "m-tool_149")
}
