package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/urfave/cli/v3"

	"sven/cmd/internal/app"
	"sven/cmd/internal/console"
)

func nodeSessionsCommand() *cli.Command {
	return &cli.Command{
		Name: "sessions", Usage: "list a node's conversations, or print one", ArgsUsage: "[ID]",
		Flags: attachFlags(true, "url"), Action: withApp(showNodeSessions),
	}
}

func showNodeSessions(ctx context.Context, in invocation) error {
	if in.NArg() > 1 {
		return usageError("%s takes one ID at most", in.FullName())
	}
	target, err := in.target()
	if err != nil {
		return err
	}
	if id := in.Args().First(); id != "" {
		text, err := target.Get(ctx, app.SessionsPath+"/"+url.PathEscape(id))
		return cmp.Or(err, printOrQuit(string(text)))
	}
	data, err := target.Get(ctx, app.SessionsPath)
	if err != nil {
		return err
	}
	var list app.SessionList
	if err := json.Unmarshal(data, &list); err != nil {
		return fmt.Errorf("the node's list cannot be read: %w; run the same version of sven on both sides", err)
	}
	var text strings.Builder
	table := newTable(&text)
	fmt.Fprintln(table, "ID\tDATE\tSTATE\tTITLE")
	for _, session := range list.Sessions {
		state := "saved"
		if session.Running {
			state = "working"
		} else if session.Live {
			state = "open"
		}
		fmt.Fprintln(table, console.Safe(strings.Join([]string{session.ID, session.Updated.Local().Format("2006-01-02 15:04"), state, session.Title}, "\t")))
	}
	return cmp.Or(table.Flush(), printOrQuit(text.String()))
}
