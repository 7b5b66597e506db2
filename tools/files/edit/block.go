package edit

import (
	"slices"
	"strings"
)

// Block replaces the bytes from start to end, which hold a definition. The new one is moved to the old
// one's indentation, and may repeat what shares a line with it. Its lines are returned too.
// Those that literals finds in a file's text, counted from 1, stay as written.
func Block(text string, start, end int, after string, literals func(text string) map[int]bool) (Result, Span) {
	lines, first := split(text), strings.Count(text[:start], "\n")
	old := lines.texts(first, first+strings.Count(text[start:end], "\n")+1)
	lead := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	trail, _, _ := strings.Cut(text[end:], "\n")
	trail = strings.TrimSuffix(trail, "\r")

	given := strings.Split(strings.TrimRight(ToLF(after), " \t\n"), "\n")
	for len(given) > 1 && blank(given[0]) {
		given = given[1:]
	}
	var isLiteral map[int]bool
	if len(given) > 1 {
		isLiteral = literals(text[:start] + strings.Join(given, "\n") + text[end:])
	}
	code := slices.Clone(given)
	for i := 1; i < len(code); i++ {
		if isLiteral[first+1+i] {
			code[i] = ""
		}
	}
	for i, aligned := range align(lines, first, old, code) {
		if aligned != "" {
			given[i] = aligned
		}
	}
	body := strings.TrimLeft(strings.Join(given, "\n"), " \t")
	body = strings.TrimLeft(strings.TrimPrefix(body, strings.TrimSpace(lead)), " \t")
	rest := strings.TrimSpace(trail)
	if shorter, repeats := strings.CutSuffix(body, rest); repeats && rest != "" && !closes(rest, body) {
		body = strings.TrimRight(shorter, " \t")
	} else if rest != "" && (rest[0] == ';' || rest[0] == ',') {
		body = strings.TrimSuffix(body, rest[:1])
	}

	whole := lead + body + trail + "\n"
	if body == "" && blank(lead) && strings.Trim(rest, ";,") == "" {
		whole = ""
	}
	result := apply(lines, []placed{{first, compare(strings.Join(old, "\n")+"\n", whole)}}, endsInNewline(text))
	return result, Span{first + 1, first + strings.Count(whole, "\n")}
}

// closes reports whether a line's rest closes a bracket that the new text needs closed itself, as in "{ f() {} }".
func closes(rest, body string) bool {
	balance := func(text string) (open int) {
		for _, pair := range []string{"()", "[]", "{}"} {
			open += strings.Count(text, pair[:1]) - strings.Count(text, pair[1:])
		}
		return open
	}
	return balance(rest) < 0 && balance(body) >= 0
}

// align indents the given lines for the place of the old ones, which stand at the index.
func align(lines table, at int, old, given []string) []string {
	indent := indentOf(old[0])
	// A line to the left of its definition is a directive or a label.
	pinned := func(text string) bool {
		return width(indentOf(text)) < width(indent) && slices.Contains(old, text)
	}
	if indentOf(given[0]) == "" && standsAt(width(indent), slices.DeleteFunc(slices.Clone(given), pinned)) {
		return given
	}
	ops := []op{{remove, indentOf(given[0]) + strings.TrimSpace(old[0])}}
	for _, text := range given {
		ops = append(ops, op{add, text})
	}
	for i, o := range reindent(lines, at, ops)[1:] {
		if !pinned(given[i]) {
			given[i] = o.text
		}
	}
	return given
}

// standsAt reports whether the lines after the first are already indented for a definition at the column.
func standsAt(column int, given []string) bool {
	given = slices.DeleteFunc(given, blank)
	for i := 1; i < len(given); i++ {
		code, _, _ := strings.Cut(given[i-1], " #")
		if depth := width(indentOf(given[i])); depth < column || depth == column && strings.HasSuffix(strings.TrimSpace(code), ":") {
			return false
		}
	}
	return true
}
