package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/memory"
	"sven/cmd/internal/app"
	"sven/cmd/internal/console"
)

func memoryCommand() *cli.Command {
	return &cli.Command{
		Name:   "memory",
		Usage:  "show what sven remembers and has learnt, and take a write back",
		Action: withApp(listMemory),
		Commands: []*cli.Command{
			{Name: "list", Usage: "show the entries of MEMORY.md and USER.md", Flags: []cli.Flag{jsonFlag()}, Action: withApp(listMemory)},
			{
				Name: "log", Usage: "list the writes to memory and skills, newest first, or show one in full", ArgsUsage: "[ID]", Action: withApp(showLearnt),
				Flags: []cli.Flag{jsonFlag(), &cli.Int32Flag{Name: "limit", Aliases: []string{"n"}, Value: 20, Usage: "list at most `N`; 0 lists all", Validator: atLeast(0)}},
			},
			{Name: "revert", Usage: "take writes back, and keep the later ones", ArgsUsage: "ID...", Action: withApp(revertLearnt)},
		},
	}
}

func listMemory(_ context.Context, in invocation) error {
	if in.Args().Present() {
		return usageError("%q is not understood; sven memory takes list, log [ID] or revert ID", in.Args().First())
	}
	loaded, err := in.config()
	if err != nil {
		return err
	}
	type file struct {
		Target     memory.Target `json:"target"`
		Path       string        `json:"path"`
		Enabled    bool          `json:"enabled"`
		Characters int           `json:"characters"`
		Limit      int           `json:"limit"`
		Entries    []string      `json:"entries"`
	}
	var listed []file
	var texts []string
	for _, target := range []memory.Target{memory.Notes, memory.User} {
		f := file{Target: target, Path: in.app.Memory().Path(target)}
		if f.Entries, err = in.app.Memory().Entries(target); err != nil {
			return err
		}
		f.Characters = memory.Size(f.Entries)
		f.Limit, f.Enabled = app.MemoryLimits(loaded)[target]
		text := fmt.Sprintf("%s (%d of %d characters)\n", f.Path, f.Characters, f.Limit)
		if !f.Enabled {
			text = f.Path + " (switched off)\n"
		}
		for _, entry := range f.Entries {
			text += "- " + strings.ReplaceAll(entry, "\n", "\n  ") + "\n"
		}
		listed, texts = append(listed, f), append(texts, text)
	}
	if in.Bool("json") {
		return printJSON(listed)
	}
	_, err = fmt.Print(console.Safe(strings.Join(texts, "\n")))
	return err
}

func showLearnt(_ context.Context, in invocation) error {
	writes, err := in.app.Memory().Writes()
	if err != nil {
		return err
	}
	reverted, describe := memory.Reverted(writes), memory.Write.Summary
	slices.Reverse(writes)
	shown := writes[:min(len(writes), cmp.Or(int(in.Int32("limit")), len(writes)))]
	switch in.NArg() {
	case 0:
	case 1:
		w, err := memory.Find(writes, in.Args().First())
		if err != nil {
			return usageError("%w", err)
		}
		writes, shown, describe = nil, []memory.Write{w}, memory.Write.Detail
	default:
		return usageError("sven memory log takes at most one ID")
	}
	if in.Bool("json") {
		return printJSON(shown)
	}
	for _, w := range shown {
		heading := fmt.Sprintf("%s  %s  by the %s%s", w.ID, w.At.Local().Format("2006-01-02 15:04"), w.By, learntIn(in, w.Chat))
		if w.Reverts != "" {
			heading += ", taking back " + w.Reverts
		}
		if reverted[w.ID] != "" {
			heading += " (taken back)"
		}
		fmt.Println(console.Safe(heading + strings.ReplaceAll("\n"+describe(w), "\n", "\n    ")))
	}
	if len(shown) == 0 {
		fmt.Fprintln(os.Stderr, "sven has learnt nothing yet.")
	} else if more := len(writes) - len(shown); more > 0 {
		fmt.Fprintf(os.Stderr, "%d more; --limit 0 lists all.\n", more)
	}
	return nil
}

func learntIn(in invocation, id string) string {
	if id == "" {
		return ""
	}
	chat, err := in.app.Engine.Store.Get(id)
	if err != nil {
		return " in a deleted chat"
	}
	return fmt.Sprintf(" in the chat %.8s “%s”", id, chat.Title)
}

func revertLearnt(ctx context.Context, in invocation) error {
	if !in.Args().Present() {
		return usageError("sven memory revert needs the ID of a write; `sven memory log` lists them")
	}
	unarchive := func(skill string) error {
		loaded, err := in.app.Config(in.dir)
		if err != nil {
			return err
		}
		return in.app.Skills(in.dir, loaded, func(string) {}).Store.Restore(skill)
	}
	for _, id := range in.Args().Slice() {
		w, err := in.app.Memory().Revert(ctx, id, unarchive)
		if err != nil {
			return err
		}
		fmt.Println(console.Safe(fmt.Sprintf("Took back %s. %s", w.Reverts, w.Summary())))
	}
	fmt.Println("An open chat sees this after /reload.")
	return nil
}
