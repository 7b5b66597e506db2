package memory

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"sven/tools/whole"
)

const lockPatience = 10 * time.Second

// Store is one user's memory. It holds nothing open, and any number of processes may use it at once.
type Store struct {
	// ConfigDir holds SOUL.md and memories/, and DataDir the record of writes.
	ConfigDir, DataDir string
}

func (s Store) dir() string { return filepath.Join(s.ConfigDir, "memories") }

// Path is the file of a target, which need not exist.
func (s Store) Path(target Target) string { return locate(s.dir(), target.File()) }

// SoulPath is the file of the persona, which need not exist.
func (s Store) SoulPath() string { return locate(s.ConfigDir, "SOUL.md") }

// Entries reads a target as it now stands.
func (s Store) Entries(target Target) ([]string, error) {
	text, _, err := read(s.Path(target))
	return split(text), err
}

// Import adds the Plain entries that a target lacks, whatever its limit, and returns those. A dry run changes nothing.
func (s Store) Import(ctx context.Context, target Target, entries []string, dryRun bool) (added []string, err error) {
	add := func(page *page) error {
		for _, entry := range entries {
			if page.add(len(page.entries), entry) {
				added = append(added, entry)
			}
		}
		return nil
	}
	if dryRun {
		var current page
		if current.entries, err = s.Entries(target); err == nil {
			err = add(&current)
		}
	} else {
		_, err = s.change(ctx, Write{By: ByImport, Target: target}, add)
	}
	return added, err
}

// page is a target's entries, and the edits made to them so far.
type page struct {
	entries []string
	edits   []Edit
}

// add reports whether the entry is new.
func (p *page) add(at int, entry string) bool {
	if slices.Contains(p.entries, entry) {
		return false
	}
	at = min(max(at, 0), len(p.entries))
	p.entries, p.edits = slices.Insert(p.entries, at, entry), append(p.edits, Edit{At: at, New: entry})
	return true
}

func (p *page) remove(at int) {
	p.edits = append(p.edits, Edit{At: at, Old: p.entries[at]})
	p.entries = slices.Delete(p.entries, at, at+1)
}

func (p *page) replace(at int, entry string) {
	switch {
	case p.entries[at] == entry:
	case slices.Contains(p.entries, entry):
		p.remove(at)
	default:
		p.edits = append(p.edits, Edit{At: at, Old: p.entries[at], New: entry})
		p.entries[at] = entry
	}
}

// change reads a target afresh, edits it, and saves and records all of the edits or none. Without any, the Write has no ID.
func (s Store) change(ctx context.Context, w Write, edit func(*page) error) (Write, error) {
	unlock, err := s.lock(ctx, lockPatience)
	if err != nil {
		return w, err
	}
	defer unlock()
	path := s.Path(w.Target)
	text, saved, err := read(path)
	if err != nil {
		return w, err
	}
	current := page{entries: split(text)}
	if err := edit(&current); err != nil || current.edits == nil {
		return w, err
	}
	if err := write(path, current.entries, saved); err != nil {
		return w, err
	}
	w.Edits = current.edits
	if w, err = s.Record(w); err != nil {
		err = errors.Join(err, write(path, split(text), saved))
	}
	return w, err
}

// lock takes the folder itself, since each write replaces the files in it.
func (s Store) lock(ctx context.Context, patience time.Duration) (unlock func(), err error) {
	return whole.LockWithin(ctx, patience, s.dir(), "")
}
