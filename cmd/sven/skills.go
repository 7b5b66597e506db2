package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/skills"
	"sven/cmd/internal/config"
	"sven/cmd/internal/console"
)

func skillsCommand() *cli.Command {
	named := func(name, usage string, action func(skillsCall) error, flags ...cli.Flag) *cli.Command {
		return &cli.Command{Name: name, Usage: usage, ArgsUsage: "NAME", Action: withSkills(action), Flags: flags}
	}
	return &cli.Command{
		Name: "skills", Usage: "list skills, copy the bundled ones, and archive idle ones", Action: withSkills(skillsCall.list),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the skills that can be used here", Action: withSkills(skillsCall.list)},
			{Name: "sync", Usage: "copy the bundled skills to your folder, to edit them; renew untouched copies", Action: withSkills(skillsCall.sync), Flags: []cli.Flag{
				&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print only errors"},
			}},
			named("reset", "forget that a bundled skill was copied, which brings a deleted one back", skillsCall.reset, &cli.BoolFlag{Name: "restore", Usage: "also put the original back, and archive your copy"}),
			{Name: "curator", Usage: "look after the skills that the background review made", Action: withSkills(skillsCall.status), Commands: []*cli.Command{
				{Name: "status", Usage: "list the skills that the review made, with their uses, and the archive", Action: withSkills(skillsCall.status)},
				{Name: "archive", Usage: "move the idle skills that the review made to the archive", Action: withSkills(skillsCall.archive), Flags: []cli.Flag{
					&cli.Int32Flag{Name: "days", Usage: "take those idle for `N` days, in place of curator.archive_after_days", HideDefault: true, Validator: atLeast(0)},
				}},
				named("restore", "bring back an archived or deleted skill", func(c skillsCall) error { return c.done("Restored", c.Store.Restore(c.name)) }),
				named("pin", "keep a skill from being archived or deleted", func(c skillsCall) error { return c.done("Pinned", c.Store.Pin(c.name, true)) }),
				named("unpin", "let a skill be archived or deleted again", func(c skillsCall) error { return c.done("Unpinned", c.Store.Pin(c.name, false)) }),
			}},
		},
	}
}

type skillsCall struct {
	*skills.Library
	in       invocation
	name     string
	idleDays int
}

func withSkills(action func(skillsCall) error) cli.ActionFunc {
	return withConfig(func(_ context.Context, in invocation, loaded *config.Loaded) error {
		if in.ArgsUsage == "" && in.Args().Present() {
			return in.unexpectedArgument()
		}
		if in.ArgsUsage != "" && in.NArg() != 1 {
			return usageError("%s takes one skill's name", in.FullName())
		}
		library := in.app.Skills(in.dir, loaded, warnSafely)
		return action(skillsCall{library, in, in.Args().First(), loaded.Curator.ArchiveAfterDays})
	})
}

func (c skillsCall) done(verb string, err error) error {
	if err == nil {
		fmt.Printf("%s %s.\n", verb, c.name)
	}
	return err
}

func (c skillsCall) list() error {
	table, origin := newTable(os.Stdout), c.Store.Origins()
	fmt.Fprintln(table, "NAME\tORIGIN\tFILE\tDESCRIPTION")
	for _, skill := range c.Skills() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", skill.Name, origin(skill), console.Safe(cmp.Or(c.Workspace.Show(skill.Path), "-")), skill.Description)
	}
	return table.Flush()
}

func (c skillsCall) sync() error {
	tell := func(name, outcome string) {
		if !c.in.Bool("quiet") {
			fmt.Printf("%s: %s\n", name, outcome)
		}
	}
	if file := c.Store.OptOut(); file != "" {
		tell("Nothing was copied", file+" switches the bundled skills off")
		return nil
	}
	return c.Store.Sync(tell)
}

func (c skillsCall) reset() error {
	kept, err := c.Store.Reset(c.name, c.in.Bool("restore"))
	switch {
	case err != nil:
		return err
	case kept != "":
		fmt.Printf("Put the original %s back. Your copy is now %s.\n", c.name, kept)
	case c.in.Bool("restore"):
		fmt.Printf("Put the original %s back.\n", c.name)
	default:
		fmt.Printf("%s is no longer tracked. A copy of yours stays as it is; without one, the original is used.\n", c.name)
	}
	return nil
}

func (c skillsCall) status() error {
	all, err := c.Store.Status()
	if err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Println("The background review has made no skill, and the archive is empty.")
		return nil
	}
	table := newTable(os.Stdout)
	fmt.Fprintln(table, "NAME\tSTATE\tUSES\tCHANGES\tLAST ACTIVE")
	for _, skill := range all {
		state, last := "active", "-"
		switch {
		case skill.Archived:
			state = "archived"
		case skill.Pinned:
			state = "pinned"
		case skill.Idle(c.idleDays):
			state = "idle"
		}
		if skill.LastActive().Unix() > 0 {
			last = skill.LastActive().Format(time.DateOnly)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\n", skill.Name, state, skill.UseCount, skill.PatchCount, last)
	}
	return table.Flush()
}

func (c skillsCall) archive() error {
	if c.in.IsSet("days") {
		c.idleDays = int(c.in.Int32("days"))
	}
	moved, err := c.Store.Archive(c.idleDays)
	for _, name := range moved {
		fmt.Printf("Archived %s.\n", name)
	}
	if err == nil && len(moved) == 0 {
		fmt.Printf("No skill of the review's has been idle for %d days.\n", c.idleDays)
	}
	return err
}
