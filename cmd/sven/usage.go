package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/store"
)

func usageCommand() *cli.Command {
	return &cli.Command{
		Name:  "usage",
		Usage: "sum the tokens and dollars spent, by day, model and project",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "days", Value: 30, Usage: "go back `N` days, today included"},
			&cli.StringSliceFlag{Name: "by", Value: []string{"day", "model", "project"}, Usage: "sum by `HEADING`: day, model, project, purpose or conversation"},
			jsonFlag(),
		},
		Action: withApp(showUsage),
	}
}

func showUsage(_ context.Context, in invocation) error {
	days := in.Int("days")
	if days < 1 || days > 36500 || in.Args().Present() {
		return usageError("sven usage takes no argument, and --days from 1 to 36500")
	}
	report := struct {
		Since string                        `json:"since"`
		Total store.Spend                   `json:"total"`
		By    map[store.Heading][]store.Sum `json:"by"`
	}{Since: store.Day(time.Now().AddDate(0, 0, 1-days)), By: map[store.Heading][]store.Sum{}}

	table := newTable(os.Stdout)
	for _, name := range in.StringSlice("by") {
		heading := store.Heading(strings.ToLower(name))
		if !slices.Contains([]store.Heading{store.ByDay, store.ByModel, store.ByProject, store.ByPurpose, store.ByConversation}, heading) {
			return usageError("--by takes day, model, project, purpose or conversation, not %q", name)
		}
		sums, err := in.app.Engine.Store.Sums(heading, report.Since)
		if err != nil {
			return err
		}
		report.By[heading], report.Total = sums, store.Spend{}
		for _, sum := range sums {
			report.Total = report.Total.Plus(sum.Spend)
		}
	}
	if in.Bool("json") {
		return printJSON(report)
	}
	for _, name := range in.StringSlice("by") {
		if sums := report.By[store.Heading(strings.ToLower(name))]; len(sums) > 0 {
			fmt.Fprintf(table, "%s\tREQUESTS\tINPUT\tCACHED\tOUTPUT\tCOST\n", strings.ToUpper(name))
			for _, sum := range sums {
				fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%s\n", sum.Name, sum.Requests, sum.Input, sum.CacheRead, sum.Output, sum.Dollars())
			}
			fmt.Fprintln(table)
		}
	}
	fmt.Fprintf(table, "Since %s: %s.\n", report.Since, report.Total)
	return table.Flush()
}
