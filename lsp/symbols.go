package lsp

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	wire "go.lsp.dev/protocol"

	"sven/index"
	"sven/index/syntax"
	"sven/tools"
)

const (
	// maxSymbols is enough for a picker, which asks again at each key.
	maxSymbols = 200
	// A shorter query must be a whole name, or it would gather most of a project's symbols.
	minPart = 3
)

func symbolKind(kind string) wire.SymbolKind {
	switch kind {
	case "function", "macro":
		return wire.SymbolKindFunction
	case "method":
		return wire.SymbolKindMethod
	case "class", "type":
		return wire.SymbolKindClass
	case "struct":
		return wire.SymbolKindStruct
	case "interface":
		return wire.SymbolKindInterface
	case "enum":
		return wire.SymbolKindEnum
	case "constant":
		return wire.SymbolKindConstant
	case "field":
		return wire.SymbolKindField
	case "module":
		return wire.SymbolKindModule
	default:
		return wire.SymbolKindVariable
	}
}

// nameOf is the range of a symbol's name, or else the start of its line.
func (d *document) nameOf(symbol syntax.Symbol) wire.Range {
	start, end := d.Line(symbol.NameLine - 1)
	if start <= symbol.End && symbol.Start <= end {
		start, end = max(start, symbol.Start), min(end, symbol.End)
	}
	isWord := func(at int) bool {
		return 0 <= at && at < len(d.text) && (d.text[at] == '_' || '0' <= d.text[at] && d.text[at] <= '9' || 'a' <= d.text[at]|0x20 && d.text[at]|0x20 <= 'z')
	}
	for from := start; from < end; from++ {
		at := bytes.Index(d.text[from:end], []byte(symbol.Name))
		if from += at; at < 0 {
			break
		}
		if after := from + len(symbol.Name); !isWord(from-1) && !isWord(after) {
			return d.Range(from, after)
		}
	}
	return d.Range(start, start)
}

func (d *document) information(symbol syntax.Symbol, where wire.Range) wire.SymbolInformation {
	about := wire.BaseSymbolInformation{Name: symbol.Name, Kind: symbolKind(symbol.Kind)}
	if symbol.Container != "" {
		about.ContainerName = &symbol.Container
	}
	return wire.SymbolInformation{BaseSymbolInformation: about, Location: wire.Location{URI: d.uri, Range: where}}
}

func (s *server) documentSymbols(_ context.Context, params *wire.DocumentSymbolParams, release func()) (any, error) {
	d, err := s.document(params.TextDocument.URI)
	release()
	flat := []wire.SymbolInformation{}
	if err != nil {
		return flat, nil //nolint:nilerr // editors ask about every buffer, and show each error
	}
	symbols := d.symbols()
	if s.client.nestsSymbols {
		nested, _ := d.nest(symbols, syntax.Symbol{Start: -1, End: len(d.text)})
		return nested, nil
	}
	for _, symbol := range symbols {
		flat = append(flat, d.information(symbol, d.Range(symbol.Start, symbol.End)))
	}
	return flat, nil
}

// nest makes a tree of the first symbols, as far as they lie inside parent.
func (d *document) nest(symbols []syntax.Symbol, parent syntax.Symbol) (nested []wire.DocumentSymbol, rest []syntax.Symbol) {
	nested = []wire.DocumentSymbol{}
	for len(symbols) > 0 && symbols[0].End <= parent.End && symbols[0].Start > parent.Start {
		symbol := symbols[0]
		node := wire.DocumentSymbol{
			Name: symbol.Name, Detail: &symbol.Signature, Kind: symbolKind(symbol.Kind),
			Range: d.Range(symbol.Start, symbol.End), SelectionRange: d.nameOf(symbol),
		}
		if at := d.Offset(node.SelectionRange.Start); at < symbol.Start || at > symbol.End { // which VS Code refuses
			node.SelectionRange = node.Range
		}
		node.Children, symbols = d.nest(symbols[1:], symbol)
		nested = append(nested, node)
	}
	return nested, symbols
}

// workspaceSymbols takes a part of a name, which a container may qualify, as in "Server.sta".
func (s *server) workspaceSymbols(ctx context.Context, params *wire.WorkspaceSymbolParams, release func()) (any, error) {
	release()
	query := strings.ReplaceAll(strings.TrimSpace(params.Query), "::", ".")
	dot := strings.LastIndexByte(query, '.')
	container, name := query[:max(dot, 0)], query[dot+1:]
	lookUp := (*index.View).Like
	if len(name) < minPart && container == "" {
		lookUp = (*index.View).Named
	}
	holds := func(text, part string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(part)) }
	listed := []wire.SymbolInformation{}
	if name == "" {
		return listed, nil
	}
	var found []index.Symbol
	folders, unsaved := s.folderList(), s.unsaved()
	for _, f := range folders {
		err := f.search(s.Settings, func(ws *tools.Workspace) error {
			view, err := ws.Index.View(ctx, index.Scope{Path: f.resolved, Unsaved: unsaved})
			if err != nil {
				return err
			}
			symbols, err := lookUp(view.Filter(func(file *index.File) bool { return len(folders) == 1 || s.folderOf(file.Path) == f }), ctx, name)
			found = append(found, slices.DeleteFunc(symbols, func(symbol index.Symbol) bool {
				return !holds(symbol.Name, name) || !holds(symbol.Container, container)
			})...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(found, func(a, b index.Symbol) int { return len(a.Name) - len(b.Name) }) // the closest first
	files := map[string]*document{}
	for _, symbol := range found[:min(len(found), maxSymbols)] {
		path := symbol.File.Path
		if files[path] == nil {
			d, _ := s.file(path) // one that has just gone has no text
			files[path] = cmp.Or(d, s.unopened(path, nil))
		}
		listed = append(listed, files[path].information(symbol.Symbol, files[path].nameOf(symbol.Symbol)))
	}
	return listed, nil
}
