package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/tools/neat"
)

// Name is the user's label, or else the id. A peer does not choose what it is called in questions and logs.
func (p Peer) Name() string { return cmp.Or(p.Label, p.ID) }

// Find picks a peer by its id, or else by the user's label, or else by the name that it announces.
func Find(peers []Peer, nameOrID string) (Peer, error) {
	if len(peers) == 0 {
		return Peer{}, errors.New("this node has no peers; list their ids under swarm.peers in node.yaml")
	}
	wanted := strings.TrimSpace(nameOrID)
	for _, matches := range []func(Peer) bool{
		func(p Peer) bool { return p.ID == wanted },
		func(p Peer) bool { return strings.EqualFold(p.Label, wanted) },
		func(p Peer) bool { return strings.EqualFold(p.Card.Name, wanted) },
	} {
		found := slices.DeleteFunc(slices.Clone(peers), func(p Peer) bool { return wanted == "" || !matches(p) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return Peer{}, fmt.Errorf("%d peers are called %q; say which: %s", len(found), wanted, names(found))
		}
	}
	return Peer{}, fmt.Errorf("there is no peer %.80q; swarm.peers has %s", wanted, names(peers))
}

func names(peers []Peer) string { return neat.SomeOf(peers, 20, Peer.Name) }

// State says whether it is connected, and how, or else why not.
func (p Peer) State() string {
	switch {
	case p.Relayed:
		return "connected through a relay"
	case p.Connected:
		return "connected"
	}
	return "not connected: " + cmp.Or(p.Problem, "it has not answered yet")
}

// Lookup is Find among the peers that a Reach leads to.
func Lookup(ctx context.Context, reach Reach, name string) (Peer, error) {
	peers, err := reach.Peers(ctx)
	if err != nil {
		return Peer{}, err
	}
	return Find(peers, name)
}
