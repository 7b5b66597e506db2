package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

func TestHandshake(t *testing.T) {
	t.Parallel()
	e := at.NewWorld(t, at.Setup{}).Launch()
	equal(t, e.Call("session/list", `{}`).Code(), -32600)
	for params, code := range map[string]int{
		`{}`: -32602, `{"protocolVersion":"1"}`: -32602, `{"protocolVersion":1.5}`: -32602, `{"protocolVersion":0}`: -32022,
	} {
		equal(t, e.Call("initialize", "%s", params).Code(), code)
	}
	for _, params := range []string{`{"protocolVersion":1,"clientCapabilities":7}`, `{"protocolVersion":1}`} {
		at.Contains(t, e.Must("initialize", "%s", params).Line, `"protocolVersion":1}`, `"id":"api-key"`, `"loadSession":true`, `"http":true`, `"sse":true`)
	}
	equal(t, e.Call("initialize", `{"protocolVersion":2}`).Code(), -32602) // and the last success counts
	e.Must("authenticate", `{"methodId":"api-key"}`)
	at.Contains(t, e.Must("auth/status", `{}`).Line, `"authenticated"`)
	equal(t, e.Call("initialize", `{"protocolVersion":1}`).Code(), -32600)
	equal(t, e.Close().Code, 0)
}

