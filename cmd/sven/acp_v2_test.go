package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func startV2(t *testing.T, setup at.Setup) (*at.World, at.Session) {
	t.Parallel()
	w := at.NewWorld(t, setup)
	return w, w.EditorV2("").NewSession()
}

func eachACPVersion(t *testing.T, test func(t *testing.T, w *at.World, editor func(string, ...string) *at.Editor)) {
	t.Parallel()
	for name, editor := range map[string]func(*at.World, string, ...string) *at.Editor{"v1": (*at.World).Editor, "v2": (*at.World).EditorV2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{})
			test(t, w, func(capabilities string, args ...string) *at.Editor { return editor(w, capabilities, args...) })
		})
	}
}

// acpStory puts in a line what sven sent: the updates that order matters to, its requests and its answers.
func acpStory(x at.Exchange) string {
	var story list
	for _, frame := range append(slices.Clip(x.Before), x.Frame) {
		var params struct{ Update at.Update }
		_ = json.Unmarshal(frame.Params, &params)
		switch u := params.Update; {
		case frame.Error != nil:
			story = append(story, fmt.Sprint(frame.Code()))
		case frame.Result != nil:
			story = append(story, "answer")
		case u.Kind == "" && frame.Method != "":
			story = append(story, frame.Method)
		case u.Kind == "state_update":
			story = append(story, strings.TrimSpace(u.State+" "+u.StopReason))
		case u.Kind == "tool_call_update" && u.Status != "":
			story = append(story, u.Status)
		case u.MessageID != "":
			story = append(story, u.Kind+" "+u.Text())
		case u.Kind == "replay_complete":
			story = append(story, u.Kind)
		}
	}
	return strings.Join(story, "|")
}

// acpTurn is the story of a turn less the answers to prompts, which may come before or after their echo.
func acpTurn(x at.Exchange) string { return strings.ReplaceAll(acpStory(x), "answer|", "") }

func acpMessageID(x at.Exchange) string {
	var result struct{ MessageID string }
	_ = json.Unmarshal(x.Result, &result)
	return result.MessageID
}

func leaveQuestionsOpen(s at.Session) {
	s.Handle("session/request_permission", func(at.Frame) string { return "" })
}

func TestV2Handshake(t *testing.T) {
	t.Parallel()
	e := at.NewWorld(t, at.Setup{}).Launch()
	at.Contains(t, e.Call("initialize", `{"protocolVersion":0}`).Line, `"supported":[1,2]`)
	e.Must("initialize", `{"protocolVersion":1}`)
	later := e.Must("initialize", `{"protocolVersion":65535,"capabilities":{"elicitation":7,"auth":{"terminal":true}}}`).Line
	at.Contains(t, later, `"protocolVersion":2`, `"info":{"name":"sven"`, `{"type":"agent","methodId":"api-key"`, `"mcp":{"stdio":{},"http":{}}`)
	at.Lacks(t, later, "terminal\",", "true", "audio", "sse")
	at.Contains(t, e.Must("initialize", `{"protocolVersion":2,"info":{"name":"a","version":"1"},"capabilities":{"auth":{"terminal":{}}}}`).Line,
		`{"type":"terminal","methodId":"login"`, `"args":["--login"]`)
	at.Contains(t, e.Must("session/list", `{}`).Line, `"sessions":[]`)
	equal(t, e.Call("initialize", `{"protocolVersion":1}`).Code(), -32600)
}

func TestV2SignOutAndIn(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	at.Contains(t, s.Must("auth/logout", `{}`).Requests("auth/status_update")[0], `"unauthenticated"`)
	at.Contains(t, s.Must("auth/status", `{}`).Line, `"unauthenticated"`)
	equal(t, s.Prompt("hi").Code(), -32000)
	equal(t, s.Call("session/new", `{"cwd":%q}`, w.Dir).Code(), -32000)
	at.Contains(t, w.EditorV2("").Must("auth/status", `{}`).Line, `"authenticated"`)
	at.Contains(t, s.Must("auth/login", `{"methodId":"api-key"}`).Requests("auth/status_update")[0], `"authenticated"`)
	equal(t, s.Prompt("hi").Stop(), "end_turn")
}

