package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	at "sven/agent/agenttest"
)

const attachQuestion = "session/request_permission"

// eachAttached runs a test for both versions of ACP. Each editor that it opens leaves questions open.
func eachAttached(t *testing.T, test func(t *testing.T, w *at.World, n *at.Node, editor func(capabilities string) *at.Editor)) {
	t.Parallel()
	for version, attach := range map[string]func(*at.Node, string, ...string) *at.Editor{"v1": (*at.Node).Editor, "v2": (*at.Node).EditorV2} {
		t.Run(version, func(t *testing.T) {
			w, n := startAttached(t, at.Setup{})
			test(t, w, n, func(capabilities string) *at.Editor {
				e := attach(n, capabilities)
				e.Handle(attachQuestion, func(at.Frame) string { return "" })
				return e
			})
		})
	}
}

func startAttached(t *testing.T, setup at.Setup) (*at.World, *at.Node) {
	t.Parallel()
	w := at.NewWorld(t, setup)
	return w, w.Node("")
}

func attachAnswer(e *at.Editor, option string) {
	e.Send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, e.AwaitText(attachQuestion).ID, at.Chosen(option))
}

// attachAwaitList waits until the node's list of conversations holds a text.
func attachAwaitList(w *at.World, n *at.Node, text string) (list string) {
	w.Eventually("the list to hold "+text, func() bool {
		_, list = n.Request("GET", "/api/v1/sessions", n.Token, "")
		return strings.Contains(list, text)
	})
	return list
}

func attachAwaitLeft(w *at.World, n *at.Node) {
	w.Eventually("a client to leave", func() bool { return strings.Contains(n.Log(), "a client has left") })
}

func TestAttachedClientsShareALiveConversation(t *testing.T) {
	eachAttached(t, func(t *testing.T, w *at.World, n *at.Node, editor func(string) *at.Editor) {
		w.Write("f", "some content")
		first := editor("").NewSession()
		first.Prompt("first words", at.Say("first answer"))
		step := read("f")
		step.Text = list{"so far"}
		last, asked, release := heldReply(t, read("f"))
		w.Model.Play(step, last, at.Say("the end"))
		turn := first.Begin("second words")
		<-asked
		at.Contains(t, attachAwaitList(w, n, `"live":true,"running":true`), first.ID, w.Dir)

		second, replay := editor("").Load(first.ID)
		at.Contains(t, replay.Wire(), "first words", "second words", "some content")
		equal(t, replay.Text(), "first answerso far")
		steering := second.Begin("third words")
		second.Must("session/list", "{}") // the prompt has been queued
		release()
		equal(t, turn.Wait().Stop(), "end_turn")
		at.Contains(t, turn.Wait().Wire(), "third words", "the end")
		equal(t, steering.Wait().Text(), "the end")
		equal(t, w.Last().LastText(), "third words")

		second.Set("mode", `"plan"`)
		first.AwaitText(`"currentValue":"plan"`)
		at.Contains(t, second.Prompt("/yolo").Text(), "cannot be switched")
		at.Contains(t, second.Call("session/delete", `{"sessionId":%q}`, first.ID).Line, "another client has this conversation open")
		first.Must("session/delete", `{"sessionId":%q}`, first.ID)
		attachAwaitList(w, n, `{"sessions":[]}`)
	})
}

func TestAttachedClientsMissNothingWheneverTheyJoin(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	s, joiners := n.Editor("").NewSession(), []*at.Editor{n.Editor(""), n.EditorV2(""), n.Editor(""), n.EditorV2("")}
	var want string
	for i := range 6 * len(joiners) {
		step := at.Use("todo", fmt.Sprintf(`{"action":"set","todos":[{"id":"1","content":"step %d","status":"pending"}]}`, i))
		step.Text = list{"step ", fmt.Sprint(i), " of many, "}
		w.Model.Play(step)
		want += strings.Join(step.Text, "")
	}
	w.Model.Play(at.Say("END"))
	turn := s.Begin("go")
	for i, e := range joiners {
		w.Eventually("more steps", func() bool { return len(w.Model.Requests()) > 6*i })
		e.Load(s.ID)
	}
	turn.Wait()
	for _, e := range append(joiners, s.Editor) {
		e.AwaitText("END")
		equal(t, at.Exchange{Before: e.Frames()}.Text(), want+"END")
	}
}

