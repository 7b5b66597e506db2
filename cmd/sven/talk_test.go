package main

import (
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	at "sven/agent/agenttest"
)

func sendTo(peer, text string) at.Reply {
	return at.Use("send_message", fmt.Sprintf(`{"peer":%q,"text":%s}`, peer, at.JSON(text)))
}

func waitFrom(peer string) at.Reply {
	return at.Use("wait_for_message", fmt.Sprintf(`{"peer":%q}`, peer))
}

// peerText is the first line of the last message that a model was sent.
func peerText(r at.Request) string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" && strings.Contains(message.Text, "That text is from the peer") {
			return strings.SplitN(message.Text, "\n", 2)[0]
		}
	}
	return ""
}

func echoPeers(n *at.MeshNode) {
	n.Model.Script(func(r at.Request) at.Reply { return at.Say("heard " + peerText(r)) })
}

func storedTalk(n *at.MeshNode) string {
	return n.Run("", "peer", "search", ".", "--limit", "200").Stdout
}

func awaitTalk(n *at.MeshNode, text string) {
	n.Eventually(n.Name+" to store "+text, func() bool { return strings.Contains(storedTalk(n), text) })
}

func talkTool(n *at.MeshNode, args ...string) string {
	return n.Run("", append(list{"tool", "call"}, args...)...).Stdout
}

// awaitRoom posts until there is a path.
func awaitRoom(from, to *at.MeshNode, room string) {
	to.Eventually(to.Name+" to hear "+from.Name, func() bool {
		talkTool(from, "post_to_room", "room="+room, "text=ping")
		return strings.Contains(talkTool(to, "read_room_history", "room="+room), "from "+from.Name+", depth=1: ping")
	})
}

func toolResults(r at.Request) (all string) {
	for _, result := range r.Results() {
		all += result.Text + "\n"
	}
	return all
}

// rawMessage sends a line in a node's name, and returns the receipt.
func rawMessage(t *testing.T, from, to *at.MeshNode, line string) string {
	t.Helper()
	stream, err := from.Reach().Open(t.Context(), to.ID, "/sven/message/1")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	go func() { _, _ = io.WriteString(stream, line+"\n") }() // one that is too large is refused before its end
	var receipt []byte
	for next := make([]byte, 1); err == nil && next[0] != '\n'; receipt = append(receipt, next[0]) {
		_, err = io.ReadFull(stream, next)
	}
	return string(receipt)
}

func TestTalkFromAnEditor(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{Name: "laptop"}, at.Member{Name: "lab"})
	laptop, lab := nodes[0], nodes[1]
	echoPeers(lab)
	s := laptop.World.Editor("{}").NewSession()

	late := waitFrom("lab")
	late.Before = func() { awaitTalk(laptop, "heard /clear") }
	s.Prompt("ask", sendTo("LAB", "/clear"), late, sendTo(lab.ID, "key "+at.Key), waitFrom("lab"), at.Say("done"))
	at.Contains(t, toolResults(laptop.Last()), "Sent to lab. Its agent will answer.", "From lab, ", "heard /clear", "heard key")
	wantAsked(t, laptop, 5) // the replies began no turn
	at.Contains(t, string(lab.Last().Raw), "heard /clear", `from the peer \"laptop\"`)
	at.Lacks(t, string(lab.Last().Raw)+storedTalk(lab), at.Key)

	db, err := sql.Open("sqlite3", "file:"+lab.Path("~/.local/share/sven/sven.db")+"?_pragma=busy_timeout(60000)")
	if err == nil {
		defer db.Close()
		_, err = db.Exec("UPDATE conversations SET updated_at = updated_at - 3601e6")
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Set("mode", `"plan"`)
	lab.Model.Play(at.Use("write_file", `{"path":"f","content":"x"}`), at.Use("search_conversation", `{"pattern":"^/cl"}`))
	s.Prompt("again", sendTo("lab", "an hour later"), waitFrom("lab"),
		at.Use("list_conversations", `{}`), at.Use("wait_for_message", `{"peer":"lab","timeout_secs":1}`), at.Say("done"))
	at.Contains(t, toolResults(laptop.Last()), "heard an hour later", "lab, id "+lab.ID+": 6 messages, 0 unread", "no message came from lab in 1 s")
	at.Contains(t, toolResults(lab.Last()), "refused", "from laptop: /clear")
	at.Lacks(t, string(lab.Last().Raw), "heard /clear")
	lab.WantFiles(files{at.NodeWorkspace + "/f": at.Absent})

	lab.Model.Play(at.Use("write_file", `{"path":"f","content":"x"}`))
	laptop.Run("in agent mode again\n", "peer", "chat", "lab")
	lab.WantFiles(files{at.NodeWorkspace + "/f": "x"})
}