func TestV2BadRequests(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	const server = `{"type":"stdio","name":"x","command":"/bin/true"}`
	fill := strings.NewReplacer("ID", `"sessionId":`+at.JSON(s.ID), "CWD", `"cwd":`+at.JSON(w.Dir), "TEXT", `"prompt":[{"type":"text","text":"x"}]`)
	for _, test := range []struct {
		method, params string
		code           int
	}{
		{"session/load", `{ID,CWD,"mcpServers":[]}`, -32601},
		{"session/set_mode", `{ID,"modeId":"plan"}`, -32601},
		{"authenticate", `{"methodId":"api-key"}`, -32601},
		{"auth/login", `{"methodId":"other"}`, -32602},
		{"session/new", `{"cwd":"relative"}`, -32602},
		{"session/new", `{CWD,"mcpServers":[{"type":"sse","name":"x","url":"` + w.Model.URL() + `"}]}`, -32602},
		{"session/new", `{CWD,"mcpServers":[{"name":"x","command":"/bin/true"}]}`, -32602},
		{"session/new", `{CWD,"mcpServers":[{"type":"stdio","name":"x","command":"true"}]}`, -32602},
		{"session/new", `{CWD,"mcpServers":[` + server + `,` + server + `]}`, -32602},
		{"session/resume", `{ID,CWD,"replayFrom":{"type":"message"}}`, -32602},
		{"session/resume", `{ID,CWD,"replayFrom":"start"}`, -32602},
		{"session/resume", `{ID,"cwd":"/"}`, -32602},
		{"session/resume", `{"sessionId":"nope",CWD,"replayFrom":{"type":"start"}}`, -32002},
		{"session/prompt", `{"sessionId":"nope",TEXT}`, -32002},
		{"session/prompt", `{ID,"prompt":[]}`, -32602},
		{"session/prompt", `{ID,"prompt":[{"type":"audio","data":"","mimeType":"audio/wav"}]}`, -32602},
		{"session/prompt", `{ID,"prompt":[{"type":"_custom"}]}`, -32602},
		{"session/prompt", `{ID,TEXT,"idempotencyKey":""}`, -32602},
		{"session/prompt", `{ID,TEXT,"idempotencyKey":7}`, -32602},
		{"session/prompt", `{ID,TEXT,"idempotencyKey":"` + strings.Repeat("k", 256) + `"}`, -32602},
		{"session/set_config_option", `{ID,"configId":"mode","type":"id","value":"turbo"}`, -32602},
		{"tool_call/cancel", `{ID,"toolCallId":"nope"}`, -32602},
		{"terminal/cancel", `{ID,"terminalId":"nope"}`, -32602},
		{"tool_call/cancel", `{"sessionId":"nope","toolCallId":"x"}`, -32002},
	} {
		equal(t, test.params+acpStory(s.Call(test.method, "%s", fill.Replace(test.params))), fmt.Sprint(test.params, test.code))
	}
	equal(t, s.Prompt("hi", at.Say("hel", "lo")).Text(), "hello")
}

func TestV2SessionsAndOptions(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	created := s.Must("session/new", `{"cwd":%q}`, w.Dir)
	equal(t, len(created.Before), 0)
	at.Contains(t, created.Line, `"configId":"mode"`, `"type":"boolean"`, `{"type":"command","name":"undo"`, `"input":{"type":"text","hint":"all"}`)
	changed := s.Set("mode", `"plan"`)
	at.Contains(t, changed.Updates("config_option_update")[0].Line, `"currentValue":"plan"`)
	at.Lacks(t, created.Line+changed.Wire(), "modes", "current_mode_update")
	at.Contains(t, s.Set("ask_before_edits", "true").Line, `"currentValue":true`)
	at.Contains(t, s.Must("session/set_title", `{"sessionId":%q,"title":"Mine"}`, s.ID).Wire(), "session_info_update")
	at.Contains(t, s.Prompt("/reload").Wire(), `"available_commands_update","availableCommands":[{"type":"command"`)
	equal(t, acpStory(s.Must("session/delete", `{"sessionId":%q}`, s.ID)), "answer")
	equal(t, s.Prompt("hi").Code(), -32002)
}

func TestV2ATurn(t *testing.T) {
	_, s := startV2(t, at.Setup{Files: files{"f": "a\n"}})
	s.Set("ask_before_edits", "true")
	s.Answer("once", "deny")
	change := edit("f", "a", "b")
	change.Thought = "hmm"
	turn := s.Prompt("go", change, at.Shell("touch m"), at.Say("Done."))
	const question = "pending|requires_action|session/request_permission|running|"
	equal(t, acpTurn(turn), "user_message go|running|agent_thought_chunk hmm|"+question+"in_progress|completed|"+question+"failed|agent_message_chunk Done.|idle end_turn")
	at.Contains(t, turn.Wire(), fmt.Sprintf(`"result":{"messageId":%q}`, turn.Updates("user_message")[0].MessageID))
	at.Contains(t, turn.Questions()[0], `"title":"Edit f"`, `"subject":{"type":"tool_call","toolCall":{`, `"git_patch"`)
	at.Contains(t, turn.Questions()[1], `"title":"touch m"`, `"subject":{"type":"command","command":"touch m","cwd":"/`)
	at.Lacks(t, turn.Wire(), "terminal_update", `"background"`)
	calls := turn.Updates("tool_call_update")
	at.Contains(t, calls[0].Line, `"capabilities":{"cancel":{}}`)
	at.Contains(t, calls[2].Line, `"capabilities":null`)
	at.Lacks(t, calls[2].Line, `"content"`, `"title"`) // what is absent stays
}

