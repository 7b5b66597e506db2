package largecontext

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"sven/tools"
)

const (
	// maxGathered is the most text that one query or reduction takes. It is far above what a budget allows.
	maxGathered = 64 << 20
	// rowOverhead is about what a line's number adds to a request.
	rowOverhead = 10
	howToNarrow = "Find the places that matter with context_grep and give them to context_query as ranges, or open fewer files with include_pattern"
)

// place is a line of a file.
type place struct {
	file string
	line int
}

// extent is the content from one place to another.
type extent struct{ from, to place }

func (e extent) String() string {
	switch {
	case e.from == e.to:
		return fmt.Sprintf("%s line %d", e.from.file, e.from.line)
	case e.from.file == e.to.file:
		return fmt.Sprintf("%s lines %d-%d", e.from.file, e.from.line, e.to.line)
	default:
		return fmt.Sprintf("%s line %d to %s line %d", e.from.file, e.from.line, e.to.file, e.to.line)
	}
}

// row is a line or a part of one or, if it has an end, what a model said of the content from its place to there.
type row struct {
	place
	end  *place
	text string
}

func (r row) extent() extent {
	if r.end != nil {
		return extent{r.place, *r.end}
	}
	return extent{r.place, r.place}
}

// chunk is what one request reads. It is never empty.
type chunk []row

func (c chunk) extent() extent { return extent{c[0].place, c[len(c)-1].extent().to} }

func (c chunk) size() (bytes int) {
	for _, r := range c {
		bytes += len(r.text) + rowOverhead
	}
	return bytes
}

func (c chunk) String() string {
	var out strings.Builder
	for i, r := range c {
		if r.end != nil {
			fmt.Fprintf(&out, "%s%s\n", heading(r.extent().String()), r.text)
			continue
		}
		if i == 0 || r.file != c[i-1].file {
			out.WriteString(heading(r.file))
		}
		fmt.Fprintf(&out, "L%d:%s\n", r.line, r.text)
	}
	return out.String()
}

// halves parts a chunk between rows or, if it has only one, inside that.
func (c chunk) halves() (chunk, chunk) {
	if len(c) > 1 {
		return c[:len(c)/2], c[len(c)/2:]
	}
	head, tail := c[0].split(len(c[0].text) / 2)
	return chunk{head}, chunk{tail}
}

// split cuts a row at or shortly before an offset: at a space if one is near, and never in a character.
func (r row) split(at int) (head, tail row) {
	const near = 200
	if space := strings.LastIndexAny(r.text[:at], " \n"); space > max(at/2, at-near) {
		at = space + 1
	}
	for !utf8.RuneStart(r.text[at]) {
		at--
	}
	head, tail = r, r
	head.text, tail.text = r.text[:at], r.text[at:]
	return head, tail
}

// pack makes chunks of at most so many rows and bytes. A chunk does not span a gap in a file's lines.
func pack(rows []row, mostRows, mostBytes int) (chunks []chunk) {
	mostBytes = max(mostBytes, rowOverhead+2*utf8.UTFMax)
	var current chunk
	size := 0
	add := func(r row) {
		bytes := len(r.text) + rowOverhead
		if n := len(current); n > 0 {
			last := current[n-1]
			gap := r.end == nil && r.file == last.file && r.line != last.line+1
			if n == mostRows || size+bytes > mostBytes || gap {
				chunks, current, size = append(chunks, current), nil, 0
			}
		}
		current, size = append(current, r), size+bytes
	}
	for _, r := range rows {
		for len(r.text)+rowOverhead > mostBytes {
			var head row
			head, r = r.split(mostBytes - rowOverhead)
			add(head)
		}
		add(r)
	}
	if current != nil {
		chunks = append(chunks, current)
	}
	return chunks
}

// gather copies out the lines of the ranges, or all, so that nothing that then happens to a file affects
// the requests. It masks whole lines, before any is cut.
func (v *survey) gather(ctx context.Context, ranges []lineRange) (rows []row, err error) {
	if len(ranges) == 0 {
		ranges = []lineRange{{StartLine: 1, EndLine: math.MaxInt}}
	}
	size := 0
	for _, r := range ranges {
		err := v.span(ctx, r, 0, maxGathered, func(f file, l line) bool {
			if size += max(l.length, 4*rowOverhead); size <= maxGathered { // short lines cost memory too
				rows = append(rows, row{place: place{f.name, l.number}, text: tools.Mend(v.Secrets.MaskLong(l.text))})
			}
			return size <= maxGathered
		})
		if empty, ok := errors.AsType[pastEnd](err); ok && empty.lines == 0 {
			return nil, fmt.Errorf("%s has no text to ask about", empty.name)
		} else if err != nil {
			return nil, err
		} else if size > maxGathered {
			return nil, fmt.Errorf("a model is asked about at most %d MiB at a time, and this is more. %s", maxGathered>>20, howToNarrow)
		}
	}
	return rows, nil
}
