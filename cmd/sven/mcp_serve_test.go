package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	at "sven/agent/agenttest"
)

func inBothEras(t *testing.T, setup at.Setup, test func(t *testing.T, w *at.World, era string)) {
	t.Parallel()
	for _, era := range (list{at.OldEra, at.NewEra}) {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			test(t, at.NewWorld(t, setup), era)
		})
	}
}

// hostGets calls a tool, and checks the text of its result. A first part of "!" wants a failure.
func hostGets(t *testing.T, h *at.Host, tool, args string, parts ...string) at.ToolResult {
	t.Helper()
	result := h.Use(tool, args)
	fails := len(parts) > 0 && parts[0] == "!"
	if fails {
		parts = parts[1:]
	}
	if result.IsError != fails {
		t.Errorf("%s %s gave %s", tool, args, result.Line)
	}
	at.Contains(t, result.Text(), parts...)
	return result
}

type servedTool struct {
	Name                      string
	InputSchema, OutputSchema map[string]any
	Annotations               struct{ ReadOnlyHint, DestructiveHint, IdempotentHint, OpenWorldHint bool }
}

func servedTools(t *testing.T, h *at.Host) (byName map[string]servedTool, names list) {
	t.Helper()
	var listed struct{ Tools []servedTool }
	if err := json.Unmarshal(h.Must("tools/list", "{%s}", h.Meta()).Result, &listed); err != nil {
		t.Fatal(err)
	}
	byName = map[string]servedTool{}
	for _, tool := range listed.Tools {
		byName[tool.Name], names = tool, append(names, tool.Name)
	}
	return byName, names
}

func TestServeSpeaksFiveRevisions(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"a.txt": "alpha\n"}})
	e := w.LaunchMCP()
	equal(t, e.Call("tools/list", "{}").Code(), -32602)
	at.Contains(t, e.Must("initialize", `{"protocolVersion":"2099-01-01","capabilities":{},"clientInfo":{"name":"x","version":"1"}}`).Line, at.OldEra)
	for _, version := range (list{at.NewEra, at.OldEra, "2025-06-18", "2025-03-26", "2024-11-05"}) {
		h := e.Greet(version, "")
		e.AwaitText(`"protocolVersion":"` + min(version, at.OldEra))
		result := hostGets(t, h, "grep", `{"pattern":"alpha"}`, "a.txt:1:alpha")
		equal(t, result.Data != nil, version >= "2025-06-18")
		equal(t, result.ResultType == "complete", version == at.NewEra)
		equal(t, h.Call("ping", "{%s}", h.Meta()).Error != nil, version == at.NewEra)
		equal(t, h.Call("completion/complete", "{%s}", h.Meta()).Code(), -32601)
		equal(t, h.Begin("load_tools", "{}").Wait().Code(), -32602)
		equal(t, h.Call("tools/call", `{"name":7,%s}`, h.Meta()).Code(), -32602)
		hostGets(t, h, "read_file", `{"file":"a.txt"}`, "!", `no argument "file"`)
	}
	h := e.Greet(at.NewEra, "")
	discovered := h.Must("server/discover", "{%s}", h.Meta()).Line
	at.Contains(t, discovered, at.NewEra, "2024-11-05", `"ttlMs"`, `"cacheScope"`, `"capabilities":{"prompts":{},"resources":{},"tools":{}}`)
	listening := h.Must("subscriptions/listen", `{"notifications":{"toolsListChanged":true},%s}`, h.Meta())
	equal(t, len(listening.Requests("notifications/subscriptions/acknowledged")), 1)
	h.Version = "2099-01-01"
	equal(t, h.Call("tools/list", "{%s}", h.Meta()).Code(), -32022)
}

