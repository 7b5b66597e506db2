// Package largecontext holds the tools for content that fits no context window: the model
// gets a handle, looks at parts of it, and has other requests read the whole.
package largecontext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sven/index"
	"sven/tools"
	"sven/tools/neat"
)

const (
	idPrefix   = "ctx_"
	maxHandles = 64
	// roomForNotes is the part of a result kept for saying what was left out or has changed.
	roomForNotes = 1000
)

// Settings govern the requests of context_query and context_reduce.
type Settings struct {
	Parallel, ChunkLines, ChunkBytes int
	// Timeout, unless it is 0, bounds each request.
	Timeout time.Duration
	// TooLarge knows the error of a request that does not fit the model, and Final one that every later request would get too.
	TooLarge, Final func(error) bool
}

// Tools returns the group. Without settings, it lacks the two tools that need a model.
func Tools(ws *tools.Workspace, settings *Settings) tools.Group {
	s := &shelf{Workspace: ws, settings: settings}
	members := []tools.Tool{
		tools.New("context_open", openDescription, s.open, tools.ReadOnly, tools.Local),
		tools.New("context_read", readDescription, s.read, tools.ReadOnly, tools.Local),
		tools.New("context_grep", grepDescription, s.grep, tools.ReadOnly, tools.Local),
	}
	if settings != nil {
		members = append(members, tools.New("context_query", queryDescription, s.query), tools.New("context_reduce", reduceDescription, s.reduce))
	}
	return tools.NewGroup("context", "search, question and summarise files or folders too large to read.", members)
}

// shelf holds one conversation's handles.
type shelf struct {
	*tools.Workspace
	settings *Settings

	mu sync.Mutex
	// handles ends with the one used last.
	handles []*handle
}

// handle names a path, or holds answers. Between calls it keeps no file open and nothing mapped.
type handle struct {
	id, title string

	path      string
	include   index.Glob
	recursive bool
	// indexes holds the last lineIndex of each file, by real path.
	indexes sync.Map

	answers *answers
}

// add takes the place of a handle with the same id or, if the shelf is full, of the one unused for longest.
func (s *shelf) add(h *handle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handles = append(slices.DeleteFunc(s.handles, func(old *handle) bool { return old.id == h.id }), h)
	if len(s.handles) > maxHandles {
		// Answers were paid for, and a path is opened again for nothing.
		oldest := max(0, slices.IndexFunc(s.handles[:maxHandles], func(old *handle) bool { return old.answers == nil }))
		s.handles = slices.Delete(s.handles, oldest, oldest+1)
	}
}

func (s *shelf) handleOf(path string) *handle {
	path = s.Abs(path)
	name := neat.Name(s.Show(path))
	return &handle{id: name, title: name, path: path, recursive: true}
}

// find also takes a path, which serves a script whose every call is a new process.
func (s *shelf) find(id string) (*handle, error) {
	var byPath *handle
	if id = strings.TrimSpace(id); id != "" && !strings.HasPrefix(id, idPrefix) {
		byPath = s.handleOf(id)
		id = byPath.id
	}
	h, open := s.take(id)
	if h != nil {
		return h, nil
	}
	if byPath != nil {
		s.add(byPath) // so that the next call has its index, and hears of changes
		return byPath, nil
	}
	problem := fmt.Sprintf("the handle %q is not open. Handles last until sven restarts or reloads, and %d are kept. "+
		"Call context_open on the path again, give the path as the handle, or repeat the query that gave it", id, maxHandles)
	if open != nil {
		problem += ". Open now: " + some(open)
	}
	return nil, errors.New(problem)
}

// take returns a handle and marks it as used last, or else describes those that there are.
func (s *shelf) take(id string) (found *handle, open []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, h := range slices.Backward(s.handles) {
		if h.id == id {
			s.handles = append(slices.Delete(s.handles, i, i+1), h)
			return h, nil
		}
		if strings.HasPrefix(h.id, idPrefix) { // any other is a path that was tried, and may not exist
			open = append(open, h.id+" ("+h.title+")")
		}
	}
	return nil, open
}

// action has the gate judge the handle's path again at each use.
func (h *handle) action(effect tools.Effect, kind tools.Kind, title string) *tools.Action {
	action := &tools.Action{Effect: effect, View: tools.View{Title: title + " " + h.title, Kind: kind}}
	if h.answers == nil {
		action.Paths = []string{h.path}
	}
	return action
}

// room is how much content fits in a result.
func (s *shelf) room() int { return max(s.OutputLimit-roomForNotes, s.OutputLimit/2) }

func some(names []string) string { return neat.Some(names, 5) }

func sized(bytes int) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	default:
		return neat.Count(bytes, "byte")
	}
}
