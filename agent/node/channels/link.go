package channels

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent"
	"sven/agent/store"
	"sven/tools/backoff"
)

const (
	firstPause, longestPause = 250 * time.Millisecond, 5 * time.Minute
	// A connection that has lasted this long was sound, and the back-off starts again.
	soundAfter = 30 * time.Second
	// mostStrangers are named in the log, each once, so that a flood cannot fill it.
	mostStrangers = 1000
)

// link is a running channel, and its adapter's Inbox.
type link struct {
	*Gateway
	Channel

	state sync.Mutex
	// up is closed while the channel is connected, which it has been since a time.
	up        chan struct{}
	since     time.Time
	self      string
	strangers map[string]bool
}

// backOff gives the pause after a number of failures in a row, or the one that the service asked for.
func backOff(failures int, cause error) time.Duration {
	if asked, ok := errors.AsType[RetryAfter](cause); ok {
		return max(time.Duration(asked), firstPause)
	}
	if errors.Is(cause, ErrRefused) {
		return longestPause
	}
	length := min(firstPause<<min(failures-1, 20), longestPause)
	return length - rand.N(length/4)
}

func (l *link) listen() {
	if len(l.Allowed) == 0 {
		slog.Warn("the channel admits nobody, since allowed_users is empty; write to the bot, and this log will say what to add", "channel", l.Name)
	}
	for failures := 1; ; failures++ {
		err := guarded(func() error { return l.Adapter.Listen(l.life, l) })
		if l.disconnect() > soundAfter {
			failures = 1
		}
		if l.life.Err() != nil {
			return
		}
		length := backOff(failures, err)
		l.settings.Health(l.Name, reason(cmp.Or(err, errors.New("the connection ended"))))
		slog.Warn("the channel is down", "channel", l.Name, "error", err, "retry_in", length.Round(time.Millisecond))
		if backoff.Wait(l.life, length) != nil {
			return
		}
	}
}

// guarded keeps a bug in one channel or chat from ending the others.
func guarded(work func() error) (err error) {
	defer agent.RecoverInto(&err)
	return work()
}

func (l *link) Connected(self string) {
	l.state.Lock()
	fresh := l.since.IsZero()
	if l.self = self; fresh {
		l.since = time.Now()
		close(l.up)
	}
	l.state.Unlock()
	if !fresh {
		return
	}
	l.settings.Health(l.Name, "")
	slog.Info("the channel is connected", "channel", l.Name)
	if menu, ok := l.Adapter.(Menu); ok {
		l.spawn(func() {
			ctx, cancel := context.WithTimeout(l.life, callLimit)
			defer cancel()
			if err := menu.SetMenu(ctx, menuCommands()); err != nil && l.life.Err() == nil {
				slog.Warn("the menu of commands was not set", "channel", l.Name, "error", err)
			}
		})
	}
}

func (l *link) disconnect() (lasted time.Duration) {
	l.state.Lock()
	defer l.state.Unlock()
	if !l.since.IsZero() {
		lasted, l.since, l.up = time.Since(l.since), time.Time{}, make(chan struct{})
	}
	return lasted
}

// connected waits until the channel is, and returns the bot's name.
func (l *link) connected(ctx context.Context) (self string, err error) {
	l.state.Lock()
	up := l.up
	l.state.Unlock()
	select {
	case <-up:
	case <-ctx.Done():
	}
	l.state.Lock()
	defer l.state.Unlock()
	return l.self, context.Cause(ctx)
}

func (l *link) Admits(sender string) bool { return l.admits(sender) }

// lets is Admits, with a line in the log for a stranger.
func (l *link) lets(sender string) bool {
	if l.admits(sender) {
		return true
	}
	l.state.Lock()
	defer l.state.Unlock()
	if l.strangers[sender] || len(l.strangers) >= mostStrangers {
		return false
	}
	l.strangers[sender] = true
	if sender == "" {
		slog.Warn("ignored a sender whom the service does not vouch for; they must log in to an account that is in allowed_users", "channel", l.Name)
	} else {
		slog.Warn("ignored a stranger; to admit them, add the sender to channels."+l.Name+".allowed_users in node.yaml and restart the node", "sender", sender)
	}
	return false
}

func (l *link) Receive(message Incoming, cursors ...Cursor) error {
	if !l.lets(message.Sender) {
		return l.Advance(cursors...)
	}
	user := message.Sender
	if message.Shared {
		user = ""
	}
	body, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = l.store.Accept(store.Address{Channel: l.Name, Chat: message.Chat}, user, message.ID, body, cursors)
	}
	if err == nil {
		c := l.hold(message.Chat)
		defer c.release()
		c.heedStop()
		c.poke(&c.reader)
	}
	return err
}

func (l *link) Advance(cursors ...Cursor) error { return l.store.MoveCursors(l.Name, cursors) }

func (l *link) Cursors() (map[string]string, error) {
	cursors, err := l.store.Cursors(l.Name)
	byName := make(map[string]string, len(cursors))
	for _, cursor := range cursors {
		byName[cursor.Name] = cursor.Value
	}
	return byName, err
}

func (l *link) Press(chat, sender, data string) (toast string) {
	if !l.lets(sender) {
		return ""
	}
	c := l.hold(chat)
	defer c.release()
	if !strings.HasPrefix(data, "/settings ") {
		return c.press(sender, data)
	}
	kept, found, err := l.store.ChannelChat(c.address)
	if err == nil && found {
		err = l.Receive(Incoming{Chat: chat, Shared: kept.User == "", Sender: sender, Text: data})
	}
	logFailure("a setting was not changed", err)
	return ""
}

// resolve gives the chat for a recipient, who may be a user.
func (l *link) resolve(ctx context.Context, recipient string) (chat string, err error) {
	resolver, ok := l.Adapter.(Resolver)
	if !ok {
		return recipient, nil
	}
	if _, known, err := l.store.ChannelChat(store.Address{Channel: l.Name, Chat: recipient}); known || err != nil {
		return recipient, err
	}
	err = l.insist(ctx, func(ctx context.Context) (err error) {
		chat, err = resolver.Resolve(ctx, recipient)
		return err
	})
	return chat, err
}

const (
	// callLimit is for one call to a service, which may carry a file.
	callLimit = 2 * time.Minute
	// callGrace lets a call finish that is no longer wanted: a message whose sending was cut off might go twice.
	callGrace = 3 * time.Second
	// mostFailures, while the channel is connected, take about a day.
	mostFailures = 330
)

// insist calls the service until that succeeds, is refused, or ctx ends.
func (l *link) insist(ctx context.Context, call func(context.Context) error) error {
	for failures := 1; ; failures++ {
		if _, err := l.connected(ctx); err != nil {
			return err
		}
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), callLimit)
		forget := context.AfterFunc(ctx, func() { time.AfterFunc(callGrace, cancel) })
		err := guarded(func() error { return call(limited) })
		forget()
		cancel()
		if err == nil || errors.Is(err, ErrRefused) || errors.Is(err, ErrMarkup) || failures == mostFailures {
			return err
		}
		length := backOff(failures, err)
		if ctx.Err() == nil {
			slog.Warn("a call to the channel failed", "channel", l.Name, "error", err, "retry_in", length.Round(time.Millisecond))
		}
		if backoff.Wait(ctx, length) != nil {
			return context.Cause(ctx)
		}
	}
}
