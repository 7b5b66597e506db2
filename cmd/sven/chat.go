package main

import (
	"context"
	"errors"
	"syscall"

	"github.com/urfave/cli/v3"

	"sven/agent"
	"sven/agent/store"
	"sven/cmd/internal/chat"
	"sven/tools"
)

func chatCommand() *cli.Command {
	return &cli.Command{Name: "chat", Usage: "chat in this terminal, without Neovim", ArgsUsage: "[PROMPT]", Action: withPrompt(runChat)}
}

func runChat(ctx context.Context, in invocation) error {
	if first := in.Args().First(); in.NArg() <= 2 && first != "" && chatsCommand().Command(first) != nil {
		return usageError("did you mean `sven chats %s`? Otherwise, put a whole message in quotes", first)
	}
	options := chat.Options{Dir: in.dir, Mode: in.mode, First: in.words()}
	saved, err := in.resumedOrPicked(ctx)
	if err != nil {
		return err
	} else if saved != nil {
		options.Resume = saved.ID
	}
	for {
		switch err := chat.Run(ctx, in.app, options); {
		case errors.Is(err, chat.ErrLogin):
			if err := login(ctx, in); ctx.Err() != nil {
				return err
			} else if failure, ok := errors.AsType[exitError](err); err != nil && (!ok || failure.cause != nil) {
				say("%v", err)
			}
			say("")
			options.Resume, options.First = "", ""
		case errors.Is(err, context.Canceled):
			return errInterrupted
		case errors.Is(err, chat.ErrUnanswered), errors.Is(err, syscall.EPIPE):
			return errFailed
		case errors.Is(err, agent.ErrBadValue):
			return usageError("%w", err)
		default:
			return err
		}
	}
}

// resumedOrPicked is resumed, but for a bare --resume it asks the user.
func (in invocation) resumedOrPicked(ctx context.Context) (*store.Conversation, error) {
	if !in.IsSet("resume") || in.String("resume") != "" {
		return in.resumed()
	}
	switch picked, err := chat.Pick(ctx, in.app.Saved(), in.dir); {
	case errors.Is(err, tools.ErrNobodyToAsk):
		return nil, usageError("--resume needs an ID here, since there is no terminal to pick a chat on")
	case errors.Is(err, tools.ErrDeclined), ctx.Err() != nil:
		return nil, errInterrupted
	case err != nil:
		return nil, usageError("--resume: %w", err)
	default:
		return &picked, nil
	}
}