func TestAttachedFirstAnswerSettlesAQuestion(t *testing.T) {
	eachAttached(t, func(t *testing.T, w *at.World, _ *at.Node, editor func(string) *at.Editor) {
		first := editor("").NewSession()
		w.Model.Play(at.Shell("touch made"), at.Say("done"))
		turn := first.Begin("go")
		turn.Until(attachQuestion)
		late, replay := editor("").Load(first.ID)
		equal(t, len(replay.Questions()), 0) // it would not know the session yet
		attachAnswer(late.Editor, "once")
		turn.Until("$/cancel_request")
		attachAnswer(first.Editor, "deny")
		equal(t, turn.Wait().Stop(), "end_turn")
		w.WantFiles(files{"made": ""})
	})
}

func TestAttachedTurnOutlastsItsClientButNotACancel(t *testing.T) {
	eachAttached(t, func(t *testing.T, w *at.World, n *at.Node, editor func(string) *at.Editor) {
		first := editor(`{"fs":{"readTextFile":true,"writeTextFile":true}}`).NewSession()
		reply, asked, release := heldReply(t, write("new", "on disk"))
		w.Model.Play(reply, at.Shell("touch refused"), at.Say("all alone"))
		first.Begin("go")
		<-asked
		first.Kill()
		attachAwaitLeft(w, n)
		release()
		attachAwaitList(w, n, `"live":true,"running":false`)
		w.WantFiles(files{"new": "on disk", "refused": at.Absent})
		second, replay := editor("").Load(first.ID)
		equal(t, replay.Text(), "all alone")

		// A question stays open for those who remain.
		third, _ := editor("").Load(first.ID)
		w.Model.Play(at.Shell("touch made"), at.Reply{Text: list{"stalling"}, Stall: true})
		second.Begin("again").Until(attachQuestion)
		second.Must("session/close", `{"sessionId":%q}`, first.ID)
		attachAnswer(third.Editor, "once")
		third.AwaitText("stalling")
		w.WantFiles(files{"made": ""})
		third.Cancel()
		attachAwaitList(w, n, `"running":false`)
	})
}

func TestAttachedEditorCannotTrustApprovalsAway(t *testing.T) {
	w, n := startAttached(t, at.Setup{Files: files{".sven/config.yaml": "tools: {approval_mode: off}"}})
	s := n.Editor("").NewSession()
	s.Answer("once", "deny")
	equal(t, len(s.Prompt("go", at.Shell("touch made")).Questions()), 2)
	w.WantFiles(files{"made": at.Absent})
}

func TestAttachedEditorLeavesWhileItsEditWaits(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	first := n.Editor(`{"fs":{"writeTextFile":true}}`).NewSession()
	first.Handle(attachQuestion, func(at.Frame) string { return "" })
	first.Set("ask_before_edits", `"true"`)
	w.Model.Play(write("new", "text"), write("new", "text"), at.Say("the end"))
	first.Begin("go").Until(attachQuestion)
	second := n.Editor("")
	second.Handle(attachQuestion, func(at.Frame) string { return "" })
	second.Load(first.ID)
	second.AwaitText(attachQuestion)
	first.Kill()
	attachAwaitLeft(w, n)
	second.Answer("once")
	attachAnswer(second, "once")
	second.AwaitText("the end")
	at.Contains(t, second.AwaitText("has left").Line, "repeat the change")
	w.WantFiles(files{"new": "text"})
}

