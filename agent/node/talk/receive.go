package talk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools/chans"
)

const (
	// In an hour, a node stores mostStored messages and posts of one peer, and its agent answers mostAnswered.
	mostStored   = 1000
	mostAnswered = 60
	// gap is the rest after which talk with a peer begins afresh.
	gap = time.Hour
)

var errFlood = fmt.Errorf("it takes %d messages and posts an hour from one node; send this again later", mostStored)

// Receive takes one direct message from a listed peer.
func (x *Exchange) Receive(from mesh.Peer, stream io.ReadWriteCloser) {
	ctx, cancel := context.WithTimeout(x.life, patience)
	defer cancel()
	defer closing(ctx, stream)()
	frame, err := readFrame(stream)
	tooLarge := errors.Is(err, errTooLarge)
	if err != nil && len(frame) == 0 {
		return
	}
	var l letter
	if !tooLarge {
		l, err = parseLetter(frame, from.ID)
	}
	var answer receipt
	if err == nil {
		answer.Fate, err = x.admit(l.stored(from, ""), true)
		if answer.Later = err != nil; answer.Later && !errors.Is(err, errFlood) {
			slog.Error("a message could not be stored", "error", err, "component", "talk")
			err = errors.New("it could not be stored; send it again later")
		}
	}
	if err != nil {
		answer.Refused = err.Error()
	}
	if writeFrame(stream, answer) == nil && tooLarge {
		_, _ = io.CopyN(io.Discard, stream, 8<<20) // a sender that is cut off while it writes would not read why
	}
}

// admit stores an incoming message once, and decides who gets it. A reply is kept for whoever asked and starts
// no turn, so an answer is never answered. wanted says whether the agent would answer anything else.
func (x *Exchange) admit(m store.PeerMessage, wanted bool) (Fate, error) {
	l := x.line(m.Peer)
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, found, err := x.store.PeerMessage(m.Peer, false, m.ID); found || err != nil {
		if known.State == store.MessageDue || known.Attempts > 0 {
			return WillAnswer, nil
		}
		return Kept, err
	}
	received, answered, err := x.store.PeerLoad(m.Peer, time.Now().Add(-time.Hour))
	if err != nil {
		return "", err
	}
	if received >= mostStored {
		return "", errFlood
	}
	if m.Room == "" {
		m.State = store.MessageUnread
	}
	fate, listener := Kept, l.listener()
	switch {
	case m.ReplyTo != "":
		question, _, err := x.store.PeerMessage(m.Peer, true, m.ReplyTo)
		if m.Asker = question.Asker; err != nil {
			return "", err
		}
	case m.Room == "" && listener != "":
		m.Asker = listener
	case !wanted:
	case m.Hops >= mesh.MostHops:
		fate = AtHopLimit
	case answered >= mostAnswered:
		fate = TooMany
	case x.Agent == nil:
		fate, m.State = Away, store.MessageDue
	default:
		fate, m.State = WillAnswer, store.MessageDue
	}
	if err := x.store.AddPeerMessage(&m); err != nil {
		return "", err
	}
	for _, w := range l.waiters {
		chans.Ring(w.bell)
	}
	if fate == WillAnswer {
		x.wakeAnswerer(m.Peer)
	}
	return fate, nil
}

// listener is the asker that would take a message which is no reply, if there is one.
func (l *line) listener() string {
	if at := slices.IndexFunc(l.waiters, func(w *waiter) bool { return w.Fresh }); at >= 0 {
		return l.waiters[at].Asker
	}
	if time.Now().Before(l.then) {
		return l.returning
	}
	return ""
}

type waiter struct {
	store.Claim
	bell chan struct{}
}

func (x *Exchange) wait(ctx context.Context, r Request) (Outcome, error) {
	if _, listed := x.reach.Peer(r.Peer); !listed {
		return Outcome{}, errUnlisted
	}
	l := x.line(r.Peer)
	w := &waiter{store.Claim{Peer: r.Peer, Asker: r.Asker, Fresh: r.Fresh, Others: r.Others, Since: time.Now().Add(-gap)}, make(chan struct{}, 1)}
	l.mu.Lock()
	if l.waiters = append(l.waiters, w); l.returning == r.Asker {
		l.returning = ""
	}
	l.mu.Unlock()
	leave := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiters = slices.DeleteFunc(l.waiters, func(other *waiter) bool { return other == w })
	}
	defer leave()
	for timeout, over := time.After(time.Duration(r.Wait)*time.Millisecond), false; ; {
		taken, err := x.store.TakePeerMessage(w.Claim)
		if len(taken) > 0 {
			if r.Again && taken[0].ReplyTo == "" {
				l.mu.Lock()
				l.returning, l.then = r.Asker, time.Now().Add(2*time.Second)
				l.mu.Unlock()
			}
			return Outcome{Heard: &taken[0]}, nil
		}
		if err != nil || over {
			return Outcome{}, err
		}
		select {
		case <-w.bell:
		case <-time.After(time.Second): // a chat that stands in for the node has its identity, and so either may have got the message
		case <-timeout:
			leave() // what was kept for it until now is taken by the last look
			over = true
		case <-ctx.Done():
			return Outcome{}, ctx.Err()
		}
	}
}