func TestV2WhatTheEditorIsShown(t *testing.T) {
	const todos = `{"action":"set","todos":[{"id":"1","content":"Drop","status":"cancelled"}]}`
	scenarios := map[string]at.Scenario{
		"usage":   {Wire: list{`"sessionUpdate":"usage_update"`, `"size":200000`}},
		"notices": {Setup: at.Setup{Config: "agnet: {}"}, Wire: list{`"sessionUpdate":"notice"`, "agnet"}, Hidden: list{"**sven:**"}},
		"plan": {
			Model: replies{at.Use("todo", todos), at.Use("todo", `{"action":"set","todos":[]}`)}, Results: list{"", ""},
			Wire: list{`{"type":"items","planId":"todo","entries":[{"content":"Drop","priority":"medium","status":"cancelled"}]}`, `"plan_removed","planId":"todo"`},
		},
		"an image": {
			Setup: at.Setup{Files: files{"dot.png": pixel()}}, Model: replies{at.Use("read_image", `{"path":"dot.png"}`)}, Results: list{""}, Wire: list{`"type":"image"`},
		},
		"the editor's files are never asked for": {
			Capabilities: `{"fs":{"readTextFile":true}}`, Setup: at.Setup{Files: files{"f": "disk"}}, Model: replies{read("f")}, Results: list{"disk"}, Hidden: list{"fs/read"},
		},
		"a large file's patch has its line numbers": {
			Setup: at.Setup{Files: files{"f": "far away\n" + strings.Repeat("filler\n", 20000) + "old\n"}},
			Model: replies{edit("f", "old", "new")}, Results: list{""}, Wire: list{`@@ -19999,4 +19999,4 @@`}, Hidden: list{"far away"},
		},
		"so has one that is written whole": {
			Setup: at.Setup{Files: files{"f": strings.Repeat("filler\n", 10000) + "old\n"}},
			Model: replies{read("f"), write("f", strings.Repeat("filler\n", 10000)+"new\n")}, Results: list{"", ""}, Wire: list{`@@ -9998,4 +9998,4 @@`},
		},
		"a command that goes on says so": {
			Setup: at.Setup{Config: noApprovals}, Model: replies{at.Use("shell", `{"command":"sleep 600","background":true}`)}, Results: list{""}, Wire: list{"Still running"},
		},
		"an option that was not offered is no approval": {
			Model: replies{at.Shell("touch m")}, Answers: list{"allow"}, Results: list{"!"}, Want: files{"m": at.Absent},
		},
		"length":  {Model: replies{{Text: list{"a"}, Stop: "length"}}, Stop: "max_tokens"},
		"refusal": {Model: replies{{Text: list{"a"}, Stop: "refusal"}}, Stop: "refusal"},
		"steps":   {Setup: at.Setup{Config: "agent: {max_tool_rounds: 1}"}, Model: replies{read("f")}, Stop: "max_turn_requests"},
		"error":   {Model: replies{{Status: 400, Text: list{"no good"}}}, Stop: "error", Wire: list{`"result":{"messageId"`, `"error":{"code":-32603`, "no good"}},
		"bad key": {Model: replies{{Status: 401, Text: list{"bad key"}}}, Stop: "error", Wire: list{`"error":{"code":-32000`}},
	}
	for name, scenario := range scenarios {
		scenario.V2 = true
		scenarios[name] = scenario
	}
	check(t, scenarios)
}

