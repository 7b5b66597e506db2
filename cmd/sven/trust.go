package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
)

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:  "trust",
		Usage: "let this project's settings run programs, change endpoints and loosen rules",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "revoke", Usage: "take all trust in this project back"},
			&cli.BoolFlag{Name: "dry-run", Usage: "only show what would be trusted"},
		},
		Action: func(ctx context.Context, command *cli.Command) error {
			if command.Args().Present() {
				return usageError("sven trust takes no argument; run it in the project's folder")
			}
			if command.Bool("revoke") {
				return withApp(distrust)(ctx, command) // which must work even if the settings are broken
			}
			return withConfig(trust)(ctx, command)
		},
	}
}

func trust(_ context.Context, in invocation, loaded *config.Loaded) error {
	node, err := in.app.NodeConfig(in.dir)
	if err != nil {
		warn(err.Error())
	}
	wanted := slices.DeleteFunc([]*config.Trust{loaded.Trust, node.Loaded.Trust}, func(t *config.Trust) bool { return t == nil })
	if len(wanted) == 0 {
		fmt.Printf("Nothing in the settings of %s needs trust.\n", loaded.Root)
		return nil
	}
	for _, t := range wanted {
		fmt.Println(app.DescribeTrust(t))
	}
	if in.Bool("dry-run") {
		return nil
	}
	for _, t := range wanted {
		if err := in.app.Project(t.Project).Trust(t.Digest); err != nil {
			return err
		}
	}
	fmt.Println("Trusted, until these settings change or you run sven trust --revoke.")
	return nil
}

func distrust(_ context.Context, in invocation) error {
	root := config.ProjectRoot(in.dir)
	was, err := in.app.Project(root).Distrust()
	switch {
	case err != nil:
		return err
	case was:
		fmt.Printf("%s is no longer trusted. Open sessions keep their settings until /reload.\n", root)
	default:
		fmt.Printf("%s was not trusted.\n", root)
	}
	return nil
}
