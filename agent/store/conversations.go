package store

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/ncruces/go-sqlite3"
)

// ErrNotFound means that no conversation has the id.
var ErrNotFound = errors.New("there is no such conversation; it may have been deleted")

// ErrAmbiguous means that the start of an id fits more than one.
var ErrAmbiguous = errors.New("several conversations have an id that starts so; give more of it")

// Conversation is what is kept of a conversation beside its events. Undo does not touch it.
type Conversation struct {
	ID        string
	Dir       string
	ExtraDirs []string
	Title     string
	// Mode, Model and Effort are empty until the user chooses one.
	Mode, Model, Effort string
	AskBeforeEdits      bool
	// Archived is the user's mark on a conversation that they are done with.
	Archived bool
	// Head is the event that the conversation stands at, and Newest the last one written.
	Head, Newest int64
	// CreatedAt and UpdatedAt count microseconds since 1970.
	CreatedAt, UpdatedAt int64
	Source               Source
	// Parent is set for a subagent's conversation, which is never listed, and goes when its parent does.
	Parent string
}

// Source is the file that a conversation was imported from, and a digest of what it then held.
type Source struct{ Path, Digest string }

const selectConversations = "SELECT id, dir, extra_dirs, title, mode, model, effort, ask_before_edits, archived, head, newest, created_at, updated_at, source, source_digest, coalesce(parent, '') FROM conversations "

func (c *Conversation) columns() []any {
	return []any{
		&c.ID, &c.Dir, sqlite3.JSON(&c.ExtraDirs), &c.Title, &c.Mode, &c.Model, &c.Effort, &c.AskBeforeEdits, &c.Archived,
		&c.Head, &c.Newest, &c.CreatedAt, &c.UpdatedAt, &c.Source.Path, &c.Source.Digest, &c.Parent,
	}
}

// Create adds an empty conversation, and returns its id.
func (s *Store) Create(dir string) (string, error) {
	id := uuid.NewString()
	_, err := s.change("INSERT INTO conversations (id, dir, extra_dirs, created_at, updated_at) VALUES (?1, ?2, 'null', ?3, ?3)",
		id, dir, time.Now().UnixMicro())
	return id, err
}

// CreateChild adds a subagent's conversation, for the holder to write. Its parent's lock covers it, so it has no file to release.
func (l *Lock) CreateChild(id, dir, title string) (*Lock, error) {
	_, err := l.store.change("INSERT INTO conversations (id, dir, extra_dirs, title, parent, created_at, updated_at) VALUES (?1, ?2, 'null', ?3, ?4, ?5, ?5)",
		id, dir, title, l.id, time.Now().UnixMicro())
	return &Lock{store: l.store, id: id}, err
}

// Import adds a conversation with its events, of which there is at least one, unless its Source has one already.
// It takes the folder, the title, the mark of the archive and the time of creation from the conversation.
func (s *Store) Import(c Conversation, records []Record) (Conversation, error) {
	id := uuid.NewString()
	err := s.atomically(func() error {
		added, err := s.exec(`INSERT INTO conversations (id, dir, extra_dirs, title, archived, created_at, updated_at, source, source_digest)
				VALUES (?1, ?2, 'null', ?3, ?4, ?5, ?5, ?6, ?7) ON CONFLICT DO NOTHING`,
			id, c.Dir, c.Title, c.Archived, c.CreatedAt, c.Source.Path, c.Source.Digest)
		if added == 0 {
			return err
		}
		return s.insert(id, records)
	})
	if err != nil {
		return Conversation{}, err
	}
	return s.Imported(c.Source)
}

// Imported returns the conversation that was made from a source.
func (s *Store) Imported(source Source) (Conversation, error) {
	return s.only("WHERE source = ? AND source_digest = ? AND source != ''", source.Path, source.Digest)
}

// Get returns one conversation.
func (s *Store) Get(id string) (Conversation, error) { return s.only("WHERE id = ?", id) }

