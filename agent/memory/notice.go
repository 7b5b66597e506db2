package memory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sven/tools"
	"sven/tools/neat"
)

// Notices says how much the user is told of each write.
type Notices string

// Any other value gives one line for a write.
const (
	NoticesOff     Notices = "off"
	NoticesVerbose Notices = "verbose"
)

// announce tells the user of a write, and how to take it back.
func (k Keeper) announce(w Write, notify func(string)) {
	if w.ID == "" || k.Notices == NoticesOff {
		return
	}
	text := w.Summary() + " "
	if k.Notices == NoticesVerbose {
		text = w.Detail() + "\n"
	}
	if w.By == ByReview {
		text = "Background review: " + text
	}
	notify(text + "To take it back: sven memory revert " + w.ID)
}

// Summary describes a write in one line.
func (w Write) Summary() string {
	if w.Skill != "" {
		verb := "Changed"
		if w.createsSkill() {
			verb = "Created"
		} else if w.deletesSkill() {
			verb = "Deleted"
		}
		return fmt.Sprintf("%s the skill %s.", verb, w.Skill)
	}
	const mostListed = 3
	var edits []string
	for _, edit := range w.Edits[:min(len(w.Edits), mostListed)] {
		edits = append(edits, edit.describe(excerpt))
	}
	if more := len(w.Edits) - mostListed; more > 0 {
		edits = append(edits, fmt.Sprintf("and %d more", more))
	}
	return w.Target.File() + ": " + strings.Join(edits, "; ") + "."
}

func isMain(file tools.Change) bool { return strings.EqualFold(filepath.Base(file.Path), "SKILL.md") }

func (w Write) createsSkill() bool {
	return slices.ContainsFunc(w.Files, func(file tools.Change) bool { return file.Created && isMain(file) })
}

func (w Write) deletesSkill() bool {
	return slices.ContainsFunc(w.Files, func(file tools.Change) bool { return file.Deleted && isMain(file) })
}

// Detail gives all that a write changed.
func (w Write) Detail() string {
	var lines []string
	for _, edit := range w.Edits {
		lines = append(lines, w.Target.File()+": "+edit.describe(strings.TrimSpace))
	}
	if w.Skill != "" {
		lines = append(lines, w.Summary())
	}
	for _, file := range w.Files {
		lines = append(lines, strings.TrimSuffix(file.Diff(file.Path, file.Path), "\n"))
	}
	return strings.Join(lines, "\n")
}

func (e Edit) describe(show func(string) string) string {
	switch {
	case e.Old == "":
		return "added “" + show(e.New) + "”"
	case e.New == "":
		return "removed “" + show(e.Old) + "”"
	default:
		return "replaced “" + show(e.Old) + "” with “" + show(e.New) + "”"
	}
}

func excerpt(entry string) string { return neat.Excerpt(entry, 80) }

func (s Store) heldFile() string { return filepath.Join(s.DataDir, "learnt-notices.txt") }

// Hold keeps a notice that the user may have missed.
func (s Store) Hold(notice string) error {
	unlock, err := s.lock(context.Background(), lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	return appendLine(s.heldFile(), []byte(notice))
}

// TakeHeld returns the notices that are held, once among all processes. It never waits for another.
func (s Store) TakeHeld() (string, error) {
	if _, err := os.Stat(s.heldFile()); err != nil {
		return "", nil
	}
	unlock, err := s.lock(context.Background(), 2*time.Millisecond)
	if err != nil {
		return "", err
	}
	defer unlock()
	notices, err := os.ReadFile(s.heldFile())
	return strings.TrimSpace(string(notices)), errors.Join(err, os.Remove(s.heldFile()))
}
