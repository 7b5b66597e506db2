package lints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sven/tools"
	"sven/tools/neat"
)

const (
	maxMessage = 400
	maxShown   = 100
	// maxPerFile keeps one broken file from crowding out the others.
	maxPerFile = 25
)

// outcome is what one job found.
type outcome struct {
	// by names what did the checking. It is empty if nothing was checked.
	by       string
	problems []Problem
	raw      string
	// gaps say what was not checked, and why.
	gaps, notes []string
}

func unchecked(format string, args ...any) outcome {
	return outcome{gaps: []string{strings.TrimSpace(fmt.Sprintf(format, args...))}}
}

// report calls code clean only if all of it was checked.
func (l *Linter) report(p *plan, outcomes []outcome) tools.Result {
	var asked []Problem
	var by, raw, gaps, notes, elsewhere []string
	for _, o := range outcomes {
		for _, problem := range o.problems {
			if p.covers(problem.Path) {
				asked = append(asked, problem)
			} else if problem.Severity == Error {
				elsewhere = append(elsewhere, problem.Path)
			}
		}
		by, raw, gaps, notes = append(by, o.by), append(raw, o.raw), append(gaps, o.gaps...), append(notes, o.notes...)
	}
	asked, checkers := ordered(asked), strings.Join(distinct(by), ", ")
	tail := distinct(raw)
	switch {
	case len(asked) > 0:
		tail = append([]string{tally(asked) + " from " + cmp.Or(checkers, "the grammar") + "."}, tail...)
	case len(tail) > 0:
	case checkers == "" && len(gaps) == 0:
		gaps = []string{"there is no source file in " + l.some(p.targets)}
	case len(gaps) == 0:
		tail = []string{"(no diagnostics)"}
	case checkers != "":
		tail = []string{"Nothing found by " + checkers + ", but the check is incomplete."}
	}
	if len(elsewhere) > 0 {
		tail = append(tail, "Errors in other files, which can hide some here: "+l.some(distinct(elsewhere)))
	}
	for _, gap := range distinct(gaps) {
		tail = append(tail, "Not checked: "+gap)
	}
	ending := strings.Join(append(tail, distinct(notes)...), "\n")
	return tools.Result{Text: l.lines(asked, maxShown, l.ws.OutputLimit-len(ending)) + ending, Failed: checkers == "" && len(asked) == 0}
}

func distinct(texts []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return text == "" })
}

// ordered sorts problems by severity and place, and drops repeats.
func ordered(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), strings.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

func tally(problems []Problem) string {
	var counts [Info + 1]int
	for _, p := range problems {
		counts[p.Severity]++
	}
	var parts []string
	for severity, count := range counts {
		if count > 0 {
			parts = append(parts, neat.Count(count, Severity(severity).String()))
		}
	}
	return strings.Join(parts, ", ")
}

// lines writes a line for each of the first problems, within limits of count and bytes, and says where the rest are.
func (l *Linter) lines(problems []Problem, count, room int) string {
	const roomForRest = 300
	var text strings.Builder
	var rest []string
	shown, crowded := map[string]int{}, len(problems) > count && slices.ContainsFunc(problems, func(p Problem) bool { return p.Path != problems[0].Path })
	for _, p := range problems {
		if count == 0 || crowded && shown[p.Path] == maxPerFile {
			rest = append(rest, p.Path)
			continue
		}
		line := fmt.Sprintf("%s:%d:%d: %v: %s", l.ws.Show(p.Path), p.Line, p.Column, p.Severity, brief(l.ws.Secrets.Mask(p.Message)))
		if p.Code != "" {
			line += " [" + brief(p.Code) + "]"
		}
		if text.Len()+len(line) > room-roomForRest {
			rest, count = append(rest, p.Path), 0
			continue
		}
		text.WriteString(line + "\n")
		shown[p.Path]++
		count--
	}
	if len(rest) > 0 {
		fmt.Fprintf(&text, "(%d more, in %s)\n", len(rest), l.some(distinct(rest)))
	}
	return text.String()
}

// brief makes one short line of a message.
func brief(message string) string {
	return neat.Cut(neat.Line(message), maxMessage)
}

// some names the first few paths.
func (l *Linter) some(paths []string) string { return neat.SomeOf(paths, 3, l.ws.Show) }
