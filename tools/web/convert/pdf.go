package convert

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

const (
	maxPages     = 5000
	maxFormDepth = 8
	maxTreeDepth = 64
	maxText      = 20 << 20
)

func readPDF(file []byte) (Document, error) {
	// The library knows only the header of version 1, and nothing after the end mark.
	if bytes.HasPrefix(file, []byte("%PDF-2.0")) {
		copy(file, "%PDF-1.7")
	}
	if end := bytes.LastIndex(file, []byte("%%EOF")); end > 0 {
		file = file[:end+len("%%EOF")]
	}
	reader, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return Document{}, err
	}
	if reader.NumPage() > maxPages {
		return Document{}, fmt.Errorf("it has more than %d pages", maxPages)
	}
	var text strings.Builder
	found, fonts := false, map[string]*font{}
	for i, leaf := range pagesOf(nil, reader.Trailer().Key("Root").Key("Pages"), 0) {
		page, damaged := readPage(leaf, fonts)
		if found = found || page != ""; damaged || leaf.V.IsNull() {
			page += "\n[The rest of this page cannot be read.]"
		}
		if fmt.Fprintf(&text, "[Page %d]\n%s\n\n", i+1, page); text.Len() > maxText {
			return Document{}, fmt.Errorf("it has more than %d MiB of text", maxText>>20)
		}
	}
	if !found {
		return Document{}, errors.New("no text was found in it, so it is a scan or is damaged")
	}
	return Document{reader.Trailer().Key("Info").Key("Title").Text(), strings.TrimSpace(text.String())}, nil
}

// pagesOf walks the tree once, where the library would walk it for each page. A damaged branch stands as one page.
func pagesOf(before []pdf.Page, node pdf.Value, depth int) (pages []pdf.Page) {
	pages = before
	defer func() {
		if recover() != nil {
			pages = append(pages, pdf.Page{})
		}
	}()
	kids := node.Key("Kids")
	if kids.IsNull() || depth > maxTreeDepth {
		return append(pages, pdf.Page{V: node})
	}
	for i := 0; i < kids.Len() && len(pages) < maxPages; i++ {
		pages = pagesOf(pages, kids.Index(i), depth+1)
	}
	return pages
}

func readPage(page pdf.Page, fonts map[string]*font) (text string, damaged bool) {
	p := pen{state: state{ctm: shift(0, 0)}, fonts: fonts}
	defer func() { text, damaged = strings.TrimSpace(p.text.String()), recover() != nil }() // the library reports faults by panicking
	p.draw(page.V.Key("Contents"), page.Resources(), 0)
	return "", false
}

// matrix is PDF's a, b, c, d, e and f.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (m matrix) times(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// pen follows where text is drawn. Many PDFs hold no spaces or line ends, only gaps, which the library's plain text loses.
type pen struct {
	state
	saved    []state
	line, at matrix
	// end is where the last text ended, on the page.
	end  matrix
	text bytes.Buffer
	// fonts are the whole document's, by their dictionaries.
	fonts map[string]*font
}

type state struct {
	ctm                                     matrix
	font                                    *font
	size, leading, charSpacing, wordSpacing float64
}

func (p *pen) draw(stream, resources pdf.Value, depth int) {
	if stream.IsNull() || depth > maxFormDepth {
		return
	}
	fonts := map[string]*font{}
	pdf.Interpret(stream, func(stack *pdf.Stack, operator string) {
		var numbers matrix
		args := make([]pdf.Value, stack.Len())
		for i := len(args) - 1; i >= 0; i-- {
			if args[i] = stack.Pop(); i < len(numbers) {
				numbers[i] = args[i].Float64()
			}
		}
		switch operator {
		case "Tf":
			name := args[0].Name()
			if fonts[name] == nil {
				fonts[name] = p.fontOf(resources.Key("Font").Key(name))
			}
			p.font, p.size = fonts[name], numbers[1]
		case "Tj", "'", `"`:
			if operator != "Tj" {
				p.move("T*", numbers)
			}
			p.show(args[len(args)-1].RawString())
		case "TJ":
			for i := range args[0].Len() {
				item := args[0].Index(i)
				p.show(item.RawString())
				p.at = shift(-item.Float64()/1000*p.size, 0).times(p.at)
			}
		case "Do":
			if form := resources.Key("XObject").Key(args[0].Name()); form.Key("Subtype").Name() == "Form" {
				outer, own := p.state, form.Key("Resources")
				if own.IsNull() {
					own = resources
				}
				p.draw(form, own, depth+1)
				p.state = outer
			}
		default:
			p.move(operator, numbers)
		}
	})
}

func (p *pen) fontOf(value pdf.Value) *font {
	key := value.String()
	if p.fonts[key] == nil {
		p.fonts[key] = newFont(value)
	}
	return p.fonts[key]
}

func (p *pen) move(operator string, numbers matrix) {
	startLine := func(line matrix) { p.line, p.at = line, line }
	switch operator {
	case "q":
		p.saved = append(p.saved, p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.ctm = numbers.times(p.ctm)
	case "Tc":
		p.charSpacing = numbers[0]
	case "Tw":
		p.wordSpacing = numbers[0]
	case "TL":
		p.leading = numbers[0]
	case "BT":
		startLine(shift(0, 0))
	case "Tm":
		startLine(numbers)
	case "T*":
		startLine(shift(0, -p.leading).times(p.line))
	case "TD":
		p.leading = -numbers[1]
		fallthrough
	case "Td":
		startLine(shift(numbers[0], numbers[1]).times(p.line))
	}
}

func (p *pen) show(raw string) {
	if raw == "" || p.font == nil {
		return
	}
	// The gap since the last text, along the line and across it, in heights of the font.
	start := p.at.times(p.ctm)
	dx, dy, scale := start[4]-p.end[4], start[5]-p.end[5], (start[0]*start[0]+start[1]*start[1])*p.size
	along, across := (dx*start[0]+dy*start[1])/scale, math.Abs((dy*start[0]-dx*start[1])/scale)
	switch {
	case across > 1.8:
		p.text.WriteString("\n\n")
	case across > 0.6:
		p.text.WriteByte('\n')
	case (along > 0.15 || along < -1) && !bytes.HasSuffix(p.text.Bytes(), []byte(" ")):
		p.text.WriteByte(' ')
	}
	for _, char := range p.font.decode(raw) {
		if 'ﬀ' <= char && char <= 'ﬆ' {
			p.text.WriteString(norm.NFKC.String(string(char)))
		} else if char >= ' ' {
			p.text.WriteRune(char)
		}
	}
	spacing := p.charSpacing*float64(len(raw)/p.font.codeSize) + p.wordSpacing*float64(strings.Count(raw, " "))
	p.at = shift(p.font.width(raw)*p.size+spacing, 0).times(p.at)
	p.end = p.at.times(p.ctm)
}
