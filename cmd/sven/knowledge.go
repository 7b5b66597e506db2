package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"sven/agent/knowledge"
	"sven/cmd/internal/config"
)

func knowledgeCommand() *cli.Command {
	return &cli.Command{
		Name:   "knowledge",
		Usage:  "list the project's knowledge documents, or check them for drift",
		Action: withKnowledge(listKnowledge),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the documents in .sven/knowledge", Action: withKnowledge(listKnowledge)},
			{Name: "check", Usage: "exit with 1 if a document is out of date or has a fault", Action: withKnowledge(checkKnowledge)},
		},
	}
}

func withKnowledge(action func(context.Context, knowledge.Folder) error) cli.ActionFunc {
	return withoutArguments(func(ctx context.Context, in invocation) error {
		return action(ctx, in.app.Knowledge(config.ProjectRoot(in.dir)))
	})
}

func listKnowledge(ctx context.Context, folder knowledge.Folder) error {
	_, err := fmt.Println(folder.Overview(ctx))
	return err
}

func checkKnowledge(ctx context.Context, folder knowledge.Folder) error {
	documents, problems := folder.List()
	for _, problem := range problems {
		fmt.Println(problem)
	}
	drifts, err := folder.Check(ctx, documents)
	failed := len(problems) > 0
	for _, d := range documents {
		if drift := drifts[d.Name]; len(drift.Changed) > 0 {
			fmt.Println(d.Stale(drift), knowledge.Remedy)
			failed = true
		} else if drift.Shallow {
			err = errors.New("this clone is too shallow to show all changes since " + d.Updated + "; run `git fetch --unshallow`, or check out with fetch-depth: 0")
		}
	}
	switch {
	case err != nil:
		return err
	case failed:
		return errFailed
	case len(documents) == 0:
		fmt.Println(knowledge.None)
	default:
		fmt.Printf("No drift. Checked %d of %d documents: those with `files` and `updated`.\n", len(drifts), len(documents))
	}
	return nil
}
