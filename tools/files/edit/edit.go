// Package edit changes the named part of a text, and leaves every other byte as
// it is. It forgives slips of white space where only one place can be meant.
package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxPlaces is where a search for the old text gives up.
const maxPlaces = 1_000_000

// Result is an edited text.
type Result struct {
	Text string
	// Changed are the new lines in order. For a deletion it is the line that follows.
	Changed []Span
	// Forgiven is set if the text matched only apart from white space.
	Forgiven bool
}

// Span is a range of lines, counted from 1, with both ends in it.
type Span struct{ First, Last int }

// op is one line of a change, of the kind keep, remove or add.
type op struct {
	kind byte
	text string
}

const (
	keep   = ' '
	remove = '-'
	add    = '+'
)

// placed is a change whose old lines start at an index.
type placed struct {
	at  int
	ops []op
}

// ToLF turns CRLF into LF.
func ToLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func endsInNewline(text string) bool { return text == "" || text[len(text)-1] == '\n' }

// compare turns one run of LF-ended lines into another.
func compare(before, after string) []op {
	var ops []op
	emit := func(kind byte, text string) {
		for whole := range strings.Lines(text) {
			ops = append(ops, op{kind, strings.TrimSuffix(whole, "\n")})
		}
	}
	done := 0
	for _, change := range udiff.Lines(before, after) {
		emit(keep, before[done:change.Start])
		emit(remove, before[change.Start:change.End])
		emit(add, change.New)
		done = change.End
	}
	emit(keep, before[done:])
	return ops
}

func oldLines(ops []op) []string {
	var old []string
	for _, o := range ops {
		if o.kind != add {
			old = append(old, o.text)
		}
	}
	return old
}

// find returns every index at which the old lines stand, under the strictest
// comparison that finds any.
func find(lines table, old []string) (places []int, forgiven bool) {
	for strictness, trim := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return strings.TrimRight(s, " \t\r") },
		strings.TrimSpace,
	} {
		for at := 0; at+len(old) <= lines.count && len(places) <= maxPlaces; at++ {
			same := 0
			for same < len(old) && trim(lines.at(at+same).text) == trim(old[same]) {
				same++
			}
			if same == len(old) {
				places = append(places, at)
			}
		}
		if places != nil {
			return places, strictness > 0
		}
	}
	return nil, false
}

// apply makes changes that are in order and do not overlap. A kept line stays as the
// file has it. A new one ends like the line that it replaces, or else like its neighbour.
func apply(lines table, changes []placed, finalNewline bool) Result {
	var out strings.Builder
	out.Grow(lines.size + lines.size/16)
	var changed []Span
	next, written, end := 0, 0, ""
	write := func(l line) {
		out.WriteString(l.text)
		out.WriteString(l.end)
		written, end = written+1, l.end
	}
	for _, change := range changes {
		for ; next < change.at; next++ {
			write(lines.at(next))
		}
		var removed []line
		for _, o := range change.ops {
			if o.kind != keep {
				changed = extend(changed, Span{written + 1, written + 1})
			}
			switch o.kind {
			case keep:
				write(lines.at(next))
				next, removed = next+1, nil
			case remove:
				next, removed = next+1, append(removed, lines.at(next))
			case add:
				if len(removed) > 0 {
					end, removed = removed[0].end, removed[1:]
				} else if end == "" && lines.count > 0 {
					end = lines.at(0).end
				}
				write(line{o.text, cmp.Or(end, "\n")})
			}
		}
	}
	for ; next < lines.count; next++ {
		write(lines.at(next))
	}
	if finalNewline {
		end = ""
	}
	return Result{Text: strings.TrimSuffix(out.String(), end), Changed: changed}
}

func extend(spans []Span, next Span) []Span {
	if last := len(spans) - 1; last >= 0 && next.First <= spans[last].Last+1 {
		spans[last].Last = next.Last
		return spans
	}
	return append(spans, next)
}

// Name words spans as "line 3" or "lines 3-5, 9".
func Name(spans []Span) string {
	const most = 10
	var names []string
	for _, span := range spans[:min(len(spans), most)] {
		name := strconv.Itoa(span.First)
		if span.Last > span.First {
			name += "-" + strconv.Itoa(span.Last)
		}
		names = append(names, name)
	}
	switch list := strings.Join(names, ", "); {
	case len(spans) > most:
		return fmt.Sprintf("lines %s and %d more", list, len(spans)-most)
	case strings.ContainsAny(list, ",-"):
		return "lines " + list
	default:
		return "line " + list
	}
}

func namePlaces(indexes []int) string {
	if len(indexes) > maxPlaces {
		return "over a million places"
	}
	var spans []Span
	for _, at := range slices.Compact(slices.Clone(indexes)) {
		spans = append(spans, Span{at + 1, at + 1})
	}
	return fmt.Sprintf("%d places (%s)", len(indexes), Name(spans))
}
