package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"sven/agent/headless"
	"sven/agent/model"
	"sven/cmd/internal/console"
)

var (
	//go:embed welcome.txt
	welcome string
	//go:embed nokey.txt
	noKey string
)

func runPrompt(ctx context.Context, in invocation) error {
	if in.Bool("login") {
		return login(ctx, in)
	}
	if in.IsSet("team-name") || in.IsSet("teammate-name") {
		return runTeammate(ctx, in)
	}
	typed := strings.TrimSpace(in.words())
	scripted := scriptFlagGiven(in.Command)
	if in.Bool("headless") {
		scripted = "headless"
	}
	switch frontEnd := in.Bool("nvim") || wantsGUI(in); {
	case in.Bool("nvim") && in.Bool("gui"):
		return usageError("--nvim and --gui each pick a front end; give one of them")
	case frontEnd && scripted != "":
		return usageError("--%s is for a headless run, so it cannot go with --nvim or --gui", scripted)
	case frontEnd, typed+scripted == "" && console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stdout):
		return openFrontEnd(ctx, in)
	case attachFlagGiven(in.Command) != "":
		return usageError("--%s is for --nvim or --gui; to give the node a task, run sven node exec", attachFlagGiven(in.Command))
	}

	if err := in.checkForSlip(); err != nil {
		return err
	}
	s, err := awaitInput(ctx, "Waiting for a file that the flags name.", func() (*script, error) { return in.readFiles(typed) })
	if err != nil {
		return err
	}
	ctx, release := headless.WithRunTimeout(ctx, s.RunTimeout) // the wait for standard input counts
	defer release()
	switch err := s.readStdin(ctx); {
	case err != nil:
		return err
	case s.hasTask():
		return s.run(ctx)
	case len(os.Args) == 1 && s.source == "":
		return greet(ctx, in)
	default:
		return s.noTask()
	}
}

// greet is what sven says when it is started with nothing to do.
func greet(ctx context.Context, in invocation) error {
	fmt.Print(welcome)
	err := in.app.CheckKey(in.dir)
	if errors.Is(err, model.ErrCredentials) {
		fmt.Print("\nsven has no model key yet. ", keyAdvice(ctx, in), "\n")
		return nil
	}
	return err
}

func keyAdvice(ctx context.Context, in invocation) string {
	return noKey + "\n" + keylessAdvice(ctx, in)
}

func keylessAdvice(ctx context.Context, in invocation) string {
	return strings.TrimSpace("To try sven offline, with a stand-in that repeats you:\n\n  sven --model mock \"hello\"\n\n" + in.app.LocalOffer(ctx))
}
