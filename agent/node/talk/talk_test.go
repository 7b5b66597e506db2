package talk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/index/testkit"
)

// link joins two exchanges, which have no agents, by pipes.
type link struct {
	self, other string
	far         *Exchange
	// lose is how many receipts are still to be lost.
	lose atomic.Int32
}

func (l *link) Peers(context.Context) ([]mesh.Peer, error) { return []mesh.Peer{{ID: l.other}}, nil }
func (l *link) Peer(id string) (mesh.Peer, bool)           { return mesh.Peer{ID: id}, id == l.other }

type mute struct{ net.Conn }

func (mute) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func (l *link) Open(context.Context, string, string) (io.ReadWriteCloser, error) {
	near, far := net.Pipe()
	if l.lose.Add(-1) >= 0 {
		far = mute{far}
	}
	go l.far.Receive(mesh.Peer{ID: l.self}, far)
	return near, nil
}

func pair(t *testing.T) (a, b *Exchange, fromA *link) {
	t.Parallel()
	fromA, fromB := &link{self: "a", other: "b"}, &link{self: "b", other: "a"}
	a, b = New(store.New(t.TempDir()), fromA), New(store.New(t.TempDir()), fromB)
	fromA.far, fromB.far = b, a
	for _, x := range []*Exchange{a, b} {
		ended := make(chan error)
		go func() { ended <- x.Run(t.Context()) }()
		t.Cleanup(func() {
			if err := errors.Join(<-ended, x.store.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	return a, b, fromA
}

func do(t *testing.T, x *Exchange, r Request) Outcome {
	t.Helper()
	outcome, err := x.Do(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func eventually(t *testing.T, happened func() bool) {
	t.Helper()
	testkit.Eventually(t, "the condition", happened)
}

func TestALostReceiptLeavesOneMessage(t *testing.T) {
	a, b, fromA := pair(t)
	fromA.lose.Store(1)
	if sent := do(t, a, Request{Peer: "b", Letter: letter{Text: "once"}}); sent.Fate != Unconfirmed {
		t.Errorf("the fate is %q", sent.Fate)
	}
	eventually(t, func() bool { _, waits, _ := a.store.NextUnsent("b"); return !waits })
	if found, _, err := (History{Store: b.store}).Search(store.MessageQuery{Limit: 9}, "once"); len(found) != 1 {
		t.Errorf("stored are %v, %v", found, err)
	}
}

func TestRepliesGoToWhoAsked(t *testing.T) {
	a, b, _ := pair(t)
	for _, asker := range []string{"first", "second"} {
		sent := do(t, a, Request{Peer: "b", Asker: asker, Letter: letter{Text: "?"}})
		do(t, b, Request{Peer: "a", Letter: letter{ReplyTo: sent.ID, Text: "for " + asker}})
	}
	for _, step := range [][2]string{{"second", "for second"}, {"second", ""}, {"onlooker", "for first"}, {"onlooker", ""}, {"first", "for first"}, {"first", ""}} {
		var got string
		if heard := do(t, a, Request{Peer: "b", Asker: step[0], Wait: 1, Fresh: true, Others: true}).Heard; heard != nil {
			got = heard.Text
		}
		if got != step[1] {
			t.Errorf("%s got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestAWaiterKeepsAMessageFromTheAgent(t *testing.T) {
	a, b, _ := pair(t)
	heard := make(chan Outcome)
	go func() {
		outcome, _ := b.Do(t.Context(), Request{Peer: "a", Asker: "person", Wait: 60_000, Fresh: true})
		heard <- outcome
	}()
	l := b.line("a")
	eventually(t, func() bool { l.mu.Lock(); defer l.mu.Unlock(); return l.listener() != "" })
	sent := do(t, a, Request{Peer: "b", Letter: letter{Text: "hello"}})
	if got := (<-heard).Heard; sent.Fate != Kept || got == nil || got.Text != "hello" {
		t.Errorf("the fate is %q, and the waiter got %v", sent.Fate, got)
	}
	if due, err := b.store.BeginAnswer("a"); len(due) > 0 || err != nil {
		t.Errorf("the agent has %v to answer, %v", due, err)
	}
	// Nobody waits on a, so that only a reply is kept from its agent.
	back := Request{Peer: "a", Asker: "person", Letter: letter{Text: "hello to you"}}
	if reply, next := do(t, b, back).Fate, do(t, b, back).Fate; reply != Kept || next != Away {
		t.Errorf("the fates are %q and %q", reply, next)
	}
}

func TestHourlyLimits(t *testing.T) {
	a, b, _ := pair(t)
	fill := func(count int, state string, age time.Duration) {
		for i := range count {
			m := store.PeerMessage{Peer: "a", ID: fmt.Sprint(state, age, i), State: state, At: time.Now().Add(-age).UnixMicro()}
			if err := b.store.AddPeerMessage(&m); err != nil {
				t.Fatal(err)
			}
		}
	}
	message := Request{Peer: "b", Letter: letter{Text: "more"}}
	fill(5, store.MessageDue, 61*time.Minute)
	fill(mostAnswered-1, store.MessageDue, 0)
	if last, over := do(t, a, message).Fate, do(t, a, message).Fate; last != Away || over != TooMany {
		t.Errorf("the fates are %q and %q", last, over)
	}
	fill(mostStored-mostAnswered-1, store.MessageDone, 0)
	if _, err := a.Do(t.Context(), message); err == nil || !strings.Contains(err.Error(), "1000 messages and posts an hour") {
		t.Errorf("the error is %v", err)
	}
}

func TestMentions(t *testing.T) {
	peers := []mesh.Peer{{ID: "1", Label: "Lab", Card: mesh.Card{Name: "rig-7.local"}}, {ID: "2", Card: mesh.Card{Name: "lab"}}, {ID: "3", Label: "Björn"}}
	for text, want := range map[string]string{
		"@lab": "1", "ask @LAB.": "1", "(@rig-7.local) and @björn, @2": "1 2 3", "@labs @lab-2 @lab.example me@lab lab @": "", "@labs, then @lab": "1",
	} {
		if ids, _ := mentioned(text, peers); strings.Join(ids, " ") != want {
			t.Errorf("%q mentions %v, want %q", text, ids, want)
		}
	}
}

func FuzzLetter(f *testing.F) {
	f.Add([]byte(`{"id":"a","reply_to":"b","trail":{"hops":2,"chain":["x"]},"to":["y"],"mode":"plan","text":"hi\n@a\r"}`))
	f.Add([]byte(`{"id":"a","trail":{"hops":-1,"chain":["x y"]},"text":"\ud800"}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, data []byte) {
		mentions(string(data), string(data[:len(data)/8]))
		l, err := parseLetter(data, "sender")
		if err != nil {
			return
		}
		kept := letterOf(l.stored(mesh.Peer{ID: "sender"}, ""))
		if hops := kept.Trail.Hops; hops < 1 || hops > mesh.MostHops || len(kept.Trail.Chain) != len(l.Trail.Chain) || len(kept.Trail.Chain) > hops {
			t.Errorf("the trail is %v", kept.Trail)
		}
		if again, err := json.Marshal(kept); err != nil || len(again) >= mostFrame || !utf8.ValidString(l.Text) {
			t.Errorf("it cannot be sent on: %d bytes, %v", len(again), err)
		}
		if shown := Indent(l.Text); strings.Count(shown, "\n") != strings.Count(shown, "\n    ") {
			t.Errorf("a line of %q starts at the margin", shown)
		}
	})
}
