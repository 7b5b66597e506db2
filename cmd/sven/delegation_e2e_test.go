//go:build e2e && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"sven/acp/peer"
	at "sven/agent/agenttest"
)

// Only the relay is on both networks.
func TestDelegationThroughARelayAndAPartition(t *testing.T) {
	t.Parallel()
	network := at.NewNetwork(t)
	home, office := network.LAN(), network.LAN()
	laptop, station, server := at.NewMeshNode(t, "laptop", at.Setup{}), at.NewMeshNode(t, "station", at.Setup{}), at.NewMeshNode(t, "server", at.Setup{})
	pair := []*at.MeshNode{laptop, station}
	plug := home.Join(laptop.World)
	office.Join(station.World)
	relayOn := func(lan *at.LAN) string {
		return "relays: [/ip4/" + lan.Join(server.World).IP + "/tcp/9000/p2p/" + server.ID + "], mdns: false"
	}
	fromHome, fromOffice := relayOn(home), relayOn(office)
	server.Relay("/ip4/0.0.0.0/tcp/9000", pair...)
	laptop.Node = laptop.World.Node(laptop.SwarmYAML(pair, nil, fromHome))
	station.Node = station.World.Node(station.SwarmYAML(pair, nil, fromOffice))
	laptop.AwaitPeers(station)
	if !laptop.Sees(station).Relayed {
		t.Fatal("the nodes reach each other directly")
	}
	session := laptop.World.Editor("").NewSession()

	station.Model.Play(write("built", "yes"), at.Say("built through the relay"))
	session.Prompt("build", delegateTo("station", "build"), at.Say("ok"))
	at.Contains(t, lastResult(laptop.World), "built through the relay", "station spent")
	station.WantFiles(files{at.NodeWorkspace + "/built": "yes"})

	t.Log("the task ends during a partition")
	reply, arrived, release := heldReply(t, at.Say("flashed in the dark"))
	station.Model.Play(at.Use("write_file", `{"path":"log","content":"once","append":true}`), reply)
	laptop.Model.Play(delegateTo("station", "flash"), at.Say("ok"))
	pending := session.Begin("flash")
	<-arrived
	plug.Cut()
	release()
	pending.Until("The link was lost")
	plug.Mend()
	pending.Wait()
	at.Contains(t, lastResult(laptop.World), "flashed in the dark")
	station.WantFiles(files{at.NodeWorkspace + "/log": "once"})
	wantAsked(t, station, 4)

	t.Log("it is cancelled during one, and the editor is closed")
	reply, arrived, _ = heldReply(t, at.Say("too late"))
	station.Model.Play(reply)
	laptop.Model.Play(delegateTo("station", "wait"))
	pending = session.Begin("wait")
	<-arrived
	plug.Cut()
	session.Cancel()
	at.Contains(t, pending.Wait().Wire(), "is told when it can be reached")
	session.Close()
	laptop.Eventually("the dead link to be noticed", func() bool { return !laptop.Sees(station).Connected })
	plug.Mend()
	station.AwaitLog("it was cancelled")
	wantAsked(t, station, 5)
}

func TestDelegationRunsOnce(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	reach := &faultyReach{Reach: laptop.Reach()}

	t.Log("the task ends while the link is down")
	long := strings.Repeat("é\"\n", 300_000) + "."
	reply, arrived, release := heldReply(t, at.Say(long))
	station.Model.Play(reply)
	first := peer.Task{Key: "first", Text: "build"}
	wait := handOver(t.Context(), reach, station, first)
	<-arrived
	reach.set(true)
	release()
	station.AwaitLog("task has ended")
	reach.set(false)
	wantAnswer(t, wait, long)
	wantAsked(t, station, 1)

	for i, end := range []func(){station.Kill, func() { station.Stop() }} {
		t.Log("the node ends in mid-task")
		reply, arrived, _ = heldReply(t, at.Say("never heard"))
		station.Model.Play(at.Use("write_file", fmt.Sprintf(`{"path":"log%d","content":"once","append":true}`, i)), reply, at.Say("finished"))
		wait = handOver(t.Context(), reach, station, peer.Task{Key: fmt.Sprint(i), Text: "append"})
		<-arrived
		end()
		station.Node.Start()
		wantAnswer(t, wait, "finished")
		at.Contains(t, station.Last().LastText(), "do not repeat it")
		station.WantFiles(files{fmt.Sprint(at.NodeWorkspace, "/log", i): "once"})
	}
	wantAnswer(t, handOver(t.Context(), reach, station, first), long)
	wantAsked(t, station, 7)

	t.Log("a cancel waits for the link, and is final")
	station.Model.Play(at.Reply{Stall: true})
	ctx, cancel := context.WithCancel(t.Context())
	stalled := peer.Task{Key: "stalled", Text: "wait"}
	wait = handOver(ctx, reach, station, stalled)
	station.Eventually("the task to begin", func() bool { return len(station.Model.Requests()) == 8 })
	reach.set(true)
	cancel()
	if _, err := wait(); !errors.Is(err, context.Canceled) {
		t.Fatalf("the cancel gave %v", err)
	}
	reach.set(false)
	station.AwaitLog("it was cancelled")
	wantFailure(t, handOver(t.Context(), reach, station, stalled), "it was cancelled")
	wantAsked(t, station, 8)

	t.Log("its 15 minutes count from the first start")
	reply, arrived, _ = heldReply(t, at.Say("never heard"))
	station.Model.Play(reply)
	wait = handOver(t.Context(), reach, station, peer.Task{Key: "slow", Text: "wait"})
	<-arrived
	station.Kill()
	db, err := sqlite3.Open(station.Path("~/.local/share/sven/sven.db"))
	if err == nil {
		err = errors.Join(db.Exec("UPDATE delegations SET started = started - 15 * 60 * 1000000"), db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	station.Node.Start()
	wantFailure(t, wait, "stopped after 15 minutes")
	wantAsked(t, station, 9)
}
