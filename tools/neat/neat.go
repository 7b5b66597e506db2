// Package neat fits text into a line, a list or a message.
package neat

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Line gives a copy of text on one line, with single spaces and nothing that could steer a terminal.
func Line(text string) string {
	var line strings.Builder
	line.Grow(len(text))
	for word := range strings.FieldsFuncSeq(text, separates) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	return strings.ToValidUTF8(line.String(), "\uFFFD")
}

func separates(r rune) bool {
	return r <= ' ' || r > '~' && unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Bidi_Control)
}

// Excerpt is the start of a text, as a Line of at most width characters.
func Excerpt(text string, width int) string {
	text = strings.TrimSpace(text)
	runes := []rune(Line(Cut(text, 16*width)))
	if len(runes) > width {
		return string(runes[:width-1]) + ellipsis
	}
	return string(runes)
}

// Cut fits text into size bytes, and ends it with a sign if that left something out.
func Cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return text[:RuneStart(text, max(0, size-len(ellipsis)))] + ellipsis
}

// Pieces cuts text between characters into pieces of at most size bytes, which is 4 or more.
func Pieces(text string, size int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end := RuneStart(rest, min(size, len(rest)))
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// RuneStart moves an offset back to the start of its character.
func RuneStart(text string, at int) int {
	for least := max(0, at-utf8.UTFMax+1); at > least && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}

// FirstLine ends with a sign if the text has more.
func FirstLine(text string) string {
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	if more {
		return strings.TrimSpace(line) + " " + ellipsis
	}
	return line
}

// Name quotes a file's name if it would not stay one line of text.
func Name(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// Paragraphs joins the texts that are not blank.
func Paragraphs(texts ...string) string {
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), isBlank), "\n\n")
}

// UnixLines ends every line with a line feed alone.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Capital starts a text with a capital letter.
func Capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
