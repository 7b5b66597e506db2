package store

import (
	"time"

	"github.com/google/uuid"
	"github.com/ncruces/go-sqlite3"
)

const (
	delegationsKept = 30 * 24 * time.Hour
	handoversKept   = 24 * time.Hour
)

// Delegation is a task that a peer has sent.
type Delegation struct {
	Peer, Key string
	// Conversation is empty for one that was cancelled before it came.
	Conversation string
	// Started counts microseconds since 1970.
	Started int64
	// Stop is empty until it has ended. Failure says why it did not finish.
	Stop, Failure, Answer string
	Spend                 Spend
}

// Delegation returns a peer's task. One that is unknown has no Started.
func (s *Store) Delegation(peer, key string) (Delegation, error) {
	found, err := rows(s, func(d *Delegation) []any {
		return []any{&d.Peer, &d.Key, &d.Conversation, &d.Started, &d.Stop, &d.Failure, &d.Answer, sqlite3.JSON(&d.Spend)}
	}, "SELECT peer, key, conversation, started, stop, failure, answer, spend FROM delegations WHERE peer = ? AND key = ?", peer, key)
	if len(found) == 0 {
		return Delegation{Peer: peer, Key: key}, err
	}
	return found[0], err
}

// BeginDelegation stores a new task together with its conversation, and forgets old ones.
func (s *Store) BeginDelegation(d *Delegation, dir, title string) error {
	old := s.SettledTime().Add(-delegationsKept)
	d.Conversation, d.Started = uuid.NewString(), time.Now().UnixMicro()
	return s.atomically(func() error {
		_, err := s.exec("INSERT INTO conversations (id, dir, extra_dirs, title, created_at, updated_at) VALUES (?1, ?2, 'null', ?3, ?4, ?4)", d.Conversation, dir, title, d.Started)
		if err == nil {
			_, err = s.exec("INSERT INTO delegations (peer, key, conversation, started) VALUES (?, ?, ?, ?)", d.Peer, d.Key, d.Conversation, d.Started)
		}
		if err == nil {
			_, err = s.exec("DELETE FROM delegations WHERE started < ?", old.UnixMicro())
		}
		return err
	})
}

// EndDelegation stores a task's outcome, also of one that never began.
func (s *Store) EndDelegation(d Delegation) error {
	_, err := s.change(`INSERT INTO delegations (peer, key, started, stop, failure, answer, spend) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
		ON CONFLICT DO UPDATE SET stop = ?4, failure = ?5, answer = ?6, spend = ?7 WHERE stop = ''`,
		d.Peer, d.Key, time.Now().UnixMicro(), d.Stop, d.Failure, d.Answer, sqlite3.JSON(d.Spend))
	return err
}

// Handover is a task that was sent to a peer, and has no outcome yet. Its Digest stands for what was asked, and by whom.
type Handover struct{ Key, Peer, Digest string }

func (s *Store) handovers(where string, args ...any) ([]Handover, error) {
	return rows(s, func(h *Handover) []any { return []any{&h.Key, &h.Peer, &h.Digest} },
		"SELECT key, peer, digest FROM handovers WHERE at > ? AND "+where, append([]any{time.Now().Add(-handoversKept).UnixMicro()}, args...)...)
}

// OpenHandovers returns those with a digest that nobody has cancelled.
func (s *Store) OpenHandovers(digest string) ([]Handover, error) {
	return s.handovers("digest = ? AND NOT cancelled", digest)
}

// CancelledHandovers returns those whose peers have yet to hear of it.
func (s *Store) CancelledHandovers() ([]Handover, error) { return s.handovers("cancelled") }

// AddHandover comes before the task is sent.
func (s *Store) AddHandover(h Handover) error {
	_, err := s.change("INSERT INTO handovers (key, peer, digest, at) VALUES (?, ?, ?, ?)", h.Key, h.Peer, h.Digest, time.Now().UnixMicro())
	return err
}

// CancelHandover keeps a cancel for when the peer can be reached.
func (s *Store) CancelHandover(key string) error {
	_, err := s.change("UPDATE handovers SET cancelled = 1 WHERE key = ?", key)
	return err
}

// EndHandover forgets it, and those that are old.
func (s *Store) EndHandover(key string) error {
	_, err := s.change("DELETE FROM handovers WHERE key = ? OR at <= ?", key, time.Now().Add(-handoversKept).UnixMicro())
	return err
}
