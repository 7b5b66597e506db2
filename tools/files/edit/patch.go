package edit

import (
	"fmt"
	"slices"
	"strings"
)

// Patch applies all the hunks of a unified diff, or none. Their context places
// them; line numbers only choose among equal places.
func Patch(text, diff string) (Result, error) {
	hunks, err := parseDiff(diff)
	if err != nil {
		return Result{}, err
	}
	lines, finalNewline, forgiven := split(text), endsInNewline(text), false
	var changes []placed
	after, drift := 0, 0
	for i, h := range hunks {
		name := fmt.Sprintf("hunk %d of %d", i+1, len(hunks))
		old := oldLines(h.ops)
		at, loosely, err := h.locate(name, lines, old, after, drift)
		if err != nil {
			return Result{}, err
		}
		after, forgiven = at+len(old), forgiven || loosely
		if h.start >= 0 && old != nil {
			drift = at - (h.start - 1)
		}
		if after == lines.count && (h.oldUnended || h.newUnended) {
			finalNewline = !h.newUnended
		}
		if change := (placed{at, reindent(lines, at, h.ops)}).withoutContext(); len(change.ops) > 0 {
			changes = append(changes, change)
		}
	}
	slices.SortStableFunc(changes, func(a, b placed) int { return a.at - b.at })
	for i := 1; i < len(changes); i++ {
		if changes[i].at < changes[i-1].at+len(oldLines(changes[i-1].ops)) {
			return Result{}, fmt.Errorf("two hunks change line %d; merge them into one", changes[i].at+1)
		}
	}
	result := apply(lines, changes, finalNewline)
	result.Forgiven = forgiven
	return result, nil
}

// withoutContext lets neighbouring hunks share their context.
func (p placed) withoutContext() placed {
	for len(p.ops) > 0 && p.ops[0].kind == keep {
		p.at, p.ops = p.at+1, p.ops[1:]
	}
	for len(p.ops) > 0 && p.ops[len(p.ops)-1].kind == keep {
		p.ops = p.ops[:len(p.ops)-1]
	}
	return p
}

// locate finds the index of the old lines. The hunk before ended at the index
// after, and its line number was off by drift.
func (h hunk) locate(name string, lines table, old []string, after, drift int) (at int, forgiven bool, err error) {
	if old == nil {
		if at = h.start + drift; lines.count == 0 {
			return 0, false, nil
		} else if h.start < 0 || at < 0 || at > lines.count || h.count != 0 && h.start > 0 {
			return 0, false, fmt.Errorf("%s has nothing to place it by; add the unchanged lines around it, each after a space", name)
		}
		return at, false, nil
	}
	places, forgiven := find(lines, old)
	if places == nil {
		return 0, false, miss("the old text of "+name, lines, old)
	}
	ambiguous := func() error {
		return fmt.Errorf("%s fits in %s; add context lines to single one out", name, namePlaces(places))
	}
	if len(places) > maxPlaces {
		return 0, false, ambiguous()
	}
	if later, _ := slices.BinarySearch(places, after); later < len(places) && h.start < 0 {
		places = places[later:]
	}
	if len(places) == 1 {
		return places[0], forgiven, nil
	}
	if at, ok := clearlyNearest(places, h.start-1+drift); ok && h.start >= 0 {
		return at, forgiven, nil
	}
	if at, ok := firstUnder(h.heading, lines, places); ok {
		return at, forgiven, nil
	}
	return 0, false, ambiguous()
}

func clearlyNearest(places []int, hint int) (at int, ok bool) {
	const reach = 20
	places = slices.SortedFunc(slices.Values(places), func(a, b int) int { return distance(a, hint) - distance(b, hint) })
	off := distance(places[0], hint)
	return places[0], off <= reach && 2*off < distance(places[1], hint)
}

// firstUnder returns the first place from the one line that starts with the heading.
func firstUnder(heading string, lines table, places []int) (at int, ok bool) {
	index, heads := 0, 0
	for i, text := range lines.all() {
		if strings.HasPrefix(strings.TrimSpace(text), heading) {
			index, heads = i, heads+1
		}
	}
	if heading == "" || heads != 1 {
		return 0, false
	}
	if first, _ := slices.BinarySearch(places, index); first < len(places) {
		return places[first], true
	}
	return 0, false
}
