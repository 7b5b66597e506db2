package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent/headless"
	"sven/tools/neat"
)

func reduceCommand() *cli.Command {
	return &cli.Command{
		Name:      "reduce",
		Usage:     "give all of standard input to one agent, as text",
		ArgsUsage: "PROMPT",
		Flags:     append(runFlags(headless.Compact), &cli.StringFlag{Name: "preamble", Usage: "put this `TEXT` between the prompt and the input"}),
		Action:    withPrompt(runReduce),
	}
}

func runReduce(ctx context.Context, in invocation) error {
	prompt := strings.TrimSpace(in.words())
	if prompt == "" {
		return usageError(`sven reduce needs a prompt, as in: ... | sven reduce "rank these findings"`)
	}
	settings, err := in.runSettings()
	if err != nil {
		return err
	}
	piped, err := readPiped(ctx)
	if err != nil {
		return err
	}
	settings.Prompt = neat.Paragraphs(prompt, strings.TrimSpace(in.String("preamble")), piped)
	settings.Watcher = in.watcher()
	return in.exitFor(ctx, headless.Run(ctx, in.app.Engine, settings))
}