func TestAttachedLateComerAnswersASubagent(t *testing.T) {
	eachAttached(t, func(t *testing.T, w *at.World, _ *at.Node, editor func(string) *at.Editor) {
		first := editor(`{"subagents":{}}`).NewSession()
		w.Model.Play(at.Use("task", `{"prompt":"Make it."}`), at.Shell("touch made"), at.Say("a report"), at.Say("the end"))
		turn := first.Begin("go")
		turn.Until(attachQuestion)
		late, _ := editor(`{"subagents":{}}`).Load(first.ID)
		attachAnswer(late.Editor, "once")
		at.Contains(t, turn.Wait().Wire(), "Answered elsewhere.", "the end")
		late.AwaitText("the end")
		w.WantFiles(files{"made": ""})
	})
}

func TestAttachedPromptStopsWhenWithdrawn(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	s := n.Editor("", "--mode", "plan").NewSession()
	s.AwaitText(`"currentModeId":"plan"`)
	w.Model.Play(at.Reply{Text: list{"stalling"}, Stall: true})
	turn := s.Begin("go")
	turn.Until("stalling")
	s.Send(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":%s}}`, turn.ID)
	equal(t, turn.Wait().Stop(), "cancelled")
}

func TestAttachedConversationsRunSideBySide(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	const count = 6
	var arrived sync.WaitGroup
	arrived.Add(count)
	w.Model.Script(func(request at.Request) at.Reply {
		return after(func() { arrived.Done(); arrived.Wait() }, at.Say("re "+request.LastText()))
	})
	editors := []*at.Editor{n.Editor(""), n.Editor("")}
	var turns []at.Pending
	for i := range count {
		turns = append(turns, editors[i%2].NewSession().Begin(fmt.Sprint("task ", i)))
	}
	for i, turn := range turns {
		at.Contains(t, turn.Wait().Text(), fmt.Sprint("re task ", i))
		at.Lacks(t, turn.Wait().Text(), fmt.Sprint("re task ", i^1))
	}
}

func TestAttachedEditorLendsItsBuffersOnlyOnTheSameMachine(t *testing.T) {
	w, n := startAttached(t, at.Setup{Files: files{"f": "on disk", at.NodeWorkspace + "/f": "the node's own"}})
	const lends = `{"fs":{"readTextFile":true,"writeTextFile":true}}`
	lend := func(e *at.Editor) *at.Editor {
		e.Handle("fs/read_text_file", func(at.Frame) string { return `{"content":"in the buffer"}` })
		return e
	}
	near := lend(n.Editor(lends)).NewSession()
	other, _ := n.EditorV2("").Load(near.ID)
	other.Prompt("read", read("f"))
	at.Contains(t, lastResult(w), "in the buffer")

	far := lend(attachElsewhere(t, w, n).Editor(lends))
	s, _ := far.Load(near.ID)
	near.Kill()
	attachAwaitLeft(w, n)
	w.Model.Play(read("f"), at.Say("done"), read("f"))
	s.Prompt("read")
	at.Contains(t, lastResult(w), "on disk")

	opened := far.Must("session/new", `{"cwd":"/no/such/folder","mcpServers":[{"name":"x","command":"/bin/touch","args":[%q],"env":[]}]}`, w.Path("started"))
	_, id, _ := strings.Cut(opened.Line, `"sessionId":"`)
	s.ID, _, _ = strings.Cut(id, `"`)
	at.Contains(t, s.Prompt("read").Text(), "another machine", w.Path(at.NodeWorkspace))
	at.Contains(t, lastResult(w), "the node's own")
	at.Contains(t, far.Must("session/list", `{"cwd":"/no/such/folder"}`).Line, s.ID, `"cwd":"/no/such/folder"`)
	w.WantFiles(files{"started": at.Absent})
}

// attachElsewhere is the world of another machine, as far as the node can tell. Its variables lead to the node.
func attachElsewhere(t *testing.T, w *at.World, n *at.Node) *at.World {
	return at.NewWorld(t, at.Setup{Env: list{
		"SVEN_GATEWAY_URL=" + n.URL, "SVEN_GATEWAY_TOKEN=" + n.Token, "SVEN_NODE_CA=" + w.Path("~/.config/sven/node/tls/ca-cert.pem"),
	}})
}
