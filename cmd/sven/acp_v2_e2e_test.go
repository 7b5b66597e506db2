//go:build e2e

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestTheSDKsV2Client(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("testdata/acp_v2_client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	w := at.NewWorld(t, at.Setup{Files: files{"f": "a\n"}})
	w.Model.Play(
		at.Use("ask_question", `{"questions":[{"prompt":"Which?","options":["b","c"]}]}`), edit("f", "a", "c"), at.Shell("touch made"), at.Say("Fixed."),
		at.Shell("echo begun; sleep 600"), at.Reply{Text: list{"so far"}, Stall: true},
		at.Say("I fixed it."))
	output := w.Start(w.Command("node", script, at.Binary, filepath.Join(os.Getenv("SVEN_TEST_ACP_SCHEMA"), "../../..")))()
	equal(t, output, at.Output{Stdout: `version 2
asked Edit f tool_call
asked touch made command
said Fixed.
same message true
printed begun
stopped cancelled
version 2
resumed user_message completed completed terminal_update completed agent_message user_message terminal_update cancelled agent_message ` +
		"replay_complete idle user_message running agent_message_chunk end_turn\n"})
	w.WantFiles(files{"f": "c\n", "made": ""})
	at.Contains(t, string(w.Last().Raw), "Answer: c", "Fixed.", "so far", "what did you do?")
}

func TestGitAppliesV2Patches(t *testing.T) {
	before := files{"a b": "1\r\n2", "gone": "x\n", "big": strings.Repeat("filler\n", 20000) + "old\n" + strings.Repeat("filler\n", 9)}
	w, s := startV2(t, at.Setup{Config: noApprovals, Files: before})
	turn := s.Prompt("go", edit("a b", "2", "3"), edit("big", "old", "new"), write("é\t\"", "new\n"), write("empty", ""), at.Use("delete_file", `{"path":"gone"}`))
	var patches string
	for _, update := range turn.Updates("tool_call_update") {
		var content []struct{ Patch struct{ Text string } }
		if json.Unmarshal(update.Content, &content) == nil {
			patches += content[0].Patch.Text
		}
	}
	w.Write("../patches", strings.ReplaceAll(patches, w.Dir+"/", ""))
	output := w.Start(w.Command("git", "apply", "-p0", "--reverse", "--verbose", "../patches"))()
	equal(t, output.Code, 0)
	at.Lacks(t, output.Stderr, "offset", "error")
	w.WantFiles(before)
	w.WantFiles(files{"é\t\"": at.Absent, "empty": at.Absent})
}
