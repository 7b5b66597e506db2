package codebase

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"sven/index"
	"sven/index/lines"
	"sven/index/syntax"
	"sven/tools/neat"
	"sven/tools/permission"
)

const (
	// roomForNotes is the part of a result kept for saying what was left out.
	roomForNotes = 400
	maxExcerpt   = 160
)

// page is a result, which takes rows only while they fit.
type page struct {
	rows []string
	room int
}

func newPage(limit int) page { return page{room: max(limit-roomForNotes, limit/2)} }

func (p *page) add(row string) bool {
	if p.room -= len(row) + 1; p.room < 0 {
		return false
	}
	p.rows = append(p.rows, row)
	return true
}

// note adds a row that always has a place.
func (p *page) note(format string, args ...any) {
	p.rows = append(p.rows, fmt.Sprintf(format, args...))
}

func (p *page) String() string { return strings.Join(p.rows, "\n") }

func (s *search) name(f *index.File) string { return neat.Name(filepath.Join(s.shown, f.Rel(s.real))) }

// Signature masks a symbol's signature. One that was cut short loses its last word, since half a secret is not recognised.
func Signature(symbol syntax.Symbol, secrets *permission.Secrets) string {
	text := secrets.Mask(symbol.Signature)
	if strings.HasSuffix(text, "…") {
		return text[:strings.LastIndexByte(text, ' ')+1] + "…"
	}
	return text
}

func lineRange(symbol syntax.Symbol) string {
	if symbol.EndLine > symbol.Line {
		return fmt.Sprint(symbol.Line, "-", symbol.EndLine)
	}
	return strconv.Itoa(symbol.Line)
}

// head is a symbol's signature, after its name if the signature lacks that.
func (s *search) head(symbol syntax.Symbol) string {
	text := Signature(symbol, s.ws.Secrets)
	if !strings.Contains(text, symbol.Name) {
		return symbol.Name + ": " + text
	}
	return text
}

func (s *search) definitionRow(symbol index.Symbol) string {
	head := s.head(symbol.Symbol)
	if !strings.Contains(head, symbol.Container+")") && symbol.Container != "" { // a Go receiver has said it
		head += "  [in " + symbol.Container + "]"
	}
	return fmt.Sprintf("%s:%s: %s", s.name(symbol.File), lineRange(symbol.Symbol), head)
}

// excerpt masks a line, and then cuts it down: to the part around a match, if there is a pattern.
func (s *search) excerpt(line string, pattern *lines.Pattern) string {
	line = strings.TrimSpace(s.ws.Secrets.Mask(line))
	start := 0
	if pattern != nil && len(line) > maxExcerpt {
		if match := pattern.Find(line); match != nil {
			start = min(max(0, match[0]-maxExcerpt/3), len(line)-maxExcerpt)
		}
	}
	part := strings.ToValidUTF8(line[start:min(start+maxExcerpt, len(line))], "")
	if start > 0 {
		part = "…" + part
	}
	if start+maxExcerpt < len(line) {
		part += "…"
	}
	return part
}
