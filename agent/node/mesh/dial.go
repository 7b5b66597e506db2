package mesh

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/multiformats/go-multistream"

	"sven/tools/chans"
)

// ErrUnreachable is in the error for a peer that cannot be had just now.
var ErrUnreachable = errors.New("cannot be reached")

const (
	firstRetry, lastRetry = 250 * time.Millisecond, 30 * time.Second
	// directRetry is how often a relayed peer is tried directly.
	directRetry = time.Minute
	never       = 24 * time.Hour
)

// keep repeats an attempt: after the rest that it asks for, with back-off if it failed, and soon when woken.
func keep(ctx context.Context, wake chan struct{}, attempt func() (rest time.Duration, succeeded bool)) {
	for retry := firstRetry; ctx.Err() == nil; {
		rest, succeeded := attempt()
		if succeeded {
			retry = firstRetry
		} else {
			rest, retry = retry/2+rand.N(retry/2), min(2*retry, lastRetry) //nolint:gosec // jitter
		}
		soonest := time.After(firstRetry / 2)
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		case <-wake:
			<-soonest
		}
	}
}

// tend connects to a peer, and moves from a relay to a direct path where there is one.
func (m *Mesh) tend(ctx context.Context, c *contact) (rest time.Duration, succeeded bool) {
	link, err := m.connect(ctx, c)
	if err == nil && isRelayed(link.RemoteMultiaddr()) {
		if direct, err := m.host.dial(network.WithForceDirectDial(ctx, "a direct path is preferred"), c.id, c.ways()); err == nil {
			_ = m.greet(ctx, c, direct) // streams that are under way stay with the relay
		}
		return directRetry, true
	}
	return never, err == nil
}

// connect gives a link on which the peer has answered.
func (m *Mesh) connect(ctx context.Context, c *contact) (network.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	link, err := m.host.dial(limited, c.id, c.ways())
	dialled := err == nil
	if dialled && !c.has(link) {
		err = m.greet(limited, c, link)
	}
	var problem string
	switch {
	case err == nil && c.hasTwin(ctx):
		problem = twins
	case err == nil:
		return link, nil
	case !dialled:
		problem = explainDial(err, m.host.ID())
	case errors.Is(err, errPassing):
		problem = err.Error()
	case limited.Err() != nil:
		problem = "it does not answer"
	default:
		problem = "it turned this node away; add " + m.ID() + " to its swarm.peers, and restart it"
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if c.fail(problem) {
		slog.Info("a peer cannot be reached", "peer", c.peer().Name(), "cause", problem)
	}
	return nil, fmt.Errorf("the peer %s %w: %s", c.peer().Name(), ErrUnreachable, problem)
}

func (m *Mesh) open(ctx context.Context, c *contact, name protocol.ID) (network.Stream, error) {
	for attempt := 1; ; attempt++ {
		link, err := m.connect(ctx, c)
		if err != nil {
			return nil, err
		}
		limited, cancel := context.WithTimeout(ctx, keepAlive+patience)
		stream, err := openOn(limited, link, name)
		late := limited.Err() != nil
		cancel()
		switch {
		case err == nil:
			return stream, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, multistream.ErrNotSupported[protocol.ID]{}):
			return nil, fmt.Errorf("the peer %s does not speak %s; run the same version of sven on both", c.peer().Name(), name)
		case late || attempt == 2: // the first link may have just died
			return nil, fmt.Errorf("the peer %s %w: it does not answer", c.peer().Name(), ErrUnreachable)
		}
	}
}

func (m *Mesh) disconnected(_ network.Network, link network.Conn) {
	for kind, contacts := range map[string]map[peer.ID]*contact{"peer": m.contacts, "relay": m.relays} {
		if c := contacts[link.RemotePeer()]; c != nil {
			had, last := c.remove(link)
			if had { // waking for one that refused us would defeat the back-off
				chans.Ring(c.wake)
			}
			if last {
				slog.Info("a "+kind+" has gone", kind, c.peer().Name())
			}
		}
	}
}

// explainDial puts the failure of each way in a few words.
func explainDial(err error, self peer.ID) string {
	failure, _ := errors.AsType[*swarm.DialError](err)
	switch {
	case errors.Is(err, swarm.ErrNoAddresses), errors.Is(err, swarm.ErrNoGoodAddresses):
		return "no address of it is known; start it on this network, or put its address in swarm.bootstrap or a relay in swarm.relays"
	case failure == nil:
		failure = &swarm.DialError{}
	}
	var causes []string
	for _, way := range failure.DialErrors {
		if isTCP(way.Address) { // libp2p also tries a bare /p2p-circuit that the peer has named
			causes = append(causes, strings.Split(way.Address.String(), "/p2p/")[0]+" "+explainWay(way, self))
		}
	}
	if causes == nil {
		return "it does not answer; check that it runs, and the firewall"
	}
	slices.Sort(causes)
	return strings.Join(causes[:min(len(causes), 4)], "; ")
}

func explainWay(way swarm.TransportError, self peer.ID) string {
	says := func(text string) bool { return strings.Contains(way.Cause.Error(), text) } // the relay client's errors have no types
	other, isOther := errors.AsType[sec.ErrPeerIDMismatch](way.Cause)
	switch {
	case isOther:
		return "is another node, " + other.Actual.String() + "; correct the address, or list that id"
	case says("NO_RESERVATION"), says("CONNECTION_FAILED"):
		return "is a relay that it is not connected to; check that it runs, and its swarm.relays"
	case says("PERMISSION_DENIED"):
		return "is a relay whose swarm.peers does not list it"
	case errors.Is(way.Cause, syscall.ECONNREFUSED):
		return "is not listening; check that it runs, and the port"
	case errors.Is(way.Cause, syscall.ENETUNREACH), errors.Is(way.Cause, syscall.EHOSTUNREACH):
		return "is on a network that this machine has no route to"
	case says("hop stream") && !says("dial") && !says("deadline"):
		return "is a relay that turned this machine away; add " + self.String() + " to its swarm.peers"
	}
	return "does not answer; check that it runs, and the firewall"
}
