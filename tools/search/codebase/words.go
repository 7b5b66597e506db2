package codebase

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"sven/index"
)

// Plain words are answered in three steps, each dearer and on fewer files: the index says which files may have the
// terms; those are read, to see where the terms stand together; and the symbols of the best are scored.
const (
	mostWeighed   = 1000
	mostBytesRead = 6 << 20
	largestRead   = 1 << 20
	mostScored    = 40
	// passageSize is how near, in bytes, terms must be to stand together.
	passageSize = 400
)

// perTerm holds a number for each term of a query.
type perTerm [maxTerms]float64

// ranking is one search by plain words.
type ranking struct {
	*search
	*lexicon
	// rarity is each term's share of the query's inverse document frequency.
	rarity perTerm
	// withRarest are the files that may have the rarest term, and so the whole phrase.
	withRarest []*index.File

	mutex sync.Mutex
	// best has the files with the best passages so far, in order.
	best []*reading
}

// reading is a file in which the terms have been found.
type reading struct {
	file *index.File
	size int
	// text is lent only while the file is scored. Reading it again costs less than copying each that may be among the best.
	text     []byte
	hits     []hit
	inPath   perTerm
	standing standing
	// score is that of the best passage, which starts at the offset passage.
	score   float64
	passage int
}

// scored is a symbol, or a passage of a file that has none.
type scored struct {
	index.Symbol
	score   float64
	summary []byte
}

// words ranks symbols by the query's words, and may add the lines that have the very phrase.
func (s *search) words(ctx context.Context, withPhrase bool) error {
	r := &ranking{search: s, lexicon: newLexicon(s.Query), withRarest: s.view.Files}
	files, err := r.candidates(ctx)
	if err != nil {
		return err
	}
	if err := r.view.Texts(ctx, files, r.read); err != nil {
		return err
	}
	results, err := r.scoreBest(ctx)
	if err != nil {
		return err
	}
	r.show(results)
	found := false
	if withPhrase {
		found, err = s.literal(ctx, r.withRarest, strings.Join(strings.Fields(s.Query), " "), "Lines with this very text:", s.limit(5))
	}
	if !found && len(results) == 0 {
		s.note("No matches. Try other words, or kind outline for a map of the code.")
	}
	return err
}

// clue is the files that may have a spelling of a term, in the view's order.
type clue struct {
	files  []*index.File
	weight float64
}

// clues asks the index about each term, and works out how rare it is.
func (r *ranking) clues(ctx context.Context) (clues []clue, err error) {
	var spellings []string
	var indexed []int
	for term, f := range r.forms[:len(r.terms)] {
		if r.rarity[term] = 1; len(f.stem) >= shortestIndexed {
			// After a space it is surely a word, and not as "rate" is in "generate".
			spellings, indexed = append(spellings, f.stem, " "+f.stem), append(indexed, term)
		}
	}
	lists, err := r.view.Containing(ctx, spellings...)
	if err != nil {
		return nil, err
	}
	for i, term := range indexed {
		anywhere, spaced := lists[2*i], lists[2*i+1]
		r.rarity[term] = math.Log(1 + float64(len(r.view.Files))/float64(len(anywhere)+1))
		clues = append(clues, clue{anywhere, 0.6 * r.rarity[term]}, clue{spaced, 0.4 * r.rarity[term]})
		if len(anywhere) < len(r.withRarest) {
			r.withRarest = anywhere
		}
	}
	total := 0.0
	for _, rarity := range r.rarity {
		total += rarity
	}
	for term := range r.rarity {
		r.rarity[term] /= total
	}
	return clues, nil
}

