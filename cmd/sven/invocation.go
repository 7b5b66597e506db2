package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/app"
	"sven/cmd/internal/config"
	"sven/tools"
)

// invocation is what every command starts from.
type invocation struct {
	*cli.Command
	app  *app.App
	dir  string
	mode tools.Mode
}

func withApp(action func(context.Context, invocation) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) (err error) {
		if err := refuseUnreadFlags(command); err != nil {
			return err
		}
		in := invocation{Command: command}
		if name := command.String("mode"); name != "" {
			if in.mode, err = tools.ParseMode(name); err != nil {
				return usageError("--mode: %w", err)
			}
		}
		if in.dir, err = os.Getwd(); err != nil {
			return fmt.Errorf("cannot find the working directory: %w", err)
		}
		flags := app.Flags{
			Config: command.String("config"), Model: command.String("model"), Allow: command.StringSlice("allow"),
			Yolo: command.Bool("yolo"), Trust: command.Bool("trust"), MaxIterations: int(command.Int32("max-iterations")),
		}
		if isNodeCommand(command) {
			flags.Config, flags.NodeConfig = "", flags.Config
		}
		if provider := command.String("provider"); provider != "" {
			flags.Model = strings.TrimSuffix(provider+"/"+flags.Model, "/")
		}
		if in.app, err = app.New(flags); err != nil {
			return usageError("%w", err)
		}
		defer startLogging(in)()
		defer in.app.Close()
		return action(ctx, in)
	}
}

func withoutArguments(action func(context.Context, invocation) error) cli.ActionFunc {
	return withApp(func(ctx context.Context, in invocation) error {
		if in.Args().Present() {
			return in.unexpectedArgument()
		}
		return action(ctx, in)
	})
}

// withPrompt is withApp for a command whose arguments are the words of a prompt.
func withPrompt(action func(context.Context, invocation) error) cli.ActionFunc {
	return withApp(func(ctx context.Context, in invocation) error {
		if err := in.checkPromptIsWhole(); err != nil {
			return err
		}
		return action(ctx, in)
	})
}

// withConfig is withApp for a command that works on the configuration of the working directory.
func withConfig(action func(context.Context, invocation, *config.Loaded) error) cli.ActionFunc {
	return withApp(func(ctx context.Context, in invocation) error {
		loaded, err := in.config()
		if err != nil {
			return err
		}
		warnEach(loaded.Warnings)
		return action(ctx, in, loaded)
	})
}

// listCommands is the action of a command that only holds others.
func listCommands(_ context.Context, command *cli.Command) error {
	if command.Args().Present() {
		return usageError("%s has no command %q; see %[1]s --help", command.FullName(), command.Args().First())
	}
	return cli.ShowSubcommandHelp(command)
}

func (in invocation) words() string { return strings.Join(in.Args().Slice(), " ") }

func (in invocation) unexpectedArgument() error {
	return usageError("unexpected argument %q; see %s --help", in.Args().First(), in.FullName())
}

// config takes a fault in the configuration for one of usage.
func (in invocation) config() (*config.Loaded, error) {
	loaded, err := in.app.Config(in.dir)
	if err != nil {
		return nil, usageError("%w", err)
	}
	return loaded, nil
}

func warnOfSkipped(loaded *config.Loaded) {
	if loaded.Untrusted() {
		warn(app.SkippedNotice(loaded.Trust))
	}
}
