package main

import (
	"context"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/acp/remote"
	"sven/cmd/internal/chat"
)

func nodeExecCommand() *cli.Command {
	return &cli.Command{
		Name: "exec", Usage: "have the node do a task, and print its answer", ArgsUsage: "TASK",
		Flags: attachFlags(true, "url"), Action: withApp(execOnNode),
	}
}

func execOnNode(ctx context.Context, in invocation) error {
	piped, err := readPiped(ctx)
	if err != nil {
		return err
	}
	task := strings.TrimSpace(in.words() + "\n\n" + piped)
	if task == "" {
		return usageError(`there is no task; give one, as in sven node exec "what is due today?"`)
	}
	loaded, err := in.config()
	if err != nil {
		return err
	}
	link, err := in.dial(ctx, remote.Hello{Door: remote.Task})
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	terminal := remote.Terminal{Stdout: modelOutput(), Stderr: os.Stderr, Approve: chat.Approver(loaded.Tools.ApprovalTimeoutSecs), Ask: chat.Ask}
	return in.exitFor(ctx, terminal.Run(ctx, link, task))
}