func TestTalkUnderAPeersTerms(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{Name: "laptop"}, at.Member{Name: "lab",
		Setup: at.Setup{Files: files{"~/shared/note": "for the laptop"}},
		Terms: files{"laptop": "mode: research, workspace: ~/shared, budget: {per_run_tokens: 1}"},
	})
	laptop, lab := nodes[0], nodes[1]
	lab.Model.Play(at.Reply{Calls: slices.Concat(at.Use("read_file", `{"path":"note"}`).Calls, at.Use("write_file", `{"path":"f","content":"x"}`).Calls)}, at.Say("within it"))
	at.Contains(t, laptop.Run("one\ntwo\n", "peer", "chat", "lab").Stdout, "(No answer: the agent has reached its budget.)\nwithin it\n")
	at.Contains(t, toolResults(lab.Last()), "for the laptop", "refused")
	if offered := lab.Last().Tools; slices.Contains(offered, "memory") || !slices.Contains(offered, "wait_for_message") {
		t.Errorf("the tools are %v", offered)
	}
}

func TestTalkOutlastsCrashes(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{Name: "laptop"}, at.Member{Name: "lab"})
	laptop, lab := nodes[0], nodes[1]
	lab.Model.Play(at.Reply{Stall: true}, at.Say("at last"))
	const message = `{"id":"m1","trail":{"hops":1},"text":"slow"}`
	at.Contains(t, rawMessage(t, laptop, lab, message), "answering")
	lab.Eventually("the turn to begin", func() bool { return len(lab.Model.Requests()) == 1 })
	lab.Kill()
	at.Contains(t, talkTool(laptop, "send_message", "peer=lab", "text=lost"), "nothing was sent")
	laptop.Kill()
	lab.Node.Start()
	awaitTalk(lab, "(not delivered yet): at last")
	lab.Restart()
	laptop.Node.Start()
	awaitTalk(laptop, "from lab: at last")
	at.Contains(t, rawMessage(t, laptop, lab, message), "answering")

	for line, want := range map[string]string{
		`{"id":"m2","trail":{"hops":4},"text":"deep"}`:                        `"fate":"hop-limit"`,
		`{"id":"m3","trail":{"hops":-9,"chain":["a","b","c"]},"text":"liar"}`: `"fate":"hop-limit"`,
		`{"id":"m4","trail":{"hops":5},"text":"no"}`:                          "which is the limit",
		`{"id":"m5","text":"no","mode":"yolo"}`:                               "malformed",
		`{"id":"m 6","text":"no"}`:                                            "malformed",
		`{"id":"m7","text":" "}`:                                              "empty",
		"\xff{":                                                               "malformed",
		`{"id":"m8","text":"` + strings.Repeat("x", 1<<20) + `"}`:             "too large",
	} {
		at.Contains(t, rawMessage(t, laptop, lab, line), want)
	}
	if stored := storedTalk(lab); strings.Count(stored, "\n") != 4 || strings.Count(storedTalk(laptop), "\n") != 1 {
		t.Errorf("stored are:\n%s\nand:\n%s", stored, storedTalk(laptop))
	}
	wantAsked(t, lab, 2)

	lab.Model.Play(at.Reply{Status: 400, Text: list{"a private detail"}})
	failed := laptop.Run("fail\n", "peer", "chat", "lab")
	equal(t, failed.Code, 1)
	at.Contains(t, failed.Stdout, "No answer: the agent failed")
	at.Lacks(t, failed.Stdout, "private")
}

