package index

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"sven/index/lines"
)

// maxUnindexed is the most files that a view may have where there is no index.
const maxUnindexed = 100_000

// View is the files of a scope as they were when it was taken. Take one for each
// answer. It needs no closing, and is safe for concurrent use.
type View struct {
	// Files are the regular files that git does not ignore, sorted by path. Skipped ones are among them.
	Files []*File

	ix    *Index
	cache *cache
	// lag is the work that the cache could have saved, in bytes. It is nil where the index does not apply.
	lag *atomic.Int64
}

// emptyView has the cache for a scope, and no files yet.
func (ix *Index) emptyView(scope Scope) *View {
	if !ix.indexes(scope) {
		return &View{ix: ix, cache: &cache{}}
	}
	return &View{ix: ix, cache: ix.store.load(), lag: new(atomic.Int64)}
}

// View looks at the tree as it is now. It fails on a scope that is too large to list.
func (ix *Index) View(ctx context.Context, scope Scope) (*View, error) {
	v, limit := ix.emptyView(scope), maxEntries
	if v.lag == nil {
		limit = maxUnindexed
	}
	var found collector
	listing, stop := context.WithCancel(ctx)
	defer stop()
	sorted, err := ix.list(listing, scope, true, func(f *File) bool {
		if f.searchable() && !found.add(f, limit) {
			stop()
		}
		return true
	})
	if listing.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s holds %w, over %d; name a smaller folder", cmp.Or(scope.Path, ix.Root()), errTooMany, limit)
	} else if err != nil {
		return nil, err
	}
	if v.Files = found.files; !sorted {
		sortFiles(v.Files)
	}
	return v, nil
}

// Filter returns a view of only some files, such as those that a Glob picks.
func (v *View) Filter(keep func(*File) bool) *View {
	narrow := *v
	narrow.Files = slices.DeleteFunc(slices.Clone(v.Files), func(f *File) bool { return !keep(f) })
	return &narrow
}

// Texts lends use the text of each of the files, from several goroutines, as UTF-8 without a byte order mark: what the
// offsets of its symbols count in. It passes over a file that is binary, private, unreadable or over 16 MiB.
func (v *View) Texts(ctx context.Context, files []*File, use func(*File, []byte)) error {
	some := View{Files: files}
	return some.each(ctx, func(int, *File) bool { return true }, func(r *lines.Reader, _ int, f *File) {
		if text, err := v.ix.text(r, f); err == nil {
			use(f, text)
		}
	})
}

var readers = sync.Pool{New: func() any { return new(lines.Reader) }}

// find returns where the cache has a file. Once queries miss enough, it has the cache brought up to date.
func (v *View) find(f *File) (at place, ok bool) {
	const costOfOpening, tolerated = 8 << 10, 256 << 10
	if v.lag == nil || f.key == 0 || f.Private {
		return at, false
	}
	if at, ok = v.cache.places[f.key]; !ok && f.Size <= maxText && v.lag.Add(f.Size+costOfOpening) > tolerated {
		v.ix.buildSoon()
	}
	// What made a file unreadable may pass without a trace on the file.
	return at, ok && v.cache.skip(at) != Unreadable
}

func cores() int { return min(runtime.GOMAXPROCS(0), 8) }

// withReaders has workers take up what feed sends, each with a Reader of its own, until ctx ends.
func withReaders[T any](ctx context.Context, workers int, feed func(send func(T)) error, work func(*lines.Reader, T)) error {
	queue := make(chan T, 32) // short, so that a search that has enough stops soon
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			r := readers.Get().(*lines.Reader)
			defer readers.Put(r)
			for item := range queue {
				if ctx.Err() == nil {
					work(r, item)
				}
			}
		})
	}
	err := feed(func(item T) { queue <- item })
	close(queue)
	group.Wait()
	return cmp.Or(ctx.Err(), err)
}

// each works, in parallel, on the files at those positions that pick accepts.
func (v *View) each(ctx context.Context, pick func(i int, f *File) bool, work func(r *lines.Reader, i int, f *File)) error {
	return withReaders(ctx, cores(), func(send func(int)) error {
		for i, f := range v.Files {
			if pick(i, f) {
				send(i)
			}
		}
		return nil
	}, func(r *lines.Reader, i int) { work(r, i, v.Files[i]) })
}
