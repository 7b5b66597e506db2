package codebase

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxTerms is how many words of a query count, and maxForms how many spellings of them.
const (
	maxTerms = 16
	maxForms = 64
)

const stopWords = "a about an and any are as at be been by can code could did do does for from function given has have how i if in into is it its " +
	"may me might must my of on or our should so some still than that the their then there these this those to was we were what when where whether which who why will with would"

// kindred holds groups of words that programmers use for one another.
const kindred = `add append insert push register|allocate alloc malloc|argument arg parameter param|authenticate auth login|begin start launch|
build construct create make new|call invoke|cancel abort interrupt|change modify update edit|check verify validate|choose select pick|
compare cmp|configuration config setting option|context ctx|convert transform|copy clone duplicate|count number num|database db|
decode parse unmarshal deserialize|delete remove erase drop purge rm|directory folder dir|encode marshal serialize|equal equality eq same|
error failure fail exception err|execute run exec|fetch download|find search lookup locate|free release|get retrieve|
ignore skip|initialize init setup|length len size|limit maximum max|message msg|minimum min|package pkg|print write dump|
read load|request req|response reply resp|save store persist|send emit|sort order|source src|stop shutdown terminate close|
string str text|temporary temp tmp|timeout deadline|traverse walk visit|wait sleep`

// How much a word counts if it is only akin to a term, or only part of it or longer.
const (
	akinWeight    = 0.6
	partialWeight = 0.5
)

func isLower(b byte) bool  { return 'a' <= b && b <= 'z' || b >= utf8.RuneSelf }
func isUpper(b byte) bool  { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return isLower(b) || isUpper(b) }

// startsWord reports whether a word, or a part of an identifier, starts at the offset.
func startsWord[Text string | []byte](text Text, at int) bool {
	switch b := text[at]; {
	case !isLetter(b) && !isDigit(b):
		return false
	case at == 0:
		return true
	case isDigit(b):
		return !isDigit(text[at-1]) && !isLetter(text[at-1])
	case isUpper(b) && isUpper(text[at-1]): // the S of HTTPServer, but not the D of IDs
		return at+2 < len(text) && isLower(text[at+1]) && (text[at+1] != 's' || isLower(text[at+2]))
	default:
		return !isLetter(text[at-1]) || isUpper(b)
	}
}

// wordEnd returns the end of the word that starts at the offset.
func wordEnd[Text string | []byte](text Text, at int) int {
	for at++; at < len(text) && (isLetter(text[at]) || isDigit(text[at])) && !startsWord(text, at); {
		at++
	}
	return at
}

// split yields the words of a text and the parts of its identifiers, in lower case.
func split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); at++ {
			if startsWord(text, at) && !yield(strings.ToLower(text[at:wordEnd(text, at)])) {
				return
			}
		}
	}
}

var suffixes = [...]string{
	"ations", "ation", "ities", "ity", "ments", "ment", "ions", "ion", "ating", "ated", "ates", "ate", "ators", "ator", "ings", "ing",
	"ively", "ive", "ers", "er", "ies", "ied", "ely", "ly", "ed", "es", "s", "e", "y",
}

// stem takes the ending off a word in lower case. What is left starts every form of the word, so the index can look for it.
func stem(word string) string {
	for _, suffix := range suffixes {
		rest, found := strings.CutSuffix(word, suffix)
		least := 4
		if suffix == "s" || suffix == "ed" || suffix == "ing" || suffix == "e" || suffix == "es" {
			least = 3
		}
		if !found || len(rest) < least || !strings.ContainsAny(rest, "aeiouy") || suffix == "s" && endsIn(rest, "s", "u") {
			continue
		}
		if n := len(rest); n > 3 && rest[n-1] == rest[n-2] && strings.IndexByte("bgmnprt", rest[n-1]) >= 0 { // as in running
			return rest[:n-1]
		}
		return rest
	}
	return word
}

// queryTerms returns the words of a query that carry meaning, one for each stem.
func queryTerms(query string) (terms []string) {
	stop := strings.Fields(stopWords)
	for word := range split(query) {
		if len(word) > 1 && len(terms) < maxTerms && !slices.Contains(stop, word) &&
			!slices.ContainsFunc(terms, func(term string) bool { return stem(term) == stem(word) }) {
			terms = append(terms, word)
		}
	}
	return terms
}

// form is a stem that stands for a term of the query.
type form struct {
	stem   string
	term   int
	weight float64
}

