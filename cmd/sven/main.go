// Command sven is an AI agent for editors and scripts.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent/headless"
	"sven/cmd/internal/app"
	"sven/cmd/internal/launch"
	"sven/tools/sandbox"
)

func main() {
	time.AfterFunc(3*time.Millisecond, launch.StartCollecting) // once a door has answered
	sandbox.Helper()
	paceCollector(100)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends sven at once
	// A closed pipe becomes a write error, so that children are still ended. Ignoring the signal would pass to them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	command := root()
	args := shieldPrompt(command, allowBareResume(asFlag(command, os.Args)))
	if len(args) > 1 && command.Command(args[1]) != nil {
		command.Commands = []*cli.Command{command.Command(args[1])} // Run would first set up every other
	}
	err := command.Run(ctx, args)
	if err == nil {
		return
	}
	failure, ok := errors.AsType[exitError](err)
	if !ok {
		failure = exitError{headless.ExitError, err}
	}
	if failure.cause != nil {
		fmt.Fprintln(os.Stderr, "[sven:error]", failure.cause)
	}
	os.Exit(failure.code)
}

// exitError ends sven with a code, and with a message if it has a cause.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// These two end a command that has said all there is to say.
var (
	errFailed      error = exitError{code: headless.ExitError}
	errInterrupted error = exitError{code: headless.ExitInterrupted}
)

func usageError(format string, args ...any) error {
	return exitError{headless.ExitUsage, fmt.Errorf(format, args...)}
}

func atLeast(least int32) func(int32) error {
	return func(value int32) error {
		if value < least {
			return fmt.Errorf("it must be %d or more", least)
		}
		return nil
	}
}

func root() *cli.Command {
	cli.VersionFlag = &cli.BoolFlag{Name: "version", Usage: "print the version", Local: true} // -v is taken
	root := &cli.Command{
		Name:      "sven",
		Usage:     "an AI agent for your editor and your scripts",
		ArgsUsage: "[PROMPT]",
		Version:   app.Build(),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "model", Aliases: []string{"M"}, Usage: "the model, as `PROVIDER/NAME`; mock needs no key"},
			&cli.StringFlag{Name: "mode", Aliases: []string{"m"}, Usage: "start in this `MODE`: agent, plan or research; the last two change nothing"},
			&cli.StringFlag{Name: "config", Aliases: []string{"c"}, Usage: "read this `FILE` after all other configuration"},
			&cli.StringSliceFlag{Name: "allow", Usage: "allow a `PATTERN` without asking; can be repeated"},
			&cli.BoolFlag{Name: "yolo", Usage: "switch approvals and the sandbox off"},
			&cli.BoolFlag{Name: "trust", Usage: "trust the project's own settings, for this run only"},
			&cli.Int32Flag{Name: "max-iterations", Usage: "ask the model at most `N` times in a turn", HideDefault: true, Validator: atLeast(1)},
			&cli.StringFlag{Name: "resume", Usage: "go on with the chat whose `ID` starts so; alone, pick one from a list"},
			&cli.BoolFlag{Name: "nvim", Usage: "open the chat in Neovim", Local: true},
			&cli.BoolFlag{Name: "gui", Aliases: []string{"g"}, Usage: "open the chat in a Neovim GUI", Local: true},
			&cli.BoolFlag{Name: "login", Usage: "the same as sven model, for editors", Hidden: true},
			&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "log in detail to standard error; -vv adds prompts and results"},
			&cli.BoolFlag{Name: "headless", Aliases: []string{"H"}, Usage: "run without a chat, as sven does whenever it is given a prompt or a file", Local: true},
		}, attachFlags(true), runFlags(headless.Conversation), scriptFlags(), teammateFlags()),
		Before: refuseIgnoredFlags,
		Action: withPrompt(runPrompt),
		Commands: []*cli.Command{
			chatCommand(), reviewCommand(), editorsCommand(), acpCommand(), mcpCommand(), lspCommand(), nvimCommand(), oauthCallbackCommand(),
			validateCommand(), mapCommand(), teeCommand(), reduceCommand(), chatsCommand(), logsCommand(), completionsCommand(),
			scheduleCommand(), memoryCommand(), skillsCommand(), knowledgeCommand(), importCommand(), toolsCommand(),
			nodeCommand(),
			peerCommand(), gatewayCommand(), teamCommand(),
			modelCommand(), listProvidersCommand(), listModelsCommand(), usageCommand(),
			permissionsCommand(), trustCommand(), showConfigCommand(), indexCommand(), toolCommand(),
			doctorCommand(), uninstallCommand(), settingsCommand(),
		},
		ExitErrHandler: func(context.Context, *cli.Command, error) {}, // main exits
	}
	_ = root.Walk(func(command *cli.Command) error { // which returns only what this does
		command.DisableSliceFlagSeparator = true // a pattern may hold commas
		command.UseShortOptionHandling = true    // -vv
		command.HideHelpCommand = true           // "sven help me with this" is a prompt
		if command.OnUsageError == nil {
			command.OnUsageError = explainUsage
		}
		return nil
	})
	return root
}
