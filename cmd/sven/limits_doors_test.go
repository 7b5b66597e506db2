//go:build limits

package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

// sendSized sends a request of n bytes, padded in place of the % in its parameters. It returns the answer or the refusal.
func sendSized(e *at.Editor, n int, method, params, filler string) string {
	start, end, _ := strings.Cut(`{"jsonrpc":"2.0","id":"large","method":"`+method+`","params":`+params+"}", "%")
	e.Send("%s", sized(start, filler, end)(n))
	return e.Await(0, func(f at.Frame) bool { return string(f.ID) == `"large"` || f.Error != nil }).Line
}

func TestLimitAMessageOf32MiB(t *testing.T) {
	const refusal = "over the limit of 32 MiB; send less"
	// A line's limit leaves room for a CR, and the test's framer counts the line feed.
	tryEdges(t, map[string]edge{
		"ACP": {32<<20 + 1, func(w trial, n int) string {
			w.Write(".sven.yaml", "model: {max_tokens: 20000000}")
			s := w.Editor("").NewSession()
			answer := sendSized(s.Editor, n, "session/prompt", `{"sessionId":"`+s.ID+`","prompt":[{"type":"text","text":"% the end"}]}`, "word ")
			equal(t, s.Prompt("more").Stop(), "end_turn")
			equal(t, len(w.Last().Messages[0].Text) > n-200, strings.Contains(answer, "end_turn"))
			return answer
		}, "end_turn", refusal},
		"MCP": {32<<20 + 1, func(w trial, n int) string {
			h := w.Host(at.OldEra, "")
			answer := sendSized(h.Editor, n, "tools/call", `{"name":"write_file","arguments":{"path":"f","content":"%"}}`, words(20)+`\n`)
			hostGets(t, h, "list_dir", `{"path":"."}`)
			equal(t, len(w.Read("f")) > 31<<20, strings.Contains(answer, "Created"))
			return answer
		}, "Created", refusal},
		"LSP": {32<<20 - 1, func(w trial, n int) string {
			e := lspJoin(w.t, w.World, "")
			start := `{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"` + e.uri("a.js") + `","languageId":"","version":1,"text":"`
			e.Send("%s", sized(start, `f(1);\n`, `"}}}`)(n))
			answer := e.Await(0, func(f at.Frame) bool { return f.Method == "textDocument/publishDiagnostics" || f.Error != nil }).Line
			e.Must("workspace/symbol", `{"query":"none"}`)
			return answer
		}, "publishDiagnostics", refusal},
	})
}

func TestLimitWhatAnEditorIsShown(t *testing.T) {
	// output gives a command that prints n bytes.
	output := func(w trial, n int) at.Reply {
		w.Configure(noApprovals)
		w.Write("out", sized("first", "x", "last\n")(n))
		return at.Shell("cat out")
	}
	tryEdges(t, map[string]edge{
		"output as text, in KiB": {4, func(w trial, n int) string {
			output(w, n<<10)
			w.Model.Play(at.Shell("cat out; sleep 600"))
			s := w.Editor("").NewSession()
			shown := s.Begin("go").Until("xlast").Line
			s.Cancel()
			return fmt.Sprint("whole: ", strings.Contains(shown, "firstx"))
		}, "whole: true", "whole: false"},
		"a terminal, in steps of 256 KiB": {4, func(w trial, n int) string {
			command := output(w, n<<18)
			shown := terminalShown(w.t, w.EditorV2("").NewSession().Prompt("go", command))
			return fmt.Sprint("whole: ", strings.Contains(shown, w.Read("out")))
		}, "whole: true", "whole: false"},
		"a changed file": {64 << 10, func(w trial, n int) string {
			w.Write("f", sized("far away\n", "filler\n", "\nold\n")(n))
			return fmt.Sprint("whole: ", strings.Contains(w.Editor("").NewSession().Prompt("go", edit("f", "old", "new")).Wire(), "far away"))
		}, "whole: true", "whole: false"},
		"buffers in a search": {32, func(w trial, n int) string {
			var reads replies
			for i := range n {
				w.Write(fmt.Sprint("f", i), "saved")
				reads = append(reads, read(fmt.Sprint("f", i)))
			}
			withBuffers(w.World, "typed").Prompt("go", append(reads, at.Use("grep", `{"pattern":"typed"}`))...)
			return fmt.Sprint(n-strings.Count(lastResult(w.World), "typed"), " missed")
		}, "0 missed", "1 missed"},
	})
}

