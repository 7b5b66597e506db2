//go:build limits

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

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

// crowd holds up all who come until it is full and a while has passed, in which one too many would have come.
type crowd struct {
	most    int32
	present atomic.Int32
	full    chan struct{}
}

func (c *crowd) join(t *testing.T) {
	switch present := c.present.Add(1); {
	case present > c.most:
		t.Errorf("%d run at once, and the limit is %d", present, c.most)
	case present == c.most:
		select {
		case <-c.full:
		default:
			time.Sleep(time.Second)
			close(c.full)
		}
	}
	select {
	case <-c.full:
	case <-t.Context().Done():
	}
	c.present.Add(-1)
}

func TestLimitWorkSideBySide(t *testing.T) {
	t.Parallel()
	crowded := func(most int32) *at.World {
		w, c := at.NewWorld(t, at.Setup{Unchecked: true}), &crowd{most: most, full: make(chan struct{})}
		w.Model.Script(func(r at.Request) at.Reply {
			if len(r.Messages) == 1 {
				c.join(t)
			}
			return at.Say("reported")
		})
		return w
	}
	w := crowded(8)
	var tasks replies
	for i := range 12 {
		tasks = append(tasks, delegation(fmt.Sprint("job ", i)))
	}
	w.Editor("").NewSession().Prompt("go", together(tasks...))
	equal(t, strings.Count(fmt.Sprint(w.Last().Results()), "reported"), 12)

	h := crowded(32).Host(at.OldEra, "")
	var calls []at.Pending
	for range 40 {
		calls = append(calls, h.Begin("sven_task", `{"prompt":"go","mode":"research"}`))
	}
	for _, call := range calls {
		at.Contains(t, h.Result(call).Text(), "reported")
	}
}

func TestLimitResultsBehindASlowLine(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	held, release := context.WithCancel(t.Context())
	defer release()
	w.Model.Script(func(r at.Request) at.Reply {
		if r.LastText() == "line 1" {
			<-held.Done()
		}
		return at.Say(strings.Repeat("x", 1<<20) + r.LastText())
	})
	cmd := w.Command(at.Binary, "map", "--concurrency", "2", "{}")
	cmd.Stdin = strings.NewReader(counted("", "line @\n", "")(12))
	wait := w.Start(cmd)
	awaitModel(w, 9)
	time.Sleep(2 * time.Second) // in which a tenth would come
	equal(t, len(w.Model.Requests()), 9)
	release()
	equal(t, strings.Count(wait().Stdout, "xline "), 12)
}

func TestLimitRetries(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply              at.Reply
		failures, requests int
		want               string
	}{
		"a failing server":  {at.Reply{Status: 500}, 6, 6, "500"},
		"a long delay":      {at.Reply{Status: 429, Header: files{"Retry-After": "121"}}, 1, 1, "2m1s"},
		"the longest delay": {at.Reply{Status: 429, Header: files{"Retry-After": "120"}}, 1, 2, "Back."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{})
			w.Model.Play(slices.Repeat(replies{c.reply}, c.failures)...)
			w.Model.Play(at.Say("Back."))
			out := w.Run("", "go")
			at.Contains(t, out.Stdout+out.Stderr, c.want)
			equal(t, len(w.Model.Requests()), c.requests)
		})
	}
}

func TestLimitHooks(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"sleep 600": "did not finish in 1m0s", "yes | head -c 500000000; exit 7": "status 7"} {
		w := at.NewWorld(t, at.Setup{Config: fmt.Sprintf("hooks: {before_tool: [%q]}", command)})
		w.Model.Play(write("f", "x"))
		w.Run("", "go")
		at.Contains(t, lastResult(w), want)
		w.WantFiles(files{"f": at.Absent})
	}
}

func TestLimitTheDoctorsTime(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "mcp_servers:" + mcpProgram("m", "silent", ", timeout_secs: 600")})
	at.Contains(t, nodeSays(t, w, 1, "doctor", "mcp", "config"), "15", "ok ")
}

func TestLimitLogsAreRotatedAndPruned(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	rotated := func() (count int) {
		entries, _ := os.ReadDir(w.Path(logFolder))
		return strings.Count(fmt.Sprint(entries), "agent-")
	}
	for i, size := range []int{5<<20 - 5000, 5 << 20, 5 << 20, 5 << 20, 5 << 20} {
		w.Write(agentLog, sized("", "earlier\n", "\n")(size))
		chatsOutput(t, w, "hi")
		equal(t, rotated(), min(i, 3))
	}
	equal(t, strings.Count(chatsOutput(t, w, "logs"), "\n"), 50)
	equal(t, strings.Count(chatsOutput(t, w, "logs", "-n", "9999999"), "earlier") > 15<<20/8-10, true)
}