func TestV2Diffs(t *testing.T) {
	w, s := startV2(t, at.Setup{Config: noApprovals, Files: files{"f": "a\nb\n", "gone": "x"}})
	wire := s.Prompt("go", edit("f", "b", "c"), write("é \"n\"", "1\n"), at.Use("delete_file", `{"path":"gone"}`)).Wire()
	for name, want := range map[string][2]string{
		"f":       {"modify", "diff --git DIR/f DIR/f\n--- DIR/f\n+++ DIR/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"},
		"é \"n\"": {"add", `diff --git "DIR/\303\251 \"n\"" "DIR/\303\251 \"n\""` + "\nnew file mode 100644\n--- /dev/null\n" + `+++ "DIR/\303\251 \"n\""` + "\t\n@@ -0,0 +1 @@\n+1\n"},
		"gone":    {"delete", "diff --git DIR/gone DIR/gone\ndeleted file mode 100644\n--- DIR/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\\ No newline at end of file\n"},
	} {
		const diff = `{"type":"diff","changes":[{"operation":%q,"path":%s}],"patch":{"format":"git_patch","text":%s}}`
		at.Contains(t, wire, fmt.Sprintf(diff, want[0], at.JSON(w.Path(name)), at.JSON(strings.ReplaceAll(want[1], "DIR", w.Dir))))
	}
}

// terminalShown is the output of the one terminal, as a client would hold it.
func terminalShown(t *testing.T, x at.Exchange) (shown string) {
	for _, update := range x.Updates("terminal_update", "terminal_output_chunk") {
		var frame struct {
			Params struct {
				Update struct {
					Data   []byte
					Output *struct{ Data []byte }
				}
			}
		}
		if err := json.Unmarshal([]byte(update.Line), &frame); err != nil {
			t.Fatal(err)
		}
		if shown += string(frame.Params.Update.Data); frame.Params.Update.Output != nil {
			shown = string(frame.Params.Update.Output.Data)
		}
	}
	return shown
}

