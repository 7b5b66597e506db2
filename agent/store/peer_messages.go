package store

import (
	"database/sql"
	"math"
	"time"
)

// What is left to do about a PeerMessage.
const (
	MessageDone = ""
	// MessageUnsent waits for the peer, and MessageFailed has been given up.
	MessageUnsent = "unsent"
	MessageFailed = "failed"
	// MessageDue waits for the node's agent, which is at work on one that is MessageBegun.
	MessageDue   = "due"
	MessageBegun = "begun"
	// MessageUnread waits for its Asker, as does one that is MessageBorrowed, which another has read.
	MessageUnread   = "unread"
	MessageBorrowed = "borrowed"
)

// PeerMessage is a direct message or, with a Room, a post.
type PeerMessage struct {
	// At counts microseconds since 1970, by this machine's clock.
	Seq, At int64
	// Peer is the other party, which an outgoing post has not. Name is what it was called then.
	Room, Peer, Name string
	Outgoing         bool
	// ID is the author's name for the message.
	ID, ReplyTo string
	Hops        int
	// Chain has peer ids, parted by spaces.
	Chain, Mode, State string
	// Asker stands for who sent it, or for whom it is kept.
	Asker string
	// Attempts counts the turns that were begun to answer it, in Conversation.
	Attempts           int
	Conversation, Text string
}

const peerMessageColumns = "seq, at, room, peer, name, outgoing, id, reply_to, hops, chain, mode, state, asker, attempts, conversation, text"

func (m *PeerMessage) columns() []any {
	return []any{&m.Seq, &m.At, &m.Room, &m.Peer, &m.Name, &m.Outgoing, &m.ID, &m.ReplyTo, &m.Hops, &m.Chain, &m.Mode, &m.State, &m.Asker, &m.Attempts, &m.Conversation, &m.Text}
}

func (s *Store) peerMessage(where string, args ...any) (m PeerMessage, found bool, err error) {
	all, err := rows(s, (*PeerMessage).columns, "SELECT "+peerMessageColumns+" FROM peer_messages "+where+" LIMIT 1", args...)
	if len(all) == 0 {
		return m, false, err
	}
	return all[0], true, err
}

// PeerMessage finds a message by its author's name for it.
func (s *Store) PeerMessage(peer string, outgoing bool, id string) (m PeerMessage, found bool, err error) {
	return s.peerMessage("WHERE peer = ? AND outgoing = ? AND id = ?", peer, outgoing, id)
}

// AddPeerMessage stores a message and sets its Seq, unless it is known.
func (s *Store) AddPeerMessage(m *PeerMessage) error {
	added, err := rows(s, one[int64], `INSERT INTO peer_messages (at, room, peer, name, outgoing, id, reply_to, hops, chain, mode, state, asker, text)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING seq`,
		m.At, m.Room, m.Peer, m.Name, m.Outgoing, m.ID, m.ReplyTo, m.Hops, m.Chain, m.Mode, m.State, m.Asker, m.Text)
	if len(added) > 0 {
		m.Seq = added[0]
	}
	return err
}

// SetPeerMessage stores the State, the Attempts and the Conversation.
func (s *Store) SetPeerMessage(m PeerMessage) error {
	_, err := s.change("UPDATE peer_messages SET state = ?, attempts = ?, conversation = ? WHERE seq = ?", m.State, m.Attempts, m.Conversation, m.Seq)
	return err
}

// WithdrawPeerMessage removes a message that never left.
func (s *Store) WithdrawPeerMessage(seq int64) error {
	_, err := s.change("DELETE FROM peer_messages WHERE seq = ?", seq)
	return err
}

// PeerLoad counts what has come from a peer since a time, and how much of it the agent has to answer or has answered.
func (s *Store) PeerLoad(peer string, since time.Time) (received, answered int, err error) {
	counts, err := rows(s, func(c *[2]int) []any { return []any{&c[0], &c[1]} },
		"SELECT count(*), count(*) FILTER (WHERE state IN ('due', 'begun') OR conversation != '') FROM peer_messages INDEXED BY peer_messages_by_time WHERE peer = ? AND outgoing = 0 AND at BETWEEN ? AND ?",
		peer, since.UnixMicro(), time.Now().UnixMicro())
	if err != nil {
		return 0, 0, err
	}
	return counts[0][0], counts[0][1], nil
}

// PostsSince counts this node's own.
func (s *Store) PostsSince(since time.Time) (int, error) {
	count, err := rows(s, one[int], "SELECT count(*) FROM peer_messages INDEXED BY peer_messages_by_time WHERE peer = '' AND outgoing = 1 AND at BETWEEN ? AND ?",
		since.UnixMicro(), time.Now().UnixMicro())
	if err != nil {
		return 0, err
	}
	return count[0], nil
}

// BusyPeers lists those with a message to send or to answer.
func (s *Store) BusyPeers() ([]string, error) {
	return rows(s, one[string], "SELECT DISTINCT peer FROM peer_messages INDEXED BY peer_messages_by_state WHERE state != '' AND state IN ('unsent', 'due', 'begun')")
}

// NextUnsent gives the oldest message that waits for a peer.
func (s *Store) NextUnsent(peer string) (m PeerMessage, found bool, err error) {
	return s.peerMessage("INDEXED BY peer_messages_by_state WHERE state != '' AND state = 'unsent' AND peer = ? ORDER BY seq", peer)
}

// BeginAnswer marks the oldest message that the agent owes a peer an answer to, and counts the attempt.
func (s *Store) BeginAnswer(peer string) ([]PeerMessage, error) {
	return rows(s, (*PeerMessage).columns, `UPDATE peer_messages SET state = 'begun', attempts = attempts + 1 WHERE seq = (
		SELECT min(seq) FROM peer_messages INDEXED BY peer_messages_by_state WHERE state != '' AND state IN ('due', 'begun') AND peer = ?) RETURNING `+peerMessageColumns, peer)
}

