package discord

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"sven/agent/node/channels"
	"sven/agent/node/channels/rest"
	"sven/tools/backoff"
)

// shortPause is the longest rate limit that a call sits out. Giving up while catching up would cost a whole session.
const shortPause = 5 * time.Second

var (
	errToken          = fmt.Errorf("%w: Discord does not take channels.discord.bot_token; get a new one in the Developer Portal, under Bot", channels.ErrRefused)
	errUnknownChannel = fmt.Errorf("%w: there is no such channel", channels.ErrRefused)
)

// api calls Discord, and keeps off a route that is limited: it bans those who keep asking.
type api struct {
	client rest.Client

	mu sync.Mutex
	// limited holds when each route opens again. The empty route stands for all.
	limited map[string]time.Time
}

func newAPI(base, token string) *api {
	header := http.Header{"Authorization": {"Bot " + token}, "User-Agent": {"DiscordBot (sven, 1)"}}
	return &api{client: rest.Client{Base: strings.TrimSuffix(base, "/"), Header: header}, limited: map[string]time.Time{}}
}

func (a *api) call(ctx context.Context, method, path string, in, out any) (err error) {
	// A limit holds for a method in a channel, whichever message is meant.
	route, _, _ := strings.Cut(method+path, "?")
	route, _, _ = strings.Cut(route, "/messages/")
	client := a.client
	client.Explain = func(failure rest.Failure) error { return a.explain(route, failure) }
	for range 3 {
		if err := a.await(ctx, route); err != nil {
			return err
		}
		err = client.Call(ctx, method, path, in, out)
		if _, limited := errors.AsType[channels.RetryAfter](err); !limited {
			break
		}
	}
	return err
}

func (a *api) await(ctx context.Context, route string) error {
	a.mu.Lock()
	pause := max(time.Until(a.limited[route]), time.Until(a.limited[""]))
	a.mu.Unlock()
	if pause > shortPause {
		return channels.RetryAfter(pause)
	}
	return backoff.Wait(ctx, pause)
}

func (a *api) explain(route string, failure rest.Failure) error {
	const unknownChannel = 10003
	var said struct {
		Code       int     `json:"code"`
		Message    string  `json:"message"`
		RetryAfter float64 `json:"retry_after"`
		Global     bool    `json:"global"`
	}
	_ = rest.Decode(failure.Body, &said) // a proxy's page leaves the status to speak
	err := failure.Err(said.Message)
	switch {
	case failure.Status == http.StatusUnauthorized:
		return errToken
	case said.Code == unknownChannel:
		return errUnknownChannel
	case said.RetryAfter > 0: // finer than the header
		err = channels.RetryAfter(backoff.Seconds(said.RetryAfter))
	}
	if pause, ok := errors.AsType[channels.RetryAfter](err); ok {
		if said.Global {
			route = ""
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		maps.DeleteFunc(a.limited, func(_ string, until time.Time) bool { return time.Since(until) > 0 })
		a.limited[route] = time.Now().Add(time.Duration(pause))
	}
	return err
}
