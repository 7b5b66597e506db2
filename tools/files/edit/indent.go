package edit

import (
	"slices"
	"strings"
)

const tabWidth = 4

// anchor pairs the indentation given for an old line with the one that it has.
type anchor struct{ given, real string }

func indentOf(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }

func width(indent string) int { return len(indent) + (tabWidth-1)*strings.Count(indent, "\t") }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func distance(a, b int) int { return max(a-b, b-a) }

// reindent corrects the added lines by as much as the old ones, which stand at the index, were off.
func reindent(lines table, at int, ops []op) []op {
	var anchors []anchor
	old := oldLines(ops)
	for i, text := range old {
		if a := (anchor{indentOf(text), indentOf(lines.at(at + i).text)}); !blank(text) && !slices.Contains(anchors, a) {
			anchors = append(anchors, a)
		}
	}
	if !slices.ContainsFunc(anchors, func(a anchor) bool { return a.given != a.real }) {
		return ops
	}
	const around = 200
	nearby := lines.texts(at-around, at+len(old)+around)
	var given []string
	for _, o := range ops {
		given = append(given, o.text)
	}
	tabs, realStep, givenStep := usesTabs(anchors, nearby), step(nearby, tabWidth), 0
	if tabs {
		realStep = tabWidth
	}
	if givenStep = step(given, realStep); onlyShifted(anchors) {
		givenStep = realStep
	}

	ops = slices.Clone(ops)
	next := at
	var replaced anchor // the latest old line, which knows best
	for i, o := range ops {
		indent := indentOf(o.text)
		if o.kind != add {
			if !blank(o.text) {
				replaced = anchor{indent, indentOf(lines.at(next).text)}
			}
			next++
			continue
		}
		if blank(o.text) {
			continue
		}
		base := slices.MinFunc(anchors, func(a, b anchor) int {
			return distance(width(a.given), width(indent)) - distance(width(b.given), width(indent))
		})
		if replaced.given == indent && slices.Contains(anchors, replaced) {
			base = replaced
		}
		corrected := base.real
		if deeper := width(indent) - width(base.given); deeper != 0 {
			corrected = indentation(width(base.real)+deeper/givenStep*realStep+deeper%givenStep, tabs)
		}
		ops[i].text = corrected + o.text[len(indent):]
	}
	return ops
}

func indentation(columns int, tabs bool) string {
	columns = max(0, columns)
	if tabs {
		return strings.Repeat("\t", columns/tabWidth) + strings.Repeat(" ", columns%tabWidth)
	}
	return strings.Repeat(" ", columns)
}

// onlyShifted reports whether lines of several depths were all off by the same amount.
func onlyShifted(anchors []anchor) bool {
	offset := func(a anchor) int { return width(a.real) - width(a.given) }
	return len(anchors) > 1 && !slices.ContainsFunc(anchors, func(a anchor) bool { return offset(a) != offset(anchors[0]) })
}

// usesTabs goes by the matched lines or, if they are not indented, by those nearby.
func usesTabs(anchors []anchor, nearby []string) bool {
	for _, a := range anchors {
		if a.real != "" {
			return a.real[0] == '\t'
		}
	}
	return slices.ContainsFunc(nearby, func(text string) bool { return strings.HasPrefix(text, "\t") })
}

// step returns the usual width of one level.
func step(texts []string, otherwise int) int {
	votes := map[int]int{}
	previous := -1
	for _, text := range texts {
		if blank(text) {
			continue
		}
		columns := width(indentOf(text))
		if previous >= 0 {
			votes[distance(columns, previous)]++
		}
		previous = columns
	}
	best := otherwise
	for _, candidate := range []int{4, 2, 3, 8} {
		if votes[candidate] > votes[best] {
			best = candidate
		}
	}
	return best
}
