package edit

import (
	"errors"
	"fmt"
	"strings"
)

// Replace puts after in the one place where before stands, or in all of them.
func Replace(text, before, after string, all bool) (Result, error) {
	before, after = ToLF(before), ToLF(after)
	if before == "" && text != "" {
		return Result{}, errors.New("old_text is empty; to insert, give the neighbouring line in both old_text and new_text")
	}
	plain := ToLF(text)
	offsets := occurrences(plain, before, all)
	switch {
	case len(offsets) == 0:
		return replaceLines(text, before, after)
	case len(offsets) > 1 && !all:
		lineAt := lineCounter(plain)
		for i, offset := range offsets {
			offsets[i] = lineAt(offset)
		}
		return Result{}, fmt.Errorf("old_text is in %s; add surrounding lines to single one out, or set replace_all", namePlaces(offsets))
	case len(offsets) > maxPlaces:
		return Result{}, fmt.Errorf("old_text is in %s; use a command such as sed", namePlaces(offsets))
	case len(offsets) == 1 && underIndented(plain, offsets[0], before) && strings.Contains(after, "\n"):
		if result, err := replaceLines(text, before, after); err == nil {
			return result, nil
		}
	}
	return replaceExact(text, plain, offsets, before, after), nil
}

// occurrences also counts overlapping ones, unless they are all to be replaced.
func occurrences(text, part string, apart bool) []int {
	step := 1
	if apart {
		step = max(1, len(part))
	}
	var offsets []int
	for from := 0; from <= len(text) && len(offsets) <= maxPlaces; from += step {
		at := strings.Index(text[from:], part)
		if at < 0 {
			break
		}
		from += at
		offsets = append(offsets, from)
	}
	return offsets
}

// lineCounter maps rising offsets to line indexes.
func lineCounter(text string) func(offset int) int {
	index, counted := 0, 0
	return func(offset int) int {
		index += strings.Count(text[counted:offset], "\n")
		counted = offset
		return index
	}
}

// underIndented reports whether one line matched only because the file's
// deeper indentation ends like its own.
func underIndented(text string, offset int, part string) bool {
	lead := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	return lead != "" && indentOf(lead) == lead && indentOf(part) != "" && !strings.Contains(strings.TrimSuffix(part, "\n"), "\n")
}

// replaceExact takes offsets in plain, which is text with LF for CRLF.
func replaceExact(text, plain string, offsets []int, before, after string) Result {
	crlf, lineAt := endsInCRLF(text), lineCounter(plain)
	ops := compare(before+"\n", after+"\n")
	growth := strings.Count(after, "\n") - strings.Count(before, "\n")
	var result Result
	var out strings.Builder
	out.Grow(len(text) + len(offsets)*(max(0, len(after)-len(before))+max(0, growth))) // a new line may take a CR
	rest, done := text, 0
	for i, offset := range offsets {
		out.WriteString(take(&rest, offset-done))
		take(&rest, len(before))
		done = offset + len(before)

		// The matched pieces of lines are edited as if they were whole ones.
		first := lineAt(offset)
		var pieces []line
		for n, piece := range strings.Split(before, "\n") {
			end := "\n"
			if len(crlf) > 0 && crlf[min(first+n, len(crlf)-1)] {
				end = "\r\n"
			}
			pieces = append(pieces, line{piece, end})
		}
		edited := apply(table{len(pieces), len(after), func(i int) line { return pieces[i] }}, []placed{{0, ops}}, false)
		out.WriteString(edited.Text)
		for _, span := range edited.Changed {
			shift := first + i*growth
			result.Changed = extend(result.Changed, Span{span.First + shift, span.Last + shift})
		}
	}
	out.WriteString(rest)
	result.Text = out.String()
	return result
}

// endsInCRLF has an entry for each line that has an ending.
func endsInCRLF(text string) []bool {
	crlf := make([]bool, 0, strings.Count(text, "\n"))
	for whole := range strings.Lines(text) {
		if endsInNewline(whole) {
			crlf = append(crlf, strings.HasSuffix(whole, "\r\n"))
		}
	}
	return crlf
}

// take cuts n bytes off the start of text, counting CRLF as one.
func take(text *string, n int) string {
	size := 0
	for range n {
		if strings.HasPrefix((*text)[size:], "\r\n") {
			size++
		}
		size++
	}
	taken := (*text)[:size]
	*text = (*text)[size:]
	return taken
}

// replaceLines matches whole lines, apart from the white space around them.
func replaceLines(text, before, after string) (Result, error) {
	if !endsInNewline(before) || !endsInNewline(after) {
		before, after = strings.TrimSuffix(before, "\n")+"\n", after+"\n"
	}
	lines, ops := split(text), compare(before, after)
	old := oldLines(ops)
	places, _ := find(lines, old)
	switch {
	case len(places) == 0 || strings.TrimSpace(before) == "":
		return Result{}, miss("old_text", lines, old)
	case len(places) > 1:
		return Result{}, fmt.Errorf("old_text differs in white space from %s; copy it exactly, with enough lines to single one out", namePlaces(places))
	}
	result := apply(lines, []placed{{places[0], reindent(lines, places[0], ops)}}, endsInNewline(text))
	result.Forgiven = true
	return result, nil
}