func printedAs(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestV2Terminal(t *testing.T) {
	w, s := startV2(t, at.Setup{Config: noApprovals})
	w.Model.Play(at.Shell("echo é; until test -e on; do sleep 0.01; done; echo more; exit 3"))
	pending := s.Begin("go")
	pending.Until(printedAs("é\n"))
	w.Write("on", "")
	turn := pending.Wait()
	equal(t, terminalShown(t, turn), "é\nmore\n")
	updates := turn.Updates("terminal_update")
	at.Contains(t, updates[0].Line, `"command":"echo é;`, `"cwd":`+at.JSON(w.Dir), `"capabilities":{"cancel":{}}`)
	at.Contains(t, updates[1].Line, `"exitStatus":{"exitCode":3},"capabilities":null`)
	before, _, _ := strings.Cut(turn.Wire(), "terminal_update")
	at.Lacks(t, before, `"type":"terminal"`)

	_, replay := w.EditorV2("").Load(s.ID)
	at.Contains(t, terminalShown(t, replay), "é\nmore")
	at.Contains(t, replay.Wire(), `"exitStatus":{"exitCode":3}`, `"type":"terminal"`)
	at.Lacks(t, replay.Wire(), `"cancel"`)
}

func TestV2CancellingOneCall(t *testing.T) {
	w, s := startV2(t, at.Setup{})
	leaveQuestionsOpen(s)
	cancel := func(method, id string) int {
		return s.Call(method, `{"sessionId":%q,"toolCallId":%q,"terminalId":%[2]q}`, s.ID, id).Code()
	}
	for id, method := range map[string]string{"first": "tool_call/cancel", "second": "terminal/cancel"} {
		sleep := at.Shell("echo begun; sleep 600")
		sleep.Calls[0].ID = id
		w.Model.Play(sleep, at.Say("On."))
		turn := s.Begin("go")
		turn.Until("terminal_output_chunk")
		equal(t, cancel(method, id), 0)
		equal(t, acpTurn(turn.Wait()), "user_message go|running|pending|in_progress|cancelled|agent_message_chunk On.|idle end_turn")
		at.Contains(t, turn.Wait().Wire(), `"exitStatus"`)
		at.Contains(t, lastResult(w), "interrupted")
		equal(t, cancel(method, id), -32602)
	}

	touch := at.Shell("touch m")
	touch.Calls[0].ID = "asked"
	w.Model.Play(touch, at.Say("On."))
	turn := s.Begin("go")
	turn.Until("session/request_permission")
	equal(t, cancel("terminal/cancel", "asked"), -32602)
	equal(t, cancel("tool_call/cancel", "asked"), 0)
	at.Contains(t, acpTurn(turn.Wait()), "$/cancel_request|running|cancelled|agent_message_chunk On.|idle end_turn")
	w.WantFiles(files{"m": at.Absent})
}

func TestV2AFormWaitsForTheUser(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	s := w.EditorV2(`{"elicitation":{"form":{}}}`).NewSession()
	s.Handle("elicitation/create", func(at.Frame) string { return `{"action":"accept","content":{"q1":"b"}}` })
	turn := s.Prompt("go", at.Use("ask_question", `{"questions":[{"prompt":"Which?","options":["a","b"]}]}`))
	at.Contains(t, acpTurn(turn), "in_progress|requires_action|elicitation/create|running|completed")
	equal(t, lastResult(w), "Which?\nAnswer: b")
	at.Lacks(t, w.EditorV2(`{"elicitation":{"url":{}}}`).NewSession().Prompt("go", at.Use("ask_question", `{"questions":[{"prompt":"?","options":["a","b"]}]}`)).Wire(), "requires_action")
	at.Contains(t, lastResult(w), "No form")
}

var acpMessageIDs = regexp.MustCompile(`"messageId":"(\w+)"`)

func TestAConversationReplaysUnderEitherVersion(t *testing.T) {
	eachACPVersion(t, func(t *testing.T, w *at.World, editor func(string, ...string) *at.Editor) {
		w.Write("a.txt", "alpha\n")
		s := editor("").NewSession()
		look := together(edit("a.txt", "alpha", "beta"), at.Use("todo", `{"action":"set","todos":[{"id":"1","content":"Read","status":"pending"}]}`))
		look.Thought, look.Text = "hmm", list{"Looking."}
		live := s.Prompt("first", look, at.Say("It is beta.")).Wire()
		s.Close()

		_, v1 := w.Editor("").Load(s.ID)
		equal(t, acpStory(v1), "user_message_chunk first|agent_thought_chunk hmm|agent_message_chunk Looking.|completed|completed|agent_message_chunk It is beta.|answer")
		at.Contains(t, v1.Wire(), `"oldText":"alpha\n"`, `"sessionUpdate":"plan"`)
		s, v2 := w.EditorV2("").Load(s.ID)
		equal(t, acpStory(v2), "user_message first|agent_thought hmm|agent_message Looking.|completed|completed|agent_message It is beta.|replay_complete|idle|answer")
		history, news, _ := strings.Cut(v2.Wire(), "replay_complete")
		at.Contains(t, history, `-alpha\n+beta\n`, `"name":"edit_file"`, "plan_update")
		at.Contains(t, news, "session_info_update", "usage_update", `"configOptions"`, `"availableCommands"`)

		ids := acpMessageIDs.FindAllString(history, -1)
		equal(t, fmt.Sprint(ids), fmt.Sprint(acpMessageIDs.FindAllString(v1.Wire(), -1)))
		at.Contains(t, live, ids[1:]...) // version 1 does not echo the prompt
		s.Prompt("second")
		at.Contains(t, string(w.Last().Raw), "It is beta.")
	})
}

func TestV2Resume(t *testing.T) {
	w, s := startV2(t, at.Setup{Config: "agnet: {}"})
	_, empty := s.Load(s.ID)
	equal(t, acpStory(empty), "replay_complete|idle|answer")
	at.Contains(t, s.Prompt("hi").Wire(), `"notice"`)
	for _, editor := range []*at.Editor{s.Editor, w.EditorV2("")} {
		equal(t, acpStory(editor.Must("session/resume", `{"sessionId":%q,"cwd":%q,"replayFrom":null}`, s.ID, w.Dir)), "idle|answer")
		_, replay := editor.Load(s.ID)
		at.Contains(t, acpStory(replay), "user_message hi|")
		at.Lacks(t, replay.Wire(), `"notice"`)
	}
}

func TestV2ResumeDuringATurn(t *testing.T) {
	w, s := startV2(t, at.Setup{Config: noApprovals})
	wait := at.Shell("echo begun; until test -e on; do sleep 0.01; done; echo ended")
	wait.Text = list{"Waiting."}
	w.Model.Play(wait, at.Reply{Text: list{"so far"}, Stall: true})
	turn := s.Begin("go")
	turn.Until("terminal_output_chunk")
	turn.Accepted()
	_, replay := s.Load(s.ID)
	equal(t, acpStory(replay), "user_message go|agent_message Waiting.|replay_complete|agent_message Waiting.|pending|in_progress|running|answer")
	equal(t, terminalShown(t, replay), "begun\n")
	w.Write("on", "")
	turn.Until("so far")
	equal(t, terminalShown(t, turn.SoFar()), "begun\nended\n")
	_, replay = s.Load(s.ID)
	at.Contains(t, acpStory(replay), "completed|replay_complete|agent_message so far|running|answer")

	// Other folders need a session of their own, and the end of the last one is no history.
	replay = s.Must("session/resume", `{"sessionId":%q,"cwd":%q,"additionalDirectories":[%q],"replayFrom":{"type":"start"}}`, s.ID, w.Dir, t.TempDir())
	equal(t, acpStory(replay), "user_message go|agent_message Waiting.|completed|agent_message so far|replay_complete|idle|answer")
}
