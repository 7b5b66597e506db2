package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/backoff"
)

const (
	// mostWait leaves a task that has used all its time a minute to be fetched.
	mostWait                = mostTime + time.Minute
	firstRedial, lastRedial = 50 * time.Millisecond, 2 * time.Second
	// cancelWait is how long a cancel holds its caller up.
	cancelWait = time.Second
)

var (
	// errLost is in the error for a task that may have run, but whose outcome could not be fetched. Its Key still fetches that.
	errLost = errors.New("the link to the peer was lost")
	// errUntold is in the error for a cancel that the peer has not confirmed.
	errUntold = errors.New("the peer has not heard of it yet, and is told when it can be reached")
)

// Task is work for a peer.
type Task struct {
	// Key names it, in up to 128 bytes. A peer runs one Key once, and gives the same answer to whoever asks again.
	Key string
	// Text must have its secrets masked.
	Text string
	// Mode, if set, narrows the one that the peer would work in.
	Mode tools.Mode
}

// Answer is a peer's last message, which is a stranger's text, and what the task has cost that peer.
type Answer struct {
	Text  string
	Spend store.Spend
}

// Delegate has the peer with that id do a task, and waits. It writes a line to progress, which may be nil, for each step.
// The end of ctx cancels the task. After an error, which may quote the peer, the Answer still has what was spent.
func Delegate(ctx context.Context, reach mesh.Reach, id string, task Task, progress io.Writer) (Answer, error) {
	trail, err := mesh.TrailOf(ctx).Toward(id)
	if err = cmp.Or(err, checkText(task.Text)); err != nil {
		return Answer{}, err
	}
	c := &call{reach: reach, peer: id, ticket: ticket{task.Key, task.Mode, trail}, progress: cmp.Or(progress, io.Discard)}
	waiting, giveUp := context.WithTimeout(ctx, mostWait)
	defer giveUp()
	answer, err := c.prompt(waiting, task.Text)
	if c.sent && errors.Is(err, errLost) && waiting.Err() == nil {
		c.show("The link was lost. The task goes on there; dialling again.")
		answer, err = persist(waiting, func() (Answer, error) { return c.prompt(waiting, task.Text) })
	}
	switch {
	case err == nil:
	case ctx.Err() != nil && c.sent:
		return recallSoon(ctx, reach, id, task.Key)
	case ctx.Err() != nil:
		err = ctx.Err()
	case !c.sent && errors.Is(err, errLost):
		err = fmt.Errorf("the peer %w: the link broke before the task was sent", mesh.ErrUnreachable)
	case waiting.Err() != nil:
		err = fmt.Errorf("%w, and did not come back in %.0f minutes; the task may have run", errLost, mostWait.Minutes())
	}
	return answer, err
}

// persist repeats an exchange until the peer has answered it, or ctx ends.
func persist(ctx context.Context, exchange func() (Answer, error)) (Answer, error) {
	for rest := firstRedial; ; rest = min(2*rest, lastRedial) {
		answer, err := exchange()
		if !errors.Is(err, errLost) && !errors.As(err, new(unopened)) {
			return answer, err
		}
		if backoff.Wait(ctx, rest) != nil {
			return answer, ctx.Err()
		}
	}
}

// recall cancels a task on a stream of its own, since the task's may be dead without showing it.
func recall(ctx context.Context, reach mesh.Reach, id, key string) (Answer, error) {
	ctx, giveUp := context.WithTimeout(ctx, mostWait) // by then the task has ended anyway
	defer giveUp()
	c := &call{reach: reach, peer: id, ticket: ticket{Key: key}, progress: io.Discard}
	return persist(ctx, func() (Answer, error) { return c.close(ctx) })
}

// recallSoon waits a moment for a recall, which then goes on for as long as the process does.
func recallSoon(ctx context.Context, reach mesh.Reach, id, key string) (Answer, error) {
	confirmed := make(chan Answer, 1)
	go func() {
		if answer, err := recall(context.WithoutCancel(ctx), reach, id, key); err == nil {
			confirmed <- answer
		}
	}()
	select {
	case answer := <-confirmed:
		return answer, fmt.Errorf("the task was cancelled (%w)", ctx.Err())
	case <-time.After(cancelWait):
		return Answer{}, fmt.Errorf("the task was cancelled (%w); %w", ctx.Err(), errUntold)
	}
}
