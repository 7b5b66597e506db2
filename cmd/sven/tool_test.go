package main

import (
	"fmt"
	"os"
	"testing"

	at "sven/agent/agenttest"
)

func toolCall(args ...string) list { return append(list{"tool", "call"}, args...) }

func TestToolCallTypesValuesByTheSchema(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"a.txt": "true\nTRUE\n42\nx=y\n"}})
	equal(t, expectRun(t, w, 0, toolCall("grep", "pattern=42")), "a.txt:3:42\n")
	equal(t, expectRun(t, w, 0, toolCall("grep", "pattern=x=y")), "a.txt:4:x=y\n")
	expectRun(t, w, 0, toolCall("grep", "pattern=true", "case_sensitive=false", "limit=1"), "Stopped after the first 1")
	expectRun(t, w, 0, toolCall("grep", "--json", `{"pattern":"42"}`, "output_mode=count"), "a.txt:1")
	expectRun(t, w, 0, toolCall("list_dir"), "add --json '{}'")
	expectRun(t, w, 0, toolCall("list_dir", "--json", "{}"), "a.txt")
	expectRun(t, w, 0, toolCall("write_file", "path=b.txt", "text=007"))
	expectRun(t, w, 0, toolCall("patch", "path=b.txt", "old_text=7", "new_text=null"))
	w.WantFiles(files{"b.txt": "00null"})
	expectRun(t, w, 0, toolCall("grep"), `"pattern": {`, "Search files' contents")
	expectRun(t, w, 0, toolCall("process", "action=list"))
	equal(t, len(w.Model.Requests()), 0)
}

func TestToolCallFailures(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	expectRun(t, w, 1, toolCall("read_file", "path=missing"), "missing")
	expectRun(t, w, 1, toolCall("grep", "pattern=a", "limit=many"), "limit must be of type integer")
	expectRun(t, w, 2, toolCall("nonesuch", "a=b"), "sven tool list")
	expectRun(t, w, 2, toolCall(), "name a tool")
	expectRun(t, w, 2, toolCall("grep", "TODO"), "KEY=VALUE")
	expectRun(t, w, 2, toolCall("grep", "pattern=a", "pattern=b"), "twice")
	expectRun(t, w, 2, toolCall("grep", "--json", "[1]"), "one JSON object")
}

func TestToolCallPassesTheGate(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{".env": "API_TOKEN=tok-8c1f5e7a9d24\n", "notes": "it is tok-8c1f5e7a9d24\n"}})
	expectRun(t, w, 1, toolCall("read_file", "path=.env"), "refused")
	expectRun(t, w, 0, toolCall("read_file", "path=notes"), "it is [secret hidden by sven]")
	expectRun(t, w, 1, toolCall("--mode", "plan", "write_file", "path=planned", "content=x"), "refused")
	expectRun(t, w, 1, toolCall("terminal", "command=touch made"), "--allow 'touch ")
	w.WantFiles(files{"planned": at.Absent, "made": at.Absent})
	expectRun(t, w, 0, toolCall("--allow", "touch *", "terminal", "command=touch made"))
	w.WantFiles(files{"made": ""})
}

func TestToolCallStartsMCPServersOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	w := at.NewWorld(t, at.Setup{Config: fmt.Sprintf(
		"mcp_servers:\n  test: {command: sh, args: [-c, 'touch started; exec %s'], env: {TEST_MCP_SERVER: plain}}", self)})
	expectRun(t, w, 0, toolCall("grep", "pattern=a"))
	w.WantFiles(files{"started": at.Absent})
	expectRun(t, w, 0, list{"tool", "list"}, "read_file ", "process ", "test-echo ", "A test tool\n")
	expectRun(t, w, 1, toolCall("test-echo", "n=1"), "--allow 'tool:test-echo'")
	expectRun(t, w, 0, toolCall("--allow", "tool:test-*", "test-echo", "n=1"), "echo map[n:1]")
}
