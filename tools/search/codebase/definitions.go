package codebase

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"sven/index"
)

// definition is a symbol, and what decides its rank.
type definition struct {
	index.Symbol
	// fit is how far the symbol is from what was asked for.
	fit      int
	standing standing
	internal bool
	// place is its position by path and line.
	place int
}

// hasBody is false for a prototype or an alias, which is little more than its signature.
func (d *definition) hasBody() bool { return d.End-d.Start > len(d.Signature)*5/4+8 }

func compareDefinitions(a, b *definition) int {
	if order := cmp.Or(a.fit-b.fit, int(a.standing-b.standing)); order != 0 {
		return order
	}
	return cmp.Or(
		first(a.Kind != "field", b.Kind != "field"),
		first(a.Public, b.Public),
		first(!a.internal, !b.internal),
		first(a.Container == "", b.Container == ""),
		first(a.hasBody(), b.hasBody()),
		depth(a.File)-depth(b.File),
		a.place-b.place,
	)
}

// rank orders symbols, of which the first few will be shown.
func rank(symbols []index.Symbol, folder string, shown int, fit func(index.Symbol) int) []*definition {
	ranked := make([]*definition, len(symbols))
	for i, symbol := range symbols {
		ranked[i] = &definition{symbol, fit(symbol), standingOf(symbol.File, folder), isInternal(symbol.File, folder), i}
	}
	slices.SortFunc(ranked, compareDefinitions)
	for i := 0; i < len(ranked) && shown > 0; i++ {
		if closer := closerStanding(ranked[i].File, folder); closer == ranked[i].standing {
			shown--
		} else {
			ranked[i].standing = closer
		}
	}
	slices.SortFunc(ranked, compareDefinitions)
	return ranked
}

// Like returns the best symbols whose name or signature holds the text in any case, and how many there are.
func Like(ctx context.Context, view *index.View, root, text string, limit int) (best []index.Symbol, total int, err error) {
	symbols, err := view.Like(ctx, text)
	lower := strings.ToLower(text)
	ranked := rank(symbols, root, limit, func(symbol index.Symbol) int {
		name := strings.ToLower(symbol.Name)
		return slices.Index([]bool{symbol.Name == text, name == lower, strings.HasPrefix(name, lower), strings.Contains(name, lower), true}, true)
	})
	for _, d := range ranked[:min(limit, len(ranked))] {
		best = append(best, d.Symbol)
	}
	return best, len(symbols), err
}

// The parts of a definition's fit to a name. A smaller fit counts the levels that the qualifiers leave out.
const (
	otherCase  = 100
	otherPlace = 1000
)

// fit compares a symbol with the name. Qualifiers may name its folders, its file and its containers.
func (n name) fit(symbol index.Symbol) (fit int) {
	if symbol.Name != n.last {
		fit = otherCase
	}
	if len(n.qualifiers) == 0 {
		return fit
	}
	levels := strings.Split(strings.TrimSuffix(symbol.File.Path, path.Ext(symbol.File.Path)), "/")
	file := len(levels) - 1
	if symbol.Container != "" {
		levels = append(levels, strings.Split(symbol.Container, ".")...)
	}
	left := n.qualifiers
	for i, level := range slices.Backward(levels) {
		if strings.EqualFold(strings.ReplaceAll(level, "-", "_"), left[len(left)-1]) {
			if left = left[:len(left)-1]; len(left) == 0 || listed("crate self this super", left[len(left)-1]) {
				return fit
			}
		} else if i != file {
			fit++
		}
	}
	if len(left) < len(n.qualifiers) {
		return otherPlace/2 + fit // the nearest qualifier is the one that counts
	}
	return otherPlace + fit/otherCase*otherCase
}

// defined ranks the definitions of a name in the files. Other letter cases count only if the exact one has no good match.
func (s *search) defined(ctx context.Context, n name, files []*index.File, shown int) ([]*definition, error) {
	view := among(s.view, files)
	symbols, err := view.Named(ctx, n.last)
	ranked := rank(symbols, s.real, shown, n.fit)
	if err == nil && (len(ranked) == 0 || ranked[0].fit >= otherCase || ranked[0].standing != source) {
		symbols, err = view.Like(ctx, n.last)
		symbols = slices.DeleteFunc(symbols, func(symbol index.Symbol) bool { return !strings.EqualFold(symbol.Name, n.last) })
		ranked = rank(symbols, s.real, shown, n.fit)
	}
	return ranked, err
}

