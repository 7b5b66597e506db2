package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"
)

func importCommand() *cli.Command {
	from := func(program, usage string) *cli.Command {
		return &cli.Command{Name: program, Usage: usage, Action: withoutArguments(moveIn)}
	}
	return &cli.Command{
		Name:  "import",
		Usage: "bring over memories, skills, chats and settings from Akvan or the Rust sven",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "dry-run", Usage: "only show what would be brought over"}},
		Action: func(context.Context, *cli.Command) error {
			return usageError("say where from: sven import akvan, or sven import sven")
		},
		Commands: []*cli.Command{from("akvan", "import only from Akvan, in $AKVAN_HOME or ~/.akvan"), from("sven", "import only from the Rust sven")},
	}
}

func moveIn(ctx context.Context, in invocation) error {
	report, err := in.app.Import(ctx, in.Name, in.dir, in.Bool("dry-run"))
	var parts []string
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, title+":\n  "+strings.Join(lines, "\n  "))
		}
	}
	if in.Bool("dry-run") {
		parts = append(parts, "This is a dry run: nothing is changed.")
		section("Would bring over", report.Brought)
	} else {
		section("Brought over", report.Brought)
	}
	if len(report.Brought)+len(report.Failed) == 0 && err == nil {
		parts = append(parts, "There is nothing new to bring over.")
	}
	section("Already in sven", report.Present)
	section("Left", report.Left)
	section("Failed", report.Failed)
	section("Good to know", report.Notes)
	if len(parts) > 0 {
		fmt.Fprintln(safeWriter{os.Stdout}, strings.Join(parts, "\n\n"))
	}
	if err == nil && len(report.Failed) > 0 {
		return errFailed
	}
	return err
}
