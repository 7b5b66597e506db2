package irc

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"sven/agent/node/channels"
	"sven/tools/chans"
)

// What may wait for WHOIS. The longer a message waits, the less the answer says about who sent it.
const (
	mostSenders  = 32
	mostMessages = 200
	longestWait  = 30 * time.Second
)

// A batch is messages from one source that one WHOIS, sent after all of them, will vouch for.
type batch struct {
	source   string
	messages []channels.Incoming
	since    time.Time
	// asked closes the batch to more messages. left says that its sender has since quit or changed nick.
	asked, left bool
}

func (s *session) doubt(source string, heard channels.Incoming) {
	s.state.Lock()
	defer s.state.Unlock()
	i := slices.IndexFunc(s.unverified, func(b *batch) bool { return b.source == source && !b.asked && !b.left })
	switch {
	case i < 0 && len(s.unverified) < mostSenders:
		s.unverified = append(s.unverified, &batch{source: source, messages: []channels.Incoming{heard}, since: time.Now()})
		chans.Ring(s.doubted)
	case i >= 0 && len(s.unverified[i].messages) < mostMessages:
		s.unverified[i].messages = append(s.unverified[i].messages, heard)
	default:
		slog.Warn("irc: dropped a message, as too many wait for WHOIS", "from", source)
	}
}

// verify hands on the oldest batch, under its sender's account or under none.
func (s *session) verify(ctx context.Context) error {
	release, err := s.take(ctx, 1)
	if err != nil {
		return err
	}
	s.state.Lock()
	b := s.unverified[0]
	b.asked = true
	s.state.Unlock()
	source, account, err := s.whois(b.messages[0].Name)
	release()
	if err != nil {
		return err
	}
	s.state.Lock()
	if b.left || source != b.source || time.Since(b.since) > longestWait {
		account = ""
	}
	// The signal may have come again meanwhile, and must stand only if a batch is left.
	select {
	case <-s.doubted:
	default:
	}
	if s.unverified = s.unverified[1:]; len(s.unverified) > 0 {
		chans.Ring(s.doubted)
	}
	s.state.Unlock()
	for _, heard := range b.messages {
		if err := s.receive(heard, account); err != nil {
			return err
		}
	}
	return nil
}

// find gives the nick of someone who is logged in to an account.
func (s *session) find(account string) (string, error) {
	s.state.Lock()
	last := s.nicks[account]
	s.state.Unlock()
	for _, nick := range slices.Compact([]string{channels.Fold(last), account}) {
		if _, holder, err := s.whois(nick); err != nil || channels.Fold(holder) == account {
			return nick, err
		}
	}
	return "", fmt.Errorf("nobody who is logged in as %s can be found on the network", account)
}

// whois says who holds a nick now, as nick!user@host, and their account if they are logged in.
func (s *session) whois(nick string) (source, account string, err error) {
	if !isName(nick) {
		return "", "", nil
	}
	answers, err := s.ask([]ircmsg.Message{command("WHOIS", nick)}, rplEndOfWhois, rplTryAgain)
	for _, answer := range answers {
		switch {
		case channels.Fold(param(answer, 1)) != channels.Fold(nick):
		case answer.Command == rplWhoisUser:
			source = param(answer, 1) + "!" + param(answer, 2) + "@" + param(answer, 3)
		case answer.Command == rplWhoisAccount && len(answer.Params) == 4:
			account = param(answer, 2)
		}
	}
	return source, account, err
}
