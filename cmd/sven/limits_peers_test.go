//go:build limits

package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"sven/acp/peer"
	at "sven/agent/agenttest"
)

func TestLimitDelegatedSizes(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	delegate := func(task string) string {
		laptop.Model.Play(delegateTo("station", task))
		laptop.Run("", "go")
		return lastResult(laptop.World)
	}
	at.Contains(t, delegate(textOfSize(16<<10+1)), "16 KiB")
	for _, size := range []int{99 << 10, 100<<10 + 1} {
		station.Model.Play(at.Say(textOfSize(size)))
		wantWholeOrCut(t, delegate(textOfSize(16<<10)), textOfSize(size), size < 100<<10)
		wantWholeOrCut(t, station.Last().LastText(), textOfSize(16<<10), true)
	}
	for _, size := range []int{2<<20 - 1<<10, 8 << 20} {
		text := textOfSize(100) + strings.Repeat("<\"\n\x01", size/4-50) + textOfSize(100) // which JSON makes longer
		station.Model.Play(at.Say(text))
		answer, err := handOver(t.Context(), laptop.Reach(), station, peer.Task{Key: fmt.Sprintf("%0128d", size), Text: "go"})()
		equal(t, err, nil)
		wantWholeOrCut(t, answer.Text, text, size < 2<<20)
	}
}

func TestLimitDelegatedAges(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	task := func(key string) func() (peer.Answer, error) {
		return handOver(t.Context(), laptop.Reach(), station, peer.Task{Key: key, Text: "go"})
	}
	for _, key := range (list{"old", "young"}) {
		station.Model.Play(at.Say("kept"))
		wantAnswer(t, task(key), "kept")
	}
	alterLive(t, station.World, "UPDATE delegations SET started = started - iif(key = 'old', 31, 29) * 86400000000")
	wantAnswer(t, task("new"), "ok")
	wantAnswer(t, task("young"), "kept")
	wantAnswer(t, task("old"), "ok")

	t.Log("a restart gives a task no more than its 15 minutes")
	station.Model.Script(func(at.Request) at.Reply { return at.Reply{Stall: true} })
	slow := task("slow")
	awaitModel(station.World, 5)
	station.Kill()
	alter(t, station.World, "UPDATE delegations SET started = started - 895000000 WHERE key = 'slow'")
	station.Node.Start()
	wantFailure(t, slow, "stopped after 15 minutes")
}

func TestLimitACallersCrashedTask(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	for hours, want := range map[int]string{23: "the first result", 25: "ok"} {
		reply, arrived, release := heldReply(t, at.Say("the first result"))
		station.Model.Play(reply)
		laptop.Model.Play(delegateTo("station", "build"))
		session := laptop.World.Editor("").NewSession()
		session.Begin("go")
		<-arrived
		session.Kill()
		release()
		alterLive(t, laptop.World, "UPDATE handovers SET at = at - %d * 3600000000", hours)
		session, _ = laptop.World.Editor("").Load(session.ID)
		session.Prompt("go on", delegateTo("station", "build"), at.Say("done"))
		at.Contains(t, lastResult(laptop.World), want)
		equal(t, strings.Contains(lastResult(laptop.World), "earlier call"), hours < 24)
	}
}

func TestLimitPeersTexts(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	awaitRoom(laptop, station, "default")
	for _, args := range []list{{"send_message", "peer=station"}, {"post_to_room", "room=default"}} {
		at.Contains(t, talkTool(laptop, append(args, "text="+textOfSize(64<<10+1))...), "the limit is 64 KiB; send it in parts")
	}
	talkTool(laptop, "post_to_room", "room=default", "text=@station "+textOfSize(64<<10-9))
	awaitModel(station.World, 1)
	wantWholeOrCut(t, station.Last().LastText(), textOfSize(64<<10-9), true)
	station.Model.Play(at.Say(textOfSize(1 << 20)))
	answer := laptop.Run(textOfSize(64<<10)+"\n", "peer", "chat", "station").Stdout
	wantWholeOrCut(t, station.Last().LastText(), textOfSize(64<<10), true)
	wantWholeOrCut(t, answer, textOfSize(1<<20), false)
	equal(t, len(answer) <= 64<<10, true)
}

func TestLimitPeersHourlyCounts(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	send := func(i int) string {
		return rawMessage(t, laptop, station, fmt.Sprintf(`{"id":"m%d","text":"number %[1]d"}`, i))
	}
	for i := 1; i <= 1000; i++ {
		if i == 61 || i == 1000 {
			station.Restart()
			station.AwaitPeers(laptop)
			laptop.AwaitPeers(station)
		}
		at.Contains(t, send(i), map[bool]string{true: "answering", false: "rate-limit"}[i <= 60])
	}
	at.Contains(t, send(1001), "1000 messages and posts an hour", `"later":true`)
	equal(t, strings.Count(nodeSays(t, station.World, 0, "peer", "search", "^number", "--limit", "1000"), "number"), 1000)
	at.Contains(t, station.Run("", "peer", "search", "number", "--limit", "1001").Stderr, "give 1 to 1000")
	alterLive(t, station.World, "UPDATE peer_messages SET at = at - 3601000000")
	at.Contains(t, send(1001), "answering")
}

