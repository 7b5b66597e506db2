package edit

import (
	"iter"
	"strings"
)

// line is a line's text and, apart, its ending.
type line struct{ text, end string }

// table gives lines by their index. A slice of them would take many times the room of a text whose lines are short.
type table struct {
	// size is in bytes.
	count, size int
	at          func(index int) line
}

// split gives every line an ending: a last line without one borrows the one before it.
func split(text string) table {
	starts := make([]uint32, 1, strings.Count(text, "\n")+2)
	for whole := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+uint32(len(whole)))
	}
	return table{len(starts) - 1, len(text), func(index int) line {
		start, end := starts[index], starts[index+1]
		if text[end-1] != '\n' {
			return line{text[start:end], endingOf(text[:start])}
		}
		ending := endingOf(text[start:end])
		return line{text[start : int(end)-len(ending)], ending}
	}}
}

func endingOf(text string) string {
	if strings.HasSuffix(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// all yields each line's index and text.
func (t table) all() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range t.count {
			if !yield(i, t.at(i).text) {
				return
			}
		}
	}
}

// texts returns those of the lines between two indexes that exist.
func (t table) texts(from, to int) (texts []string) {
	for i := max(0, from); i < min(to, t.count); i++ {
		texts = append(texts, t.at(i).text)
	}
	return texts
}
