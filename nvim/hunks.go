package nvim

import (
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	"sven/index/pathname"
	"sven/tools"
	"sven/tools/permission"
)

// hunk is one change to a text, with a few lines around it. Lines keep their endings.
type hunk struct {
	before, after []string
	// at is the index of its first line in the new text, and lead the number of lines before the first change.
	at, lead       int
	diff           string
	added, removed int
}

func hunksOf(before, after string) (hunks []hunk) {
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines) // its own edits always fit
	grown := 0
	for _, found := range unified.Hunks {
		h := hunk{at: found.FromLine - 1 + grown}
		var shown []string
		for _, line := range found.Lines {
			mark := " "
			switch {
			case line.Kind == udiff.Insert:
				mark, h.added = "+", h.added+1
			case line.Kind == udiff.Delete:
				mark, h.removed = "-", h.removed+1
			case h.added+h.removed == 0:
				h.lead++
			}
			if mark != "+" {
				h.before = append(h.before, line.Content)
			}
			if mark != "-" {
				h.after = append(h.after, line.Content)
			}
			shown = append(shown, mark+bare(line.Content))
		}
		h.diff = strings.Join(shown, "\n")
		hunks, grown = append(hunks, h), grown+h.added-h.removed
	}
	return hunks
}

func bare(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// swap replaces the run of lines that is nearest to the index at, whatever its line endings. The
// lines that both runs start and end with only help to find the place: if need be, fewer of them do.
func swap(text string, old, replacement []string, at int) (swapped string, found bool) {
	lines := slices.Collect(strings.Lines(text))
	same := func(a, b string) bool { return bare(a) == bare(b) }
	for {
		for distance := range max(at, len(lines)) + 1 {
			for _, start := range [...]int{at - distance, at + distance} {
				end := start + len(old)
				if start >= 0 && end <= len(lines) && (len(old) > 0 || text == "") && slices.EqualFunc(lines[start:end], old, same) {
					return strings.Join(slices.Concat(lines[:start], replacement, lines[end:]), ""), true
				}
			}
		}
		shared := func(i, j int) bool { return min(len(old), len(replacement)) > 0 && old[i] == replacement[j] }
		size := len(old)
		if size > 2 && shared(0, 0) && shared(1, min(1, len(replacement)-1)) {
			old, replacement, at = old[1:], replacement[1:], at+1
		}
		if i, j := len(old)-1, len(replacement)-1; i > 1 && shared(i, j) && shared(i-1, max(0, j-1)) {
			old, replacement = old[:i], replacement[:j]
		}
		if len(old) == size {
			return text, false
		}
	}
}

// diffOf shows changes as hunks, under their files' names if there are several.
func diffOf(changes []tools.Change, dir string) (diff string, added, removed int) {
	var parts []string
	for _, change := range changes {
		for i, h := range hunksOf(change.Old, change.New) {
			if i > 0 || len(changes) > 1 {
				parts = append(parts, "@@ "+shortPath(change.Path, dir))
			}
			parts, added, removed = append(parts, h.diff), added+h.added, removed+h.removed
		}
	}
	return strings.Join(parts, "\n"), added, removed
}

// shortPath names a file from the chat's folder, on one line.
func shortPath(path, dir string) string {
	return strings.ReplaceAll(pathname.Short(path, dir, permission.Resolve(dir)), "\n", `\n`)
}
