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

	"sven/agent/provider"
	"sven/cmd/internal/config"
	"sven/cmd/internal/wizard"
)

const refreshLimit = time.Minute

func listProvidersCommand() *cli.Command {
	return &cli.Command{
		Name:   "list-providers",
		Usage:  "list the providers and which have a key; -v adds their details",
		Flags:  []cli.Flag{jsonFlag()},
		Action: withConfig(listProviders),
	}
}

func listModelsCommand() *cli.Command {
	return &cli.Command{
		Name:  "list-models",
		Usage: "list models with their sizes and prices",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "provider", Aliases: []string{"p"}, Usage: "list only the models of this `PROVIDER`"},
			&cli.BoolFlag{Name: "refresh", Usage: "ask the provider, by default the one in use, what it offers now"},
			jsonFlag(),
		},
		Action: withConfig(listModels),
	}
}

func listProviders(_ context.Context, in invocation, loaded *config.Loaded) error {
	if in.Args().Present() {
		return usageError("sven list-providers takes no argument")
	}
	providers := in.app.Providers(loaded)
	if in.Bool("json") {
		return printJSON(providers)
	}
	rows := [][]string{{"  ID", "NAME", "KEY", "DIALECT", "DEFAULT MODEL", "ADDRESS"}}
	for _, p := range providers {
		mark, key := "  ", "not needed"
		if p.Current {
			mark = "* "
		}
		if p.HasKey {
			key = "yes: " + p.KeySource
		} else if p.NeedsKey {
			key = strings.TrimSuffix("no:  "+p.KeyEnv, ":  ")
		}
		rows = append(rows, []string{mark + p.ID, p.Name, key, p.Dialect, cmp.Or(p.DefaultModel, "-"), cmp.Or(p.BaseURL, "-")})
	}
	if !in.Bool("verbose") {
		for i := range rows {
			rows[i] = rows[i][:3]
		}
	}
	return printColumns(rows)
}

func listModels(ctx context.Context, in invocation, loaded *config.Loaded) error {
	if in.Args().Present() {
		return usageError("sven list-models takes no argument; name a provider with -p")
	}
	listings, err := findModels(ctx, in, loaded)
	if err != nil {
		return err
	}
	if in.Bool("json") {
		return printJSON(listings)
	}
	rows := [][]string{{"CONTEXT", "$/M IN", "$/M OUT", "MODEL"}}
	for _, l := range listings {
		row := []string{"-", "-", "-", l.Provider + "/" + l.ID}
		if l.Window > 0 {
			row[0] = wizard.Tokens(l.Window)
		}
		if l.Priced {
			row[1], row[2] = fmt.Sprintf("%.2f", l.InputPrice), fmt.Sprintf("%.2f", l.OutputPrice)
		}
		rows = append(rows, row)
	}
	return printColumns(rows)
}

// findModels gives each model the provider that --model takes for it.
func findModels(ctx context.Context, in invocation, loaded *config.Loaded) (listings []provider.Listing, err error) {
	id := in.String("provider")
	if id == "" && !in.Bool("refresh") {
		for _, id := range loaded.ProviderIDs() {
			listings = append(listings, configuredModels(loaded, id)...)
			listings = append(listings, provider.Catalogue(id)...)
		}
		return listings, nil
	}
	ids := loaded.ProviderIDs()
	if id != "" && !slices.Contains(ids, id) && !slices.Contains(ids, strings.ToLower(id)) {
		return nil, usageError("the provider %q is unknown; see sven list-providers", id)
	}
	chosen, err := loaded.Choose(cmp.Or(id, in.app.ModelFlag()), os.Getenv)
	if err != nil {
		return nil, usageError("%w", err)
	}
	if !in.Bool("refresh") {
		if listings = configuredModels(loaded, chosen.Via); listings == nil && (!chosen.OwnServer() || chosen.Provider == "azure") {
			listings = provider.Catalogue(chosen.Provider)
		}
	}
	if listings == nil {
		ctx, cancel := context.WithTimeout(ctx, refreshLimit)
		defer cancel()
		if listings, err = provider.ListModels(ctx, in.app.ModelSettings(chosen)); err != nil {
			return nil, fmt.Errorf("asking %s for its models: %w", chosen.Via, err)
		}
	}
	for i := range listings {
		listings[i].Provider = chosen.Via
	}
	return listings, nil
}

func configuredModels(loaded *config.Loaded, id string) (listings []provider.Listing) {
	alias := loaded.Providers[id]
	for _, name := range slices.Sorted(maps.Keys(alias.Models)) {
		listings = append(listings, provider.Listing{Provider: id, ID: name, Window: cmp.Or(alias.Models[name].MaxTokens, alias.MaxTokens)})
	}
	return listings
}
