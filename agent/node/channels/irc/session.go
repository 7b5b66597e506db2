package irc

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	"golang.org/x/sync/errgroup"

	"sven/agent/node/channels"
	"sven/tools/chans"
)

// tendEvery is how often sven checks that the server is still there, and asks again for its nick and channels.
const tendEvery = 2 * time.Minute

// session is one connection's worth of the channel.
type session struct {
	Settings
	*wire
	inbox channels.Inbox
	// tagged says that the server names each sender's account.
	tagged bool
	// doubted has a signal when unverified has grown, and untended when a login may have opened more channels.
	doubted, untended chan struct{}

	state      sync.Mutex
	nick       string
	joined     map[string]bool
	unverified []*batch
	// nicks holds where each allowed account was last seen. It is only a hint of whom to ask about.
	nicks map[string]string
}

func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	nicks, err := inbox.Cursors()
	if err != nil {
		return err
	}
	conn, err := a.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	s := &session{
		Settings: a.Settings, wire: newWire(conn, a.LineDelay), inbox: inbox, nicks: map[string]string{}, joined: map[string]bool{},
		doubted: make(chan struct{}, 1), untended: make(chan struct{}, 1),
	}
	maps.Copy(s.nicks, nicks)
	group, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	group.Go(func() error {
		if err := s.register(); err != nil {
			return err
		}
		group.Go(s.readAll)
		if err := s.tend(ctx); err != nil {
			return err
		}
		a.live.Store(s)
		defer a.live.Store(nil)
		inbox.Connected("")
		return s.work(ctx)
	})
	return group.Wait()
}

func (s *session) readAll() error {
	for {
		message, err := s.read()
		if err == nil && message.Command == "PRIVMSG" {
			err = s.hear(message)
		}
		if err != nil {
			close(s.ended)
			return err
		}
		s.note(message)
	}
}

// work does what needs the server's answers, for which the reader cannot wait.
func (s *session) work(ctx context.Context) (err error) {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for err == nil {
		select {
		case <-s.doubted:
			err = s.verify(ctx)
		case <-s.untended:
			err = s.tend(ctx)
		case <-ticker.C:
			err = s.tend(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// note follows nicks and sven's channels.
func (s *session) note(message ircmsg.Message) {
	s.state.Lock()
	defer s.state.Unlock()
	from := message.Nick()
	switch message.Command {
	case "NICK":
		if from == s.nick {
			s.nick = param(message, 0)
		}
		for account, nick := range s.nicks {
			if nick == from {
				s.nicks[account] = param(message, 0)
			}
		}
		fallthrough
	case "QUIT":
		for _, b := range s.unverified {
			b.left = b.left || b.source == message.Source
		}
	case "JOIN", "PART":
		if from == s.nick {
			s.joined[channels.Fold(param(message, 0))] = message.Command == "JOIN"
		}
	case "KICK":
		if channels.Fold(param(message, 1)) == channels.Fold(s.nick) {
			delete(s.joined, channels.Fold(param(message, 0)))
		}
	case "NOTICE":
		if channels.Fold(from) == "nickserv" && s.Password != "" {
			slog.Info("irc: NickServ says", "text", unformatted(param(message, -1)))
			chans.Ring(s.untended)
		}
	case rplLoggedIn:
		chans.Ring(s.untended)
	}
}

// tend asks for the nick and the channels that sven lacks. Its PING finds out a dead connection.
func (s *session) tend(ctx context.Context) error {
	var wishes []ircmsg.Message
	s.state.Lock()
	if s.nick != s.Nickname {
		wishes = append(wishes, command("NICK", s.Nickname))
	}
	for _, name := range s.Channels {
		if !s.joined[name] {
			wishes = append(wishes, command("JOIN", name))
		}
	}
	s.state.Unlock()
	for {
		some := slices.Clone(wishes[:min(len(wishes), burst-1)])
		release, err := s.take(ctx, len(some)+1)
		if err != nil {
			return err
		}
		answers, err := s.confirm(some)
		release()
		for _, answer := range answers {
			if isError(answer) && isChannel(param(answer, 1)) {
				slog.Warn("irc: cannot join", "channel", param(answer, 1), "reason", param(answer, -1))
			}
		}
		if wishes = wishes[len(some):]; err != nil || len(wishes) == 0 {
			return err
		}
	}
}

func isError(message ircmsg.Message) bool { return strings.IndexAny(message.Command, "45") == 0 }

// hear takes a PRIVMSG that is for sven.
func (s *session) hear(message ircmsg.Message) error {
	s.state.Lock()
	own := s.nick
	s.state.Unlock()
	target, text := channels.Fold(param(message, 0)), unformatted(param(message, 1))
	heard := channels.Incoming{Name: strings.ToValidUTF8(message.Nick(), "\ufffd"), Text: text}
	ok := target == channels.Fold(own)
	if slices.Contains(s.Channels, target) {
		heard.Chat, heard.Shared = target, true
		heard.Text, ok = addressed(text, own)
	}
	// A batch is history, which some servers play to all who join.
	if !ok || heard.Text == "" || heard.Text[0] == '\x01' || message.HasTag("batch") || heard.Name == own {
		return nil
	}
	if !s.tagged {
		s.doubt(message.Source, heard)
		return nil
	}
	_, account := message.GetTag("account")
	return s.receive(heard, account)
}

func (s *session) receive(heard channels.Incoming, account string) error {
	if heard.Sender = channels.Fold(account); !heard.Shared {
		heard.Chat = heard.Sender
	}
	if !s.inbox.Admits(heard.Sender) {
		return s.inbox.Receive(heard)
	}
	s.state.Lock()
	s.nicks[heard.Sender] = heard.Name
	s.state.Unlock()
	return s.inbox.Receive(heard, channels.Cursor{Name: heard.Sender, Value: heard.Name})
}

// say sends lines to a channel, or to whoever is logged in to an account at that moment.
func (s *session) say(ctx context.Context, chat string, lines []string) error {
	cost := len(lines) + 1
	if !isChannel(chat) {
		cost++
	}
	release, err := s.take(ctx, cost)
	if err != nil {
		return err
	}
	defer release()
	target := chat
	if !isChannel(chat) {
		if target, err = s.find(chat); err != nil {
			return err
		}
	}
	var messages []ircmsg.Message
	for _, line := range lines {
		if isChannel(chat) {
			line = disarmed(line)
		}
		messages = append(messages, command("PRIVMSG", target, line))
	}
	answers, err := s.confirm(messages)
	for _, answer := range answers {
		if isError(answer) && channels.Fold(param(answer, 1)) == channels.Fold(target) {
			return fmt.Errorf("%s: %s", target, param(answer, -1))
		}
	}
	return err
}
