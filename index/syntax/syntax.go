// Package syntax finds the definitions and imports in a source file, with tree-sitter.
// docs/languages.md says what it finds, and how to add a language.
package syntax

import (
	"bytes"
	"strings"
)

// Version changes whenever results would. A test ties it to the queries and the samples.
const Version = "835abe96"

const bom = "\uFEFF"

// Symbol is a definition.
type Symbol struct {
	// Kind is function, method, class, struct, interface, enum, type, constant, variable, field, module or macro.
	Kind, Name string
	// Container is the dotted path of what holds the symbol. A Go receiver's or a Rust impl's type counts.
	Container string
	// Signature is the head of the definition, as one short line.
	Signature string
	Public    bool
	// Broken is set if the grammar could not follow all of the definition, so that its range may be wrong.
	Broken bool
	// Line and EndLine are those of Start and End. Lines count from 1.
	Line, EndLine, NameLine int
	// Start and End are the bytes of the whole definition, with its export keyword, decorators and attributes.
	// Names that are declared together, as in "int a, b;", may share them.
	Start, End int
	// DocStart is where the comment above the definition starts, or else Start.
	DocStart int
}

// File is what a source file defines and imports, in source order.
type File struct {
	Symbols []Symbol
	Imports []string
}

// Language returns the name of the file's language, or "" if Parse does not know it.
func Language(path string) string {
	if l := languageOf(path); l != nil {
		return l.name
	}
	return ""
}

// Parse is safe for concurrent use. It finds nothing in a file that is too large or too slow to parse.
func Parse(path string, source []byte) File {
	l := languageOf(path)
	if l == nil || len(source) == 0 {
		return File{}
	}
	// Editors hide the mark, and so it must not be part of any range.
	text := excerpt{text: bytes.TrimPrefix(source, []byte(bom))}
	text.shifts = []shift{{0, len(source) - len(text.text)}}
	if l.prepare != nil {
		text = l.prepare(text)
	}
	if !fits(text.text, maxTokens) {
		return File{}
	}
	o := newOutline(l, source)
	o.read(text)
	return o.file()
}

// FullName puts the container, if there is one, before the name.
func (s Symbol) FullName() string { return strings.TrimPrefix(s.Container+"."+s.Name, ".") }
