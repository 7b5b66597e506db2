package memory

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"sven/tools"
	"sven/tools/checkpoint"
	"sven/tools/files"
)

// Find returns the write whose id starts so.
func Find(writes []Write, id string) (Write, error) {
	fits := slices.DeleteFunc(slices.Clone(writes), func(w Write) bool { return id == "" || !strings.HasPrefix(w.ID, strings.ToLower(id)) })
	switch len(fits) {
	case 0:
		return Write{}, fmt.Errorf("there is no write %q; `sven memory log` lists them", id)
	case 1:
		return fits[0], nil
	default:
		return Write{}, fmt.Errorf("%d writes have an id that starts with %q; give more of it", len(fits), id)
	}
}

// Reverted maps the id of each write that stands taken back to that of its revert.
func Reverted(writes []Write) map[string]string {
	reverted := map[string]string{}
	for _, w := range slices.Backward(writes) {
		if w.Reverts != "" && reverted[w.ID] == "" {
			reverted[w.Reverts] = w.ID
		}
	}
	return reverted
}

// Revert takes one write back, and keeps all later changes. If it cannot do both, it changes nothing.
// Unarchive brings back a deleted skill, with the files and modes that the record lacks.
func (s Store) Revert(ctx context.Context, id string, unarchive func(skill string) error) (Write, error) {
	writes, err := s.Writes()
	if err != nil {
		return Write{}, err
	}
	w, err := Find(writes, id)
	if err != nil {
		return Write{}, err
	}
	if by := Reverted(writes)[w.ID]; by != "" {
		return Write{}, fmt.Errorf("%s was taken back already; to restore it, revert %s", w.ID, by)
	}
	revert := Write{By: ByUser, Reverts: w.ID, Target: w.Target, Skill: w.Skill}
	if w.Skill == "" {
		revert, err = s.change(ctx, revert, w.undoEdits)
	} else {
		changed := watchFiles(w.Files)
		if w.deletesSkill() && w.By != ByUser {
			err = unarchive(w.Skill)
		} else {
			err = s.undoFiles(ctx, w.Files)
		}
		if revert.Files = changed(); err == nil && revert.Files != nil {
			revert, err = s.Record(revert)
		}
	}
	switch {
	case err != nil:
		return revert, fmt.Errorf("%s was not taken back: %w", w.ID, err)
	case revert.ID == "":
		return revert, fmt.Errorf("nothing is left of %s to take back", w.ID)
	}
	return revert, nil
}

const laterFirst = "revert the later write first (see `sven memory log`), or edit the file"

func (w Write) undoEdits(p *page) error {
	var gone string
	for _, edit := range slices.Backward(w.Edits) {
		at := slices.Index(p.entries, edit.New)
		switch {
		case edit.New == "":
			p.add(edit.At, edit.Old)
		case at >= 0 && edit.Old == "":
			p.remove(at)
		case at >= 0:
			p.replace(at, edit.Old)
		case !slices.Contains(p.entries, edit.Old):
			gone = edit.New
		}
	}
	if gone != "" {
		return fmt.Errorf("“%s” has since been changed or removed in %s; %s", excerpt(gone), w.Target.File(), laterFirst)
	}
	return nil
}

// undoFiles works out every file before it touches one.
func (s Store) undoFiles(ctx context.Context, changes []tools.Change) error {
	unlock, err := s.lock(ctx, lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	undoing := make([]tools.Change, len(changes))
	for i, change := range changes {
		if undoing[i], err = reverse(change); err != nil {
			return err
		}
	}
	for _, back := range undoing {
		switch {
		case err != nil, !differs(back):
		case back.Deleted:
			err = removeWithFolders(back.Path)
		default:
			err = files.Put(back.Path, []byte(back.New), 0o644)
		}
	}
	return err
}

func reverse(change tools.Change) (tools.Change, error) {
	now, missing := skillText(change.Path)
	back := tools.Change{Path: change.Path, Old: now, New: change.Old, Created: missing, Deleted: change.Created}
	switch {
	case missing && (change.Created || change.Deleted), !missing && !change.Deleted && back.Old == change.New:
		return back, nil
	case !missing && !change.Created && !change.Deleted:
		if merged, err := checkpoint.Revert(change.Old, change.New, now); err == nil {
			back.New = merged
			return back, nil
		}
	}
	return back, fmt.Errorf("a later change to %s depends on it; %s", change.Path, laterFirst)
}

// removeWithFolders also removes the folders that it leaves empty, below that of all skills.
func removeWithFolders(path string) error {
	err := os.Remove(path)
	for dir := filepath.Dir(path); err == nil && filepath.Base(dir) != "skills" && syscall.Rmdir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}
