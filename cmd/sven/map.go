package main

import (
	"context"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/headless"
	"sven/cmd/internal/console"
	"sven/cmd/internal/pipeline"
)

const maxConcurrency = 256

func mapCommand() *cli.Command {
	return &cli.Command{
		Name:      "map",
		Usage:     "run an agent for each line of standard input, which takes the place of {}",
		ArgsUsage: "TEMPLATE",
		Flags: append(runFlags(headless.Compact),
			&cli.IntFlag{Name: "concurrency", Value: 4, Usage: "run `N` agents at once, up to 256"},
			separatorFlag(),
		),
		Action: withPrompt(runMap),
	}
}

func runMap(ctx context.Context, in invocation) error {
	template, concurrency := strings.TrimSpace(in.words()), in.Int("concurrency")
	switch {
	case template == "":
		return usageError(`sven map needs a task for each line, as in: ls *.go | sven map "summarise {}"`)
	case concurrency < 1 || concurrency > maxConcurrency:
		return usageError("--concurrency must be from 1 to %d, not %d", maxConcurrency, concurrency)
	}
	settings, err := in.runSettings()
	if err != nil {
		return err
	}
	if in.IsSet("run-timeout") { // the configured one is for each line
		var release func()
		ctx, release = headless.WithRunTimeout(ctx, settings.RunTimeout)
		defer release()
	}
	engine, end, err := in.app.Batch(ctx, settings.Options)
	if err != nil {
		return usageError("%w", err)
	}
	defer end()
	if console.IsTerminal(os.Stdin) {
		headless.Tag(os.Stderr, "info", "Nothing is piped in, so each line that you type gets an agent. Ctrl-D ends.")
	}
	return in.exitFor(ctx, pipeline.Map{
		Output: in.pipelineOutput(settings.Stdout), Engine: engine, Settings: settings, Template: template, Concurrency: concurrency, Input: os.Stdin,
		Progress:   console.IsTerminal(os.Stderr) && !console.IsTerminal(os.Stdin) && os.Getenv("TERM") != "dumb",
		SameScreen: console.IsTerminal(os.Stdout),
	}.Run(ctx))
}
