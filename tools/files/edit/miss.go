package edit

import (
	"fmt"
	"slices"
	"strings"
)

// Miss is the error for old lines that the text does not have.
type Miss struct {
	reason string
	// Nearest are the most similar lines, from line First on. It is empty if none are alike.
	Nearest []string
	First   int
}

func (m *Miss) Error() string { return m.reason }

func miss(what string, lines table, old []string) *Miss {
	m := &Miss{reason: what + " is not in the file"}
	focus, found := firstDifference(lines, old)
	if found {
		m.reason += fmt.Sprintf(": it first differs at line %d", focus+1)
	} else if focus, found = mostSimilar(lines, old); !found {
		return m
	}
	const before, after = 3, 8
	m.First = max(0, focus-before) + 1
	m.Nearest = lines.texts(m.First-1, focus+before+min(len(old), after))
	if slices.ContainsFunc(m.Nearest, func(text string) bool { return strings.Contains(text, "\t") }) {
		m.reason += " (the white space there has tabs)"
	}
	return m
}

// firstDifference lays the old lines where most of their text agrees, and
// returns the index of the first line that does not.
func firstDifference(lines table, old []string) (index int, found bool) {
	const telling = 4 // shorter lines, such as "}", stand everywhere
	positions := map[string]int{}
	for i, text := range slices.Backward(old) {
		if text = strings.TrimSpace(text); len(text) >= telling {
			positions[text] = i
		}
	}
	votes, start, most := map[int]int{}, 0, 0
	for i, text := range lines.all() {
		text = strings.TrimSpace(text)
		if position, ok := positions[text]; ok && len(votes) < maxPlaces {
			at := i - position
			if votes[at] += len(text); votes[at] > most {
				start, most = at, votes[at]
			}
		}
	}
	if most == 0 {
		return 0, false
	}
	for i, text := range old {
		if index = start + i; index < 0 || index >= lines.count || strings.TrimSpace(lines.at(index).text) != strings.TrimSpace(text) {
			break
		}
	}
	return min(max(index, 0), lines.count-1), true
}

// mostSimilar returns the line that shares most three-byte runs with the longest old one.
func mostSimilar(lines table, old []string) (index int, found bool) {
	wanted := strings.TrimSpace(slices.MaxFunc(old, func(a, b string) int {
		return len(strings.TrimSpace(a)) - len(strings.TrimSpace(b))
	}))
	lastSeen := map[string]int{}
	for i := range len(wanted) - 2 {
		lastSeen[wanted[i:i+3]] = -1
	}
	most := len(lastSeen) / 4
	for i, text := range lines.all() {
		shared := 0
		for at := range len(text) - 2 {
			if seen, ok := lastSeen[text[at:at+3]]; ok && seen != i {
				lastSeen[text[at:at+3]] = i
				shared++
			}
		}
		if shared > most {
			index, most, found = i, shared, true
		}
	}
	return index, found
}