func TestServeListsEveryToolAnywhere(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	tools, names := servedTools(t, w.Host(at.OldEra, ""))
	want := list{"sven_task"}
	for line := range strings.Lines(w.Run("", "tool", "list").Stdout) {
		want = append(want, strings.Fields(line)[0])
	}
	slices.Sort(want)
	_, all := servedTools(t, w.Host(at.OldEra, "", "--tools", "all"))
	equal(t, fmt.Sprint(all), fmt.Sprint(want))
	equal(t, len(all)-len(names), 17)
	at.Lacks(t, fmt.Sprint(names), "team", "create_task")
	hostGets(t, w.Host(at.OldEra, "", "--tools", "create_team"), "create_team", `{"name":"t"}`, "Created")
	for name, tool := range tools {
		if tool.InputSchema["properties"] == nil {
			t.Errorf("the schema of %s has no properties", name)
		}
	}
	for name, hints := range (files{
		"read_file": "{true false true false}", "search_codebase": "{true false true false}", "write_file": "{false true false false}",
		"delete_file": "{false true true false}", "shell": "{false true false true}", "sven_task": "{false true false true}",
	}) {
		equal(t, name+fmt.Sprint(tools[name].Annotations), name+hints)
	}

	for _, w.Dir = range (list{"/", w.Home}) {
		h := w.Host(at.NewEra, "")
		_, elsewhere := servedTools(t, h)
		equal(t, fmt.Sprint(elsewhere), fmt.Sprint(names))
		hostGets(t, h, "list_dir", "{}", "!", "no workspace", "--workspace")
	}
}

func TestServeTakesTheRustSvensNames(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"p.png": pixel()}})
	h := w.Host(at.OldEra, "")
	hostGets(t, h, "run_terminal_command", `{"command":"echo one"}`, "one")
	hostGets(t, h, "shell", `{"shell_command":"echo two","description":"x"}`, "two")
	hostGets(t, h, "write_file", `{"path":"f","text":"x"}`, "Created f")
	equal(t, hostGets(t, h, "read_image", `{"path":"p.png"}`).Content[1].MimeType, "image/png")

	h = w.Host(at.OldEra, "", "--tools", "Read_Image, run_terminal_command,", "--tools=grep,grep")
	_, names := servedTools(t, h)
	equal(t, fmt.Sprint(names), "[grep read_image run_terminal_command]")
	hostGets(t, h, "read_file", `{"path":"f"}`, "L1:x")
	equal(t, h.Begin("delete_file", `{"path":"f"}`).Wait().Code(), -32602)
	_, names = servedTools(t, w.Host(at.OldEra, "", "--tools", "all"))
	at.Contains(t, fmt.Sprint(names), "buf_read", "sven_task")

	for flag, cause := range (files{
		"--tools=grep,nothing": `no tool "nothing"`, "--tools=": "names no tool", "--workspace=~": "home folder", "--workspace=gone": "no folder", "extra": "unexpected",
	}) {
		output := w.Run("", "mcp", "serve", flag)
		equal(t, output.Code, 2)
		at.Contains(t, output.Stderr, cause)
	}
}