func TestLimitChoicesThatAreOffered(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Env: list{"OPENROUTER_API_KEY=unused"}})
	offered := w.Editor("").Must("session/new", `{"cwd":%q,"mcpServers":[]}`, w.Dir).Line
	equal(t, strings.Count(offered, `"value":"openrouter/`), 21) // with its usual model

	equal(t, w.Run(counted("", "topic @.\n/new\n", "")(31), "chat", "-M", "mock").Code, 0)
	chats := w.Run("", "completions", "__complete", "chats", "show", "").Stdout
	equal(t, strings.Count(chats, "topic"), 30)
	at.Lacks(t, chats, "topic 1.")
}

func TestLimitTheLanguageServer(t *testing.T) {
	// Most tokens are in a comment, or the parser's deadline would pass on a busy machine.
	source := func(n int) string { return "function f(){}\n//" + strings.Repeat(" a", n-9) + "\n(" }
	checked := func(text func(int) string) func(trial, int) string {
		return func(w trial, n int) string {
			e := lspJoin(w.t, w.World, "")
			e.open("a.js", text(n))
			return "marks: " + e.marks("a.js") + "."
		}
	}
	tryEdges(t, map[string]edge{
		"bytes checked":  {4 << 20, checked(sized("", "// "+strings.Repeat("x", 76)+"\n", "\n(")), "syntax", "marks: ."},
		"tokens checked": {800_000, checked(source), "syntax", "marks: ."},
		"tokens with symbols": {400_000, func(w trial, n int) string {
			e := lspJoin(w.t, w.World, "")
			e.open("a.js", source(n))
			return fmt.Sprint("found: ", strings.Contains(e.Must("textDocument/documentSymbol", `{"textDocument":{"uri":%q}}`, e.uri("a.js")).Line, `"name":"f"`))
		}, "found: true", "found: false"},
		"symbols": {200, func(w trial, n int) string {
			w.Write("a.go", counted("package a\n", "func Item@() {}\n", "")(n))
			return fmt.Sprint(n-strings.Count(lspJoin(w.t, w.World, "").Must("workspace/symbol", `{"query":"item"}`).Line, `"name":"Item`), " left out")
		}, "0 left out", "1 left out"},
	})
}

func TestLimitTheMCPServer(t *testing.T) {
	tryEdges(t, map[string]edge{
		"questions that wait": {256, func(w trial, n int) (last string) {
			h := w.Host(at.NewEra, hostWithForms)
			for i := range n {
				last = h.Result(h.Begin("write_file", write(fmt.Sprint(".vscode/", i), "x").Calls[0].Args)).Line
			}
			hostGets(t, h, "list_dir", `{"path":"."}`)
			return last
		}, "input_required", "256 calls already wait"},
		"a task's answer": {100 << 10, func(w trial, n int) string {
			answer := sized("first ", "word ", " last")(n)
			w.Model.Play(at.Say(answer))
			data := string(hostGets(t, w.Host(at.OldEra, ""), "sven_task", `{"prompt":"go"}`, "first", "handle").Data)
			return fmt.Sprint("whole: ", strings.Contains(data, answer))
		}, "whole: true", "whole: false"},
	})
}

func TestLimitFourTasksKeepTheirCommands(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals})
	h := w.Host(at.OldEra, "")
	var pids []int
	for i := range 5 {
		w.Model.Play(at.Use("shell", fmt.Sprintf(`{"command":"echo $$ >pid%d; exec sleep 600","background":true}`, i)), at.Say("Started."))
		hostGets(t, h, "sven_task", `{"prompt":"go"}`, "Started.")
		pids = append(pids, pidIn(w, fmt.Sprint("pid", i)))
		for _, pid := range pids[max(0, i-3):] {
			equal(t, syscall.Kill(pid, 0), nil)
		}
	}
	awaitGone(w, pids[0])
}

func TestLimitProgressOfAHostsCall(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals, Files: files{"out": strings.Repeat("§", 50_000) + "last\n"}})
	h := w.Host(at.OldEra, "")
	call := h.Begin("shell", `{"command":"cat out; sleep 600"}`)
	shown := call.Until("last")
	h.Await(0, func(f at.Frame) bool { return f.Method == "notifications/progress" && f.At.After(shown.At) }) // the sign of life
	for _, line := range call.SoFar().Requests("notifications/progress") {
		equal(t, strings.Count(line, "§") <= 1000, true)
	}
}
