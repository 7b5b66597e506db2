package neat

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestTextIsFitted(t *testing.T) {
	for _, pair := range [][2]string{
		{Line(" a\t\x1b[2J\u202eb\u00a0c\xff\n"), "a [2J b c\uFFFD"},
		{Line("👩\u200d🚀"), "👩\u200d🚀"},
		{Excerpt("one  two\nthree", 9), "one two …"},
		{Excerpt("ååå", 3), "ååå"},
		{Cut("åååå", 6), "å…"},
		{Cut("ååå", 6), "ååå"},
		{strings.Join(slices.Collect(Pieces("aåå🎩b", 4)), "|"), "aå|å|🎩|b"},
		{FirstLine("\n a \r\nb"), "a …"},
		{Name("a\nb"), `"a\nb"`},
		{Paragraphs("a", " ", "b"), "a\n\nb"},
		{UnixLines("a\r\nb\rc"), "a\nb\nc"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("a\x00b  \xff🎩🎩🎩", uint8(4))
	f.Fuzz(func(t *testing.T, text string, less uint8) {
		width := int(less) + 1
		got := Excerpt(text, width)
		if !utf8.ValidString(got) || utf8.RuneCountInString(got) > width || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("%q at %d gave %q", text, width, got)
		}
	})
}
