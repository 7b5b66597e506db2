package index

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"sven/index/lines"
	"sven/index/segment"
)

// Search is a line search. Its functions may be nil. They are called from several
// goroutines, for files in no order, and for the lines of one file in order.
type Search struct {
	lines.Query
	// Line returns false if it wants no more lines of that file. They are still counted.
	Line func(*File, lines.Line) bool
	// Matched follows the last line of each file that has matches.
	Matched func(f *File, count int)
	// Skipped names a file that is binary, unreadable or private.
	Skipped func(*File, Skip)
}

// Search searches the view's files in parallel. It fails only if ctx ends.
func (v *View) Search(ctx context.Context, search Search) error {
	// A few files are sooner read than ruled out, and have mostly been picked as likely already.
	const few = 32
	likely := make(sets, len(v.cache.segments))
	if len(v.Files) > few {
		likely = v.matching(search.Pattern)
	}
	return v.each(ctx, func(_ int, f *File) bool { return v.mustRead(f, likely, search) },
		func(r *lines.Reader, _ int, f *File) { v.read(ctx, r, f, search) })
}

// Search searches while it walks, and so takes a scope of any size. Pick sees
// every entry as in Walk, and says whether to enter a folder or to search a file.
func (ix *Index) Search(ctx context.Context, scope Scope, pick func(*File) bool, search Search) error {
	v := ix.emptyView(scope)
	likely := v.matching(search.Pattern)
	return withReaders(ctx, cores(), func(send func(*File)) error {
		_, err := ix.list(ctx, scope, v.lag != nil, func(f *File) bool {
			picked := pick(f)
			if picked && f.searchable() && v.mustRead(f, likely, search) {
				send(f)
			}
			return picked
		})
		return err
	}, func(r *lines.Reader, f *File) { v.read(ctx, r, f, search) })
}

func (v *View) matching(pattern *lines.Pattern) sets {
	return v.cache.sets(func(s *segment.Segment) segment.Set { return s.Matching(pattern.Syntax) })
}

// mustRead reports whether the cache leaves open that a file matches.
func (v *View) mustRead(f *File, likely sets, search Search) bool {
	at, ok := v.find(f)
	if ok && v.cache.skip(at) == Binary {
		search.skip(f, Binary)
		return false
	}
	return !ok || likely.has(at)
}

func (s Search) skip(f *File, reason Skip) {
	if s.Skipped != nil {
		s.Skipped(f, reason)
	}
}

func (v *View) read(ctx context.Context, r *lines.Reader, f *File, search Search) {
	in, err := v.ix.open(f)
	count := 0
	if err == nil {
		count, err = r.Search(ctx, in, search.Query, func(line lines.Line) bool { return search.Line != nil && search.Line(f, line) })
		in.Close()
	}
	if count > 0 && search.Matched != nil {
		search.Matched(f, count)
	}
	if err != nil {
		search.skip(f, skipFor(err))
	}
}

// Containing returns, for each word, the files that may contain it in any case, also inside a longer
// word, in the view's order. None is missed. Indexed files are not read, so some may lack the word;
// the length of a list serves as a document frequency. Pass all words at once, each of 3 bytes or more.
func (v *View) Containing(ctx context.Context, words ...string) ([][]*File, error) {
	patterns, likely, holds := make([]*lines.Pattern, len(words)), make([]sets, len(words)), make([][]bool, len(words))
	for w, word := range words {
		var err error
		if patterns[w], err = lines.Compile(regexp.QuoteMeta(word), true); err != nil {
			return nil, err
		}
	}
	var looking sync.WaitGroup
	for w, pattern := range patterns {
		looking.Go(func() { likely[w], holds[w] = v.matching(pattern), make([]bool, len(v.Files)) })
	}
	looking.Wait()
	err := v.each(ctx, func(i int, f *File) bool {
		at, ok := v.find(f)
		if ok && v.cache.skip(at) != Binary {
			for w := range words {
				holds[w][i] = likely[w].has(at)
			}
		}
		return !ok
	}, func(r *lines.Reader, i int, f *File) {
		text, err := v.ix.text(r, f)
		matches := r.Matcher(text)
		for w, pattern := range patterns {
			holds[w][i] = errors.Is(err, errHuge) || err == nil && matches(pattern)
		}
	})
	found := make([][]*File, len(words))
	for w := range words {
		for i, f := range v.Files {
			if holds[w][i] {
				found[w] = append(found[w], f)
			}
		}
	}
	return found, err
}