func TestLimitAgesOfPeersMessages(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	for hours, want := range map[int]string{23: "from station: after 23", 25: ""} {
		reply, arrived, release := heldReply(t, at.Say(fmt.Sprint("after ", hours)))
		station.Model.Play(reply)
		talkTool(laptop, "send_message", "peer=station", "text=go")
		<-arrived
		laptop.Stop()
		release()
		awaitTalk(station, fmt.Sprint("(not delivered yet): after ", hours))
		station.Stop()
		alter(t, station.World, fmt.Sprintf("UPDATE peer_messages SET at = at - %d * 3600000000 WHERE text = 'after %[1]d'", hours))
		if station.Node.Start(); want == "" {
			station.AwaitLog("is given up")
		}
		laptop.Node.Start()
		laptop.AwaitPeers(station)
		awaitTalk(laptop, want)
	}
	at.Lacks(t, storedTalk(laptop), "after 25")

	for minutes, want := range map[int]string{55: "an unread reply", 65: "no message came"} {
		rawMessage(t, station, laptop, fmt.Sprintf(`{"id":"r%d","reply_to":"x","text":"an unread reply"}`, minutes))
		alterLive(t, laptop.World, "UPDATE peer_messages SET at = at - iif(id = 'r%d', %[1]d, 1000) * 60000000", minutes)
		at.Contains(t, talkTool(laptop, "wait_for_message", "peer=station", "timeout_secs=1"), want)
	}
}

func TestLimitMentionsInAPost(t *testing.T) {
	t.Parallel()
	a, b := at.NewMeshNode(t, "a", at.Setup{}), at.NewMeshNode(t, "b", at.Setup{})
	listed, text := []*at.MeshNode{b}, "text=@b"
	for i := range 32 {
		listed = append(listed, at.NewMeshNode(t, fmt.Sprint("p", i), at.Setup{}))
		text += " @" + listed[i].Name
	}
	const loopback = "listen: /ip4/127.0.0.1/tcp/0, mdns: false"
	b.Node = b.World.Node(b.SwarmYAML([]*at.MeshNode{a}, nil, loopback))
	a.Node = a.World.Node(a.SwarmYAML(listed, nil, loopback+", bootstrap: ["+b.Status().Addresses[0]+"]"))
	awaitRoom(a, b, "default")
	at.Contains(t, talkTool(a, "post_to_room", "room=default", text+" @p31"), "mentions 33 peers, and the limit is 32")
	talkTool(a, "post_to_room", "room=default", text)
	awaitModel(b.World, 1)
	at.Contains(t, b.Last().LastText(), "@p30")
}

func TestLimitAPeersCard(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 1000)
	laptop, station := laptopAndStation(t, at.Member{
		Swarm: fmt.Sprintf("agent: {name: %s, description: %[1]s, capabilities: %s}", long, at.JSON(slices.Repeat(list{long}, 65))),
	})
	card := laptop.Sees(station).Card
	equal(t, fmt.Sprint(utf8.RuneCountInString(card.Name), utf8.RuneCountInString(card.Description), len(card.Capabilities)), "64 500 64")
}

func TestLimitAPeerThatFreezes(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	signalMember(t, station.PID, syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(station.PID, syscall.SIGCONT) })
	laptop.Eventually("the link to be dropped", func() bool { return !laptop.Sees(station).Connected })
	at.Contains(t, talkTool(laptop, "delegate_task", "peer=station", "task=go"), "does not answer")
	laptop.Stop()
	at.Contains(t, laptop.Run("", "peer", "list").Stdout, "station", "not connected")
	laptop.Node.Start()
	signalMember(t, station.PID, syscall.SIGCONT)
	laptop.AwaitPeers(station)
}

func TestLimitStrangersInTheLog(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	address := station.Status().Addresses[0]
	for range 21 {
		at.Contains(t, at.NewWorld(t, at.Setup{}).Run("", "node", "sessions", "--url", address).Stderr, "turned this device away")
	}
	wantAnswer(t, handOver(t.Context(), laptop.Reach(), station, peer.Task{Key: "k", Text: "go"}), "ok")
	station.AwaitLog("task has ended")
	equal(t, strings.Count(station.Log(), "a stranger was refused"), 20)
}