// ConversationWith gives the conversation in dir that last answered a peer in a room, or "" if it has rested since a time.
func (s *Store) ConversationWith(peer, room, dir string, since time.Time) (string, error) {
	found, err := rows(s, one[string], `SELECT id FROM conversations WHERE dir = ? AND updated_at > ? AND id = (
		SELECT conversation FROM peer_messages INDEXED BY peer_messages_answered WHERE conversation != '' AND peer = ? AND room = ? ORDER BY seq DESC LIMIT 1)`,
		dir, since.UnixMicro(), peer, room)
	if len(found) == 0 {
		return "", err
	}
	return found[0], nil
}

// Claim says which of a peer's direct messages a waiter may take, beside those that are kept for it.
type Claim struct {
	Peer, Asker string
	// Fresh admits one that is no reply, and that the agent has not begun to answer.
	Fresh bool
	// Others admits a reply to another asker, if this one has sent the peer nothing. That other can still take it.
	Others bool
	// Since is the time before which only the asker's own count.
	Since time.Time
}

// TakePeerMessage gives a waiter the oldest message that it may have, if there is one.
func (s *Store) TakePeerMessage(c Claim) ([]PeerMessage, error) {
	return rows(s, (*PeerMessage).columns, `UPDATE peer_messages SET state = iif(asker IN (?2, ''), '', 'borrowed'), asker = iif(asker = '', ?2, asker) WHERE seq = (
		SELECT min(seq) FROM peer_messages INDEXED BY peer_messages_by_state
		WHERE state != '' AND state IN ('unread', 'borrowed', 'due') AND peer = ?1 AND room = '' AND (asker = ?2
			OR ?3 AND asker = '' AND at > ?5
			OR ?4 AND state = 'unread' AND at > ?5 AND NOT EXISTS (SELECT 1 FROM peer_messages WHERE outgoing AND asker = ?2 AND peer = ?1))
		) RETURNING `+peerMessageColumns, c.Peer, c.Asker, c.Fresh, c.Others, c.Since.UnixMicro())
}

// AwaitingReply gives the newest message since a time that an asker has taken, that was no reply, and after which it has sent that peer nothing.
func (s *Store) AwaitingReply(peer, asker string, since time.Time) (m PeerMessage, found bool, err error) {
	return s.peerMessage(`INDEXED BY peer_messages_by_time WHERE peer = ?1 AND outgoing = 0 AND at > ?3 AND asker = ?2 AND reply_to = '' AND state = ''
		AND seq > (SELECT coalesce(max(seq), 0) FROM peer_messages INDEXED BY peer_messages_by_asker WHERE outgoing AND asker = ?2 AND peer = ?1)
		ORDER BY at DESC`, peer, asker, since.UnixMicro())
}

// Correspondent is a peer with which direct messages have been exchanged.
type Correspondent struct {
	Peer, Name    string
	Count, Unread int
	// Last is the time of the newest.
	Last int64
}

// Correspondents lists them, the latest first.
func (s *Store) Correspondents() ([]Correspondent, error) {
	return rows(s, func(c *Correspondent) []any { return []any{&c.Peer, &c.Name, &c.Count, &c.Unread, &c.Last} }, `
		SELECT m.peer, m.name, total, (SELECT count(*) FROM peer_messages INDEXED BY peer_messages_by_state WHERE state != '' AND state = 'unread' AND peer = m.peer), m.at
		FROM (SELECT count(*) AS total, max(seq) AS newest FROM peer_messages INDEXED BY peer_messages_by_peer WHERE room = '' GROUP BY peer)
		JOIN peer_messages m ON seq = newest ORDER BY seq DESC`)
}

// MessageQuery picks the posts of a Room or, without one, direct messages. Its other fields narrow that, where they are set.
type MessageQuery struct {
	Room, Peer string
	Since      time.Time
	Matches    func(text []byte) bool
	Limit      int
}

// FindPeerMessages returns the newest matches, the newest first. It reads in pages, so that a long search holds up nobody.
func (s *Store) FindPeerMessages(q MessageQuery) (found []PeerMessage, err error) {
	for before := int64(math.MaxInt64); before > 0 && len(found) < q.Limit && err == nil; {
		err = s.use(func() error {
			var matches []int64
			if matches, before, err = s.matchPage(q, before, q.Limit-len(found)); err != nil {
				return err
			}
			for _, seq := range matches {
				match, err := scan(s, (*PeerMessage).columns, "SELECT "+peerMessageColumns+" FROM peer_messages WHERE seq = ?", seq)
				if found = append(found, match...); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return found, err
}

// matchPage also returns where the next page starts, or 0.
func (s *Store) matchPage(q MessageQuery, before int64, most int) (matches []int64, next int64, err error) {
	where, args := "room = ? AND seq < ? AND at >= ?", []any{q.Room, before, q.Since.UnixMicro()}
	if q.Peer != "" {
		where, args = where+" AND peer = ?", append(args, q.Peer)
	}
	statement, err := s.prepare("SELECT seq, text FROM peer_messages WHERE " + where + " ORDER BY seq DESC LIMIT 2000")
	if err != nil {
		return nil, 0, err
	}
	cursor, err := statement.Query(args...)
	if err != nil {
		return nil, 0, err
	}
	defer cursor.Close()
	var text sql.RawBytes
	for len(matches) < most && cursor.Next() {
		if err := cursor.Scan(&next, &text); err != nil {
			return nil, 0, err
		}
		if q.Matches == nil || q.Matches(text) {
			matches = append(matches, next)
		}
	}
	return matches, next, cursor.Err()
}
