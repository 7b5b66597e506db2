package permission

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A mark and a tag stand in a word for text that exists only at run time. No real word holds a NUL.
const (
	mark    = "\x00"
	unknown = mark + "?"
	number  = mark + "#"
	fetched = mark + "@" // came from the network

	carriageReturn = "\uE00D" // a private-use letter that stands for one while parsing

	maxBraceWords  = 1000
	maxGlobEntries = 50_000 // folder entries read for all the globs of a command
)

// word is an argument, a variable's value or a stream, as far as it is known.
type word struct {
	text string
	// unsure says that text holds a mark, or is only a good guess.
	unsure bool
	// splits says that it may turn into several arguments.
	splits bool
	// glob is the pattern that it came from, or still is if unexpanded.
	glob       string
	unexpanded bool
	piped      string // for <(cmd), the output
	body       *syntax.Stmt
	// entered marks a directory that a cd may have failed to enter.
	entered bool
}

var (
	unknownWord = word{text: unknown, unsure: true}
	numberWord  = word{text: number, unsure: true}
	fetchedWord = word{text: fetched, unsure: true}
)

// derived returns the unknown result of processing words, which remembers a download.
func derived(from ...word) word {
	if slices.ContainsFunc(from, word.fetched) {
		return fetchedWord
	}
	return unknownWord
}

func (w word) fetched() bool {
	return strings.Contains(w.text, fetched) || strings.Contains(w.piped, fetched)
}

// content is what reading the file of this name gives.
func (w word) content() word {
	if w.piped == "" {
		return unknownWord
	}
	return word{text: w.piped, unsure: true}
}

func (w word) with(text string) word {
	w.text = text
	return w
}

func (w word) withUnknownAs(stand string) string {
	text := w.text
	for _, tag := range [...]string{unknown, number, fetched} {
		text = strings.ReplaceAll(text, tag, stand)
	}
	return text
}

// quoted spells the word in the one way that patterns see.
func (w word) quoted() string {
	if w.glob != "" && !strings.ContainsAny(w.text, " \t\n'\"") {
		return w.withUnknownAs("$_")
	}
	if w.text != "" && !strings.ContainsAny(strings.ReplaceAll(w.withUnknownAs(""), "[", "?"), " \t\n'\"\\$`*?;&|<>()") || w.text == "[" {
		return w.withUnknownAs("$_")
	}
	return Quote(w.withUnknownAs("$_"))
}

func join(words []word, spell func(word) string) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = spell(w)
	}
	return strings.Join(texts, " ")
}

// joined makes one text of words, as echo and eval do.
func joined(words []word) word {
	return word{
		text:   join(words, func(w word) string { return w.text }),
		unsure: slices.ContainsFunc(words, func(w word) bool { return w.unsure || w.glob != "" }),
	}
}
