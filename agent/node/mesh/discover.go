package mesh

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/zeroconf/v2"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"sven/tools/chans"
)

// The records are those of libp2p's mDNS. Its own service is not used: on a machine without IPv6 that finds nobody, and never closes.
const (
	mdnsService, mdnsDomain = "_sven._udp", "local"
	recordPrefix            = "dnsaddr="
	// networkCheck is how often the machine's addresses are looked at.
	networkCheck = 5 * time.Second
)

// discover runs mDNS, afresh whenever the machine's addresses change: a laptop moves, and a service starts before the network.
func (m *Mesh) discover(ctx context.Context) {
	for tick := time.Tick(networkCheck); ctx.Err() == nil; {
		network, _ := manet.InterfaceMultiaddrs() // none is a state like any other
		round, end := context.WithCancel(ctx)
		var work sync.WaitGroup
		work.Go(func() { m.announce(round) })
		if len(m.contacts) > 0 {
			work.Go(func() { browse(round, m.contacts) })
		}
		for now := network; ctx.Err() == nil && slices.EqualFunc(network, now, ma.Multiaddr.Equal); now, _ = manet.InterfaceMultiaddrs() {
			select {
			case <-ctx.Done():
			case <-tick:
			}
		}
		end()
		work.Wait()
	}
}

// announce answers for this node until ctx ends.
func (m *Mesh) announce(ctx context.Context) {
	ways := m.directWays()
	if len(ways) == 0 {
		return
	}
	var records []string
	for _, way := range ways[:min(len(ways), maxWays/2)] { // they must fit one packet
		if !manet.IsIPLoopback(way) || manet.IsIPLoopback(ways[0]) {
			records = append(records, recordPrefix+Address{m.host.ID(), way}.String())
		}
	}
	name := strings.ToLower(rand.Text()) // a new one, or browsers would take new addresses for old news
	port, _ := strconv.Atoi(ways[0][1].Value())
	server, err := zeroconf.RegisterProxy(name, mdnsService, mdnsDomain, port, name, []string{ways[0][0].Value()}, records, nil)
	if err != nil {
		slog.Warn("mDNS cannot start, so until the network changes peers are found only by swarm.bootstrap and swarm.relays", "error", err)
		return
	}
	<-ctx.Done()
	server.Shutdown()
}

// browse tells contacts where mDNS says that they are, until ctx ends. Anyone's word will do, since the handshake shows who is there.
func browse(ctx context.Context, contacts map[peer.ID]*contact) {
	var work sync.WaitGroup
	defer work.Wait()
	for _, family := range []zeroconf.IPType{zeroconf.IPv4, zeroconf.IPv6} {
		entries, ended := make(chan *zeroconf.ServiceEntry), make(chan struct{})
		work.Go(func() {
			defer close(ended)
			if err := zeroconf.Browse(ctx, mdnsService, mdnsDomain, entries, zeroconf.SelectIPTraffic(family)); err != nil {
				slog.Debug("mDNS cannot browse", "error", err)
			}
		})
		work.Go(func() {
			for open := true; open; {
				var entry *zeroconf.ServiceEntry
				select {
				case entry, open = <-entries:
				case <-ended: // without closing entries, if it could not start
					open = false
				}
				if open {
					hear(contacts, entry.Text)
				}
			}
		})
	}
}

func hear(contacts map[peer.ID]*contact, records []string) {
	heard := map[*contact][]ma.Multiaddr{}
	for _, record := range records {
		if address, err := ParseAddress(strings.TrimPrefix(record, recordPrefix)); err == nil && contacts[address.id] != nil {
			c := contacts[address.id]
			heard[c] = append(heard[c], address.way)
		}
	}
	for c, ways := range heard {
		c.mu.Lock()
		c.heard = directOnly(ways)
		c.mu.Unlock()
		chans.Ring(c.wake)
	}
}