func TestBadRequestsLeaveTheConversationUsable(t *testing.T) {
	w, s := start(t, at.Setup{})
	s.Send(`{oops`)
	s.Send(`[]`)
	s.Send(`{"jsonrpc":"2.0","method":"_unknown"}`)
	s.Send(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"nope"}}`)
	fill := strings.NewReplacer("ID", `"sessionId":`+at.JSON(s.ID), "CWD", `"mcpServers":[],"cwd":`+at.JSON(w.Dir), "HOME", at.JSON(w.Home))
	for _, test := range []struct {
		method, params string
		code           int
	}{
		{"session/fork", `{ID}`, -32601},
		{"logout", `{}`, -32601},
		{"authenticate", `{"methodId":"other"}`, -32602},
		{"session/new", `{"cwd":"relative","mcpServers":[]}`, -32602},
		{"session/new", `{"cwd":"/no/such/folder","mcpServers":[]}`, -32602},
		{"session/new", `{"cwd":7}`, -32602},
		{"session/new", `{CWD,"systemPrompt":{"mode":"prepend","content":[{"type":"text","text":"x"}]}}`, -32602},
		{"session/new", `{"cwd":HOME,"mcpServers":[{"type":"http","name":"x","url":"localhost","headers":[]}]}`, -32602},
		{"session/new", `{"cwd":HOME,"mcpServers":[{"type":"acp","name":"x"}]}`, -32602},
		{"auth/logout", `{}`, -32601},
		{"tool_call/cancel", `{ID,"toolCallId":"x"}`, -32601},
		{"session/load", `{"sessionId":"../../x",CWD}`, -32002},
		{"session/load", `{ID,"cwd":HOME,"mcpServers":[]}`, -32602},
		{"session/list", `{"cursor":"nonsense"}`, -32602},
		{"session/list", `{"cwd":"relative"}`, -32602},
		{"session/prompt", `{"sessionId":"nope","prompt":[{"type":"text","text":"x"}]}`, -32002},
		{"session/prompt", `{ID,"prompt":[]}`, -32602},
		{"session/prompt", `{ID,"prompt":[{"type":"text","text":" "}]}`, -32602},
		{"session/prompt", `{ID,"prompt":[{"type":"audio","data":"","mimeType":"audio/wav"}]}`, -32602},
		{"session/prompt", `{ID,"prompt":[{"type":"image","data":"bm90IGFuIGltYWdl","mimeType":"image/png"}]}`, -32602},
		{"session/set_mode", `{ID,"modeId":"turbo"}`, -32602},
		{"session/set_config_option", `{ID,"configId":"colour","value":"red"}`, -32602},
		{"session/set_config_option", `{ID,"configId":"ask_before_edits","value":"maybe"}`, -32602},
		{"session/set_title", `{ID,"title":"  "}`, -32602},
		{"session/set_title", `{"sessionId":"nope","title":"x"}`, -32002},
		{"session/close", `{"sessionId":"nope"}`, 0},
		{"session/delete", `{"sessionId":"nope"}`, 0},
	} {
		answer := s.Call(test.method, "%s", fill.Replace(test.params))
		if answer.Code() != test.code || test.code == -32002 && !strings.Contains(answer.Line, `"data":{"sessionId":`) {
			t.Errorf("%s %s gave %s, want code %d", test.method, test.params, answer.Line, test.code)
		}
	}
	equal(t, s.Prompt("hi", at.Say("hel", "lo")).Text(), "hello")
}

func TestLoadReplaysAndResumeDoesNot(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		setup.Files = files{"a.txt": "alpha\n"}
		w, s := start(t, setup)
		look := read("a.txt")
		look.Thought, look.Text = "hmm", list{"Looking."}
		s.Prompt("first", look, at.Say("It says alpha."))
		s.Prompt("second", at.Say("Done."))
		before := w.Last()
		s.Close()

		_, replay := w.Editor("").Load(s.ID)
		var story list
		for _, update := range replay.Updates("user_message_chunk", "agent_thought_chunk", "agent_message_chunk", "tool_call", "tool_call_update") {
			story = append(story, strings.TrimSuffix(update.Kind, "_chunk")+" "+update.Text()+update.Status)
		}
		equal(t, strings.Join(story, "|"), "user_message first|agent_thought hmm|agent_message Looking.|tool_call pending|"+
			"tool_call_update completed|agent_message It says alpha.|user_message second|agent_message Done.")

		w.Write("AGENTS.md", "Rules that came later.")
		s.Editor = w.Editor("")
		equal(t, len(s.Must("session/resume", `{"sessionId":%q,"cwd":%q}`, s.ID, w.Dir).Before), 0)
		s.Prompt("third")
		at.Lacks(t, at.Exchange{Before: s.Frames()}.Wire(), "tool_call", "It says alpha.", "Done.")
		now := w.Last()
		equal(t, now.System, before.System)
		equal(t, fmt.Sprint(now.Tools, now.Messages[:len(before.Messages)]), fmt.Sprint(before.Tools, before.Messages))
		equal(t, now.LastText(), "third")
	})
}

func TestListPagesNewestFirst(t *testing.T) {
	w, first := start(t, at.Setup{})
	at.Lacks(t, first.Must("session/list", `{"cwd":%q}`, w.Home).Line, first.ID)
	want := list{}
	for range 60 {
		want = append(list{first.NewSession().ID}, want...)
	}
	first.Prompt("touch it")
	var got list
	for cursor := "null"; cursor != ""; {
		var page struct {
			Sessions   []struct{ SessionID string }
			NextCursor json.RawMessage
		}
		if err := json.Unmarshal(first.Must("session/list", `{"cwd":%q,"cursor":%s}`, w.Dir, cursor).Result, &page); err != nil {
			t.Fatal(err)
		}
		for _, session := range page.Sessions {
			got = append(got, session.SessionID)
		}
		cursor = string(page.NextCursor)
	}
	equal(t, fmt.Sprint(got), fmt.Sprint(append(list{first.ID}, want...)))
	equal(t, strings.Count(w.Editor("").Must("session/list", `{}`).Line, "sessionId"), 1) // unused ones are no history
}

func TestTitles(t *testing.T) {
	w, s := start(t, at.Setup{})
	turn := s.Begin("Fix the parser\nIt crashes.")
	at.Contains(t, turn.Wait().Wire(), `"title":"Fix the parser"`)
	s.AwaitText(`"title":"Scripted title"`)
	equal(t, len(w.Model.SideRequests()), 1)

	named := s.NewSession()
	at.Contains(t, s.Must("session/set_title", `{"sessionId":%q,"title":" Mine\n alone "}`, named.ID).Line, `"title":"Mine alone"`)
	named.Prompt("Something else")
	s.Must("session/close", `{"sessionId":%q}`, s.ID)
	s.Must("session/set_title", `{"sessionId":%q,"title":"Closed"}`, s.ID)
	s.Close()
	at.Contains(t, w.Editor("").Must("session/list", `{}`).Line, `"title":"Mine alone"`, `"title":"Closed"`)
}

func TestCloseCancelsAndDeleteErases(t *testing.T) {
	w, s := start(t, at.Setup{Files: files{"f": "unmistakable content"}})
	s.Prompt("unmistakable words", write("f", "new"))
	w.Model.Play(at.Reply{Text: list{"stalling"}, Stall: true})
	turn := s.Begin("wait")
	turn.Until("stalling")
	at.Contains(t, s.Must("session/close", `{"sessionId":%q}`, s.ID).Wire(), `"stopReason":"cancelled"`)
	equal(t, s.Prompt("again").Code(), -32002)

	s.Must("session/delete", `{"sessionId":%q}`, s.ID)
	at.Contains(t, s.Must("session/list", `{}`).Line, `"sessions":[]`)
	equal(t, s.Call("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, s.ID, w.Dir).Code(), -32002)
	equal(t, w.Start(w.Command("grep", "-rl", "unmistakable", w.Home))().Stdout, "")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		reply at.Reply
		until string
	}{
		"streaming": {at.Reply{Text: list{"so far"}, Stall: true}, "so far"},
		"command":   {at.Shell("echo begun; sleep 600"), `begun\n`},
		"question":  {at.Shell("touch m"), "session/request_permission"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, setup at.Setup) {
				w, s := start(t, setup)
				s.Handle("session/request_permission", func(at.Frame) string { return "" })
				w.Model.Play(test.reply)
				turn := s.Begin("go")
				turn.Until(test.until)
				s.Cancel()
				next := s.Begin("next") // as Zed does, without waiting for the answer
				equal(t, turn.Wait().Stop(), "cancelled")
				equal(t, next.Wait().Stop(), "end_turn")
				s.Close()
				_, later, _ := strings.Cut(at.Exchange{Before: s.Frames()}.Wire(), turn.Wait().Line)
				at.Contains(t, later, "end_turn")
				at.Lacks(t, later, "tool_call", "so far", `"cancelled"`)
				at.Contains(t, string(w.Last().Raw), map[bool]string{true: "so far", false: "interrupted"}[test.reply.Stall])
				w.WantFiles(files{"m": at.Absent})
			})
		})
	}
}

func TestCancelRequest(t *testing.T) {
	w, s := start(t, at.Setup{})
	w.Model.Play(at.Reply{Text: list{"so far"}, Stall: true})
	turn := s.Begin("go")
	turn.Until("so far")
	s.Send(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":%s}}`, turn.ID)
	equal(t, turn.Wait().Stop(), "cancelled")
}

