// Package findings holds the tool report_finding, and finds the stored findings' lines in a file as it is now.
package findings

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sven/agent/store"
	"sven/index/charset"
	"sven/tools"
	"sven/tools/permission"
	"sven/tools/whole"
)

const maxFile = 16 << 20

// Severities lists them from the gravest down.
func Severities() []string { return []string{"error", "warning", "info", "hint"} }

// Placed is a finding and its lines in some text, counted from 1.
type Placed struct {
	store.Finding
	Line, EndLine int
}

// Place returns, in the order of their lines, the findings whose code is in the text. The others are
// only out of sight: they come back with their code, as after an undo.
func Place(stored []store.Finding, text []byte) (placed []Placed) {
	if len(stored) == 0 {
		return nil
	}
	lines := digestLines(text)
	for _, finding := range stored {
		if start, found := lines.find(finding.Anchor); found {
			placed = append(placed, Placed{finding, start + 1, start + len(finding.Anchor.Code)})
		}
	}
	slices.SortStableFunc(placed, func(a, b Placed) int { return a.Line - b.Line })
	return placed
}

// Open is Place without the dismissed findings.
func Open(stored []store.Finding, text []byte) []Placed {
	return slices.DeleteFunc(Place(stored, text), func(p Placed) bool { return p.Dismissed })
}

// Read returns a file's text as the user has it: the editor's buffer, or else the disk.
func Read(ctx context.Context, ws *tools.Workspace, path string) ([]byte, error) {
	if err := ws.Places.CheckRead(path); err != nil {
		return nil, err
	}
	if text, unsaved := ws.Unsaved(ctx, path)[permission.Resolve(path)]; unsaved {
		return []byte(text), nil
	}
	return ReadDisk(path)
}

// ReadDisk returns a text file as an editor shows it.
func ReadDisk(path string) ([]byte, error) {
	data, err := whole.Read(path, maxFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	text, isText := charset.Text(data)
	if !isText {
		return nil, fmt.Errorf("%s is not text", path)
	}
	return []byte(text), nil
}

// AsReported places a finding on the lines that it was given.
func AsReported(f store.Finding) Placed {
	return Placed{f, f.Anchor.Line, f.Anchor.Line + len(f.Anchor.Code) - 1}
}

// Replacement is the fix with LF between its lines, and no line break after the last.
func (p Placed) Replacement() string {
	return strings.TrimSuffix(strings.ReplaceAll(p.Fix, "\r\n", "\n"), "\n")
}

// Lines is such as "line 12", or "lines 12-14".
func (p Placed) Lines() string {
	if p.EndLine > p.Line {
		return fmt.Sprintf("lines %d-%d", p.Line, p.EndLine)
	}
	return fmt.Sprint("line ", p.Line)
}

func sameWords(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), strings.EqualFold)
}
