package nvim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"sven/agent/store"
	"sven/tools/neat"
	"sven/tools/permission"
)

const maxListed = 5000

// Saved reaches the stored chats, and those that the Rust sven left in files.
type Saved interface {
	Old() []store.Conversation
	// Take gives a chat by its id. An old one is imported into dir.
	Take(id, dir string) (store.Conversation, error)
	Erase(id string) error
}

// stored gives the conversation that a request names.
func (s *server) stored(id, dir string) (store.Conversation, error) {
	conversation, err := s.engine.Store.Get(id)
	if errors.Is(err, store.ErrNotFound) && s.Saved != nil {
		return s.Saved.Take(id, dir)
	}
	return conversation, err
}

// list shows the chats of the folder, then those of others and the Rust sven's, then the archived ones.
func (s *server) list(r request) error {
	conversations, err := s.engine.Store.List(store.Page{Size: math.MaxInt32, Archived: true})
	if err == nil && s.Saved != nil {
		conversations = append(conversations, s.Saved.Old()...)
	}
	if err != nil {
		return err
	}
	open, here := s.openChats(), permission.Resolve(s.Afar.Folder(r.Dir))
	var groups [4][]piece
	for _, conversation := range conversations {
		c := open[conversation.ID]
		if conversation.Newest == 0 && conversation.Title == "" && (c == nil || c.buffer == r.Chat) {
			continue // an empty chat is listed only as a way back to it
		}
		row := piece{Key: conversation.ID, Text: fmt.Sprintf("%-7s %s", age(conversation.UpdatedAt), plainTitle(cmp.Or(conversation.Title, "New chat")))}
		row.Sign, row.Style = c.sign()
		group := 0
		if conversation.Dir == "" {
			group = 2
		} else if conversation.Dir != r.Dir && conversation.Dir != here {
			group, row.Text = 1, row.Text+"  in "+neat.FirstLine(conversation.Dir)
		}
		if conversation.Archived {
			group, row.Head = 3, "SvenMuted"
		}
		if len(groups[group]) < maxListed {
			groups[group] = append(groups[group], row)
		}
	}
	pieces := append([]piece{}, groups[0]...)
	for i, heading := range []string{"In other folders", "From the Rust sven", "Archived"} {
		if rows := groups[i+1]; len(rows) > 0 {
			if len(pieces) > 0 {
				pieces = append(pieces, piece{})
			}
			pieces = append(append(pieces, plain("", "", "SvenTitle", heading)), rows...)
		}
	}
	if len(pieces) == 0 {
		pieces = append(pieces, plain("", "", "SvenMuted", "There are no other chats yet."))
	}
	s.do("list", "update", r.Page, pieces)
	return nil
}

func (s *server) openChats() map[string]*chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := map[string]*chat{}
	for _, c := range s.chats {
		open[c.session.ID] = c
	}
	return open
}

// sign tells whether a chat asks, works, or is merely open. A chat that is not open is nil.
func (c *chat) sign() (sign, style string) {
	if c == nil {
		return "", ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case len(c.questions) > 0:
		return "?", "SvenQuestion"
	case c.busy():
		return "●", "SvenBusy"
	default:
		return "○", "SvenMuted"
	}
}

func age(micros int64) string {
	then := time.UnixMicro(micros)
	switch since := time.Since(then); {
	case since < time.Minute:
		return "now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < 24*time.Hour:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	case since < 300*24*time.Hour:
		return then.Format("Jan 2")
	default:
		return then.Format("2006")
	}
}

// archive marks a conversation, or takes the mark off.
func (s *server) archive(r request) error {
	conversation, err := s.stored(r.Key, r.Dir)
	if err == nil {
		err = s.engine.Store.SetArchived(conversation.ID, !conversation.Archived)
	}
	return cmp.Or(err, s.list(r))
}

func (s *server) delete(r request) error {
	if c := s.openChats()[r.Key]; c != nil {
		s.close(c.buffer)
	}
	s.closing.Wait() // a turn holds its conversation's lock
	erase := s.engine.Delete
	if s.Saved != nil {
		erase = s.Saved.Erase
	}
	return cmp.Or(erase(r.Key), s.list(r))
}