func TestTalkComesToAnEnd(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{}, at.Member{}, at.Member{})
	// Each agent passes every message on round the ring, and then writes back as often as it is let.
	var turns, ended atomic.Int32
	for i, n := range nodes {
		n.Model.Script(func(r at.Request) at.Reply {
			if r.Messages[len(r.Messages)-1].Results != nil {
				ended.Add(1)
				return at.Say("over")
			}
			turns.Add(1)
			calls := slices.Concat(sendTo(nodes[(i+1)%3].Name, "onward").Calls,
				at.Use("post_to_room", `{"room":"default","text":"shallow","in_reply_to_depth":-5}`).Calls,
				at.Use("search_conversation", fmt.Sprintf(`{"pattern":".","peer":%q}`, nodes[(i+1)%3].Name)).Calls)
			for range 4 {
				calls = append(calls, sendTo(nodes[(i+2)%3].Name, "back").Calls...)
			}
			return at.Reply{Calls: calls}
		})
	}
	awaitRoom(nodes[0], nodes[1], "default")
	talkTool(nodes[0], "send_message", "peer=node1", "text=begin")
	for _, n := range nodes {
		awaitTalk(n, "from "+nodes[(slices.Index(nodes, n)+1)%3].Name+": over")
	}
	if turns.Load() != 3 || ended.Load() != 3 {
		t.Errorf("%d turns began and %d ended, want 3", turns.Load(), ended.Load())
	}
	at.Contains(t, toolResults(nodes[0].Last()), "It will not be answered: this exchange has reached the limit of 4 hops",
		"may send 5 messages and posts", "cannot read the messages of another")
	at.Contains(t, talkTool(nodes[0], "read_room_history", "room=default"), "from this node, depth=4: shallow")
}

func TestTalkWithAPeerFoundByRelay(t *testing.T) {
	t.Parallel()
	pair := []*at.MeshNode{at.NewMeshNode(t, "home", at.Setup{}), at.NewMeshNode(t, "work", at.Setup{})}
	relay := at.NewMeshNode(t, "relay", at.Setup{}).Relay("/ip4/127.0.0.1/tcp/0", pair...)
	for _, n := range pair {
		n.Node = n.World.Node(n.SwarmYAML(pair, nil, "listen: /ip4/127.0.0.1/tcp/0, mdns: false, relays: ["+relay.Addresses[0]+"]"))
	}
	home, work := pair[0], pair[1]
	echoPeers(work)
	home.AwaitPeers(work)
	awaitRoom(home, work, "default")
	home.Stop()
	at.Contains(t, home.Run("with no node\n", "peer", "chat", "work").Stdout, "heard with no node")
}

func TestTalkSharesSendMessageWithChannels(t *testing.T) {
	t.Parallel()
	both, lab := at.NewMeshNode(t, "both", at.Setup{}), at.NewMeshNode(t, "lab", at.Setup{})
	telegram, pair := both.Telegram(), []*at.MeshNode{both, lab}
	const loopback = "listen: /ip4/127.0.0.1/tcp/0, mdns: false"
	both.Node = both.World.Node(both.SwarmYAML(pair, nil, loopback) + "channels:\n  " + telegram.Config("7") + "\n")
	lab.Node = lab.World.Node(lab.SwarmYAML(pair, nil, loopback+", bootstrap: ["+both.Status().Addresses[0]+"]"))
	both.AwaitPeers(lab)
	echoPeers(lab)

	at.Contains(t, talkTool(both, "send_message", "peer=lab", "text=to the peer"), "Sent to lab")
	talkTool(both, "send_message", "channel=telegram", "text=to the owner")
	telegram.Await("7", "to the owner")
	at.Contains(t, talkTool(both, "send_message", "peer=lab", "channel=telegram", "text=x"), "give either peer")
	at.Contains(t, talkTool(both, "send_message", "peer=lab", "file=f"), "a peer takes no files")
	at.Contains(t, talkTool(lab, "send_message", "channel=telegram", "text=x"), "use: peer, text")
}
