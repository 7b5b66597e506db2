package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/config"
	"sven/cmd/internal/launch"
	"sven/cmd/internal/wizard"
	"sven/tools/web"
	"sven/tools/web/convert"
)

func toolsCommand() *cli.Command {
	return &cli.Command{
		Name: "tools", Usage: "set up and test the web, email, calendar and voice", ArgsUsage: "[web|email|calendar|voice]", Action: withApp(setUpTools),
		Commands: []*cli.Command{{Name: "convert", Hidden: true, Action: func(context.Context, *cli.Command) error {
			launch.StartCollecting() // now, so that the setting that Serve makes stands
			return convert.Serve()
		}}},
	}
}

func setUpTools(ctx context.Context, in invocation) error {
	section := strings.ToLower(in.words())
	if section != "" && !slices.Contains(wizard.ToolSections(), section) {
		return usageError("sven tools sets up one of %s; to list or call a tool, see sven tool --help", strings.Join(wizard.ToolSections(), ", "))
	}
	loaded, err := in.app.UserConfig()
	if err != nil {
		return usageError("%w", err)
	}
	w := wizard.NewTools(in.app, loaded, os.Stdin, os.Stdout)
	if section == "" {
		section, err = w.Section(ctx)
	}
	if section == "web" {
		err = chooseWebBackends(ctx, in, w, loaded)
	} else if err == nil {
		err = setUpService(ctx, section, w, loaded)
	}
	if errors.Is(err, wizard.ErrCancelled) {
		say("Nothing was changed.")
		return errInterrupted
	}
	return err
}

func setUpService(ctx context.Context, section string, w *wizard.Tools, loaded *config.Loaded) error {
	settings, err := w.Service(ctx, section)
	if err != nil || len(settings) == 0 {
		return err
	}
	saved, err := loaded.SaveTool(ctx, section, settings)
	if err == nil {
		sayWhereSaved(saved)
	}
	return err
}

func sayWhereSaved(saved config.Saved) {
	if say("Saved in %s", saved.File); saved.SecretsFile != "" {
		say("The secrets are in %s, which only you can read.", saved.SecretsFile)
	}
}

func chooseWebBackends(ctx context.Context, in invocation, w *wizard.Tools, loaded *config.Loaded) error {
	setup, err := w.Web(ctx)
	if err != nil {
		return err
	}
	saved, err := loaded.SaveWeb(ctx, setup)
	if err != nil {
		return err
	}
	sayWhereSaved(saved)
	if loaded, err = in.app.Config(in.dir); err != nil {
		return err
	}
	differ := func(used, chosen web.Backend) bool {
		return used.Name != chosen.Name || used.URL != chosen.URL || chosen.Key != "" && used.Key != chosen.Key
	}
	if search, extract := loaded.WebBackends(); differ(search, setup.Search) || differ(extract, setup.Extract) {
		say("But another setting overrides it here. Look for AKVAN_WEB_*, SEARXNG_URL, FIRECRAWL_* and BRAVE_API_KEY in the environment, and at sven show-config.")
	}
	return nil
}
