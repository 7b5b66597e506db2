package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/semaphore"

	"sven/index/lines"
	"sven/index/syntax"
)

const (
	// A file over maxText is not indexed, and is read by every search.
	maxText = 16 << 20
	// A file over hugeSource may be more than the parser takes.
	hugeSource = 2 << 20
)

var (
	errPrivate = errors.New("the file may hold credentials")
	errHuge    = fmt.Errorf("the file is over %d MiB", maxText>>20)
)

func skipFor(err error) Skip {
	switch {
	case errors.Is(err, lines.ErrBinary):
		return Binary
	case errors.Is(err, errPrivate):
		return Private
	case errors.Is(err, errHuge):
		return Huge
	}
	return Unreadable
}

// text returns a file's whole text, valid until the next use of r.
func (ix *Index) text(r *lines.Reader, f *File) ([]byte, error) {
	in, err := ix.open(f)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	limit := 3 * maxText // as UTF-8, a byte may become three
	if f.Size > maxText {
		limit = 0 // enough to tell whether it is binary
	}
	text, whole, err := r.Text(in, limit)
	if err == nil && !whole {
		err = errHuge
	}
	return text, err
}

func isMinified(path string, text []byte) bool {
	const longestMeanLine = 500
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".css", ".json", ".map"}, strings.ToLower(filepath.Ext(path))) &&
		len(text) > longestMeanLine*(4+bytes.Count(text, []byte("\n")))
}

// parser bounds the memory of parsing, and remembers the outlines of files that the cache lacks.
type parser struct {
	// room is in bytes of source.
	room *semaphore.Weighted

	mutex   sync.Mutex
	recent  map[uint64]outline
	symbols int
}

type outline struct {
	syntax.File
	skip Skip
}

func newParser() *parser {
	return &parser{room: semaphore.NewWeighted(hugeSource + hugeSource/2), recent: map[uint64]outline{}}
}

// parse returns at once when ctx ends, and leaves the parse, which cannot be interrupted, to run out.
// The result is then void.
func (p *parser) parse(ctx context.Context, path string, text []byte) outline {
	weight := int64(min(len(text), hugeSource))
	if isMinified(path, text) {
		return outline{skip: Minified}
	}
	if syntax.Language(path) == "" || p.room.Acquire(ctx, weight) != nil {
		return outline{}
	}
	done := make(chan syntax.File, 1)
	text = bytes.Clone(text) // the caller reuses its buffer, and the parse may outlast this call
	go func() {
		defer p.room.Release(weight)
		done <- syntax.Parse(path, text)
	}()
	select {
	case file := <-done:
		if len(file.Symbols) == 0 && len(text) > hugeSource {
			return outline{skip: Huge}
		}
		return outline{File: file}
	case <-ctx.Done():
		return outline{}
	}
}

// recall is parse, but only once for the same text.
func (p *parser) recall(ctx context.Context, path string, text []byte) outline {
	const mostSymbols = 50_000
	key := xxhash.Sum64(text) ^ xxhash.Sum64String(path)
	p.mutex.Lock()
	o, ok := p.recent[key]
	p.mutex.Unlock()
	if ok {
		return o
	}
	if o = p.parse(ctx, path, text); ctx.Err() == nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.symbols += 1 + len(o.Symbols); p.symbols > mostSymbols {
			p.recent, p.symbols = map[uint64]outline{}, 1+len(o.Symbols)
		}
		p.recent[key] = o
	}
	return o
}
