package talk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"sven/agent/node/mesh"
	"sven/tools"
)

// lastWait is how long a chat whose input has ended waits for each answer that it is owed.
const lastWait = longestWait * time.Second

// Chat is a person's own talk with a peer. While it is open, that peer's messages come to it and not to the agent.
type Chat struct {
	Service Service
	Peer    string
	// Mode, if set, narrows the one that the peer answers in.
	Mode tools.Mode
	// Read gives the next message to send, and io.EOF after the last.
	Read func(context.Context) (string, error)
	// Show gets the peer's words, and Warn what went wrong with one message.
	Show, Warn func(string)
}

// errIncomplete ends a chat that has warned of a message which was not sent, or will get no answer.
var errIncomplete = errors.New("not every message was sent and answered")

// result is what one of a chat's blocking calls gave.
type result[T any] struct {
	value T
	err   error
}

// repeatedly passes on what next gives, up to its first error.
func repeatedly[T any](ctx context.Context, next func(context.Context) (T, error)) (results <-chan result[T], ended <-chan struct{}) {
	out, done := make(chan result[T]), make(chan struct{})
	go func() {
		defer close(done)
		for err := error(nil); err == nil; {
			var value T
			value, err = next(ctx)
			select {
			case out <- result[T]{value, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out, done
}

// Run returns once the input has ended and every promised answer has come.
func (c Chat) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	asker := "chat " + rand.Text()
	typed, _ := repeatedly(ctx, c.Read)
	heard, deaf := repeatedly(ctx, func(ctx context.Context) (Outcome, error) {
		return c.Service(ctx, Request{Peer: c.Peer, Asker: asker, Wait: lastWait.Milliseconds(), Fresh: true, Again: true})
	})
	defer func() { cancel(); <-deaf }()
	var failure error
	var overdue <-chan time.Time
	for owed := map[string]bool{}; typed != nil || len(owed) > 0; {
		if typed == nil {
			overdue = time.After(lastWait)
		}
		select {
		case line := <-typed:
			switch {
			case errors.Is(line.err, io.EOF):
				typed = nil
			case line.err != nil:
				return line.err
			case strings.TrimSpace(line.value) != "" && !c.say(ctx, asker, line.value, owed):
				failure = errIncomplete
			}
		case next := <-heard:
			if next.err != nil {
				return next.err
			}
			if m := next.value.Heard; m != nil {
				if c.Show(m.Text); strings.HasPrefix(m.ID, answerPrefix) {
					if delete(owed, m.ReplyTo); strings.HasPrefix(m.Text, noAnswer) {
						failure = errIncomplete
					}
				}
			}
		case <-overdue:
			return fmt.Errorf("no answer came in %s; `sven peer search .` shows one that comes later", lastWait)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return failure
}

func (c Chat) say(ctx context.Context, asker, text string, owed map[string]bool) (ok bool) {
	err := checkText(text)
	var outcome Outcome
	if err == nil {
		outcome, err = c.Service(ctx, Request{Peer: c.Peer, Asker: asker, Letter: letter{Trail: mesh.Trail{Hops: 1}, Mode: c.Mode, Text: text}})
	}
	switch {
	case err != nil:
		c.Warn(err.Error())
		return false
	case outcome.Fate == WillAnswer:
		owed[outcome.ID] = true
	case outcome.Fate != Kept:
		c.Warn(outcome.Fate.explain())
		return false
	}
	return true
}
