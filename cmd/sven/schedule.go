package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"sven/agent/node/scheduler"
	"sven/agent/store"
	"sven/cmd/internal/console"
	"sven/index/pathname"
	"sven/tools"
)

func scheduleCommand() *cli.Command {
	listFlags := func(limit int32) []cli.Flag {
		return []cli.Flag{
			jsonFlag(),
			&cli.Int32Flag{Name: "limit", Aliases: []string{"n"}, Value: limit, Usage: "list at most `N`; 0 lists all", Validator: atLeast(0)},
		}
	}
	change := func(verb, usage string, aliases ...string) *cli.Command {
		return &cli.Command{Name: verb, Aliases: aliases, Usage: usage, ArgsUsage: "JOB...", Action: withApp(changeJobs)}
	}
	return &cli.Command{
		Name:   "schedule",
		Usage:  "have the node run prompts later or regularly",
		Action: withApp(listJobs),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the jobs, the next to run first", Flags: listFlags(0), Action: withApp(listJobs)},
			{
				Name: "create", Usage: `add a job; WHEN is like "every 2h", "30 8 * * mon-fri", "tomorrow 9am" or "in 20m"`, ArgsUsage: "WHEN PROMPT", Action: withApp(createJob),
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "name", Usage: "call the job `NAME`"},
					&cli.StringFlag{Name: "deliver", Aliases: []string{"deliver-to"}, Usage: "send each answer to `CHANNEL:RECIPIENT`, or to owner"},
					&cli.StringFlag{Name: "timezone", Usage: "read WHEN in this `ZONE`, such as Europe/Oslo"},
					&cli.BoolFlag{Name: "isolated", Usage: "run in a new conversation each time, not in the node's main one"},
					&cli.StringFlag{Name: "dir", Usage: "run isolated in this `FOLDER`, not in the node's workspace"},
				},
			},
			change("pause", "keep jobs from running", "disable"), change("resume", "let paused jobs run again", "enable"),
			change("run", "have the node run jobs now"), change("remove", "delete jobs", "delete"),
			{Name: "history", Usage: "list the runs of jobs, webhooks and the heartbeat, newest first", ArgsUsage: "[JOB]", Flags: listFlags(20), Action: withApp(listRuns)},
			formerCommand("tick", "jobs need no tick: `sven node start` runs each on time, and `sven schedule run JOB` runs one now"),
		},
	}
}

func jobBook(in invocation) scheduler.Book {
	return in.app.Jobs(in.dir, warnSafely)
}

// printEntries gives --limit to list, to which -1 is all.
func printEntries[T fmt.Stringer](in invocation, none string, list func(limit int) ([]T, error)) (count int, err error) {
	entries, err := list(cmp.Or(int(in.Int32("limit")), -1))
	if err != nil {
		return 0, err
	}
	if in.Bool("json") {
		return len(entries), printJSON(entries)
	}
	_, err = fmt.Println(console.Safe(scheduler.Lines(entries, none)))
	return len(entries), err
}

func listJobs(_ context.Context, in invocation) error {
	if in.Args().Present() {
		return usageError("%q is not understood; sven schedule takes list, create, pause, resume, run, remove or history", in.Args().First())
	}
	book := jobBook(in)
	count, err := printEntries(in, "There are no jobs. Add one with `sven schedule create WHEN PROMPT`.", book.List)
	if count > 0 && !book.Ring() {
		fmt.Fprintln(os.Stderr, scheduler.NoNode)
	}
	return err
}

func listRuns(_ context.Context, in invocation) error {
	_, err := printEntries(in, "Nothing has run yet.", func(limit int) ([]scheduler.Run, error) {
		return jobBook(in).History(in.words(), limit)
	})
	return err
}

func createJob(_ context.Context, in invocation) (err error) {
	if in.NArg() != 2 {
		return usageError(`sven schedule create takes WHEN and PROMPT, each in quotes: sven schedule create "every 2h" "Check the build"`)
	}
	task := store.Task{Prompt: in.Args().Get(1), DeliverTo: in.String("deliver"), Isolated: in.Bool("isolated") || in.IsSet("dir")}
	if in.IsSet("dir") {
		if task.Dir, err = filepath.Abs(in.String("dir")); err != nil || !pathname.IsDir(task.Dir) {
			return usageError("--dir: there is no folder %s", in.String("dir"))
		}
	}
	scheduler.Bind(&task, cmp.Or(in.mode, tools.ModeAgent), false)
	job, err := scheduler.Draft(in.String("name"), scheduler.Guess(in.Args().First(), in.String("timezone")), task)
	if err != nil {
		return usageError("%w", err)
	}
	return printOutcome(jobBook(in).Add(job))
}

func changeJobs(_ context.Context, in invocation) error {
	if !in.Args().Present() {
		return usageError("sven schedule %s needs the name or id of a job; `sven schedule list` shows them", in.Name)
	}
	book := jobBook(in)
	for _, name := range in.Args().Slice() {
		job, err := book.Find(name)
		if err == nil {
			err = printOutcome(scheduler.ChangeFor(in.Name)(book, job))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
