package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"

	"sven/tools/neat"
)

// Prompt starts a turn, and returns at once. A prompt sent during a turn joins
// it at its next step, or else follows it. One with a known Key returns the first one's turn.
func (s *Session) Prompt(ctx context.Context, client Client, prompt Prompt) (*Turn, error) {
	t := newTurn(client)
	t.prompt.Blocks, t.key, t.load, t.note = slices.Clone(prompt.Blocks), prompt.Key, prompt.Load, prompt.Note
	t.prompt.Stranger, t.resumable, t.purpose = prompt.Stranger, prompt.Resume, prompt.Purpose
	if err := t.prompt.fit(); err != nil {
		return nil, err
	}
	if prompt.Typed {
		t.takeCommand(s.Commands())
	}
	return s.enqueue(ctx, t)
}

// perform runs an errand in its turn, with the conversation to itself.
func (s *Session) perform(ctx context.Context, client Client, errand func(*run) error) error {
	t := newTurn(client)
	t.errand = errand
	if _, err := s.enqueue(ctx, t); err != nil {
		return err
	}
	stop, err := t.Wait()
	if stop == Cancelled {
		return context.Canceled
	}
	return err
}

func (s *Session) enqueue(ctx context.Context, t *Turn) (*Turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the session is closed")
	}
	if at := slices.IndexFunc(s.queue, t.repeats); at >= 0 {
		return s.queue[at], nil
	}
	if s.received(t) {
		close(t.done)
		return t, t.err
	}
	t.ctx, t.cancel = context.WithCancel(ctx)
	s.stopTitle() // a server with one slot would answer that first
	var previous *Turn
	if len(s.queue) > 0 {
		previous = s.queue[len(s.queue)-1]
	}
	s.queue = append(s.queue, t)
	s.background.Go(func() { s.await(t, previous) })
	return t, nil
}

func (t *Turn) repeats(first *Turn) bool {
	return t.key != "" && t.key == first.key && first.ctx.Err() == nil
}

// received settles a turn whose key is stored, and reports whether it did. A turn
// that has waited must ask again: a cancelled one with its key may have got in.
func (s *Session) received(t *Turn) bool {
	if t.key == "" {
		return false
	}
	id, err := s.engine.Store.Received(s.ID, t.key)
	if err == nil && (id == "" || t.resumable && t.errand == nil) {
		t.resumes = id
		return false
	}
	t.stop, t.err = Done, err
	t.settle(id, err)
	return true
}

func (s *Session) await(t, previous *Turn) {
	if previous != nil {
		select {
		case <-previous.done:
		case <-t.ctx.Done():
			s.mu.Lock()
			s.abandon(t)
			s.mu.Unlock()
			<-previous.done
		}
	}
	s.mu.Lock()
	host := t.host
	s.mu.Unlock()
	ran := false
	switch {
	case host != nil:
		t.stop, t.err = host.stop, host.err
	case t.ctx.Err() != nil:
		t.stop = Cancelled
	case previous == nil || !s.received(t):
		t.stop, t.err = s.guarded(t)
		ran = true
	}
	t.cancel() // from here on, a retry of a prompt that failed is a new one
	t.settle("", cmp.Or(t.err, context.Canceled))
	if ran && len(t.prompt.Blocks) > 0 {
		s.audience.emit(Ended{Stop: t.stop, Err: t.err, Answer: t.answer})
	}
	s.mu.Lock()
	s.queue = slices.Delete(s.queue, 0, 1)
	s.mu.Unlock()
	close(t.done)
}

// abandon cancels a turn. One that is held is settled at once, however long those before it take.
func (s *Session) abandon(t *Turn) {
	if t.cancel(); t != s.queue[0] && t.host == nil {
		t.settle("", context.Canceled)
	}
}

// guarded keeps a bug in one turn from ending every conversation in the process.
func (s *Session) guarded(t *Turn) (stop Stop, err error) {
	defer RecoverInto(&err)
	stop, err = s.runTurn(t)
	if t.ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
		return Cancelled, nil
	}
	return stop, err
}

// RecoverInto keeps a bug in one piece of work from ending the process. It must be deferred.
func RecoverInto(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("a bug in sven stopped this work: %v", cause)
	}
}

// nextJoiner takes the oldest waiting prompt into the running turn, unless a command comes first.
func (s *Session) nextJoiner(host *Turn) *Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.queue[1:] {
		if !t.Held() || t.ctx.Err() != nil || t.purpose != "" {
			continue
		}
		if t.errand != nil || t.expand != nil || host.ctx.Err() != nil {
			break
		}
		if !s.received(t) && t.resumes == "" {
			t.host = host
			return t
		}
	}
	return nil
}

// Cancel stops the running turn, and those that wait.
func (s *Session) Cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range slices.Backward(s.queue) { // so that the held ones are settled before the running one ends
		s.abandon(t)
	}
}

// CancelCall stops one tool call, and lets its turn go on. It reports whether the call was under way.
func (s *Session) CancelCall(id string) bool {
	cancel, found := s.liveCalls.Load(id)
	if found {
		cancel.(context.CancelFunc)()
	}
	return found
}

// headline is a text's first line, short enough for a list.
func headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return neat.Excerpt(line, 80)
}
