package codebase

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sven/index"
	"sven/index/lines"
	"sven/index/syntax"
)

const (
	// A sample comes from this many files at a time, and has this many lines of each.
	sampleFiles = 32
	sampleLines = 3
)

// lineOptions say which matching lines to show.
type lineOptions struct {
	heading string
	limit   int
	// sample reads only as many files as it takes to reach the limit.
	sample bool
	// codeOnly passes over comments.
	codeOnly bool
	// except holds the numbers of matching lines that do not count.
	except map[*index.File][]int
	// tier orders the files of one standing. It may be nil.
	tier func(*index.File) int
	// remedy says how to see more.
	remedy string
}

// tally is how many lines match in each file.
type tally struct {
	counts map[*index.File]int
	// files have matches, and are sorted with the likeliest first.
	files []*index.File
	total int
	// unread counts the files that a sample did not need.
	unread int
}

// count comes before any line is kept, so that memory does not grow with the matches.
func (s *search) count(ctx context.Context, files []*index.File, pattern *lines.Pattern, options lineOptions) (tally, error) {
	t := tally{counts: map[*index.File]int{}}
	var mutex sync.Mutex
	enough := 0
	search := index.Search{Query: lines.Query{Pattern: pattern}, Matched: func(f *index.File, count int) {
		mutex.Lock()
		defer mutex.Unlock()
		if count -= len(options.except[f]); count > 0 {
			t.counts[f], t.files, t.total, enough = count, append(t.files, f), t.total+count, enough+min(count, sampleLines)
		}
	}}
	batch := len(files)
	if options.sample {
		files, batch = s.byStanding(files, options.tier), sampleFiles
	}
	for ; len(files) > 0 && enough < options.limit; batch *= 4 {
		batch = min(batch, len(files))
		if err := among(s.view, files[:batch]).Search(ctx, search); err != nil {
			return t, err
		}
		files = files[batch:]
	}
	slices.SortFunc(t.files, func(a, b *index.File) int { return strings.Compare(a.Path, b.Path) })
	t.files, t.unread = s.byStanding(t.files, options.tier), len(files)
	return t, nil
}

// showing is the lines of one file that have a place.
type showing struct {
	quota   int
	rows    []string
	outline syntax.File
	// comments counts the lines that codeOnly passed over.
	comments int
}

// share gives the limit out to the likeliest files, which it returns in order.
func (s *search) share(t tally, options lineOptions) (files []*index.File, shares map[*index.File]*showing) {
	const shortestRow = 8
	left := min(options.limit, s.room/shortestRow)
	perFile := left
	if options.sample && t.total > left {
		perFile = max(sampleLines, left/len(t.files))
	}
	shares = map[*index.File]*showing{}
	for i, queue := 0, t.files; i < len(queue) && left > 0; i++ {
		f := queue[i]
		if i < len(t.files) && closerStanding(f, s.real) != standingOf(f, s.real) {
			queue = append(queue, f) // it is generated
			continue
		}
		files, shares[f] = append(files, f), &showing{quota: min(perFile, t.counts[f], left)}
		left -= shares[f].quota
	}
	return files, shares
}

// showLines shows the matching lines of the likeliest files, each with the symbol that holds it.
func (s *search) showLines(ctx context.Context, files []*index.File, pattern *lines.Pattern, options lineOptions) (found bool, err error) {
	t, err := s.count(ctx, files, pattern, options)
	if err != nil || t.total == 0 {
		return false, err
	}
	files, shares := s.share(t, options)
	err = among(s.view, files).Search(ctx, index.Search{Query: lines.Query{Pattern: pattern}, Line: func(f *index.File, line lines.Line) bool {
		share := shares[f]
		switch text := s.excerpt(string(line.Text), pattern); {
		case slices.Contains(options.except[f], line.Number):
		case options.codeOnly && f.Language() != "" && isComment(text):
			share.comments++
		default:
			if share.rows == nil {
				share.outline, _ = s.view.Outline(ctx, f) // a file without symbols still has lines
			}
			share.rows = append(share.rows, fmt.Sprintf("%s:%d: %s%s", s.name(f), line.Number, text, enclosing(share.outline, line.Number)))
		}
		return len(share.rows) < share.quota
	}})
	shown := 0
	for _, f := range files {
		t.total -= shares[f].comments
		for _, row := range shares[f].rows {
			if shown == 0 && options.heading != "" {
				row = options.heading + "\n" + row
			}
			if s.add(row) {
				shown++
			}
		}
	}
	remedy := cmp.Or(options.remedy, "Narrow with path or include, or raise limit.")
	if t.unread > 0 {
		s.note("[%d of at least %d lines shown; %d more files may have some. %s]", shown, t.total, t.unread, remedy)
	} else if shown < t.total {
		s.note("[%d of %d lines shown; files with matches: %d. %s]", shown, t.total, len(t.files), remedy)
	}
	return true, err
}

func isComment(line string) bool {
	mark, _, _ := strings.Cut(line, " ")
	return listed("// /// //! /* /** * # -- ---", mark)
}

// enclosing names the innermost symbol that holds a line, unless the line names it.
func enclosing(outline syntax.File, line int) string {
	for _, symbol := range slices.Backward(outline.Symbols) {
		if symbol.Line <= line && line <= symbol.EndLine && line != symbol.NameLine {
			return "  [in " + symbol.FullName() + "]"
		}
	}
	return ""
}
