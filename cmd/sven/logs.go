package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/console"
	"sven/cmd/internal/logs"
)

// startLogging opens nothing and loads no configuration: the first records do.
func startLogging(in invocation) (stop func()) {
	return logs.Start(in.app.LogDir(), in.Count("verbose"), os.Stderr, func() logs.Settings { return in.app.LogSettings(in.dir) }).Flush
}

func logsCommand() *cli.Command {
	return &cli.Command{
		Name: "logs", Usage: "show the end of sven's log", ArgsUsage: "[agent|errors|gateway|list] [CHANNEL]", Action: withApp(showLogs),
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "lines", Aliases: []string{"n"}, Value: 50, Usage: "show the last `N` lines that match"},
			&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "go on to show new lines, until Ctrl-C"},
			&cli.StringFlag{Name: "level", Usage: "show this `LEVEL` and above: trace, debug, info, warning or error"},
			&cli.StringFlag{Name: "session", Usage: "show the chat whose `ID` holds this text"},
			&cli.StringFlag{Name: "since", Usage: "go back no more than this `AGE`, such as 30m, 1h or 2d"},
			&cli.StringFlag{Name: "component", Usage: "show this `PART` of sven, such as agent, model, tools or mcp"},
		},
	}
}

func showLogs(ctx context.Context, in invocation) error {
	dir, name := in.app.LogDir(), cmp.Or(strings.ToLower(in.words()), logs.Agent)
	if name == "list" {
		return listLogs(dir)
	}
	channel := ""
	if named, ok := strings.CutPrefix(name, logs.Gateway+" "); ok {
		name, channel = logs.Gateway, named
	}
	if name != logs.Agent && name != logs.Errors && name != logs.Gateway {
		return usageError("there is no log %q; use agent, errors, gateway or list", name)
	}
	if in.Int("lines") < 0 {
		return usageError("--lines takes a number from 0 up")
	}
	filter, err := logFilter(in)
	if err != nil {
		return err
	}
	filter.Channel = channel
	reader := logs.Reader{Dir: dir, Name: name, Filter: filter}
	defer reader.Close()
	lines, err := reader.Tail(in.Int("lines"))
	if err != nil {
		return err
	}
	show := func(lines []string) error { return printOrQuit(console.Lines(lines...)) }
	if err := show(lines); err != nil {
		return err
	}
	if in.Bool("follow") {
		return reader.Follow(ctx, show)
	}
	if len(lines) == 0 {
		fmt.Fprintf(os.Stderr, "No lines to show from %s/%s.log.\n", dir, name)
	}
	return nil
}

func logFilter(in invocation) (logs.Filter, error) {
	filter := logs.Filter{Session: in.String("session"), Component: in.String("component")}
	if name := in.String("level"); name != "" {
		level, ok := logs.ParseLevel(name)
		if filter.Level = &level; !ok {
			return filter, usageError("--level takes trace, debug, info, warning or error, not %q", name)
		}
	}
	if text := strings.ToLower(strings.ReplaceAll(in.String("since"), " ", "")); text != "" {
		age, err := time.ParseDuration(text)
		if number, inDays := strings.CutSuffix(text, "d"); inDays {
			var days uint64
			days, err = strconv.ParseUint(number, 10, 16)
			age = time.Duration(days) * 24 * time.Hour
		}
		if filter.Since = time.Now().Add(-age); err != nil || age < 0 {
			return filter, usageError("--since takes an age such as 30m, 1h or 2d, not %q", in.String("since"))
		}
	}
	return filter, nil
}

func listLogs(dir string) error {
	files, err := logs.Files(dir)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		fmt.Fprintf(os.Stderr, "No logs in %s yet.\n", dir)
		return nil
	}
	table := newTable(os.Stdout)
	fmt.Fprintln(table, "FILE\tBYTES\tCHANGED")
	for _, file := range files {
		fmt.Fprintf(table, "%s/%s\t%d\t%s\n", dir, file.Name(), file.Size(), file.ModTime().Format("2006-01-02 15:04"))
	}
	return table.Flush()
}
