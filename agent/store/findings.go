package store

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/ncruces/go-sqlite3"
)

// Finding is a remark on some lines of a file.
type Finding struct {
	ID int64
	// Conversation is empty if the finding belongs to none.
	Conversation string
	// Path has no symbolic links.
	Path, Severity, Message string
	// Fix, if set, is the text that should replace the lines.
	Fix       string
	Anchor    Anchor
	Dismissed bool
}

// Anchor is what finds a finding's lines again. Its lists hold a digest for each line.
type Anchor struct {
	// Line is where the code started, counted from 1.
	Line int      `json:"line"`
	Code []uint32 `json:"code"`
	// Above and Below run away from the code.
	Above []uint32 `json:"above"`
	Below []uint32 `json:"below"`
	// The file had the same code in Copies places. This was number Copy, counted from 0,
	// and Rival is the best score that another's surroundings had.
	Copies int `json:"copies"`
	Copy   int `json:"copy"`
	Rival  int `json:"rival"`
	// Sample is some lines from all over the file, by which it is known under another name.
	Sample []uint32 `json:"sample"`
}

const selectFindings = "SELECT id, coalesce(conversation, ''), path, severity, message, fix, anchor, dismissed FROM findings "

func (f *Finding) columns() []any {
	return []any{&f.ID, &f.Conversation, &f.Path, &f.Severity, &f.Message, &f.Fix, sqlite3.JSON(&f.Anchor), &f.Dismissed}
}

// Flagged lists the files below a folder that have findings.
func (s *Store) Flagged(folder string) ([]string, error) {
	folder = strings.TrimSuffix(folder, "/")
	return rows(s, one[string], "SELECT DISTINCT path FROM findings WHERE path > ? AND path < ?", folder+"/", folder+"0")
}

// Findings returns those of a file, oldest first.
func (s *Store) Findings(path string) ([]Finding, error) {
	return rows(s, (*Finding).columns, selectFindings+"WHERE path = ? ORDER BY id", path)
}

// FindingsBy returns those of a conversation, oldest first.
func (s *Store) FindingsBy(conversation string) ([]Finding, error) {
	return rows(s, (*Finding).columns, selectFindings+"WHERE conversation = ? ORDER BY id", conversation)
}

// AddFinding stores a finding. An id that names no stored conversation counts as none.
func (s *Store) AddFinding(f Finding) error {
	_, err := s.change(`INSERT INTO findings (conversation, path, severity, message, fix, anchor)
		VALUES ((SELECT id FROM conversations WHERE id = ?), ?, ?, ?, ?, ?)`, f.Conversation, f.Path, f.Severity, f.Message, f.Fix, sqlite3.JSON(f.Anchor))
	return err
}

// DeleteFindings ignores unknown ids.
func (s *Store) DeleteFindings(ids []int64) error {
	_, err := s.change("DELETE FROM findings WHERE id IN (SELECT value FROM json_each(?))", sqlite3.JSON(ids))
	return err
}

// DismissFinding marks a finding as unwanted. It is kept, so that it is not reported again.
func (s *Store) DismissFinding(id int64) error {
	_, err := s.change("UPDATE findings SET dismissed = 1 WHERE id = ?", id)
	return err
}

// MoveFindings follows the renaming of a file or a folder.
func (s *Store) MoveFindings(from, to string) error {
	_, err := s.change("UPDATE findings SET path = ?2 || substr(path, length(?1) + 1) WHERE path = ?1 OR path > ?1 || '/' AND path < ?1 || '0'", from, to)
	return err
}

// FindingsVersion changes whenever the findings do.
func (s *Store) FindingsVersion() (string, error) {
	found, err := rows(s, one[string], `SELECT coalesce(group_concat(file), '') FROM
		(SELECT concat_ws(' ', path, count(*), max(id), sum(dismissed)) AS file FROM findings GROUP BY path)`)
	if err != nil {
		return "", err
	}
	return found[0], nil
}

// Watch calls changed at once, and then soon after any process writes to the database, until ctx ends. In between it sleeps.
func (s *Store) Watch(ctx context.Context, changed func()) error {
	const pause = 50 * time.Millisecond // a turn writes often
	// The log is written before a commit shows. Whoever gets the write lock after that sees the commit.
	settle := func() error { return s.atomically(func() error { return nil }) }
	if err := settle(); err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer func() { _ = watcher.Close() }()
		err = watcher.Add(s.path() + "-wal") // which stays while this process has the database open
	}
	for changed(); err == nil; changed() {
		select {
		case <-ctx.Done():
			return nil
		case lost := <-watcher.Errors:
			slog.Debug("writes to the database went unseen", "error", lost)
		case <-watcher.Events:
		}
		for quiet := time.After(pause); quiet != nil; {
			select {
			case <-watcher.Events:
			case <-quiet:
				quiet = nil
			}
		}
		_ = settle() // changed will meet any lasting fault
	}
	return fmt.Errorf("cannot watch %s: %w", s.path(), err)
}
