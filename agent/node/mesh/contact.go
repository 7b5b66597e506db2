package mesh

import (
	"maps"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"
)

// contact is what the mesh knows of a peer or a relay.
type contact struct {
	id         peer.ID
	label      string
	configured []ma.Multiaddr
	wake       chan struct{}

	mu   sync.Mutex
	card Card
	// told are its own word on where it listens, and heard is what mDNS says.
	told, heard []ma.Multiaddr
	// links are the connections on which it has answered. One that refuses us still completes the handshake.
	// Each has the Run of its hello.
	links map[network.Conn]string
	// problem is why the last attempt failed.
	problem string
}

func newContact(id peer.ID, label string, configured []ma.Multiaddr) *contact {
	return &contact{id: id, label: label, configured: configured, links: map[network.Conn]string{}, wake: make(chan struct{}, 1)}
}

func (c *contact) peer() Peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := Peer{ID: c.id.String(), Label: c.label, Card: c.card, Problem: c.problem}
	if c.problem == twins && c.rivals() != nil {
		return p
	}
	direct := false
	for link := range c.links {
		if !link.IsClosed() {
			p.Connected, p.Problem, direct = true, "", direct || !isRelayed(link.RemoteMultiaddr())
		}
	}
	p.Relayed = p.Connected && !direct
	return p
}

func (c *contact) ways() []ma.Multiaddr {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Concat(c.configured, c.told, c.heard)
}

func (c *contact) has(link network.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.links[link]
	return known
}

// add reports whether it was not connected before.
func (c *contact) add(link network.Conn, run string) (first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.links, func(old network.Conn, _ string) bool { return old.IsClosed() })
	if _, known := c.links[link]; known {
		return false
	}
	c.links[link], c.problem = run, ""
	return len(c.links) == 1
}

// remove reports whether it had the link, and whether that was its last.
func (c *contact) remove(link network.Conn) (had, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, had = c.links[link]
	delete(c.links, link)
	return had, had && len(c.links) == 0
}

// fail reports whether the problem is a new one.
func (c *contact) fail(problem string) (news bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news, c.problem = c.problem != problem, problem
	return news
}
