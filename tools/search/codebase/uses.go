package codebase

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sven/index"
	"sven/index/lines"
)

func (s *search) text(ctx context.Context) error {
	pattern, err := lines.Compile(s.Query, s.CaseSensitive != nil && !*s.CaseSensitive)
	if err != nil {
		return err
	}
	found, err := s.showLines(ctx, s.view.Files, pattern, lineOptions{limit: s.limit(100)})
	if !found {
		s.note("No matches.")
	}
	return err
}

// textOrLiteral forgives a piece of code, such as "open(path", that was not meant as an expression.
func (s *search) textOrLiteral(ctx context.Context) error {
	pattern, invalid := lines.Compile(s.Query, false)
	if invalid == nil {
		if found, err := s.showLines(ctx, s.view.Files, pattern, lineOptions{limit: s.limit(50)}); found || err != nil {
			return err
		}
	}
	found, err := s.literal(ctx, s.view.Files, s.Query, "Searched as plain text, in any case:", s.limit(50))
	switch {
	case found || err != nil:
		return err
	case invalid != nil:
		return fmt.Errorf("no line has this text, and %w", invalid)
	}
	s.note("No matches.")
	return nil
}

// literal shows the lines that hold the text in any case.
func (s *search) literal(ctx context.Context, files []*index.File, text, heading string, limit int) (found bool, err error) {
	pattern, err := lines.Compile(regexp.QuoteMeta(text), true)
	if err != nil {
		return false, err
	}
	return s.showLines(ctx, files, pattern, lineOptions{heading: heading, limit: limit})
}

func (s *search) references(ctx context.Context, n name) error {
	files, err := s.containing(ctx, n.last)
	if err != nil {
		return err
	}
	defined, err := s.defined(ctx, n, files, 1)
	if err != nil {
		return err
	}
	heading := ""
	if len(defined) > 0 {
		n.last, heading = defined[0].Name, "Uses:"
		s.showDefinitions(n, defined, 3)
	}
	switch found, err := s.uses(ctx, n, files, defined, lineOptions{heading: heading, limit: s.limit(50)}); {
	case found || err != nil:
		return err
	case len(defined) > 0:
		s.note("No uses.")
	default:
		s.note("No matches.%s", s.nearNames(ctx, n.last))
	}
	return nil
}

// uses shows the lines that have a name as a whole word, less its definitions. Types are not
// resolved, so qualifiers only order the files.
func (s *search) uses(ctx context.Context, n name, files []*index.File, defined []*definition, options lineOptions) (found bool, err error) {
	pattern, err := lines.Compile(n.wholeWord(), false)
	if err != nil {
		return false, err
	}
	options.except = map[*index.File][]int{}
	for _, d := range defined {
		if d.Name == n.last && !slices.Contains(options.except[d.File], d.NameLine) {
			options.except[d.File] = append(options.except[d.File], d.NameLine)
		}
	}
	var home string
	if len(defined) > 0 {
		home = path.Dir(defined[0].File.Path) + "/"
	}
	var spelledOut, mentioning map[*index.File]bool
	if count := len(n.qualifiers); count > 0 && len(n.qualifiers[count-1]) > 1 {
		lists, err := among(s.view, files).Containing(ctx, n.written, n.written[:max(len(n.qualifiers[count-1]), shortestIndexed)])
		if err != nil {
			return false, err
		}
		spelledOut, mentioning = setOf(lists[0]), setOf(lists[1])
		options.heading = "Uses of any " + n.last + ", likeliest first:"
	}
	options.tier = func(f *index.File) int {
		beside := strings.HasPrefix(f.Path, home) && !strings.Contains(f.Path[len(home):], "/")
		return slices.Index([]bool{spelledOut[f], beside, mentioning[f], true}, true)
	}
	if options.sample {
		options.remedy = "For all, use kind references."
	}
	return s.showLines(ctx, files, pattern, options)
}
