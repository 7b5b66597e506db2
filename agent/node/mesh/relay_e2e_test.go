//go:build e2e

package mesh

import (
	"testing"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/transport"
	ma "github.com/multiformats/go-multiaddr"
)

func TestARelayCarries2048LinksOfOneNode(t *testing.T) {
	a, aID := machine(t)
	b, bID := machine(t)
	r, _ := machine(t)
	r.Peers[aID], r.Peers[bID], a.Peers[bID], b.Peers[aID] = "", "", "b", "a"
	m := startRelayed(t, r, a, b, bID)

	// The swarm would use the link that it has, so these go around it.
	way, far := ma.StringCast(a.Relays[0]+"/p2p-circuit"), must(peer.Decode(bID))
	dial := func() (transport.CapableConn, error) {
		return m.host.swarm.TransportForDialing(way).Dial(network.WithAllowLimitedConn(t.Context(), ""), way, far)
	}
	links := 0
	for ; links < 3000; links++ {
		link, err := dial()
		if err != nil {
			break
		}
		t.Cleanup(func() { _ = link.Close() })
	}
	if links < 2040 || links > 2048 { // the nodes have made one or two of their own
		t.Errorf("it carried %d more links", links)
	}
}
