package store

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// untouchedLine is true of a line's conversation that the user has neither gone on with, renamed nor taken out of the archive.
const untouchedLine = "line_end IS NOT NULL AND line_end = newest AND archived AND NOT title_is_users"

// EndLine marks the conversation of a line of sven map, whose agent has ended.
func (s *Store) EndLine(id string) error {
	_, err := s.change("UPDATE conversations SET line_end = newest WHERE id = ?", id)
	return err
}

// ForgetLines deletes the untouched lines from before a time, a few at once, so that other writers get their turn.
// Lines come by the thousand, so it leaves their checkpoints to expire: erasing one conversation's reads all that are kept.
func (s *Store) ForgetLines(ctx context.Context, before time.Time) error {
	const batch = 100
	for ctx.Err() == nil {
		ids, err := rows(s, one[string], "SELECT id FROM conversations WHERE updated_at < ? AND "+untouchedLine+" LIMIT ?", before.UnixMicro(), batch)
		if err != nil || len(ids) == 0 {
			return err
		}
		err = s.useSearch(func() (err error) {
			ids, err = scan(s, one[string], "DELETE FROM conversations WHERE id IN (SELECT value FROM json_each(?)) AND "+untouchedLine+" RETURNING id", sqlite3.JSON(ids))
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range ids {
			_ = os.Remove(filepath.Join(s.lockDir(), id)) // one that stays is only an empty name
		}
	}
	return nil
}