// candidates returns the files that are worth reading.
func (r *ranking) candidates(ctx context.Context) ([]*index.File, error) {
	clues, err := r.clues(ctx)
	if err != nil {
		return nil, err
	}
	promises := make([]float64, len(r.view.Files))
	for _, c := range clues {
		at := 0
		for _, f := range c.files {
			at += slices.Index(r.view.Files[at:], f)
			promises[at] += c.weight
		}
	}
	ranked := slices.Clone(promises)
	slices.Sort(ranked)
	least := ranked[max(0, len(ranked)-mostWeighed)]
	var files []*index.File
	promise := map[*index.File]float64{}
	for at, f := range r.view.Files {
		if promises[at] >= least {
			if files = append(files, f); promises[at] > 0 {
				promise[f] = promises[at]
			}
		}
	}
	files = sortedBy(files, func(f *index.File) float64 {
		if promise[f] == 0 {
			return 0 // it may still have a kindred word
		}
		// A large file has most words by chance, and costs more to read.
		return -promise[f] * standingOf(f, r.real).weight() / math.Pow(float64(f.Size+8<<10), 0.05)
	})
	budget := int64(mostBytesRead)
	return slices.DeleteFunc(files, func(f *index.File) bool {
		if budget < 0 || f.Size > largestRead {
			return true
		}
		budget -= f.Size + 4<<10
		return false
	}), nil
}

// weigh sums the terms in a name or a path. Words that run together, as in rmtree, count in part.
func (r *ranking) weigh(text string) (found perTerm, share float64) {
	words := 0.0
	for word := range split(text) {
		best := r.match(word)
		found[best.term] = max(found[best.term], best.weight)
		for _, f := range r.forms {
			if len(f.stem) > 2 && len(word) > len(f.stem)+1 && strings.Contains(word, f.stem) {
				found[f.term] = max(found[f.term], f.weight*partialWeight)
				best.weight = max(best.weight, f.weight*partialWeight)
			}
		}
		words, share = words+1, share+best.weight
	}
	return found, share / max(1, words)
}

func (r *ranking) read(f *index.File, text []byte) {
	in := &reading{file: f, size: len(text), hits: r.hits(text), standing: standingOf(f, r.real)}
	if len(in.hits) == 0 {
		return
	}
	if saysGenerated(text) {
		in.standing = max(in.standing, generated)
	}
	in.inPath, _ = r.weigh(f.Rel(r.real))
	in.score, in.passage = r.bestPassage(in.hits, in.inPath, passageSize)
	in.score *= in.standing.weight()

	r.mutex.Lock()
	defer r.mutex.Unlock()
	rank, _ := slices.BinarySearchFunc(r.best, in, func(a, b *reading) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.file.Path, b.file.Path))
	})
	if rank < mostScored {
		r.best = slices.Insert(r.best[:min(len(r.best), mostScored-1)], rank, in)
	}
}

// bestPassage finds where most of the query stands within size bytes. Terms that are given count everywhere, by half.
func (r *ranking) bestPassage(hits []hit, given perTerm, size int) (best float64, at int) {
	var present perTerm
	start := 0
	for _, h := range hits {
		for present[h.term] += h.weight; h.at-hits[start].at > size; start++ {
			present[hits[start].term] -= hits[start].weight
		}
		score := 0.0
		for term := range r.terms {
			count := present[term] + given[term]/2
			score += r.rarity[term] * (min(1, count) + min(count, 4)/20)
		}
		if score > best {
			best, at = score, hits[start].at
		}
	}
	return best, at
}

func (r *ranking) show(results []scored) {
	// Far below the best, a result has only a common word or two.
	if weak := slices.IndexFunc(results, func(s scored) bool { return s.score < results[0].score/2 }); weak > 0 && r.Limit == 0 {
		results = results[:weak]
	}
	// A prototype and its body, or one function written for several systems, take one place.
	seen := map[[2]string]bool{}
	results = slices.DeleteFunc(results, func(s scored) bool {
		key := [2]string{path.Dir(s.File.Path), s.Signature}
		again := seen[key] && s.Name != "" && s.Container == ""
		seen[key] = true
		return again
	})
	shown := 0
	for _, result := range results[:min(len(results), r.limit(10))] {
		var summary []string
		for line := range bytes.Lines(result.summary) {
			summary = append(summary, string(bytes.Trim([]byte(r.ws.Secrets.Mask(string(line))), commentMarks)))
		}
		sentence, _, _ := strings.Cut(strings.Join(summary, " "), ". ")
		row := r.definitionRow(result.Symbol)
		if result.Name == "" {
			row += r.excerpt(string(result.summary), nil)
		} else if sentence = r.excerpt(sentence, nil); sentence != "" {
			row += "  // " + sentence
		}
		if !r.add(row) {
			break
		}
		shown++
	}
	if shown < len(results) {
		r.note("[The best %d are shown. For others, add words, set path, or raise limit.]", shown)
	}
}