func TestAPromptJoinsTheRunningTurn(t *testing.T) {
	w, s := start(t, at.Setup{})
	s.Handle("session/request_permission", func(at.Frame) string { return "" })
	w.Model.Play(at.Shell("touch m"), at.Say("Both done."))
	first := s.Begin("first")
	question := first.Until("session/request_permission")
	second := s.Begin("and this")
	s.Must("session/list", `{}`) // is answered only after the prompt has been taken
	s.Send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, at.Chosen("once"))
	equal(t, first.Wait().Stop()+second.Wait().Stop(), "end_turnend_turn")
	equal(t, len(w.Model.Requests()), 2)
	equal(t, w.Last().LastText(), "and this")
}

func TestModeAndOptionsStayInStep(t *testing.T) {
	w, s := start(t, at.Setup{})
	s.Prompt("one")
	at.Contains(t, s.Must("session/set_mode", `{"sessionId":%q,"modeId":"plan"}`, s.ID).Wire(), `"currentModeId":"plan"`, `"currentValue":"plan"`)
	at.Contains(t, s.Set("mode", `"research"`).Wire(), `"currentModeId":"research"`, `"currentValue":"research"`)
	s.Set("ask_before_edits", `"true"`)
	s.Prompt("two")
	first := w.Model.Requests()[0]
	equal(t, fmt.Sprint(w.Last().System, w.Last().Tools), fmt.Sprint(first.System, first.Tools))
	at.Contains(t, w.Last().LastText(), "The mode is research")

	_, loaded := w.Editor(`{"session":{"configOptions":{"boolean":{}}}}`).Load(s.ID)
	at.Contains(t, loaded.Line, `"currentModeId":"research"`, `"currentValue":true`)
}

