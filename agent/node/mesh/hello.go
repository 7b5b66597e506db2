package mesh

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/libp2p/go-libp2p/core/network"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"sven/tools/chans"
	"sven/tools/neat"
)

const (
	helloProtocol = "/sven/hello/1"
	maxHello      = 128 << 10
	maxWays       = 16
	// A card is cut to these many characters and items.
	maxName, maxDescription, maxItems = 64, 500, 64
)

// hello is what each side says once on a new connection.
type hello struct {
	Card Card     `json:"card"`
	Ways []string `json:"ways"`
	// Passing is said by a Survey, which is not to be taken for the node.
	Passing bool `json:"passing,omitzero"`
	// Run is new at each start of a node. A stand-in has none.
	Run string `json:"run,omitzero"`
}

var errPassing = errors.New("its node is not running")

func (m *Mesh) greet(ctx context.Context, c *contact, link network.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stream, err := openOn(ctx, link, helloProtocol)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	if err := m.sayHello(stream); err != nil {
		return err
	}
	return m.hearHello(c, stream)
}

func (m *Mesh) answerHello(stream network.Stream) {
	defer stream.Close()
	<-m.running
	_ = stream.SetDeadline(time.Now().Add(patience))
	if err := m.hearHello(m.contacts[stream.Conn().RemotePeer()], stream); err == nil || errors.Is(err, errPassing) {
		_ = m.sayHello(stream) // it will ask again
	}
}

func (m *Mesh) sayHello(stream network.Stream) error {
	ways := m.directWays()
	if isRelayed(stream.Conn().RemoteMultiaddr()) || !manet.IsIPLoopback(stream.Conn().RemoteMultiaddr()) {
		ways = slices.DeleteFunc(ways, manet.IsIPLoopback)
	}
	return errors.Join(json.MarshalWrite(stream, hello{m.settings.Card.cleaned(), spelled(ways), m.passing, m.run}), stream.CloseWrite())
}

func (m *Mesh) hearHello(c *contact, stream network.Stream) error {
	var heard hello
	if err := json.UnmarshalRead(io.LimitReader(stream, maxHello), &heard); err != nil {
		return err
	}
	if heard.Passing {
		return errPassing
	}
	c.learn(heard)
	chans.Ring(m.changed)
	defer chans.Ring(c.wake) // it may be worth a direct dial now, or have gone already
	if !c.add(stream.Conn(), heard.Run) {
		return nil
	}
	arrived := c.peer()
	slog.Info("a peer has connected", "peer", arrived.Name(), "address", stream.Conn().RemoteMultiaddr().String())
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, hear := range m.onConnect {
		go hear(arrived)
	}
	return nil
}

func (c *contact) learn(heard hello) {
	var ways []ma.Multiaddr
	for _, text := range heard.Ways {
		if way, err := ma.NewMultiaddr(text); err == nil {
			ways = append(ways, way)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.card = heard.Card.cleaned(); len(ways) > 0 { // a stand-in has none, and its node will be back
		c.told = directOnly(ways)
	}
}

func directOnly(ways []ma.Multiaddr) []ma.Multiaddr {
	ways = slices.DeleteFunc(ways, func(way ma.Multiaddr) bool { return !isTCP(way) || isRelayed(way) })
	return ways[:min(len(ways), maxWays)]
}

func spelled(ways []ma.Multiaddr) (texts []string) {
	for _, way := range ways {
		texts = append(texts, way.String())
	}
	return texts
}

// cleaned makes each text one short line that a terminal or a prompt can hold.
func (c Card) cleaned() Card {
	items := func(texts []string) (kept []string) {
		for _, text := range texts[:min(len(texts), maxItems)] {
			kept = append(kept, neat.Excerpt(text, maxName))
		}
		return kept
	}
	return Card{neat.Excerpt(c.Name, maxName), neat.Excerpt(c.Description, maxDescription), items(c.Capabilities), items(c.Rooms)}
}
