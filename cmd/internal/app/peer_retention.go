package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"sven/tools/backoff"
)

// peerWorkKept is how long messages, posts and the conversations of peers' work last. Others decide how many there are.
const peerWorkKept = 90 * 24 * time.Hour

// prunePeerWork forgets what is older, now and then daily, until ctx ends.
func (a *App) prunePeerWork(ctx context.Context) error {
	for {
		before := a.Engine.Store.SettledTime().Add(-peerWorkKept)
		resting, err := a.Engine.Store.RestingPeerConversations(before)
		for _, id := range resting {
			if ctx.Err() == nil {
				err = errors.Join(err, a.Engine.Discard(id))
			}
		}
		if err = errors.Join(err, a.Engine.Store.ForgetPeerMessages(before)); err != nil {
			slog.Warn("old work for peers was not all deleted", "error", err)
		}
		if backoff.Wait(ctx, 24*time.Hour) != nil {
			return nil //nolint:nilerr // a stop is no failure
		}
	}
}
