package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/config"
)

func showConfigCommand() *cli.Command {
	return &cli.Command{
		Name:  "show-config",
		Usage: "print the merged configuration, with secrets masked",
		Action: withConfig(func(_ context.Context, _ invocation, loaded *config.Loaded) error {
			warnOfSkipped(loaded)
			shown, err := loaded.Show()
			if err == nil {
				_, err = os.Stdout.Write(shown)
			}
			return err
		}),
	}
}
