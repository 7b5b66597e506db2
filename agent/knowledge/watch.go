package knowledge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"sven/tools"
)

const (
	maxListing = 8000
	// maxReported is the most stale documents that a conversation starts with.
	maxReported = 10
	gitTime     = time.Minute
)

// Watch is a conversation's group of knowledge tools. It checks for drift once, in the background.
type Watch struct {
	tools.Group
	folder Folder
	warn   func(string)

	starting      sync.Once
	started       time.Time
	stop          context.CancelFunc
	read, checked chan struct{}
	// documents is set before read is closed, and stale before checked is.
	documents []Document
	stale     []string
}

// NewWatch reads nothing yet.
func NewWatch(folder Folder, warn func(string)) *Watch {
	return &Watch{
		Group:  tools.NewGroup("knowledge", "list and search the project's knowledge documents.", folder.tools()),
		folder: folder, warn: warn, read: make(chan struct{}), checked: make(chan struct{}),
	}
}

// Start begins the check, unless it has begun.
func (w *Watch) Start() {
	w.starting.Do(func() {
		ctx, stop := context.WithTimeout(context.Background(), gitTime)
		w.started, w.stop = time.Now(), stop
		go w.check(ctx)
	})
}

func (w *Watch) check(ctx context.Context) {
	defer close(w.checked)
	var problems []Problem
	w.documents, problems = w.folder.list(true)
	for _, text := range abridged(texts(problems)) {
		w.warn(text)
	}
	close(w.read)
	drifts, err := w.folder.Check(ctx, w.documents)
	if err != nil && !errors.Is(err, errNoGit) && ctx.Err() == nil {
		slog.Warn("knowledge was not checked", "error", err)
	}
	var warnings []string
	for _, d := range w.documents {
		if drift := drifts[d.Name]; len(drift.Changed) > 0 {
			w.stale, warnings = append(w.stale, d.Stale(drift)), append(warnings, d.Stale(drift)+" "+Remedy)
		}
	}
	for _, text := range abridged(warnings) {
		w.warn(text)
	}
}

func abridged(lines []string) []string {
	if more := len(lines) - maxReported; more > 0 {
		return append(lines[:maxReported:maxReported], fmt.Sprintf("And %d more, which `sven knowledge check` lists.", more))
	}
	return lines
}

// Await starts the check, and waits for it until it has run for so long.
func (w *Watch) Await(patience time.Duration) {
	w.Start()
	select {
	case <-w.checked:
	case <-time.After(patience - time.Since(w.started)):
	}
}

// Summary names the stale documents once they are known. A new summary reaches the model with the next request.
func (w *Watch) Summary() string {
	select {
	case <-w.checked:
		if len(w.stale) > 0 {
			return w.Group.Summary() + " Where these differ from the code, trust the code:\n" + strings.Join(abridged(w.stale), "\n")
		}
	default:
	}
	return w.Group.Summary()
}

// Listing is the section of the system prompt, or empty.
func (w *Watch) Listing() string {
	w.Start()
	if <-w.read; len(w.documents) == 0 {
		return ""
	}
	const roomForRest = 60
	listing := "The project documents its subsystems in " + Dir + "/. Before you work on files that a document covers, read it, or call search_knowledge. " +
		"If your change outdates it, revise it and set its `updated` to today."
	for i, d := range w.documents {
		line := "\n- " + d.headline()
		if len(listing)+len(line) > maxListing-roomForRest {
			return listing + fmt.Sprintf("\nlist_knowledge gives the other %d.", len(w.documents)-i)
		}
		listing += line
	}
	return listing
}

// Close ends a check that is still running.
func (w *Watch) Close() {
	if w.starting.Do(func() {}); w.stop != nil {
		w.stop()
		<-w.checked
	}
}