func TestCommands(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	e := w.Editor("")
	s := e.NewSession()
	at.Contains(t, e.AwaitText("available_commands_update").Line, `"name":"undo"`)
	at.Contains(t, s.Prompt("/help").Wire(), "available_commands_update", "`/undo`")
	at.Contains(t, s.Prompt("/tools").Text(), "read_file", "processes")
	at.Contains(t, s.Prompt("/MODE plan").Wire(), `"currentModeId":"plan"`)
	at.Contains(t, s.Prompt("/undo everything").Text(), "takes no argument")
	equal(t, len(w.Model.Requests()), 0)

	s.Prompt("/usr/bin/env is missing")
	equal(t, w.Last().LastText(), "/usr/bin/env is missing")
	w.Write("AGENTS.md", "Fresh rule.")
	s.Prompt("/reload")
	s.Prompt("next")
	at.Contains(t, w.Last().System, "Fresh rule.")
	s.Prompt("/clear")
	s.Prompt("alone")
	equal(t, len(w.Last().Messages), 1)
	at.Contains(t, w.Last().System, "The mode is plan")
}

func TestImagesAndContextReachTheModel(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		setup.Files = files{"dot.png": pixel()}
		w, s := start(t, setup)
		w.Model.Play(at.Use("read_image", `{"path":"dot.png"}`))
		const prompt = `{"sessionId":%q,"prompt":[{"type":"text","text":"compare "},{"type":"resource_link","name":"a.go","uri":"file:///a.go"},
			{"type":"resource","resource":{"uri":"file:///b.go","text":"package b"}},{"type":"image","mimeType":"image/jpeg","data":%q}]}`
		send := func() at.Exchange {
			return s.Call("session/prompt", strings.ReplaceAll(prompt, "\n", ""), s.ID, base64.StdEncoding.EncodeToString([]byte(pixel())))
		}
		equal(t, send().Stop(), "end_turn")
		messages := w.Last().Messages
		at.Contains(t, messages[0].Text, "compare [@a.go](file:///a.go)", "package b")
		equal(t, [2]int{messages[0].Images, messages[2].Images}, [2]int{1, 1})
		_, replay := w.Editor("").Load(s.ID)
		at.Contains(t, replay.Wire(), `"type":"resource_link"`, `"text":"package b"`, `"mimeType":"image/png"`)

		// An image that the vendor refuses must not fail every later request.
		w.Model.Play(at.Reply{Status: 400, Text: list{"this model cannot see"}})
		at.Contains(t, send().Wire(), "this model cannot see", "taken back")
		s.Prompt("plain")
		equal(t, w.Last().Messages[4].Images, 0)
	})
}

func TestClientSystemPromptAndFolders(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"../lib/x": ""}})
	e := w.Editor("")
	for mode, keepsOwn := range map[string]bool{"append": true, "override": false} {
		var created struct{ SessionID string }
		_ = json.Unmarshal(e.Must("session/new", `{"cwd":%q,"additionalDirectories":[%q],"mcpServers":[],"systemPrompt":{"mode":%q,"content":[{"type":"text","text":"Be terse."}]}}`,
			w.Dir, w.Path("../lib"), mode).Result, &created)
		turn := at.Session{Editor: e, ID: created.SessionID}.Prompt("go", write("../lib/"+mode, "ok"))
		at.Contains(t, w.Last().System, "Be terse.", w.Path("../lib"))
		equal(t, strings.Contains(w.Last().System, "You are sven"), keepsOwn)
		equal(t, len(turn.Questions()), 0)
		w.WantFiles(files{"../lib/" + mode: "ok"})
	}
	at.Contains(t, e.Must("session/list", `{}`).Line, `"additionalDirectories":[`)
}

