package main

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/app"
	"sven/cmd/internal/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "look for faults in the set-up, and tell how to mend each", ArgsUsage: "[CHECK...]", Action: withApp(examine),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "offline", Usage: "ask no model service, and start no MCP server"},
			jsonFlag(),
		},
	}
}

// keepNoLog is for a command that must leave nothing in the data folder.
func keepNoLog(in invocation) {
	if !in.Bool("verbose") {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
}

func examine(ctx context.Context, in invocation) (err error) {
	keepNoLog(in)
	what := app.Examination{Dir: in.dir, Offline: in.Bool("offline"), Only: strings.Fields(strings.ToLower(in.words()))}
	for _, name := range what.Only {
		if !slices.Contains(app.CheckNames(), name) {
			return usageError("there is no check %q; choose from: %s", name, strings.Join(app.CheckNames(), ", "))
		}
	}
	if what.Editors, err = editorSetup(in.Command); err != nil {
		return err
	}
	findings, err := in.app.Examine(ctx, what)
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case err != nil:
	case in.Bool("json"):
		err = printJSON(findings)
	default:
		err = printOrQuit(doctor.Table(findings))
	}
	if err == nil && doctor.Count(findings, doctor.Fault) > 0 {
		return errFailed
	}
	return err
}