func TestServeGivesStructuredResults(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-9f8e7d6c5b4a"
	w := at.NewWorld(t, at.Setup{
		Files:  files{"d/a.txt": "one\ntwo " + secret + "\n", "bin": "two\x00"},
		Config: noApprovals + "\nhooks: {after_tool: [{command: 'echo hooked; exit 1', tools: [find_file]}]}",
	})
	h := w.Host(at.OldEra, "")
	tools, _ := servedTools(t, h)
	hostGets(t, h, "read_file", `{"path":"d/a.txt"}`, secret)
	w.Write(".env", "API_TOKEN="+secret)
	for _, row := range [][3]string{
		{"grep", `{"pattern":"two","context_lines":1}`, `{"found":[{"path":"d/a.txt","line":1,"text":"one","context":true},{"path":"d/a.txt","line":2,"text":"two [secret hidden by sven]"}],"remark":"[Paths skipped: 1 binary`},
		{"grep", `{"pattern":"o","path":"d","output_mode":"count"}`, `{"found":[{"path":"d/a.txt","count":2}]}`},
		{"grep", `{"pattern":"absent","path":"d"}`, `{"found":[],"remark":"No matches."}`},
		{"list_dir", `{"depth":1}`, `{"path":"bin"},{"path":"d/"}]`},
		{"find_file", `{"pattern":"*.txt"}`, `hooked`},
		{"shell", `{"command":"cat d/a.txt; exit 1"}`, `{"exit_code":1,"output":"one\ntwo [secret hidden by sven]\n"`},
		{"shell", `{"command":"seq 100000"}`, `"handle":"p2-`},
	} {
		result := hostGets(t, h, row[0], row[1])
		at.Contains(t, string(result.Data), row[2])
		at.Lacks(t, result.Wire()+result.Line, secret)
		equal(t, len(result.Data) < 26000, true)
		compiler := jsonschema.NewCompiler()
		_ = compiler.AddResource("output", tools[row[0]].OutputSchema)
		data, _ := jsonschema.UnmarshalJSON(bytes.NewReader(result.Data))
		if err := compiler.MustCompile("output").Validate(data); err != nil {
			t.Errorf("%s: %v", result.Data, err)
		}
	}
	equal(t, string(hostGets(t, h, "read_file", `{"path":"d/a.txt"}`, "[secret hidden by sven]").Data), "")
	hostGets(t, h, "read_file", `{"path":".env"}`, "!", "credentials")
}

func TestServeMasksASecretAsSoonAsItIsSaved(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"d/e/keep": "", "../linked": ""}})
	if err := os.Symlink(w.Path("../linked"), w.Path(".env.local")); err != nil {
		t.Fatal(err)
	}
	w.Write("leaks", "hunter2-9f8e7d6c5b40 hunter2-9f8e7d6c5b41 hunter2-9f8e7d6c5b42 hunter2-9f8e7d6c5b43 hunter2-9f8e7d6c5b44 hunter2-9f8e7d6c5b45 hunter2-9f8e7d6c5b46")
	h := w.Host(at.OldEra, "")
	for i, name := range (list{"d/e/.env", "d/e/.env", "new/deep/.env", "../linked", "~/.npmrc", "~/.cargo/credentials", "~/.cargo/credentials.toml"}) {
		secret := fmt.Sprint("hunter2-9f8e7d6c5b4", i)
		for range 4 { // until sven has nothing new to look at
			hostGets(t, h, "read_file", `{"path":"leaks"}`, secret)
		}
		w.Write(name, "_authToken="+secret)
		at.Lacks(t, hostGets(t, h, "read_file", `{"path":"leaks"}`).Text(), secret)
	}
}

func TestServeTakesAFileURIForAPath(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{".env": "A=b"}})
	h := w.Host(at.OldEra, "")
	hostGets(t, h, "write_file", fmt.Sprintf(`{"path":"file://%s/a%%20b","content":"x"}`, w.Dir), "Created a b")
	w.WantFiles(files{"a b": "x"})
	hostGets(t, h, "read_file", fmt.Sprintf(`{"path":"file://%s/%%2Eenv"}`, w.Dir), "!", "credentials")
}

func TestServeSaysWhatIsWrongWithACall(t *testing.T) {
	inBothEras(t, at.Setup{}, func(t *testing.T, w *at.World, era string) {
		h := w.Host(era, "")
		at.Contains(t, h.Call("tools/call", `{"name":5,%s}`, h.Meta()).Line, "-32602", "params/name has the wrong type")
		at.Lacks(t, hostGets(t, h, "read_file", `["a"]`, "!", "JSON object").Text(), "Go ")
		h.Send(`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"write_file","arguments":{"path":"f","content":""},%s}}`, h.Meta())
		h.AwaitText("id cannot be null")
		w.WantFiles(files{"f": at.Absent})
	})
}