// lexicon finds a query's terms in text.
type lexicon struct {
	terms []string
	// forms starts with the terms' own stems.
	forms []form
	// misfits has, for each byte and each of a word's first four places, eight bits: the groups of forms that it rules out there.
	misfits [256]uint32
	// known has a map for each worker, of the words that it has met.
	known sync.Pool
}

func newLexicon(query string) *lexicon {
	l := &lexicon{terms: queryTerms(query), known: sync.Pool{New: func() any { return map[string]hit{} }}}
	for i, term := range l.terms {
		l.forms = append(l.forms, form{stem(term), i, 1})
	}
	for group := range strings.SplitSeq(kindred, "|") {
		words := strings.Fields(group)
		for i := range l.terms {
			if !slices.ContainsFunc(words, func(word string) bool { return stem(word) == l.forms[i].stem }) {
				continue
			}
			for _, word := range words {
				if len(l.forms) < maxForms && !slices.ContainsFunc(l.forms, func(f form) bool { return f.stem == stem(word) }) {
					l.forms = append(l.forms, form{stem(word), i, akinWeight})
				}
			}
		}
	}
	for b := range l.misfits {
		l.misfits[b] = math.MaxUint32
		for i, f := range l.forms {
			for place := range 4 {
				if f.fits(byte(b), place) {
					l.misfits[b] &^= 1 << (8*place + i%8)
				}
			}
		}
	}
	return l
}

// fits reports whether a word with the byte at that place may match. An abbreviation may end after three, or with an s.
func (f form) fits(b byte, place int) bool {
	if place >= len(f.stem) || f.stem[place] >= utf8.RuneSelf { // beyond ASCII, a capital may differ in any bit
		return true
	}
	return b|0x20 == f.stem[place]|0x20 || place == 3 && (b == 's' || b < 'a' || b > 'z')
}

// hit is a term in a text.
type hit struct {
	at, term int
	weight   float64
}

// hits finds the terms in one pass, which looks closer only where a word starts as one of them does.
func (l *lexicon) hits(text []byte) []hit {
	known := l.known.Get().(map[string]hit)
	defer l.known.Put(known)
	var room [512]hit // so that the list is allocated once, at its size
	hits := room[:0]
	for at := l.nextStart(text, 0); at < len(text); at = l.nextStart(text, at+1) {
		if !startsWord(text, at) {
			continue
		}
		word := text[at:wordEnd(text, at)]
		h, ok := known[string(word)]
		if !ok {
			h = l.match(strings.ToLower(string(word)))
			known[string(word)] = h
		}
		if h.at = at; h.weight > 0 {
			hits = append(hits, h)
		}
	}
	return append([]hit(nil), hits...)
}

// nextStart returns the next offset where a form may start, or the end. It is the shift-or algorithm, four bytes a step.
// On its own, the loop stays in registers.
//
//go:noinline
func (l *lexicon) nextStart(text []byte, from int) int {
	ruledOut, rest := uint64(math.MaxUint64), text[from:]
	for ; len(rest) >= 4; rest = rest[4:] {
		ruledOut = ruledOut<<32 | uint64(l.misfits[rest[0]])<<24 | uint64(l.misfits[rest[1]])<<16 |
			uint64(l.misfits[rest[2]])<<8 | uint64(l.misfits[rest[3]])
		// These bits are of the four words whose fourth byte has just been seen.
		if open := ^uint32(ruledOut >> 24); open != 0 {
			return len(text) - len(rest) - 3 + bits.LeadingZeros32(open)/8
		}
	}
	return max(from, len(text)-len(rest)-3) // the last few are not sieved
}

// match finds the term that a word is most like. The weight is 0 if there is none.
func (l *lexicon) match(word string) (best hit) {
	for _, f := range l.forms {
		weight := 0.0
		switch {
		case strings.HasPrefix(word, f.stem) && stem(word) == f.stem: // the first test is the cheaper
			weight = f.weight
		case len(f.stem) > 3 && strings.HasPrefix(word, f.stem), f.weight == 1 && abbreviates(word, l.terms[f.term]):
			weight = f.weight * partialWeight
		}
		if weight > best.weight {
			best = hit{term: f.term, weight: weight}
		}
	}
	return best
}

// abbreviates takes env for environment and conns for connection, but not out for outgrow.
func abbreviates(word, term string) bool {
	word = strings.TrimSuffix(word, "s")
	return len(word) > 2 && strings.HasPrefix(term, word) && !listed("all and can for new not out over set the under", word)
}
