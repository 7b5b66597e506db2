package mesh

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"
)

// Settings are the swarm and control sections of node.yaml.
type Settings struct {
	KeyFile string
	Card    Card
	// Peers maps an id to its label.
	Peers                     map[string]string
	Listen, Bootstrap, Relays []string
	MDNS                      bool
	Devices                   DeviceFile
	// DeviceListen, if set, is the only place where devices are admitted.
	DeviceListen []string
	// MemoryFile keeps the port and the peers' addresses from one run to the next. It may be empty.
	MemoryFile string

	// renewal, if set, is how often a place at a relay is renewed.
	renewal time.Duration
}

// plan is Settings, parsed.
type plan struct {
	labels               map[peer.ID]string
	listen, deviceListen []ma.Multiaddr
	bootstrap, relays    []Address
}

// Check finds the faults in the settings, and opens nothing.
func (s Settings) Check() error {
	_, err := s.plan()
	return err
}

func (s Settings) plan() (p plan, err error) {
	fault := func(key string, cause error) {
		if cause != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", key, cause))
		}
	}
	p.labels = map[peer.ID]string{}
	taken := map[string]bool{}
	for _, text := range slices.Sorted(maps.Keys(s.Peers)) {
		id, cause := parseID(text)
		label := strings.TrimSpace(s.Peers[text])
		switch {
		case cause == nil && id.String() != text: // its terms are looked up by the usual spelling
			cause = fmt.Errorf("write %s as %s", text, id)
		case cause != nil && strings.HasPrefix(label, idStart):
			cause = fmt.Errorf("the id comes first; write %s: %s", label, text)
		case label != "" && taken[strings.ToLower(label)]:
			cause = fmt.Errorf("two peers have the label %q; give each its own", label)
		}
		fault("swarm.peers", cause)
		p.labels[id], taken[strings.ToLower(label)] = label, true
	}
	listeners := func(key string, texts []string) (ways []ma.Multiaddr) {
		for _, text := range texts {
			way, cause := ma.NewMultiaddr(strings.TrimSpace(text))
			if cause != nil || !isTCP(way) || isRelayed(way) || way[0].Code() != ma.P_IP4 && way[0].Code() != ma.P_IP6 {
				fault(key, fmt.Errorf("cannot listen on %.200q; write it like /ip4/0.0.0.0/tcp/4010", text))
			}
			ways = append(ways, way)
		}
		return ways
	}
	addresses := func(key string, texts []string, mayBeRelayed bool) (all []Address) {
		for _, text := range texts {
			address, cause := ParseAddress(text)
			if cause == nil && (len(address.way) == 0 || !mayBeRelayed && isRelayed(address.way)) {
				cause = fmt.Errorf("%q does not say where it is; write it like /ip4/192.0.2.1/tcp/4010/p2p/%s", text, address.id)
			}
			fault(key, cause)
			all = append(all, address)
		}
		return all
	}
	p.listen, p.deviceListen = listeners("swarm.listen", s.Listen), listeners("control.listen", s.DeviceListen)
	p.bootstrap, p.relays = addresses("swarm.bootstrap", s.Bootstrap, true), addresses("swarm.relays", s.Relays, false)
	return p, err
}

// waysTo lists the configured ways to an id: its own, and through each relay.
func (p plan) waysTo(id peer.ID) (ways []ma.Multiaddr) {
	for _, address := range slices.Concat(p.bootstrap, p.relays) {
		if address.id == id {
			ways = append(ways, address.way)
		}
	}
	if !p.listsRelay(id) {
		for _, relay := range p.relays {
			ways = append(ways, relay.circuit())
		}
	}
	return ways
}

func (p plan) listsRelay(id peer.ID) bool {
	return slices.ContainsFunc(p.relays, func(a Address) bool { return a.id == id })
}

// isRelay counts those in swarm.relays, and those that a bootstrap address leads through.
func (p plan) isRelay(id peer.ID) bool {
	return p.listsRelay(id) || slices.ContainsFunc(p.bootstrap, func(a Address) bool { return relayOf(a.way) == id })
}

// Warnings lists what has no effect.
func (s Settings) Warnings() (warnings []string) {
	p, _ := s.plan()
	for _, address := range p.bootstrap {
		if _, listed := p.labels[address.id]; !listed && address.id != "" {
			warnings = append(warnings, fmt.Sprintf("swarm.bootstrap has an address of %s, which is not dialled until swarm.peers lists it", address.id))
		}
	}
	for _, relay := range p.relays {
		if _, listed := p.labels[relay.id]; listed {
			warnings = append(warnings, fmt.Sprintf("%s is in swarm.peers and in swarm.relays, but an id can be only one of the two; `sven node relay --keypair` gives a relay its own", relay.id))
		}
	}
	return warnings
}
