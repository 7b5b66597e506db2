package index

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"sven/index/lines"
	"sven/index/segment"
)

const (
	// buildDelay lets the query that found the cache lacking finish first, and a one-shot process exit.
	buildDelay = 300 * time.Millisecond
	retryAfter = time.Minute
	// More than maxSmall small segments become one.
	maxSmall = 8
)

// Build brings the index up to date, waiting for another process that is doing so, and returns a view of
// the whole project. Progress, which may be nil, is called by one goroutine at a time, with counts of files.
// It fails in the home folder and above it.
func (ix *Index) Build(ctx context.Context, progress func(done, total int)) (*View, error) {
	if ix.tooWide() {
		return nil, fmt.Errorf("%s is the home folder or above it, and is searched without an index; go to a project's folder", ix.Root())
	}
	return ix.build(ctx, cores(), progress)
}

// buildSoon starts a background build, unless one is due. It leaves at least half the cores free.
func (ix *Index) buildSoon() {
	if !ix.building.TryLock() {
		return
	}
	go func() {
		defer ix.building.Unlock()
		sleep(ix.life, buildDelay)
		if ix.life.Err() == nil {
			if _, err := ix.build(ix.life, max(1, cores()/3), nil); err != nil {
				sleep(ix.life, retryAfter) // queries scan meanwhile
			}
		}
	}()
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func (ix *Index) build(ctx context.Context, workers int, progress func(done, total int)) (*View, error) {
	lock := flock.New(filepath.Join(ix.store.dir(), "lock"))
	defer lock.Close()
	err := os.MkdirAll(ix.store.dir(), 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, cannotWrite(ctx, err)
	}
	v, err := ix.View(ctx, Scope{})
	if errors.Is(err, errTooMany) || ix.tooLarge.Load() {
		ix.tooLarge.Store(true)
		return nil, fmt.Errorf("%s has over %d files, and is searched without an index; add some to .gitignore", ix.Root(), maxEntries)
	} else if err != nil {
		return nil, err
	}
	ix.store.tidy()
	due, obsolete := v.cache.plan(v.Files)
	if err := ix.write(ctx, due, workers, progress); err != nil {
		return nil, cannotWrite(ctx, err)
	}
	for _, path := range obsolete {
		os.Remove(path)
	}
	v.cache = ix.store.load()
	return v, nil
}

func cannotWrite(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("cannot keep the index: %w; make room there, or set XDG_CACHE_HOME to a writable folder", err)
}

// plan returns the files to index, and the segments that have no use after that. A segment goes when half
// of it is out of date, when it has a file that is now private, or when there are too many small ones.
func (c *cache) plan(files []*File) (due []*File, obsolete []string) {
	current, tainted, small := make([]int, len(c.segments)), make([]bool, len(c.segments)), 0
	for _, f := range files {
		if at, ok := c.places[f.key]; ok {
			current[at.segment]++
			tainted[at.segment] = tainted[at.segment] || f.Private
		}
	}
	for _, s := range c.segments {
		if s.Small() {
			small++
		}
	}
	goes := func(n int) bool {
		s := c.segments[n]
		return tainted[n] || 2*current[n] < s.Len() || small > maxSmall && s.Small()
	}
	for n, path := range c.names {
		if goes(n) {
			obsolete = append(obsolete, path)
		}
	}
	for _, f := range files {
		if at, ok := c.places[f.key]; (!ok || goes(int(at.segment))) && f.key != 0 && f.Size <= maxText && !f.Private {
			due = append(due, f)
		}
	}
	return due, obsolete
}

// write indexes files into new segments. Each is in use as soon as it is full, so a build that is cut short is not lost.
func (ix *Index) write(ctx context.Context, files []*File, workers int, progress func(done, total int)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	save := func(b segment.Builder) {
		if err := b.Write(filepath.Join(ix.store.dir(), fmt.Sprintf("%016x-%08x%s", time.Now().UnixNano(), rand.Uint32(), segmentSuffix))); err != nil {
			fail(err)
		}
	}
	var (
		mutex sync.Mutex
		next  segment.Builder
		done  int
		terms = sync.Pool{New: func() any { return segment.NewTerms() }}
	)
	err := withReaders(ctx, workers, func(send func(*File)) error {
		for _, f := range files {
			send(f)
		}
		return nil
	}, func(r *lines.Reader, f *File) {
		t := terms.Get().(*segment.Terms)
		record, ok := ix.record(ctx, r, t, f)
		terms.Put(t)
		var full segment.Builder
		mutex.Lock()
		if ok && next.Add(record) {
			full, next = next, full
		}
		if done++; progress != nil {
			progress(done, len(files))
		}
		mutex.Unlock()
		save(full)
	})
	if err == nil {
		save(next)
	}
	return context.Cause(ctx)
}

// record reads a file. If that has changed since it was listed, the record has a key that no later listing gives.
func (ix *Index) record(ctx context.Context, r *lines.Reader, terms *segment.Terms, f *File) (record segment.Record, ok bool) {
	if wait := f.unsettled(); wait > 0 {
		sleep(ctx, wait)
	}
	var o outline
	text, err := ix.text(r, f)
	if err != nil {
		o.skip = skipFor(err)
	} else {
		o = ix.parser.parse(ctx, f.Path, text)
		names := make([]string, len(o.Symbols))
		for i, s := range o.Symbols {
			names[i] = s.Name
		}
		record.Terms, record.Payload = slices.Clone(terms.Of(text, names)), encode(o.File)
	}
	record.Key, record.Flag = f.key, byte(slices.Index(storedSkips[:], o.skip))
	return record, ctx.Err() == nil && (err == nil || o.skip == Binary || o.skip == Unreadable)
}
