// Package spelling finds what a slip of the fingers was meant to be, in a word or in YAML.
package spelling

import "strings"

// Nearest returns the word that typed most likely stands for, in any letter case, or "" if none is close.
func Nearest(typed string, words []string) (nearest string) {
	typed = strings.ToLower(typed)
	fewest := min(len(typed)/3, 3) + 1
	for _, word := range words {
		if max(len(word)-len(typed), len(typed)-len(word)) >= fewest {
			continue
		}
		if slips := Distance(typed, strings.ToLower(word)); slips < fewest {
			nearest, fewest = word, slips
		}
	}
	return nearest
}

// Distinctive is the length from which few other words are one slip from a name, as "term" is from team.
const Distinctive = 5

// Nearly allows for one slip after the first letter, so that "preview" is no review. The name is not empty.
func Nearly(typed, name string) bool {
	return len(typed) <= len(name)+1 && strings.HasPrefix(typed, name[:1]) && Distance(typed, name) <= 1
}

// Remedy offers the nearest word, or else gives the other advice.
func Remedy(typed string, words []string, otherwise string) string {
	if meant := Nearest(typed, words); meant != "" {
		return "did you mean " + meant + "?"
	}
	return otherwise
}

// Distance counts insertions, deletions, substitutions and swaps of neighbours.
func Distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for i := range len(a) + 1 {
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = previous[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = older[j-2] + 1
			default:
				row[j] = min(previous[j], previous[j-1], row[j-1]) + 1
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
