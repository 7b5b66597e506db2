package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"sven/cmd/internal/launch"
	"sven/index"
	"sven/tools"
	"sven/tools/neat"
	"sven/tools/search/codebase"
)

func indexCommand() *cli.Command {
	return &cli.Command{
		Name:  "index",
		Usage: "build and ask the index of this project's code",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "show no progress and no notes"},
		},
		Action: withIndex(showStats),
		Commands: []*cli.Command{
			{Name: "build", Usage: "bring the index up to date, and write " + indexFile + " for scripts", Action: withIndex(buildIndex)},
			{
				Name: "query", Usage: "list the symbols whose name or signature holds the text, in any case", ArgsUsage: "TEXT", Action: withIndex(queryIndex),
				Flags: []cli.Flag{&cli.IntFlag{Name: "limit", Value: 20, Usage: "list at most `N` symbols"}},
			},
			{Name: "stats", Usage: "count files, languages and symbols, and say which files are skipped", Action: withIndex(showStats)},
		},
	}
}

func withIndex(action func(context.Context, invocation, *tools.Workspace) error) cli.ActionFunc {
	return withApp(func(ctx context.Context, in invocation) error {
		if in.ArgsUsage == "" && in.Args().Present() {
			return in.unexpectedArgument()
		}
		kit, err := equip(in, in.app.EquipLightly)
		if err != nil {
			return err
		}
		defer kit.Close()
		if err = action(ctx, in, kit.Gate.Workspace); ctx.Err() != nil {
			return errInterrupted
		}
		return err
	})
}

func (in invocation) remark(format string, args ...any) {
	if !in.Bool("quiet") {
		fmt.Fprintln(os.Stderr, "[sven:index]", fmt.Sprintf(format, args...))
	}
}

// refreshIndex brings the index up to date, with progress on a terminal.
func refreshIndex(ctx context.Context, in invocation, ix *index.Index) (*index.View, error) {
	if in.Bool("quiet") || !term.IsTerminal(int(os.Stderr.Fd())) {
		return ix.Build(ctx, nil)
	}
	const clearLine = "\r\x1b[K"
	defer fmt.Fprint(os.Stderr, clearLine)
	var shown time.Time
	return ix.Build(ctx, func(done, total int) {
		if time.Since(shown) > 100*time.Millisecond {
			shown = time.Now()
			fmt.Fprintf(os.Stderr, "%sIndexing: %d of %d files", clearLine, done, total)
		}
	})
}

func buildIndex(ctx context.Context, in invocation, ws *tools.Workspace) error {
	view, err := refreshIndex(ctx, in, ws.Index)
	if err != nil {
		return err
	}
	counts, err := exportIndex(ctx, view, ws)
	if err != nil {
		return fmt.Errorf("the index is built, but %s could not be written: %w", indexFile, err)
	}
	in.remark("Wrote %s.", indexFile)
	return printJSONLine(counts)
}

func queryIndex(ctx context.Context, in invocation, ws *tools.Workspace) error {
	text, root := in.words(), ws.Index.Root()
	if text == "" || in.Int("limit") < 1 {
		return usageError("give a text, and a limit of 1 or more, as in: %s parse --limit 5", in.FullName())
	}
	launch.CollectLess()
	view, err := ws.Index.View(ctx, index.Scope{})
	if err != nil {
		return err
	}
	symbols, total, err := codebase.Like(ctx, view, root, text, in.Int("limit"))
	if err != nil {
		return err
	}
	if total == 0 {
		defer in.remark("No symbol's name or signature holds %q.", text)
	} else if len(symbols) < total {
		defer in.remark("%d of %d symbols shown. Raise --limit for more.", len(symbols), total)
	}
	if in.Bool("json") {
		records := make([]symbolRecord, len(symbols))
		for i, symbol := range symbols {
			records[i] = recordOf(symbol.File.Rel(root), symbol.Symbol, ws.Secrets)
		}
		return printJSONLine(records)
	}
	table := newTable(os.Stdout)
	for _, symbol := range symbols {
		fmt.Fprintf(table, "%s\t%s\t%s:%d\n", symbol.Kind, symbol.Name, neat.Name(symbol.File.Rel(root)), symbol.Line)
	}
	return table.Flush()
}

func showStats(ctx context.Context, in invocation, ws *tools.Workspace) error {
	view, err := refreshIndex(ctx, in, ws.Index)
	if err != nil {
		return err
	}
	stats, err := view.Stats(ctx)
	if err != nil {
		return err
	}
	built := stats.Built.UTC().Truncate(time.Second)
	if in.Bool("json") {
		return printJSONLine(struct {
			Root  string    `json:"repo_root"`
			Built time.Time `json:"built_at,omitzero"`
			indexCounts
			Bytes     int64                   `json:"bytes"`
			Languages map[string]int          `json:"languages"`
			Kinds     map[string]int          `json:"kinds"`
			Skipped   map[index.Skip][]string `json:"skipped"`
		}{stats.Root, built, countsOf(stats), stats.Bytes, stats.Languages, stats.Kinds, stats.Skipped})
	}
	fmt.Printf("Root: %s\n", stats.Root)
	if !built.IsZero() {
		fmt.Printf("Built: %s\n", built.Format(time.RFC3339))
	}
	fmt.Printf("Files: %d (%.1f MB)\nSymbols: %d\nImports: %d\nLanguages: %s\nKinds: %s\n",
		stats.Files, float64(stats.Bytes)/1e6, stats.Symbols, stats.Imports, largestFirst(stats.Languages), largestFirst(stats.Kinds))
	for _, reason := range slices.Sorted(maps.Keys(stats.Skipped)) {
		const most = 3
		paths := stats.Skipped[reason]
		fmt.Printf("Skipped as %s: %d\n", reason, len(paths))
		for _, path := range paths[:min(len(paths), most)] {
			fmt.Printf("  %s\n", neat.Name(path))
		}
		if len(paths) > most {
			fmt.Println("  ... (--json lists all)")
		}
	}
	return nil
}

func largestFirst(counts map[string]int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprint(name, " ", counts[name])
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
