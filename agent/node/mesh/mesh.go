package mesh

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	p2phost "github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	ma "github.com/multiformats/go-multiaddr"
)

// Mesh is a node's place among its peers. Add handlers, then Listen, then Run.
type Mesh struct {
	settings Settings
	plan     plan
	host     *host
	// contacts and relays have the same keys for life.
	contacts map[peer.ID]*contact
	relays   map[peer.ID]*contact
	// running is closed by Run. Handlers wait for it.
	running chan struct{}
	changed chan struct{}
	lobby   *lobby
	// ports maps a listener's setting to the address that it got.
	ports    map[string]string
	refusals refusals
	services map[string]func(io.ReadWriteCloser)
	// passing is set where the mesh only looks who is there.
	passing bool
	run     string

	mu        sync.Mutex
	onConnect []func(Peer)
	// devicePorts are the listeners of control.listen.
	devicePorts []ma.Multiaddr
}

// New makes the identity if need be. It neither listens nor dials.
func New(settings Settings) (*Mesh, error) {
	parsed, err := settings.plan()
	if err != nil {
		return nil, err
	}
	self, err := LoadIdentity(settings.KeyFile)
	if err != nil {
		return nil, err
	}
	m := &Mesh{
		settings: settings, plan: parsed, contacts: map[peer.ID]*contact{}, relays: map[peer.ID]*contact{},
		running: make(chan struct{}), changed: make(chan struct{}, 1), ports: map[string]string{}, run: rand.Text(),
	}
	for id, label := range parsed.labels {
		if id != self.id { // so that all machines can share one list
			m.contacts[id] = newContact(id, label, parsed.waysTo(id))
		}
	}
	for _, relay := range parsed.relays {
		if relay.id != self.id {
			m.relays[relay.id] = newContact(relay.id, "", parsed.waysTo(relay.id))
		}
	}
	m.recall()
	if m.host, err = newHost(self, m); err != nil {
		return nil, err
	}
	m.host.SetStreamHandler(helloProtocol, m.answerHello)
	m.host.swarm.Notify(&network.NotifyBundle{DisconnectedF: m.disconnected})
	return m, nil
}

// ID is this node's.
func (m *Mesh) ID() string { return m.host.ID().String() }

// Host is for gossipsub. Only listed peers reach the handlers that are set on it.
func (m *Mesh) Host() p2phost.Host { return m.host }

// Handle serves a protocol to listed peers, each stream in a goroutine of its own, and closes the stream afterwards.
// A stream is a network.Stream, and so has deadlines and CloseWrite. All streams end when the node stops.
func (m *Mesh) Handle(name string, serve func(from Peer, stream io.ReadWriteCloser)) {
	m.host.SetStreamHandler(protocol.ID(name), func(stream network.Stream) {
		defer stream.Close()
		<-m.running
		serve(m.contacts[stream.Conn().RemotePeer()].peer(), stream)
	})
}

// OnConnect has a function called, in a goroutine of its own, each time that a peer has come and given its card.
func (m *Mesh) OnConnect(hear func(Peer)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.onConnect = append(m.onConnect, hear)
}

// Peer gives a listed peer by its id.
func (m *Mesh) Peer(id string) (_ Peer, listed bool) {
	if c := m.contact(id); c != nil {
		return c.peer(), true
	}
	return Peer{}, false
}

func (m *Mesh) contact(id string) *contact {
	parsed, _ := parseID(id)
	return m.contacts[parsed]
}

// Peers are in the order of their names. It never fails.
func (m *Mesh) Peers(context.Context) ([]Peer, error) {
	peers := make([]Peer, 0, len(m.contacts))
	for _, c := range m.contacts {
		peers = append(peers, c.peer())
	}
	slices.SortFunc(peers, func(a, b Peer) int {
		return strings.Compare(strings.ToLower(a.Name())+"\x00"+a.ID, strings.ToLower(b.Name())+"\x00"+b.ID)
	})
	return peers, nil
}

// Open gives a network.Stream, which outlives ctx. Its error wraps ErrUnreachable if trying again later may help.
func (m *Mesh) Open(ctx context.Context, id, name string) (io.ReadWriteCloser, error) {
	c := m.contact(id)
	if c == nil {
		return nil, fmt.Errorf("%.80q is not in swarm.peers; `sven peer list` shows who is", id)
	}
	return m.open(ctx, c, protocol.ID(name))
}

// Run keeps the peers connected until ctx ends, and then closes the mesh.
func (m *Mesh) Run(ctx context.Context) error {
	close(m.running)
	defer m.Close()
	var work sync.WaitGroup
	defer work.Wait()
	if len(m.contacts) > 0 && !m.passing {
		identifier, err := identify.NewIDService(m.host, identify.UserAgent("sven")) // by which gossipsub learns of peers
		if err != nil {
			return err
		}
		identifier.Start()
		defer identifier.Close()
		for _, conn := range m.host.swarm.Conns() { // which came since Listen
			identifier.IdentifyWait(conn)
		}
	}
	if m.settings.MDNS {
		work.Go(func() { m.discover(ctx) })
	}
	for _, c := range m.contacts {
		work.Go(func() { keep(ctx, c.wake, func() (time.Duration, bool) { return m.tend(ctx, c) }) })
	}
	for _, relay := range m.relays {
		work.Go(func() { keep(ctx, relay.wake, func() (time.Duration, bool) { return m.reserve(ctx, relay) }) })
	}
	if m.lobby != nil {
		work.Go(func() { m.lobby.serve(ctx) })
	}
	m.rememberChanges(ctx)
	return nil
}

// Close ends every link.
func (m *Mesh) Close() error { return m.host.Close() }
