package mesh

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/protocol"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"

	"sven/index/testkit"
)

const echo = "/test/echo"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// machine has settings for loopback, and its id.
func machine(t *testing.T) (*Settings, string) {
	dir := t.TempDir()
	s := &Settings{
		KeyFile: filepath.Join(dir, "key"), Peers: map[string]string{}, Listen: []string{"/ip4/127.0.0.1/tcp/0"},
		Devices: DeviceFile(filepath.Join(dir, "devices.yaml")),
	}
	return s, must(LoadIdentity(s.KeyFile)).ID()
}

// background runs work until the test ends.
func background(t *testing.T, work func(context.Context) error) {
	var running sync.WaitGroup
	running.Go(func() {
		if err := work(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
}

func start(t *testing.T, s *Settings) *Mesh {
	m := must(New(*s))
	m.Admit(Doors{})
	m.Handle(echo, func(from Peer, stream io.ReadWriteCloser) {
		_, _ = io.Copy(stream, stream)
		_, _ = io.WriteString(stream, from.Name())
	})
	if err := m.Listen(); err != nil {
		t.Fatal(err)
	}
	background(t, m.Run)
	return m
}

func eventually(t *testing.T, happened func() bool) {
	t.Helper()
	testkit.Eventually(t, "the condition", happened)
}

func wantEcho(t *testing.T, reach Reach, id string, size int, signature string) {
	t.Helper()
	stream, err := reach.Open(t.Context(), id, echo)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	sent := bytes.Repeat([]byte("0123456789"), size/10)
	go func() {
		_, _ = stream.Write(sent)
		if half, ok := stream.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
	}()
	if got, err := io.ReadAll(stream); err != nil || string(got) != string(sent)+signature {
		t.Errorf("got %d bytes of %d: %v", len(got), size+len(signature), err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("want an error with %q, got %v", part, err)
	}
}

func TestOtherProcessesReachPeersThroughTheSocket(t *testing.T) {
	t.Parallel()
	a, aID := machine(t)
	b, bID := machine(t)
	_, absent := machine(t)
	a.Peers[bID], a.Peers[absent], a.Peers[aID], b.Peers[aID] = "b", "absent", "itself", "a"
	a.Bootstrap = start(t, b).addresses()
	m := start(t, a)
	socket := Socket(filepath.Join(filepath.Dir(a.KeyFile), "s"))
	if _, err := socket.Peers(t.Context()); !errors.Is(err, ErrNoMesh) {
		t.Errorf("got %v", err)
	}
	defer must(m.Share(socket))()

	for _, reach := range []Reach{m, socket} {
		wantEcho(t, reach, bID, 1<<20, "a")
		if peers := must(reach.Peers(t.Context())); len(peers) != 2 || peers[0].Connected || !peers[1].Connected {
			t.Errorf("got %+v", peers)
		}
		_, err := reach.Open(t.Context(), absent, echo)
		if wantError(t, err, "absent cannot be reached: no address"); !errors.Is(err, ErrUnreachable) {
			t.Error("it should be worth another try")
		}
		_, err = reach.Open(t.Context(), bID, "/test/unknown")
		wantError(t, err, "does not speak")
		_, err = reach.Open(t.Context(), "nobody", echo)
		wantError(t, err, "not in swarm.peers")
	}
}

func TestEachPartySpeaksOnlyItsOwnProtocols(t *testing.T) {
	t.Parallel()
	node, nodeID := machine(t)
	parties := map[string]*Settings{}
	ids := map[string]string{}
	for _, name := range []string{"peer", "device", "relay", "stranger"} {
		parties[name], ids[name] = machine(t)
	}
	node.Peers[ids["peer"]] = ""
	node.Relays = []string{"/ip4/127.0.0.1/tcp/0/p2p/" + ids["relay"]} // where nothing can listen
	for _, name := range []string{"device", "peer"} {
		if err := node.Devices.Authorize(Device{ID: ids[name], Role: Operator}); err != nil {
			t.Fatal(err)
		}
	}
	m := start(t, node)
	own := map[string]protocol.ID{"peer": echo, "device": deviceProtocol, "relay": circuit.ProtoIDv2Stop}
	for name, settings := range parties {
		h := must(newHost(must(LoadIdentity(settings.KeyFile)), caller{}))
		for _, spoken := range own {
			answered := false
			if link, err := h.dial(t.Context(), must(parseID(nodeID)), m.directWays()); err == nil {
				if stream, err := openOn(t.Context(), link, spoken); err == nil {
					_, _ = io.WriteString(stream, "\x01?\r\n\r\n")
					_ = stream.CloseWrite()
					answer, _ := io.ReadAll(stream)
					answered = len(answer) > 0
				}
			}
			if answered != (own[name] == spoken) {
				t.Errorf("%s speaking %s: answered is %v", name, spoken, answered)
			}
		}
		_ = h.Close()
	}
}

func TestErrorsNameWhoIsAtAnAddress(t *testing.T) {
	t.Parallel()
	a, aID := machine(t)
	b, bID := machine(t)
	_, moved := machine(t)
	b.Peers[moved], a.Peers[bID], a.Peers[moved] = "", "b", "moved"
	there := start(t, b).addresses()[0]
	a.Bootstrap = []string{there, strings.Replace(there, bID, moved, 1)}
	m := start(t, a)
	_, err := m.Open(t.Context(), bID, echo)
	wantError(t, err, "add "+aID+" to its swarm.peers")
	_, err = m.Open(t.Context(), moved, echo)
	wantError(t, err, "is another node, "+bID)
}

// startRelayed starts a relay and two machines that have no other path, and returns the first once it sees the second.
func startRelayed(t *testing.T, r, a, b *Settings, bID string) *Mesh {
	listening := make(chan []string)
	background(t, func(ctx context.Context) error { return RunRelay(ctx, *r, func(at []string) { listening <- at }) })
	a.Relays = <-listening
	a.Listen, b.Listen, b.Relays = nil, nil, a.Relays
	m := start(t, a)
	start(t, b)
	eventually(t, func() bool { seen, _ := m.Peer(bID); return seen.Relayed })
	return m
}

func TestARelayCarriesLongStreams(t *testing.T) {
	t.Parallel()
	a, aID := machine(t)
	b, bID := machine(t)
	r, _ := machine(t)
	_, unlisted := machine(t)
	r.Peers[aID], r.Peers[bID], a.Peers[bID], a.Peers[unlisted], b.Peers[aID] = "", "", "b", "", "a"
	m := startRelayed(t, r, a, b, bID)
	wantEcho(t, m, bID, 2<<20, "a") // libp2p's default is 128 KiB
	_, err := m.Open(t.Context(), unlisted, echo)
	wantError(t, err, "a relay whose swarm.peers does not list it")
}

func TestAPlaceAtARelayIsRenewed(t *testing.T) {
	t.Parallel()
	a, aID := machine(t)
	b, bID := machine(t)
	r, _ := machine(t)
	r.Peers[aID], r.Peers[bID], a.Peers[bID], b.Peers[aID] = "", "", "b", "a"
	admits := &guests{labels: must(r.plan()).labels}
	h := must(newHost(must(LoadIdentity(r.KeyFile)), admits))
	defer h.Close()
	way := must(h.listen("swarm.listen", must(r.plan()).listen[0]))
	a.Relays = []string{Address{h.ID(), way}.String()}
	a.Listen, b.Listen, b.Relays, b.renewal = nil, nil, a.Relays, 10*time.Millisecond
	first := must(relay.New(h, relay.WithInfiniteLimits()))
	held := start(t, b).relays[h.ID()]
	eventually(t, func() bool { return held.peer().Connected })

	// The place lapses while the connection stays, so that nothing but time makes the node ask again.
	_ = first.Close()
	defer must(relay.New(h, relay.WithInfiniteLimits())).Close()
	m := start(t, a)
	eventually(t, func() bool { seen, _ := m.Peer(bID); return seen.Relayed })
	wantEcho(t, m, bID, 10, "a")
}

func TestACopiedKeyGetsNoWork(t *testing.T) {
	t.Parallel()
	a, aID := machine(t)
	b, bID := machine(t)
	a.Peers[bID], b.Peers[aID] = "b", "a"
	m := start(t, a)
	b.Bootstrap = m.addresses()
	start(t, b)
	connected := func() bool { seen, _ := m.Peer(bID); return seen.Connected }
	eventually(t, connected)
	twin := must(New(*b))
	life, stop := context.WithCancel(t.Context())
	defer stop()
	background(t, func(context.Context) error { return twin.Run(life) })
	eventually(t, func() bool { seen, _ := m.Peer(bID); return strings.Contains(seen.State(), "two machines") })
	_, err := m.Open(t.Context(), bID, echo)
	wantError(t, err, "two machines run with its key")

	stop()
	eventually(t, connected)
	standIn := must(StandIn(*b))
	background(t, standIn.Run)
	eventually(t, func() bool { seen, _ := standIn.Peer(aID); return seen.Connected })
	if m.contact(bID).hasTwin(t.Context()) {
		t.Error("a stand-in was taken for a second machine")
	}
}

func TestASurveyIsNotTakenForTheNode(t *testing.T) {
	t.Parallel()
	a, aID := machine(t)
	b, bID := machine(t)
	a.Peers[bID], b.Peers[aID], b.Card.Name = "", "", "bench"
	m := start(t, b)
	a.Bootstrap, a.Card.Name = m.addresses(), "laptop"
	if peers := must(Survey(t.Context(), *a)); !peers[0].Connected || peers[0].Card.Name != "bench" {
		t.Errorf("got %+v", peers)
	}
	if seen, _ := m.Peer(aID); seen.Card.Name != "" {
		t.Errorf("got %+v", seen)
	}
}

func TestOnlyOneOfManyMakesTheKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key")
	ids := make([]string, 8)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = must(LoadIdentity(path)).ID() })
	}
	all.Wait()
	if strings.Join(ids, "") != strings.Repeat(ids[0], len(ids)) {
		t.Errorf("got %v", ids)
	}
}

func TestFind(t *testing.T) {
	peers := []Peer{
		{ID: "1", Label: "Bench"}, {ID: "2", Card: Card{Name: "bench"}}, {ID: "3", Label: "ci", Card: Card{Name: "1"}},
		{ID: "4", Card: Card{Name: "twin"}}, {ID: "5", Card: Card{Name: "Twin"}}, {ID: "6", Card: Card{Name: "own"}},
	}
	for name, want := range map[string]string{"bench": "1", "1": "1", "2": "2", "CI": "3", "own": "6"} {
		if got, err := Find(peers, name+" "); got.ID != want {
			t.Errorf("%q: got %+v, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"twin": "say which: 4, 5", "": "there is no peer", "x": "has Bench, 2, ci"} {
		_, err := Find(peers, name)
		wantError(t, err, want)
	}
}
