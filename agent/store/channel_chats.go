package store

// Address names a chat, or a user, of a chat service.
type Address struct{ Channel, Chat string }

func (a Address) String() string { return a.Channel + ":" + a.Chat }

// ChannelChat is what is kept of a chat that an allowed user has written in.
type ChannelChat struct {
	Address
	// User is the other side of a private chat, and empty for a room.
	User string
	// Conversation is the chat's own. Joined, if set, is another that it takes part in instead.
	Conversation, Joined string
	// Model, Approval and Streaming are empty until the user chooses.
	Model, Approval, Streaming string
	// Preview is the id of the message that shows an unfinished answer.
	Preview string
}

func (s *Store) channelChats(where string, args ...any) ([]ChannelChat, error) {
	return rows(s, func(c *ChannelChat) []any {
		return []any{&c.Channel, &c.Chat, &c.User, &c.Conversation, &c.Joined, &c.Model, &c.Approval, &c.Streaming, &c.Preview}
	}, "SELECT channel, chat, user, coalesce(conversation, ''), coalesce(joined, ''), model, approval, streaming, preview FROM channel_chats WHERE "+where, args...)
}

func first[T any](found []T, err error) (row T, ok bool, _ error) {
	if len(found) == 0 {
		return row, false, err
	}
	return found[0], true, err
}

// ChannelChat returns one chat.
func (s *Store) ChannelChat(at Address) (chat ChannelChat, found bool, err error) {
	return first(s.channelChats("channel = ? AND chat = ?", at.Channel, at.Chat))
}

// ChatOf returns the chat that has joined a conversation, or else the one whose own it is.
func (s *Store) ChatOf(conversation string) (chat ChannelChat, found bool, err error) {
	return first(s.channelChats("conversation = ?1 OR joined = ?1 ORDER BY joined IS ?1 DESC", conversation))
}

// JoinedChats lists the chats that take part in another conversation than their own.
func (s *Store) JoinedChats() ([]ChannelChat, error) { return s.channelChats("joined IS NOT NULL") }

// SaveChat stores a chat's conversations and settings.
func (s *Store) SaveChat(c ChannelChat) error {
	_, err := s.change("UPDATE channel_chats SET conversation = nullif(?, ''), joined = nullif(?, ''), model = ?, approval = ?, streaming = ? WHERE channel = ? AND chat = ?",
		c.Conversation, c.Joined, c.Model, c.Approval, c.Streaming, c.Channel, c.Chat)
	return err
}

const setPreview = "UPDATE channel_chats SET preview = ?1 WHERE channel = ?2 AND chat = ?3 AND preview != ?1"

// SetPreview stores ChannelChat.Preview.
func (s *Store) SetPreview(at Address, id string) error {
	_, err := s.change(setPreview, id, at.Channel, at.Chat)
	return err
}

// Cursor is a value that a channel keeps under a name. An empty one removes it.
type Cursor struct{ Name, Value string }

// Cursors returns those of a channel.
func (s *Store) Cursors(channel string) ([]Cursor, error) {
	return rows(s, func(c *Cursor) []any { return []any{&c.Name, &c.Value} }, "SELECT name, value FROM channel_cursors WHERE channel = ?", channel)
}

// MoveCursors stores them in one transaction.
func (s *Store) MoveCursors(channel string, cursors []Cursor) error {
	if len(cursors) == 0 {
		return nil
	}
	return s.together(cursorMoves(channel, cursors)...)
}

func cursorMoves(channel string, cursors []Cursor) (moves []statement) {
	for _, cursor := range cursors {
		move := do("INSERT OR REPLACE INTO channel_cursors VALUES (?, ?, ?)", channel, cursor.Name, cursor.Value)
		if cursor.Value == "" {
			move = do("DELETE FROM channel_cursors WHERE channel = ? AND name = ?", channel, cursor.Name)
		}
		moves = append(moves, move)
	}
	return moves
}

type statement struct {
	query string
	args  []any
}

func do(query string, args ...any) statement { return statement{query, args} }

// together runs statements in one transaction.
func (s *Store) together(statements ...statement) error {
	return s.atomically(func() error {
		for _, next := range statements {
			if _, err := s.exec(next.query, next.args...); err != nil {
				return err
			}
		}
		return nil
	})
}
