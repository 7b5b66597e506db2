package codebase

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"sven/index"
	"sven/index/syntax"
	"sven/tools/neat"
)

const (
	// mapSize is the size of a folder's map in bytes, about 2,000 tokens, unless limit asks for more files.
	mapSize = 7000
	// mostBytesMapped bounds the wait for a map where there is no index yet.
	mostBytesMapped = 16 << 20
	// leastCharged is the cost of opening a small file.
	leastCharged   = 2 << 10
	symbolsPerFile = 6
)

// landmark is a file on a map.
type landmark struct {
	file *index.File
	// names are its chief symbols with their lines, and others counts the rest.
	names  []string
	others int
	weight float64
}

// folderMap lists the sub-folders, and then the files that most others import, with their chief symbols.
func (s *search) folderMap(ctx context.Context) error {
	if s.Limit == 0 {
		s.room = min(s.room, mapSize)
	}
	code := s.view.Filter(func(f *index.File) bool { return f.Language() != "" }).Files
	s.note("%s: %d files, %d of them code", neat.Name(s.shown), len(s.view.Files), len(code))
	if folders := s.subFolders(); len(folders) > 0 {
		s.add("folders, with their counts of files: " + s.list(folders, s.room/6))
	}
	landmarks, err := s.landmarks(ctx, code)
	if err != nil {
		return err
	}
	shown := 0
	for _, l := range landmarks[:min(len(landmarks), s.limit(len(landmarks)))] {
		row := s.name(l.file) + ": " + strings.Join(l.names, " ")
		if l.others > 0 {
			row += fmt.Sprintf(" (+%d)", l.others)
		}
		if !s.add(row) {
			break
		}
		shown++
	}
	if shown < len(code) {
		s.note("[%d of %d code files shown, most important first, as name:line or .method:line. Outline a sub-folder or a file for more.]", shown, len(code))
	}
	return nil
}

// subFolders returns the largest first.
func (s *search) subFolders() []string {
	counts := map[string]int{}
	for _, f := range s.view.Files {
		if folder, _, below := strings.Cut(f.Rel(s.real), "/"); below {
			counts[folder]++
		}
	}
	folders := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for i, folder := range folders {
		folders[i] = fmt.Sprint(neat.Name(folder), "/ ", counts[folder])
	}
	return folders
}

func (s *search) landmarks(ctx context.Context, code []*index.File) (landmarks []landmark, err error) {
	budget := int64(mostBytesMapped)
	code = slices.DeleteFunc(s.byStanding(code, depth), func(f *index.File) bool {
		budget -= min(max(f.Size, leastCharged), largestRead)
		return budget < 0
	})
	var mutex sync.Mutex
	importers := map[string]float64{}
	err = among(s.view, code).Outlines(ctx, func(f *index.File, outline syntax.File) {
		l := chiefSymbols(f, outline.Symbols)
		if closer := closerStanding(f, s.real); closer != source {
			l.weight /= 1000 * float64(closer)
		}
		mutex.Lock()
		defer mutex.Unlock()
		for _, imported := range outline.Imports {
			// An import may end in a file's extension, or in a name from the module.
			parts := strings.FieldsFunc(imported, func(r rune) bool { return strings.ContainsRune(`/.:\`, r) })
			for i, part := range parts[max(0, len(parts)-2):] {
				importers[part] += float64(i+1) / 2
			}
		}
		if len(l.names) > 0 {
			landmarks = append(landmarks, l)
		}
	})
	byWeight := func(a, b landmark) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), strings.Compare(a.file.Path, b.file.Path))
	}
	for i, l := range landmarks {
		dir, base := path.Split(l.file.Path)
		imports := importers[path.Base(dir)]
		if l.file.Language() != "go" { // which imports only folders
			imports = imports/4 + importers[strings.TrimSuffix(base, path.Ext(base))]
		}
		landmarks[i].weight *= math.Log(3 + imports)
	}
	// Each further file of a folder counts for less, so that the map covers the whole.
	slices.SortFunc(landmarks, byWeight)
	taken := map[string]float64{}
	for i, l := range landmarks {
		taken[path.Dir(l.file.Path)]++
		landmarks[i].weight /= math.Sqrt(taken[path.Dir(l.file.Path)])
	}
	slices.SortFunc(landmarks, byWeight)
	return landmarks, err
}

// chiefSymbols picks a file's public, top-level and largest symbols. A type is as large as its members, and outranks them.
func chiefSymbols(f *index.File, symbols []syntax.Symbol) landmark {
	members := map[string]int{}
	public := 0.0
	for _, symbol := range symbols {
		if members[symbol.Container] += symbol.EndLine - symbol.Line + 1; symbol.Public && !holdsData(symbol) {
			public++
		}
	}
	type candidate struct{ obscurity, size, place int }
	var candidates []candidate
	obscurities := map[string]int{}
	for i, symbol := range symbols {
		c := candidate{size: symbol.EndLine - symbol.Line, place: i}
		switch {
		case symbol.Kind == "field" || isConstructor(symbol):
			continue
		case holdsData(symbol) || symbol.Kind == "module":
			c.obscurity = 4
		case symbol.Kind == "method":
			c.obscurity = 1 + obscurities[symbol.Container]
		default:
			c.size = max(c.size, members[symbol.FullName()])
		}
		switch {
		case symbol.Public:
		case symbol.Container == "" && f.Language() == "javascript": // CommonJS can export in ways that no pattern sees
			c.obscurity++
		default:
			c.obscurity += 2
		}
		if symbol.Kind != "module" {
			obscurities[symbol.FullName()] = c.obscurity
		}
		candidates = append(candidates, c)
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(a.obscurity-b.obscurity, b.size-a.size, a.place-b.place) })
	l := landmark{file: f, others: max(0, len(candidates)-symbolsPerFile), weight: math.Log(2 + public)}
	for _, c := range candidates[:len(candidates)-l.others] {
		symbol := symbols[c.place]
		if symbol.Kind == "method" {
			symbol.Name = "." + symbol.Name
		}
		l.names = append(l.names, fmt.Sprint(symbol.Name, ":", symbol.Line))
	}
	return l
}

func isConstructor(symbol syntax.Symbol) bool {
	class := symbol.Container[strings.LastIndexByte(symbol.Container, '.')+1:]
	return symbol.Kind == "method" && slices.Contains([]string{class, "constructor", "__init__", "__construct", "initialize", "init"}, symbol.Name)
}
