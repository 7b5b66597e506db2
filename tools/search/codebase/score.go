package codebase

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"sven/index"
	"sven/index/syntax"
)

// The weights of a symbol's fields, and how soon more of one term stops counting, as in BM25F.
const (
	nameWeight      = 4.0
	summaryWeight   = 2.0
	docWeight       = 1.2
	signatureWeight = 0.5
	placeWeight     = 1.0
	bodyWeight      = 0.5
	saturation      = 0.9
)

// within returns the hits between two offsets.
func (in *reading) within(start, end int) []hit {
	from := sort.Search(len(in.hits), func(i int) bool { return in.hits[i].at >= start })
	to := sort.Search(len(in.hits), func(i int) bool { return in.hits[i].at >= end })
	return in.hits[from:max(from, to)]
}

// scoreBest ranks the symbols of the files with the best passages.
func (r *ranking) scoreBest(ctx context.Context) (results []scored, err error) {
	var files []*index.File
	for _, in := range r.best {
		files = append(files, in.file)
	}
	found := make([][]scored, len(files))
	err = r.view.Texts(ctx, files, func(f *index.File, text []byte) {
		if at := slices.Index(files, f); r.best[at].size == len(text) { // or it has just changed
			r.best[at].text = text
			found[at] = r.scoreFile(ctx, r.best[at])
		}
	})
	results = slices.Concat(found...)
	slices.SortFunc(results, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(strings.Compare(a.File.Path, b.File.Path), a.Start-b.Start)
	})
	return results, err
}

func (r *ranking) scoreFile(ctx context.Context, in *reading) (results []scored) {
	outline, _ := r.view.Outline(ctx, in.file) // a file without symbols still has passages
	bodyEnd := 0                               // of the last function or value that is in no other
	for _, symbol := range outline.Symbols {
		if symbol.End > len(in.text) {
			break // the file has just changed
		}
		local := symbol.End < bodyEnd
		if !local && (symbol.Kind == "function" || symbol.Kind == "method" || holdsData(symbol)) {
			bodyEnd = symbol.End
		}
		if docStart, docEnd := docOf(in, symbol); len(in.within(min(docStart, symbol.Start), symbol.End)) > 0 {
			results = append(results, r.scoreSymbol(in, symbol, docStart, docEnd))
			results[len(results)-1].score *= prominence(symbol, local)
		}
	}
	if len(results) > 0 {
		return results
	}
	start := bytes.LastIndexByte(in.text[:in.passage], '\n') + 1
	line, _, _ := bytes.Cut(in.text[start:], []byte("\n"))
	place := syntax.Symbol{Line: 1 + bytes.Count(in.text[:start], []byte("\n")), Start: start}
	return []scored{{index.Symbol{File: in.file, Symbol: place}, in.score / 2, bytes.Clone(line)}}
}

func (r *ranking) scoreSymbol(in *reading, symbol syntax.Symbol, docStart, docEnd int) scored {
	var counts perTerm
	count := func(start, end int, weight, usualSize float64) {
		for _, h := range in.within(start, end) {
			counts[h.term] += h.weight * weight / (0.5 + 0.5*max(1, float64(end-start)/usualSize))
		}
	}
	summaryEnd := docStart + sentenceLength(in.text[docStart:docEnd])
	count(docStart, summaryEnd, summaryWeight, 120)
	count(summaryEnd, docEnd, docWeight, 300)
	count(symbol.Start, symbol.Start+len(symbol.Signature), signatureWeight, 200)
	count(max(docEnd, symbol.Start+len(symbol.Signature)), symbol.End, bodyWeight, 600)
	inName, share := r.weigh(symbol.Name)
	inContainer, _ := r.weigh(symbol.Container)
	score := 0.0
	for term := range r.terms {
		count := counts[term] + nameWeight*inName[term] + placeWeight*max(inContainer[term], in.inPath[term])
		score += r.rarity[term] * count / (count + saturation)
	}
	together, _ := r.bestPassage(in.within(docStart, docEnd), perTerm{}, 100)
	score *= (1 + 0.15*share + 0.2*together) * in.standing.weight()
	if isInternal(in.file, r.real) {
		score *= 0.9
	}
	return scored{index.Symbol{File: in.file, Symbol: symbol}, score, bytes.Clone(in.text[docStart:summaryEnd])}
}

// prominence prefers what does something, and what others can call.
func prominence(symbol syntax.Symbol, local bool) float64 {
	weight := 1.0
	if local || holdsData(symbol) || symbol.Kind == "module" {
		weight = 0.8
	}
	if !symbol.Public {
		weight *= 0.92
	}
	return weight
}

// docOf returns the offsets of a symbol's comment, or of its docstring in Python.
func docOf(in *reading, symbol syntax.Symbol) (start, end int) {
	if in.file.Language() == "python" {
		quotes := []byte(`"""`)
		before, after, _ := bytes.Cut(in.text[symbol.Start:symbol.End], quotes)
		header := bytes.TrimRight(before, " \t\r\nr")
		if length := bytes.Index(after, quotes); length > 0 && bytes.HasSuffix(header, []byte(":")) && !bytes.Contains(header, []byte(":\n")) && !bytes.Contains(header, []byte(":\r")) {
			start = symbol.Start + len(before) + len(quotes)
			return start, start + length
		}
	}
	// JavaScript often has a blank line after the comment.
	if before := bytes.TrimRight(in.text[:symbol.DocStart], " \t\r\n"); symbol.DocStart == symbol.Start && bytes.HasSuffix(before, []byte("*/")) {
		if open := bytes.LastIndex(before, []byte("/*")); open > 0 && before[open+2] == '*' {
			return open, symbol.Start
		}
	}
	return symbol.DocStart, symbol.Start
}

// sentenceLength is the length of a comment's first sentence or paragraph, in whole lines.
func sentenceLength(comment []byte) (length int) {
	begun := false
	for line := range bytes.Lines(comment) {
		words := bytes.Trim(line, commentMarks)
		if begun && len(words) == 0 {
			break
		}
		if length, begun = length+len(line), begun || len(words) > 0; bytes.HasSuffix(words, []byte(".")) || bytes.Contains(words, []byte(". ")) {
			break
		}
	}
	return length
}

const commentMarks = "/*#-! \t\r\n"
