package agent

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sven/tools"
)

// ErrGone is what a client answers once it has lost its user, as when a connection closes.
var ErrGone = errors.New("the client has gone")

// ErrSettled is the cause of a question's context when another client has answered first.
var ErrSettled = errors.New("the question was answered elsewhere")

// poll puts a question to the turn's own client. In a shared session it also goes to every client that is
// attached, or attaches while it is open: the first answer settles it, and it fails only when it has for all.
func poll[T any](ctx context.Context, r *run, ask func(context.Context, Client) (T, error)) (answer T, err error) {
	r.audience.flush()
	if r.sharing == nil {
		return ask(ctx, r.turn.client)
	}
	type vote struct {
		answer T
		err    error
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	open, settle := context.WithCancelCause(ctx)
	defer settle(ErrSettled)
	votes, withdraw, awaited := make(chan vote), map[Client]context.CancelCauseFunc{}, 0
	put := func(client Client) {
		if withdraw[client] != nil {
			return
		}
		own, cancel := context.WithCancelCause(open)
		withdraw[client], awaited = cancel, awaited+1
		asking.Go(func() {
			answer, err := ask(own, client)
			if errors.Is(context.Cause(own), ErrGone) {
				err = ErrGone
			}
			select {
			case votes <- vote{answer, err}:
			case <-open.Done():
			}
		})
	}
	put(r.turn.client)
	err, unwatched := ErrGone, r.sharing.Unwatched
	for before := []Client(nil); ; {
		present, changed := r.audience.present()
		for _, client := range before {
			if cancel := withdraw[client]; cancel != nil && !slices.Contains(present, client) {
				cancel(ErrGone)
				delete(withdraw, client) // it is asked again if it comes back
			}
		}
		for _, client := range present {
			put(client)
		}
		if before = present; awaited == 0 {
			if unwatched == nil || !errors.Is(err, ErrGone) {
				return answer, err
			}
			put(unwatched(r.Session))
			unwatched = nil
			continue
		}
		select {
		case cast := <-votes:
			if cast.err == nil || errors.Is(cast.err, tools.ErrDeclined) {
				return cast.answer, cast.err
			}
			if awaited--; !errors.Is(cast.err, ErrGone) {
				err = cast.err
			}
		case <-changed:
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

func (r *run) approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	return poll(ctx, r, func(ctx context.Context, client Client) (tools.Answer, error) { return client.Approve(ctx, request) })
}

func (r *run) fill(ctx context.Context, form tools.Form) (tools.Filled, error) {
	return poll(ctx, r, func(ctx context.Context, client Client) (tools.Filled, error) {
		return Ask(ctx, client, form)
	})
}

// Ask has a client fill a form, if it is one that can.
func Ask(ctx context.Context, client Client, form tools.Form) (tools.Filled, error) {
	if asker, ok := client.(Asker); ok {
		return asker.Ask(ctx, form)
	}
	return nil, tools.ErrNobodyToAsk
}
