package files

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sven/index/syntax"
	"sven/tools/files/edit"
	"sven/tools/spelling"
)

const maxCandidates = 10

func (s *snapshot) symbols() []syntax.Symbol { return syntax.Parse(s.path, []byte(s.text)).Symbols }

// dotted evens out the ways to write a name, such as (*T).f, T::f and T#f(), and puts a dot in front.
func dotted(name string) string {
	parts := strings.FieldsFunc(strings.ReplaceAll(name, "(*", ""), func(r rune) bool { return strings.ContainsRune(`.:#\()$ `, r) })
	return "." + strings.Join(parts, ".")
}

// choose finds the one symbol that is meant by a name, or by a name and a line.
func (s *snapshot) choose(symbols []syntax.Symbol, wanted string) (syntax.Symbol, error) {
	name, line := wanted, 0
	if colon := strings.LastIndexByte(wanted, ':'); colon > 0 {
		if number, err := strconv.Atoi(strings.TrimPrefix(wanted[colon+1:], "L")); err == nil {
			name, line = wanted[:colon], number
		}
	}
	name = dotted(name)
	var named, found []syntax.Symbol
	for _, symbol := range symbols {
		if !strings.HasSuffix(dotted(symbol.FullName()), name) {
			continue
		}
		named = append(named, symbol)
		switch last := len(found) - 1; {
		case line > 0 && (line < symbol.Line || line > symbol.EndLine):
		case last < 0 || symbol.End > found[last].End:
			found = append(found, symbol)
		case line > found[last].NameLine: // without such a line, a class's name does not mean its constructor
			found[last] = symbol
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return syntax.Symbol{}, fmt.Errorf("%s is ambiguous; set symbol to one of these names with its line:%s", wanted, candidates(found))
	case named != nil:
		return syntax.Symbol{}, fmt.Errorf("%s is not at that line now; set symbol to one of these names with its line:%s", wanted, candidates(named))
	case s.binary:
		return syntax.Symbol{}, errors.New("the file holds binary data, such as a NUL byte, and so no symbols; leave out symbol")
	case syntax.Language(s.path) == "":
		return syntax.Symbol{}, errors.New("symbols are not known for this kind of file; leave out symbol")
	case len(symbols) == 0:
		return syntax.Symbol{}, errors.New("the file has no symbols, or is too large to parse; leave out symbol")
	}
	return syntax.Symbol{}, fmt.Errorf("the file does not define %s; the nearest names are:%s", wanted, candidates(nearest(symbols, name)))
}

func nearest(symbols []syntax.Symbol, wanted string) []syntax.Symbol {
	last := strings.ToLower(wanted[strings.LastIndexByte(wanted, '.')+1:])
	last = last[:min(len(last), 100)]
	slips := map[string]int{}
	for _, symbol := range symbols {
		name := strings.ToLower(symbol.Name)
		if slips[symbol.Name] = spelling.Distance(name, last); strings.Contains(name, last) {
			slips[symbol.Name] = min(slips[symbol.Name], 2)
		}
	}
	symbols = slices.Clone(symbols)
	slices.SortStableFunc(symbols, func(a, b syntax.Symbol) int { return slips[a.Name] - slips[b.Name] })
	return symbols[:min(len(symbols), maxCandidates/2)]
}

// candidates shows no signatures: cut short, one might hold part of a secret, which masking would miss.
func candidates(symbols []syntax.Symbol) string {
	var out strings.Builder
	for _, symbol := range symbols[:min(len(symbols), maxCandidates)] {
		fmt.Fprintf(&out, "\n%s:%d (%s, %s)", symbol.FullName(), symbol.NameLine, symbol.Kind, edit.Name([]edit.Span{{First: symbol.Line, Last: symbol.EndLine}}))
	}
	if len(symbols) > maxCandidates {
		fmt.Fprintf(&out, "\nand %d more", len(symbols)-maxCandidates)
	}
	return out.String()
}

// showSymbol shows a definition's lines with its doc comment.
func (d *desk) showSymbol(s *snapshot, args readArgs) (string, error) {
	symbol, err := s.choose(s.symbols(), args.Symbol)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.name, err)
	}
	first := symbol.Line - strings.Count(s.text[symbol.DocStart:symbol.Start], "\n")
	if args.Offset > first && args.Offset <= symbol.EndLine {
		first = args.Offset
	}
	rest, _, _ := strings.Cut(s.text[symbol.End:], "\n")
	text := s.text[:symbol.End+len(rest)]
	size := fmt.Sprintf("%s in lines %d-%d", symbol.Name, symbol.Line, symbol.EndLine)
	shown, err := d.page(d.linesOf(text), first, args.Limit, size)
	if symbol.Broken {
		shown += "\n[This did not parse fully, so the definition may end elsewhere.]"
	}
	return shown, err
}