// definitions answers for a name: where it is defined and, if wanted, some of its uses.
func (s *search) definitions(ctx context.Context, n name, withUses bool) error {
	limit := s.limit(20)
	if withUses {
		limit = s.limit(10)
	}
	files, err := s.containing(ctx, n.last)
	if err != nil {
		return err
	}
	all, err := s.defined(ctx, n, files, limit)
	if err != nil {
		return err
	}
	if withUses && len(n.qualifiers) > 0 && (len(all) == 0 || all[0].fit >= otherPlace) {
		// It may be no name at all, but a file's, a setting's or a host's.
		if len(all) > 0 {
			s.showDefinitions(n, all, min(limit, 3))
		}
		if found, err := s.literal(ctx, s.view.Files, strings.TrimSpace(s.Query), "Lines with "+n.written+":", limit); found || err != nil {
			return err
		}
		s.page = newPage(s.ws.OutputLimit)
	}
	if len(all) > 0 {
		s.showDefinitions(n, all, limit)
		n.last = all[0].Name
	} else {
		s.note("No definition of %s.%s", n.last, s.nearNames(ctx, n.last))
	}
	if !withUses {
		return nil
	}
	found, err := s.uses(ctx, n, files, all, lineOptions{heading: "Uses:", limit: limit, sample: true, codeOnly: len(all) > 0})
	if err == nil && !found && len(all) == 0 {
		_, err = s.literal(ctx, s.view.Files, n.last, "Inside other words, or in another case:", limit)
	}
	return err
}

func (s *search) showDefinitions(n name, ranked []*definition, limit int) {
	if ranked[0].fit >= otherPlace {
		s.note("No %s is defined in %s. Others of that name:", n.last, strings.Join(n.qualifiers, "."))
	} else if elsewhere := slices.IndexFunc(ranked, func(d *definition) bool { return d.fit >= ranked[0].fit+otherPlace/4 }); elsewhere > 0 {
		ranked = ranked[:elsewhere]
	}
	shown := 0
	for shown < min(limit, len(ranked)) && s.add(s.definitionRow(ranked[shown].Symbol)) {
		shown++
	}
	if shown < len(ranked) {
		s.note("[%d of %d definitions shown. Qualify the name, set path, or raise limit.]", shown, len(ranked))
	}
}

// nearNames suggests symbols for a name that has none. A slip of the hand leaves one half of it whole.
func (s *search) nearNames(ctx context.Context, wanted string) string {
	const mostFiles, mostNames, leastLikeness = 100, 5, 0.5
	half := max(len(wanted)/2, 1)
	likeness := map[string]float64{}
	for _, part := range []string{wanted, wanted[:half], wanted[len(wanted)-half:]} {
		files, _ := s.containing(ctx, part) // a suggestion is not worth an error
		files = s.byStanding(files, nil)
		symbols, _ := among(s.view, files[:min(len(files), mostFiles)]).Like(ctx, part)
		for _, symbol := range symbols {
			if like := alike(wanted, symbol.Name); like >= leastLikeness {
				likeness[symbol.Name] = like
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(likeness), func(a, b string) int {
		return cmp.Or(cmp.Compare(likeness[b], likeness[a]), strings.Compare(a, b))
	})
	if len(names) == 0 {
		return ""
	}
	return " Near names: " + strings.Join(names[:min(len(names), mostNames)], ", ") + "."
}

// alike is the share of letter pairs that two names have in common, whatever their case and underscores.
func alike(a, b string) float64 {
	plain := func(name string) string { return "^" + strings.ToLower(strings.ReplaceAll(name, "_", "")) + "$" }
	a, b = plain(a), plain(b)
	shared := 0
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			shared++
		}
	}
	return 2 * float64(min(shared, len(b)-1)) / float64(len(a)+len(b)-2)
}
