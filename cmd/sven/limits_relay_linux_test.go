//go:build limits

package main

import (
	"testing"
	"time"

	at "sven/agent/agenttest"
)

func TestLimitRelayedPeersKeepTryingADirectPath(t *testing.T) {
	t.Parallel()
	network := at.NewNetwork(t)
	home, office := network.LAN(), network.LAN()
	laptop, bench, server := at.NewMeshNode(t, "laptop", at.Setup{}), at.NewMeshNode(t, "bench", at.Setup{}), at.NewMeshNode(t, "server", at.Setup{})
	pair, lans := []*at.MeshNode{laptop, bench}, []*at.LAN{home, office}
	direct := office.Join(laptop.World)
	direct.Cut()
	var relays list
	for i, n := range pair {
		lans[i].Join(n.World)
		relays = append(relays, "/ip4/"+lans[i].Join(server.World).IP+"/tcp/9000/p2p/"+server.ID)
	}
	server.Relay("/ip4/0.0.0.0/tcp/9000", pair...)
	for i, n := range pair {
		n.Node = n.World.Node(n.SwarmYAML(pair, nil, "mdns: false, relays: ["+relays[i]+"]"))
	}
	laptop.AwaitPeers(bench)
	time.Sleep(40 * time.Second) // past the first try, and short of the second
	equal(t, laptop.Sees(bench).Relayed, true)
	direct.Mend()
	laptop.Eventually("a direct path", func() bool { time.Sleep(100 * time.Millisecond); return !laptop.Sees(bench).Relayed })
	equal(t, laptop.Sees(bench).Connected, true)
}