func TestWhatTheEditorIsShown(t *testing.T) {
	const todos = `{"action":"set","todos":[{"id":"1","content":"Read","status":"in_progress"},{"id":"2","content":"Drop","status":"cancelled"}]}`
	check(t, map[string]at.Scenario{
		"usage": {Wire: list{`"sessionUpdate":"usage_update"`, `"size":200000`}},
		"plan": {
			Model:   replies{at.Use("todo", todos), at.Use("todo", `{"action":"update","todos":[{"id":"1","status":"completed"}]}`), at.Use("todo", `{}`)},
			Results: list{"1 [in_progress] Read", "1 [completed] Read", "2 [cancelled] Drop"},
			Wire:    list{`"entries":[{"content":"Read","priority":"medium","status":"completed"}]`},
		},
		"live terminal": {
			Capabilities: `{"_meta":{"terminal_output":true}}`,
			Model:        replies{at.Shell("echo héllo; exit 3")}, Results: list{"![exit 3]"},
			Wire: list{`"terminal_info":{"terminal_id":`, `"type":"terminal"`, `"terminal_output":{`, `"data":"héllo\n"`, `"exit_code":3`},
		},
		"terminal deltas": {
			Capabilities: `{"_meta":{"terminal_output_delta":true}}`,
			Model:        replies{at.Shell("echo hi")}, Results: list{"hi"}, Wire: list{`"terminal_output_delta":{`},
		},
		"no terminal": {Model: replies{at.Shell("expr 6 + 36")}, Results: list{"42"}, Wire: list{"42"}, Hidden: list{"terminal_"}},
		"notices": {
			Setup: at.Setup{Config: "agnet: {}"}, Capabilities: `{"session":{"notices":{}}}`,
			Wire: list{`"sessionUpdate":"notice"`, "agnet"}, Hidden: list{"**sven:**"},
		},
		"diff without a write capability": {
			Setup: at.Setup{Files: files{"f": "a\nb\n"}}, Model: replies{edit("f", "b", "c")}, Results: list{""},
			Wire: list{`"oldText":"a\nb\n","newText":"a\nc\n"`, `"line":2`}, Want: files{"f": "a\nc\n"},
		},
		"a large file's diff is an excerpt": {
			Setup: at.Setup{Files: files{"f": "far away\n" + strings.Repeat("filler\n", 20000) + "old\n"}},
			Model: replies{edit("f", "old", "new")}, Results: list{""}, Wire: list{`filler\nnew\n`}, Hidden: list{"far away"},
		},
		"a question with no form": {
			Model: replies{at.Use("ask_question", `{"questions":[{"prompt":"Which?","options":["a","b"]}]}`)}, Results: list{"No form"},
		},
	})
}

func TestQuestionsAsAForm(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	s := w.Editor(`{"elicitation":{"form":{}}}`).NewSession()
	ask := at.Use("ask_question", `{"questions":[{"prompt":"Which?","options":["a","b"]},{"prompt":"And?","options":["c","d"],"allow_multiple":true}]}`)
	for answer, want := range map[string]string{
		`{"action":"accept","content":{"q1_other":"neither","q2":["c","d"]}}`: "Which?\nAnswer: neither\n\nAnd?\nAnswer: c; d",
		`{"action":"decline"}`: "The user chose not to answer.",
		`{"action":"cancel"}`:  "the question was dismissed",
	} {
		s.Handle("elicitation/create", func(at.Frame) string { return answer })
		s.Prompt("go", ask)
		equal(t, lastResult(w), want)
	}
}

func TestDiffsAreShownBeforeAnyWrite(t *testing.T) {
	w, s := start(t, at.Setup{Files: files{"old": "1\n"}})
	s.Set("ask_before_edits", "true")
	var onDisk list
	s.Handle("session/request_permission", func(at.Frame) string {
		onDisk = append(onDisk, w.Read("old")+w.Read("new"))
		return at.Chosen("once")
	})
	questions := s.Prompt("go", edit("old", "1", "2"), write("new", "3\n")).Questions()
	at.Contains(t, questions[0], fmt.Sprintf(`{"type":"diff","path":%q,"oldText":"1\n","newText":"2\n"}`, w.Path("old")))
	at.Contains(t, questions[1], fmt.Sprintf(`{"type":"diff","path":%q,"newText":"3\n"}`, w.Path("new")))
	equal(t, fmt.Sprint(onDisk), fmt.Sprint(list{"1\n" + at.Absent, "2\n" + at.Absent}))
}

