// Package reference writes the pages of docs/reference from the code. Only tests import it: `make reference` runs one.
package reference

import (
	"fmt"
	"slices"
	"strings"
)

// page is Markdown in the making.
type page struct{ strings.Builder }

func newPage(title, introduction string) *page {
	p := &page{}
	fmt.Fprintf(p, "# %s\n\n<!-- Generated from the code by `make reference`. Do not edit. -->\n\n%s\n", title, introduction)
	return p
}

// block adds a paragraph or a heading, unless it is empty.
func (p *page) block(format string, args ...any) {
	if text := strings.TrimSpace(fmt.Sprintf(format, args...)); text != "" {
		p.WriteString("\n" + text + "\n")
	}
}

// table adds nothing if there are no rows, and leaves out a last column that is empty.
func (p *page) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	if last := len(head) - 1; !slices.ContainsFunc(rows, func(row []string) bool { return row[last] != "" }) {
		head = head[:last]
	}
	cell := strings.NewReplacer("|", `\|`, "\n", " ")
	line := func(cells []string) {
		for _, text := range cells[:len(head)] {
			p.WriteString(strings.TrimSuffix("| "+cell.Replace(text), " ") + " ")
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
	line(head)
	p.WriteString(strings.Repeat("|---", len(head)) + "|\n")
	for _, row := range rows {
		line(row)
	}
}

// plain keeps text that is not meant as Markdown from being read as such, but for its code spans.
func plain(text string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "[", `\[`, "$", `\$`, "~", `\~`)
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = escape.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func code(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }

// anchor is GitHub's for the headings of these pages.
func anchor(heading string) string {
	return "#" + strings.ToLower(strings.NewReplacer(" ", "-", ".", "", "[]", "").Replace(heading))
}
