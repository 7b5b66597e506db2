package console

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// firstToken starts the two planes of characters for private use.
const firstToken = 0xF0000

// tokens holds what a text area would change, drop or be slow on: tabs, control characters and the middle of a long text.
// In the area each is one private character, which no key can split.
type tokens []token

type token struct{ text, label string }

func (t *tokens) add(next token) rune {
	at := slices.Index(*t, next)
	if at < 0 {
		at, *t = len(*t), append(*t, next)
	}
	return firstToken + rune(at)
}

func (t *tokens) encode(text string) string {
	if len(text) <= maxDraftBytes && strings.Count(strings.TrimSuffix(text, "\n"), "\n") < maxDraftLines {
		return strings.Map(t.encodeRune, text)
	}
	head, middle, tail := abridge(text)
	label := fmt.Sprintf("[%d more characters]", utf8.RuneCountInString(middle))
	if breaks := strings.Count(middle, "\n"); breaks > 0 {
		label = fmt.Sprintf("[%d more lines]", breaks+1)
	}
	return strings.Map(t.encodeRune, head) + string(t.add(token{middle, label})) + strings.Map(t.encodeRune, tail)
}

func (t *tokens) encodeRune(r rune) rune {
	label := strings.ReplaceAll(Safe(string(r)), "\t", tab)
	if label == string(r) && r != utf8.RuneError && r < firstToken {
		return r
	}
	return t.add(token{string(r), label})
}

// abridge parts a long text from its first and its last line, or from as much of them as fills a few rows.
func abridge(text string) (head, middle, tail string) {
	most := min(200, len(text)/3)
	from, to := most, len(text)-most
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	if at := strings.IndexByte(text[:from], '\n'); at >= 0 {
		from = at + 1
	}
	to += max(0, strings.LastIndexByte(strings.TrimSuffix(text[to:], "\n"), '\n'))
	return text[:from], text[from:to], text[to:]
}

func (t tokens) expand(text string) string {
	return t.replace(text, func(found token) string { return found.text })
}

func (t tokens) label(text string) string {
	return t.replace(text, func(found token) string { return found.label })
}

func (t tokens) replace(text string, with func(token) string) string {
	var replaced strings.Builder
	for _, r := range text {
		if r >= firstToken {
			replaced.WriteString(with(t[r-firstToken]))
		} else {
			replaced.WriteRune(r)
		}
	}
	return replaced.String()
}
