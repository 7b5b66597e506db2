package mesh

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	ma "github.com/multiformats/go-multiaddr"

	"sven/tools/chans"
)

// renewal is how often a place is renewed. It does not go by the expiry that the relay names, which is by another clock.
const renewal = 5 * time.Minute

// reserve takes or renews this node's place at a relay.
func (m *Mesh) reserve(ctx context.Context, c *contact) (rest time.Duration, succeeded bool) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	link, err := m.host.dial(limited, c.id, c.ways())
	var problem string
	if err != nil {
		problem = explainDial(err, m.host.ID())
	} else if place, err := client.Reserve(limited, m.host, peer.AddrInfo{ID: c.id}); err != nil && limited.Err() != nil {
		problem = "it does not answer"
	} else if err != nil {
		problem = "it gives this node no place; add " + m.ID() + " to its swarm.peers, and restart it"
	} else if place.LimitDuration > 0 || place.LimitData > 0 {
		problem = "it limits the time or size of a link, which would cut tasks short; run `sven node relay` there"
		_ = link.Close()
	}
	if problem != "" {
		if ctx.Err() == nil && c.fail(problem) {
			slog.Warn("a relay cannot be used", "relay", c.id.String(), "cause", problem)
		}
		return 0, false
	}
	if c.add(link, "") {
		slog.Info("a relay holds a place for this node", "relay", c.id.String())
		for _, waiting := range m.contacts {
			chans.Ring(waiting.wake)
		}
	}
	return cmp.Or(m.settings.renewal, renewal), !link.IsClosed()
}

// guests is a relay's policy: those listed may use it, and it is nothing but a relay.
type guests struct {
	labels map[peer.ID]string
	refusals
}

func (g *guests) lists(id peer.ID) bool {
	_, listed := g.labels[id]
	return listed
}

func (*guests) mayDial(peer.ID) bool { return false }

func (g *guests) mayConnect(id peer.ID, ends network.ConnMultiaddrs) bool {
	return g.lists(id) || g.note(id, ends)
}

func (*guests) maySpeak(_ network.Conn, name protocol.ID) bool { return name == circuit.ProtoIDv2Hop }

func (g *guests) AllowReserve(id peer.ID, _ ma.Multiaddr) bool { return g.lists(id) }

func (g *guests) AllowConnect(from peer.ID, _ ma.Multiaddr, to peer.ID) bool {
	return g.lists(from) && g.lists(to)
}

// RunRelay joins those in Settings.Peers to each other until ctx ends. Their links are encrypted from end to end, and have no limit of time or size.
func RunRelay(ctx context.Context, settings Settings, listening func(addresses []string)) error {
	parsed, err := settings.plan()
	if err != nil {
		return err
	}
	if len(parsed.labels) == 0 {
		return errors.New("a relay serves only listed nodes, and there are none; put their ids under swarm.peers in node.yaml")
	}
	self, err := LoadIdentity(settings.KeyFile)
	if err != nil {
		return err
	}
	admits := &guests{labels: parsed.labels}
	h, err := newHost(self, admits)
	if err != nil {
		return err
	}
	defer h.Close()
	count := len(parsed.labels)
	service, err := relay.New(h, relay.WithACL(admits), relay.WithResources(relay.Resources{
		ReservationTTL: 24 * time.Hour, MaxCircuits: maxStreams, BufferSize: 16 << 10,
		MaxReservations: count, MaxReservationsPerIP: count, MaxReservationsPerASN: count,
	}))
	if err != nil {
		return err
	}
	defer service.Close()
	for _, way := range parsed.listen {
		if _, err := h.listen("swarm.listen", way); err != nil {
			return err
		}
	}
	var addresses []string
	for _, way := range reachable(h.swarm.ListenAddresses()) {
		addresses = append(addresses, Address{self.id, way}.String())
	}
	slog.Info("the relay is listening", "peer_id", self.ID(), "peers", count)
	listening(addresses)
	<-ctx.Done()
	return nil
}