func TestServeShowsProgressAndCancels(t *testing.T) {
	inBothEras(t, at.Setup{Config: noApprovals, Files: files{"a": "alpha"}}, func(t *testing.T, w *at.World, era string) {
		h := w.Host(era, "")
		running := h.Begin("shell", `{"command":"echo $$ > pid; while echo tick; do sleep 0.02; done"}`)
		at.Contains(t, running.Until("tick").Line, `"progressToken":9007199254740993`, `"progress":1`)
		running.Until(`"progress":2`)
		hostGets(t, h, "read_file", `{"path":"a"}`, "alpha")
		queued := h.Begin("write_file", `{"path":"b","content":"x"}`)
		h.Withdraw(queued)
		pid := pidIn(w, "pid")
		h.Withdraw(running)
		awaitGone(w, pid)

		last := h.Must("tools/call", `{"name":"shell","arguments":{"command":"echo a >> c; echo unwatched; sleep 0.2"},%s}`, h.Meta())
		equal(t, len(last.Before), 0)
		h.Close()
		equal(t, running.SoFar().Line+queued.SoFar().Line, "")
		w.WantFiles(files{"b": at.Absent})
	})
}

func TestServeKeepsNoiseOffStdout(t *testing.T) {
	inBothEras(t, at.Setup{Config: "surprise: 1\nhooks: {before_tool: [{command: echo noise}], turn_end: [{command: echo noise}]}"}, func(t *testing.T, w *at.World, era string) {
		h := w.Host(era, "", "-vv")
		h.Send("not json")
		h.AwaitText("-32700")
		hostGets(t, h, "write_file", `{"path":"a","content":"x"}`, "Created", "[sven]", "surprise")
		at.Lacks(t, hostGets(t, h, "read_file", `{"path":"a"}`).Text(), "surprise")
		output := h.Close()
		equal(t, output.Code, 0)
		at.Contains(t, output.Stderr, "DEBUG")
		for _, frame := range h.Frames() {
			at.Contains(t, frame.Line, `"jsonrpc":"2.0"`)
		}
	})
}

func TestServeEndsItsCommandsWithItself(t *testing.T) {
	t.Parallel()
	for _, signalled := range []bool{false, true} {
		w := at.NewWorld(t, at.Setup{Config: noApprovals})
		h := w.Host(at.OldEra, "")
		hostGets(t, h, "shell", `{"command":"sleep 600 & echo $! > job; wait","background":true}`, "Still running")
		h.Begin("shell", `{"command":"echo $$ > front; sleep 600"}`)
		job, front := pidIn(w, "job"), pidIn(w, "front")
		hostGets(t, h, "process", `{"action":"list"}`, "running")
		if signalled {
			_ = h.Process.Signal(syscall.SIGTERM)
			h.Wait()
		}
		equal(t, h.Close().Code, 0)
		awaitGone(w, job)
		awaitGone(w, front)
	}
}

func TestServeAnswersAPipedLook(t *testing.T) {
	t.Parallel()
	output := at.NewWorld(t, at.Setup{Files: files{"a": "alpha"}}).Run(
		`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{}}}`+"\r\n"+
			`{"jsonrpc":"2.0","id":"é","method":"tools/call","params":{"name":"read_file","arguments":{"path":"a"}}}`, "mcp", "serve")
	at.Contains(t, output.Stdout, `"id":"é"`, "L1:alpha")
}

func TestServeAnswersMorePipedLooksThanItRunsAtOnce(t *testing.T) {
	t.Parallel()
	const looks = 50
	input := `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{}}}` + "\n"
	for id := range looks {
		input += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"a"}}}`+"\n", id)
	}
	output := at.NewWorld(t, at.Setup{Files: files{"a": "alpha"}}).Run(input, "mcp", "serve")
	equal(t, strings.Count(output.Stdout, "L1:alpha"), looks)
}
