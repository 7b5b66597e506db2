package nvim

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"sven/agent"
	"sven/index/pathname"
	"sven/tools/neat"
)

// selection is the lines of a buffer that go with a message.
type selection struct {
	Path  string `msgpack:"path"`
	First int    `msgpack:"first"`
	Last  int    `msgpack:"last"`
	Text  string `msgpack:"text"`
}

func (s selection) block(dir string) agent.Block {
	lines := fmt.Sprintf("%d-%d", s.First, s.Last)
	uri := url.URL{Scheme: "file", Path: s.Path, Fragment: "L" + lines}
	if !filepath.IsAbs(s.Path) {
		uri = url.URL{Scheme: "buffer", Opaque: url.PathEscape(s.Path), Fragment: uri.Fragment}
	}
	return agent.Block{URI: uri.String(), Name: cmp.Or(shortPath(s.Path, dir), "unnamed") + ":" + lines, Text: cmp.Or(s.Text, "\n")}
}

// mentions turns each @name of a file or folder into a link. The model reads it with its tools, and so through the gate.
func mentions(text, dir string) (blocks []agent.Block) {
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '@' || at > 0 && !strings.ContainsRune(" \t\n(", rune(text[at-1])) {
			continue
		}
		name, path := mentioned(text[at+1:], dir)
		if name == "" {
			continue
		}
		if at > done {
			blocks = append(blocks, agent.Block{Text: text[done:at]})
		}
		blocks = append(blocks, agent.Block{URI: (&url.URL{Scheme: "file", Path: path}).String(), Name: name})
		at += len(name)
		done = at + 1
	}
	if done < len(text) {
		blocks = append(blocks, agent.Block{Text: text[done:]})
	}
	return blocks
}

// mentioned finds the name of an existing file at the start of a text. A space in it follows a backslash.
func mentioned(text, dir string) (name, path string) {
	name = text
	for i, r := range text {
		if unicode.IsSpace(r) && (r != ' ' || i == 0 || text[i-1] != '\\') {
			name = text[:i]
			break
		}
	}
	for _, name := range []string{strings.TrimRight(name, ".,;:!?)"), name} {
		path = pathname.From(dir, strings.ReplaceAll(name, `\ `, " "))
		if pathname.Exists(path) && name != "" {
			return name, path
		}
	}
	return "", ""
}

var link = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(@[^]]*)\]\([^)]*\)?`) })

// plainTitle shortens the links in a title that was taken from a message.
func plainTitle(title string) string { return link().ReplaceAllString(neat.FirstLine(title), "$1") }

// typedText is a message as it was typed, without what is attached to it.
func typedText(blocks []agent.Block) string {
	var text strings.Builder
	for i, block := range blocks {
		switch {
		case block.URI != "" && block.Text == "":
			text.WriteString("@" + block.Name)
		case block.URI == "" && i > 0 && blocks[i-1].URI == "":
			text.WriteString("\n" + block.Text)
		case block.URI == "":
			text.WriteString(block.Text)
		}
	}
	return strings.TrimSpace(text.String())
}
