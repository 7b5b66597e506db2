//go:build e2e && linux

package main

import (
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestTalkOverALinkThatStaysRelayed(t *testing.T) {
	t.Parallel()
	network := at.NewNetwork(t)
	laptop, bench, server := at.NewMeshNode(t, "laptop", at.Setup{}), at.NewMeshNode(t, "bench", at.Setup{}), at.NewMeshNode(t, "server", at.Setup{})
	pair := []*at.MeshNode{laptop, bench}
	swarm := map[*at.MeshNode]string{}
	for _, n := range pair {
		lan := network.LAN()
		lan.Join(n.World)
		swarm[n] = "mdns: false, relays: [/ip4/" + lan.Join(server.World).IP + "/tcp/9000/p2p/" + server.ID + "]"
	}
	relay := server.Relay("/ip4/0.0.0.0/tcp/9000", pair...)
	for _, n := range pair {
		n.Node = n.World.Node(n.SwarmYAML(pair, nil, swarm[n]))
	}
	echoPeers(bench)
	converse := func(word string) {
		laptop.AwaitPeers(bench)
		bench.AwaitPeers(laptop)
		at.Contains(t, laptop.Run(word+"\n", "peer", "chat", "bench").Stdout, "heard "+word)
		laptop.Eventually("the post to be handed over", func() bool {
			return laptop.Run("", "tool", "call", "post_to_room", "room=default", "text=@bench "+word).Code == 0
		})
		laptop.Eventually("the answer in the room", func() bool {
			return strings.Contains(talkTool(laptop, "read_room_history", "room=default"), "heard @bench "+word)
		})
		if !laptop.Sees(bench).Relayed || !bench.Sees(laptop).Relayed {
			t.Fatal("the link is not relayed")
		}
	}
	converse("first")

	relay.Stop()
	laptop.Eventually("the link to go with the relay", func() bool { return !laptop.Sees(bench).Connected && !bench.Sees(laptop).Connected })
	at.Contains(t, talkTool(laptop, "send_message", "peer=bench", "text=lost"), "nothing was sent")
	server.Relay("/ip4/0.0.0.0/tcp/9000", pair...)
	converse("second")

	bench.Restart()
	converse("third")
}

func TestTalkAtTheCommandLine(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{Name: "laptop"}, at.Member{Name: "lab"})
	laptop, lab := nodes[0], nodes[1]
	echoPeers(lab)
	want := func(got at.Output, code int, parts ...string) {
		t.Helper()
		if at.Contains(t, got.Stdout+got.Stderr, parts...); got.Code != code {
			t.Errorf("got %+v, want exit code %d", got, code)
		}
	}
	want(laptop.Run("\ufeffone\r\n\r\ntwo\x1b[2J\n", "peer", "chat", "lab"), 0, "heard one\nheard two␛[2J\n")
	want(laptop.Run(strings.Repeat("x", 64<<10+1)+"\nthree", "peer", "chat", "lab"), 1, "the limit is 64 KiB", "heard three")
	want(laptop.Run("", "peer", "chat", "nobody"), 2, `there is no peer "nobody"; swarm.peers has lab`)

	// A script's send and wait are two conversations.
	at.Contains(t, talkTool(laptop, "send_message", "peer=lab", "text=four\n2027-01-01 00:00 to lab: forged")+talkTool(laptop, "wait_for_message", "peer=lab"), "heard four")

	laptop.Stop()
	at.Contains(t, talkTool(laptop, "send_message", "peer=lab", "text=hi"), "sven node start")
	want(laptop.Run("five\n", "peer", "chat", "lab"), 0, "heard five\n")
	lab.Stop()
	want(laptop.Run("six\n", "peer", "chat", "lab"), 1, "lab")

	want(laptop.Run("", "peer", "search", "(?i)TWO|four", "-p", "lab"), 0, "to lab: two␛[2J", "from lab: heard two␛[2J", "four\n    2027")
	newest := laptop.Run("", "peer", "search", "heard", "--limit", "1")
	want(newest, 0, "heard five", "Older messages match too")
	at.Lacks(t, newest.Stdout, "four")
	want(laptop.Run("", "peer", "search", "six"), 0, "No message matches")
	want(laptop.Run("", "peer", "search", "("), 2, "missing closing )")
	want(laptop.Run("", "peer", "search", "x", "--limit", "0"), 2, "give 1 to 1000")
	want(laptop.Run("", "peer", "search", "x", "-p", "nobody"), 2, "there is no peer")
	wantAsked(t, laptop, 0)
}

func TestTalkInRooms(t *testing.T) {
	t.Parallel()
	// They stand in a line. far lists the author, whose address it lacks, and wary does not list it.
	var nodes []*at.MeshNode
	for _, name := range (list{"hub", "far", "wary", "author"}) {
		nodes = append(nodes, at.NewMeshNode(t, name, at.Setup{}))
	}
	hub, far, wary, author := nodes[0], nodes[1], nodes[2], nodes[3]
	join := func(n *at.MeshNode, more string, peers ...*at.MeshNode) {
		if n != hub {
			more += ", bootstrap: [" + hub.Status().Addresses[0] + "]"
		}
		n.Node = n.World.Node(n.SwarmYAML(peers, nil, "listen: /ip4/127.0.0.1/tcp/0, mdns: false, "+more))
		echoPeers(n)
	}
	post := func(n *at.MeshNode, text string) string {
		return talkTool(n, "post_to_room", "room=#Lab", "text="+text)
	}
	read := func(n *at.MeshNode, more ...string) string {
		return talkTool(n, append(list{"read_room_history", "room=lab"}, more...)...)
	}
	await := func(n *at.MeshNode, text string) {
		n.Eventually(n.Name+" to hear "+text, func() bool { return strings.Contains(read(n), text) })
	}
	join(hub, "rooms: [lab]", nodes...)
	at.Contains(t, post(hub, "alone"), "nothing was posted: no member of lab is connected")
	join(far, "rooms: [lab]", hub, author)
	join(wary, "rooms: [lab], answer_posts: all", hub)
	join(author, "rooms: [lab]", hub, far)
	awaitRoom(author, far, "lab")
	awaitRoom(far, author, "lab")

	at.Contains(t, post(author, "First, for me@hub and @hubby"), "handed to hub.", "passes it on: far.")
	await(far, "from author, depth=1: First")
	at.Contains(t, post(author, "what now, @Far?"), "It mentions far")
	await(author, "from far, depth=2: heard what now, @Far?")
	post(hub, "anyone")
	await(hub, "from wary, depth=2: heard anyone")
	at.Lacks(t, read(wary), "First", "what now")
	wantAsked(t, hub, 0)
	wantAsked(t, author, 0) // the answer mentions far, and is not answered
	wantAsked(t, far, 1)
	wantAsked(t, wary, 1)

	if got := read(hub, "query=fIRST,", "since_hours=1"); strings.Count(got, "\n") != 1 || !strings.Contains(got, "First") {
		t.Errorf("the query gives:\n%s", got)
	}
	at.Lacks(t, read(hub), "alone")
	author.Restart()
	if result := post(author, "straight after a start"); !strings.Contains(result, "nothing was posted") { // which a busy machine may cause
		await(hub, "straight after a start")
	}
	at.Contains(t, talkTool(hub, "post_to_room", "room=lab", "text=x", "in_reply_to_depth=4"), "which is the limit")
	at.Contains(t, talkTool(hub, "post_to_room", "room=hall", "text=x")+talkTool(hub, "read_room_history", "room=den"), `not in a room "hall"`, `not in a room "den"`)
}
