package tools

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// Past this size a change is shown and stored as the lines around it.
	maxWholeChange = 64 << 10
	contextLines   = 3
	// Past this size those lines are cut too, to contextBytes around the change.
	maxExcerpt, contextBytes = 4 << 20, 200
	maxLiveOutput            = 1 << 20
)

// Shown returns the action's View at a size that suits a screen and the store.
func (a *Action) Shown() View {
	view := a.View
	if a.Command != nil {
		view.Dir = a.Command.Dir
	}
	view.Changes = slices.Clone(view.Changes)
	for i, change := range view.Changes {
		if len(change.Old) > maxWholeChange {
			view.Changes[i] = change.excerpt()
		}
	}
	return view
}

func (a *Action) changedPaths() []string {
	var paths []string
	for _, change := range a.Changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// excerpt drops the lines that both texts start and end with, but for a few.
func (c Change) excerpt() Change {
	head, tail := 0, 0 // in bytes
	for line := range strings.Lines(c.Old) {
		if line != firstLine(c.New[head:]) {
			break
		}
		head += len(line)
	}
	for {
		line := lastLine(c.Old[head : len(c.Old)-tail])
		if line == "" || line != lastLine(c.New[head:len(c.New)-tail]) {
			break
		}
		tail += len(line)
	}
	for range contextLines {
		head -= len(lastLine(c.Old[:head]))
		tail -= len(firstLine(c.Old[len(c.Old)-tail:]))
	}
	if len(c.Old)-head-tail > maxExcerpt {
		head, tail = sharedEnds(c.Old, c.New)
		head, tail = max(0, head-contextBytes), max(0, tail-contextBytes)
	}
	c.Skipped = strings.Count(c.Old[:head], "\n")
	c.Old, c.New = bounded(c.Old[head:len(c.Old)-tail], "old"), bounded(c.New[head:len(c.New)-tail], "new")
	return c
}

// sharedEnds counts the bytes that two texts both start with, and then those that both end with.
func sharedEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// bounded copies a text, since an excerpt outlives the whole. The note names its side, so that a diff shows it.
func bounded(text, side string) string {
	if more := len(text) - maxExcerpt; more > 0 {
		text = fmt.Sprintf("%s\n[%d more bytes of the %s text are not shown]\n", text[:maxExcerpt], more, side)
	}
	return strings.Clone(strings.ToValidUTF8(text, ""))
}

func firstLine(text string) string {
	return text[:cmp.Or(strings.IndexByte(text, '\n')+1, len(text))]
}

func lastLine(text string) string {
	return text[strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1:]
}

// Diff is the change as a unified diff between two names. Its line numbers are those of the whole file.
func (c Change) Diff(from, to string) string {
	diff, _ := udiff.ToUnifiedDiff(from, to, c.Old, udiff.Lines(c.Old, c.New), contextLines) // its own edits fit
	for _, hunk := range diff.Hunks {
		hunk.FromLine, hunk.ToLine = hunk.FromLine+c.Skipped, hunk.ToLine+c.Skipped
	}
	return diff.String()
}

// live passes a running action's output to the user, in whole characters and up to a limit.
func (t *Turn) live(user io.Writer) io.WriteCloser {
	return &liveOutput{user: user, mask: t.gate.Workspace.Secrets.Mask}
}

type liveOutput struct {
	user    io.Writer
	mask    func(string) string
	text    *transform.Writer // made on first use: most actions print nothing
	written int
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (o *liveOutput) Write(p []byte) (int, error) {
	if o.written > maxLiveOutput {
		return len(p), nil
	}
	if o.text == nil {
		o.text = transform.NewWriter(writerFunc(func(text []byte) (int, error) {
			_, err := io.WriteString(o.user, o.mask(string(text)))
			return len(text), err
		}), unicode.UTF8.NewDecoder())
	}
	_, err := o.text.Write(p)
	if o.written += len(p); o.written > maxLiveOutput {
		_, err = io.WriteString(o.user, "\n[the rest is too long to show]\n")
	}
	return len(p), err
}

func (o *liveOutput) Close() error {
	if o.text == nil {
		return nil
	}
	return o.text.Close()
}

// Fence puts text in a Markdown code block that nothing in the text can end.
func Fence(language, text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
