package lsp

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	wire "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"sven/agent/findings"
	"sven/index/charset"
	"sven/index/syntax"
	"sven/lsp/position"
	"sven/protocol"
	"sven/tools/permission"
)

// document is one version of a file. It never changes.
type document struct {
	*position.Mapper
	uri uri.URI
	// path is as the editor has it, and resolved has no links.
	path, resolved string
	text           []byte

	// The rest is nil if the text is the disk's.
	version *int32
	parser  *parser
	// problems are the syntax errors and lints.
	problems func() []wire.Diagnostic
	// parsed is kept, since an editor asks for each version's symbols once for each view of them.
	parsed func() []syntax.Symbol
}

// symbols must not be changed.
func (d *document) symbols() []syntax.Symbol {
	if d.parsed != nil {
		return d.parsed()
	}
	return syntax.Parse(d.path, d.text).Symbols
}

// parser is shared by the versions of an open file.
type parser struct {
	sync.Mutex
	*syntax.Checker
}

// revised returns a later version.
func (s *server) revised(d document, version int32, text []byte) *document {
	d.version, d.text, d.Mapper = &version, text, position.NewMapper(text, s.client.encoding)
	d.problems = sync.OnceValue(func() []wire.Diagnostic { return s.check(&d) })
	d.parsed = sync.OnceValue(func() []syntax.Symbol { return syntax.Parse(d.path, text).Symbols })
	return &d
}

func (s *server) keep(d *document) {
	s.mu.Lock()
	s.documents[d.path] = d
	s.mu.Unlock()
	s.publisher.touch()
}

func (s *server) didOpen(params *wire.DidOpenTextDocumentParams) {
	item := params.TextDocument
	if path := pathOf(item.URI); path != "" { // and not such as an old revision, or a buffer with no name
		first := document{uri: item.URI, path: path, resolved: permission.Resolve(path), parser: &parser{Checker: syntax.NewChecker(path, s.client.SyntaxErrors == "all")}}
		s.adopt(first.resolved, []byte(item.Text))
		s.keep(s.revised(first, item.Version, []byte(item.Text)))
	}
}

func (s *server) didChange(params *wire.DidChangeTextDocumentParams) {
	d := s.opened(params.TextDocument.URI)
	if d == nil {
		return
	}
	text, mapper := d.text, d.Mapper
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *wire.TextDocumentContentChangeWholeDocument:
			text = []byte(change.Text)
		case *wire.TextDocumentContentChangePartial:
			if mapper == nil {
				mapper = position.NewMapper(text, s.client.encoding)
			}
			start, end := mapper.Offset(change.Range.Start), mapper.Offset(change.Range.End)
			text = slices.Concat(text[:min(start, end)], []byte(change.Text), text[max(start, end):])
		}
		mapper = nil
	}
	s.keep(s.revised(*d, params.TextDocument.Version, text))
}

// didSave checks the file again, since a lint may depend on what is on disk.
func (s *server) didSave(params *wire.DidSaveTextDocumentParams) {
	if d := s.opened(params.TextDocument.URI); d != nil {
		s.adopt(d.resolved, d.text)
		s.keep(s.revised(*d, *d.version, d.text))
	}
	s.publisher.sweep()
}

func (s *server) didClose(params *wire.DidCloseTextDocumentParams) {
	if d := s.opened(params.TextDocument.URI); d != nil {
		s.mu.Lock()
		delete(s.documents, d.path)
		s.mu.Unlock()
		s.publisher.sweep()
		s.background.Go(func() {
			d.parser.Lock()
			defer d.parser.Unlock()
			d.parser.Close()
		})
	}
}

// opened returns nil for a file that is not open.
func (s *server) opened(u uri.URI) *document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.documents[pathOf(u)]
}

func (s *server) openDocuments() []*document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.documents))
}

// document returns the file that a request names.
func (s *server) document(u uri.URI) (*document, error) {
	if d := s.opened(u); d != nil {
		return d, nil
	}
	path := pathOf(u)
	if path == "" {
		return nil, protocol.Invalidf("%q is not a file's URI; save the buffer to a file first", u)
	}
	d, err := s.file(path)
	if err != nil {
		return nil, protocol.Invalidf("%v", err)
	}
	return d, nil
}

// file returns a file's buffer, under whatever name it is open, or else what is on disk.
func (s *server) file(path string) (*document, error) {
	resolved := permission.Resolve(path)
	for _, d := range s.openDocuments() {
		if d.resolved == resolved {
			return d, nil
		}
	}
	text, err := findings.ReadDisk(path)
	if err != nil {
		return nil, err
	}
	return s.unopened(resolved, text), nil
}

// onDisk takes a file that cannot be read as empty, so that its findings are out of sight.
func (s *server) onDisk(resolved string) *document {
	text, _ := findings.ReadDisk(resolved)
	return s.unopened(resolved, text)
}

func (s *server) unopened(resolved string, text []byte) *document {
	u := s.uriOf(resolved)
	return &document{Mapper: position.NewMapper(text, s.client.encoding), uri: u, path: pathOf(u), resolved: resolved, text: text}
}

// unsaved returns, by resolved path, the buffers that differ from the disk.
func (s *server) unsaved() map[string]string {
	plain := func(text []byte) []byte { // editors add a last line break, and may hide CRs
		return bytes.TrimSuffix(bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(charset.UTF8BOM)), []byte("\r\n"), []byte("\n")), []byte("\n"))
	}
	texts := map[string]string{}
	for _, d := range s.openDocuments() {
		if saved, err := findings.ReadDisk(d.resolved); err != nil || !bytes.Equal(plain(saved), plain(d.text)) {
			texts[d.resolved] = string(d.text)
		}
	}
	return texts
}

func (s *server) modified(context.Context) []string { return slices.Sorted(maps.Keys(s.unsaved())) }

// lines is the range of some lines, counted from 1, from the first one's text to the last one's end.
func (d *document) lines(first, last int) wire.Range {
	start, firstEnd := d.Line(first - 1)
	_, end := d.Line(last - 1)
	if rest := bytes.TrimLeft(d.text[start:firstEnd], " \t"+charset.UTF8BOM); len(rest) > 0 {
		start = firstEnd - len(rest)
	}
	return d.Range(start, end)
}
