package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/neovim/go-client/msgpack/rpc"

	at "sven/agent/agenttest"
)

func attachedID(w *at.World, n *at.Node) string {
	_, id, _ := strings.Cut(attachAwaitList(w, n, `"id":"`), `"id":"`)
	id, _, _ = strings.Cut(id, `"`)
	return id
}

func TestAttachedMCPHost(t *testing.T) {
	w, n := startAttached(t, at.Setup{Files: files{"f": "in the project", at.NodeWorkspace + "/f": "the node's own"}})
	for _, era := range (list{at.OldEra, at.NewEra}) {
		host := w.Host(era, "", n.Flags("--tools", "read_file,write_file", "--mode", "plan")...)
		at.Lacks(t, host.Must("tools/list", "{%s}", host.Meta()).Line, `"name":"shell"`)
		at.Contains(t, host.Use("read_file", `{"path":"f"}`).Text(), "in the project")
		equal(t, host.Use("write_file", `{"path":"g","content":"x"}`).IsError, true)
	}
	at.Contains(t, w.LaunchMCP(n.Flags("--tools", "nothing")...).Call("ping", "{}").Line, "there is no tool")
	script := w.Run(`{"jsonrpc":"2.0","id":1,"method":"ping"}`, append(list{"mcp", "serve"}, n.Flags()...)...)
	at.Contains(t, script.Stdout, `"result"`)

	far := attachElsewhere(t, w, n).Host(at.OldEra, `{"roots":{}}`)
	far.On("roots/list", func(string) string { return `{"roots":[{"uri":"file:///no/such/folder"}]}` })
	at.Contains(t, far.Use("read_file", `{"path":"f"}`).Text(), "the node's own", "another machine")
}

func TestAttachedMCPTaskIsShared(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	host := w.Host(at.OldEra, `{"elicitation":{}}`, n.Flags()...)
	host.Handle("elicitation/create", func(at.Frame) string { return "" })
	w.Model.Play(at.Reply{Text: list{"stalling"}, Stall: true})
	task := host.Begin("sven_task", `{"prompt":"go"}`)
	task.Until("stalling")
	host.Withdraw(task)
	attachAwaitList(w, n, `"running":false`)

	reply, asked, release := heldReply(t, at.Say("without the host"))
	w.Model.Play(at.Shell("touch made"), reply)
	id := attachedID(w, n)
	host.Begin("sven_task", at.JSON(files{"prompt": "again", "handle": id})).Until("elicitation/create")
	editor := n.Editor("")
	editor.Answer("once")
	editor.Load(id)
	host.AwaitText("notifications/cancelled")
	<-asked
	host.Kill()
	attachAwaitLeft(w, n)
	release()
	editor.AwaitText("without the host")
	w.WantFiles(files{"made": ""})
}

func attachStandInVim(t *testing.T, w *at.World, id string, args ...string) (v *standInVim, quit func() at.Output) {
	v = &standInVim{World: w, t: t, pages: map[int][]vimPiece{}}
	cmd := w.Command(at.Binary, append(list{"nvim"}, args...)...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	wait := w.Start(cmd)
	v.endpoint, _ = rpc.NewEndpoint(out, in, in)
	if err := v.endpoint.Register("nvim_exec_lua", v.execLua); err != nil {
		t.Fatal(err)
	}
	go func() { _ = v.endpoint.Serve() }()
	v.notify("open", id, "")
	return v, func() at.Output { _ = in.Close(); return wait() }
}

func TestAttachedNeovimSharesAConversation(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	s := n.EditorV2("").NewSession()
	s.Handle(attachQuestion, func(at.Frame) string { return "" })
	s.Prompt("earlier", at.Say("history"))
	w.Model.Play(at.Shell("touch one"), at.Shell("touch two"), at.Say("both ran"))
	turn := s.Begin("from the editor")
	turn.Until(attachQuestion)

	v, quit := attachStandInVim(t, w, s.ID, n.Flags()...)
	v.key(vimChatPage, " history")
	first := v.key(vimChatPage, "┃ touch one")
	v.until("the other's turn to show", func() bool { return v.status["working"] != nil })
	attachAnswer(s.Editor, "once")
	second := v.key(vimChatPage, "┃ touch two")
	v.until("the first question to go", func() bool {
		return !slices.ContainsFunc(v.pages[vimChatPage], func(p vimPiece) bool { return p.key == first })
	})
	v.notify("answer", second, "once")
	equal(t, turn.Wait().Text(), "both ran")
	v.idleAfter(" both ran")

	reply, asked, release := heldReply(t, write("new", "on disk"))
	w.Model.Play(reply, at.Say("without Neovim"))
	v.notify("send", "", "from Neovim")
	<-asked
	equal(t, quit(), at.Output{})
	attachAwaitLeft(w, n)
	release()
	s.AwaitText("from Neovim")
	s.AwaitText("without Neovim")
	w.WantFiles(files{"one": "", "two": "", "new": "on disk"})
}

func TestAttachedNeovimOnAnotherMachine(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	far := attachElsewhere(t, w, n)
	v, quit := attachStandInVim(t, far, "")
	v.until("the notice", func() bool {
		return slices.ContainsFunc(v.pages[vimChatPage], func(p vimPiece) bool { return strings.Contains(p.text, "another machine") })
	})
	far.Write("f", "x")
	at.Contains(t, v.act("visit", "", "f"), "is on the node's machine")
	equal(t, quit(), at.Output{})
}

func TestNodeExec(t *testing.T) {
	w, n := startAttached(t, at.Setup{Files: files{"f": "x"}})
	w.Env = append(w.Env, "SVEN_NODE_TOKEN="+n.Token)
	for _, c := range []struct {
		args           list
		model          replies
		code           int
		stdout, stderr string
	}{
		{list{"go"}, replies{read("f"), at.Say("an ", "answer")}, 0, "an answer\n", "Read f"},
		{list{"--url", n.SocketURL, "go"}, replies{at.Shell("touch made"), at.Say("no luck\n")}, 3, "no luck\n", "--allow"},
		{list{"--mode", "plan", "go"}, replies{write("made", ""), at.Say("planned")}, 3, "planned\n", "This mode changes nothing"},
		{list{"go"}, replies{{Status: 400, Text: list{"a bad request"}}}, 1, "", "a bad request"},
		{list{"--yolo", "go"}, nil, 2, "", "no effect"},
		{nil, nil, 2, "", "there is no task"},
	} {
		w.Model.Play(c.model...)
		output := w.Run("", append(list{"node", "exec"}, c.args...)...)
		if output.Code != c.code || output.Stdout != c.stdout || !strings.Contains(output.Stderr, c.stderr) {
			t.Errorf("%v gave %+v", c.args, output)
		}
	}
	w.WantFiles(files{"made": at.Absent})

	stall := at.Reply{Text: list{"stalling"}, Stall: true}
	w.Model.Play(at.Shell("touch made"), stall, stall)
	c := chatOn(t, w, w.Command(at.Binary, "node", "exec", "go"))
	c.see("touch made", "Allow once", "means no")
	c.press("y")
	c.see("stalling")
	w.WantFiles(files{"made": ""})
	c.press(chatCtrlC)
	c.exits(130)
	at.Lacks(t, attachAwaitList(w, n, `"running":false`), `"running":true`)

	c = chatOn(t, w, w.Command(at.Binary, "node", "exec", "go"))
	c.see("stalling")
	n.Kill()
	c.see("the link to the node was lost")
	c.exits(1)
}