// withBuffers opens an editor that holds text for one file, and never saves it.
func withBuffers(w *at.World, text string) at.Session {
	s := w.Editor(`{"fs":{"readTextFile":true,"writeTextFile":true}}`).NewSession()
	s.Handle("fs/read_text_file", func(at.Frame) string { return at.JSON(files{"content": text}) })
	s.Handle("fs/write_text_file", func(frame at.Frame) string {
		var params struct{ Content string }
		_ = json.Unmarshal(frame.Params, &params)
		text = params.Content
		return "null"
	})
	return s
}

func TestUnsavedBuffer(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"f": "x=1"}})
	s := withBuffers(w, "x=1\ny=2")
	at.Contains(t, s.Prompt("go", edit("f", "x=1", "x=3")).Requests("fs/write_text_file")[0], `"content":"x=3\ny=2"`)
	at.Contains(t, s.Prompt("/undo").Requests("fs/write_text_file")[0], `"content":"x=1\ny=2"`)
	w.WantFiles(files{"f": "x=1"})
}

func TestEditorThatOnlyWrites(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"f": "a b"}})
	s := w.Editor(`{"fs":{"writeTextFile":true}}`).NewSession()
	s.Handle("fs/write_text_file", func(at.Frame) string { return "null" })
	written := func(text string, replies ...at.Reply) string {
		return s.Prompt(text, replies...).Requests("fs/write_text_file")[0]
	}
	at.Contains(t, written("go", edit("f", "a", "A")), `"content":"A b"`)
	at.Contains(t, written("go", edit("f", "b", "B")), `"content":"A B"`)
	at.Contains(t, written("/undo"), `"content":"A b"`)
	w.Write("f", "A b saved")
	at.Contains(t, written("go", edit("f", "b", "C")), `"content":"A C saved"`)
}

func TestStaleBuffer(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"f": "old\n"}, Config: noApprovals})
	turn := withBuffers(w, "old\n").Prompt("go", read("f"), at.Shell("echo new >> f"), edit("f", "old", "edited"))
	at.Contains(t, turn.Requests("fs/write_text_file")[0], `"content":"edited\nnew\n"`)
}

func TestOnlyFramesOnStandardOutput(t *testing.T) {
	w, s := at.Check(t, at.Scenario{ // the editor fails the test on any other line
		Setup: at.Setup{Config: "colour: red\nhooks: {before_tool: ['echo noise; echo more >&2'], turn_end: ['echo noise']}"},
		Flags: list{"-vv"}, Model: replies{at.Shell("echo out")}, Results: list{"noise"}, Wire: list{"colour"},
	})
	at.Contains(t, s.Close().Stderr, "DEBUG")
	entries, _ := os.ReadDir(w.Dir)
	equal(t, len(entries), 0) // sven writes nothing into a project unasked
}

func TestSvenEndsAlthoughItsClientStoppedReading(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals})
	s := w.Editor(`{"fs":{"readTextFile":true}}`).NewSession()
	resume := make(chan struct{})
	defer close(resume)
	// The editor reads nothing while a handler of its own runs.
	s.Handle("fs/read_text_file", func(frame at.Frame) string {
		s.Send(`{"jsonrpc":"2.0","id":%s,"result":{"content":""}}`, frame.ID)
		<-resume
		return ""
	})
	flood := after(func() { w.Write("flooding", "1") }, at.Say(words(200_000)))
	w.Model.Play(at.Shell("sleep 600 & echo $! > pid"), read("pid"), flood)
	s.Begin("go")
	pidIn(w, "flooding")
	w.Eventually("the flood to be sent", func() bool { return !w.Last().Answered.IsZero() })
	_ = s.Process.Signal(syscall.SIGTERM)
	awaitGone(w, pidIn(w, "pid"))
	awaitGone(w, s.Process.Pid)
}