// Find returns the one conversation whose id starts with the prefix.
func (s *Store) Find(prefix string) (Conversation, error) {
	return s.only("WHERE id >= ?1 AND id < ?1 || '~' AND parent IS NULL LIMIT 2", strings.ToLower(prefix))
}

func (s *Store) only(where string, args ...any) (Conversation, error) {
	found, err := rows(s, (*Conversation).columns, selectConversations+where, args...)
	switch {
	case err != nil:
		return Conversation{}, err
	case len(found) == 0:
		return Conversation{}, ErrNotFound
	case len(found) > 1:
		return Conversation{}, ErrAmbiguous
	default:
		return found[0], nil
	}
}

// WithChildren returns a conversation and those of its subagents.
func (s *Store) WithChildren(id string) ([]Conversation, error) {
	return rows(s, (*Conversation).columns, selectConversations+"WHERE id = ?1 OR parent = ?1", id)
}

// Page selects conversations for List.
type Page struct {
	// Dir, if set, is their working directory.
	Dir string
	// BeforeTime and BeforeID, if set, are of the last one on the previous page.
	BeforeTime int64
	BeforeID   string
	Size       int
	// Archived adds those that are.
	Archived bool
}

// List returns conversations, newest first. Editors open one for each new
// panel, so those that an earlier process left unused are left out.
func (s *Store) List(page Page) ([]Conversation, error) {
	if page.BeforeID == "" {
		page.BeforeTime = math.MaxInt64
	}
	return rows(s, (*Conversation).columns, selectConversations+`
		WHERE (updated_at, id) < (?1, ?2) AND ?3 IN ('', dir) AND parent IS NULL AND (newest > 0 OR title != '' OR created_at >= ?4) AND (?6 OR NOT archived)
		ORDER BY updated_at DESC, id DESC LIMIT ?5`,
		page.BeforeTime, page.BeforeID, page.Dir, s.started.UnixMicro(), page.Size, page.Archived)
}

func (s *Store) set(id, assignments string, value any) error {
	changed, err := s.change("UPDATE conversations SET "+assignments+" WHERE id = ?2", value, id)
	if err == nil && !changed {
		return ErrNotFound
	}
	return err
}

// SetExtraDirs replaces the workspace's further folders.
func (s *Store) SetExtraDirs(id string, dirs []string) error {
	return s.set(id, "extra_dirs = ?1", sqlite3.JSON(dirs))
}

// SetDir gives the conversation another working directory, and no further folders.
func (s *Store) SetDir(id, dir string) error { return s.set(id, "dir = ?1, extra_dirs = 'null'", dir) }

// SetMode stores the mode.
func (s *Store) SetMode(id, mode string) error { return s.set(id, "mode = ?1", mode) }

// SetModel stores the model's spec.
func (s *Store) SetModel(id, spec string) error { return s.set(id, "model = ?1", spec) }

// SetEffort stores the reasoning effort.
func (s *Store) SetEffort(id, effort string) error { return s.set(id, "effort = ?1", effort) }

// SetAskBeforeEdits stores that choice.
func (s *Store) SetAskBeforeEdits(id string, ask bool) error {
	return s.set(id, "ask_before_edits = ?1", ask)
}

// SetArchived stores that mark.
func (s *Store) SetArchived(id string, archived bool) error {
	return s.set(id, "archived = ?1", archived)
}

// SetHead moves the conversation to an earlier or later event, or to 0 for its start.
func (s *Store) SetHead(id string, head int64) error { return s.set(id, "head = ?1", head) }

// SetTitle stores the user's own title.
func (s *Store) SetTitle(id, title string) error {
	return s.set(id, "title = ?1, title_is_users = 1", title)
}

// SuggestTitle stores a title unless the user has chosen one.
func (s *Store) SuggestTitle(id, title string) (taken bool, err error) {
	return s.change("UPDATE conversations SET title = ? WHERE id = ? AND NOT title_is_users", title, id)
}
