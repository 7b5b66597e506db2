package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"sven/agent"
	"sven/agent/headless"
	"sven/agent/model"
	"sven/cmd/internal/chat"
	"sven/cmd/internal/console"
)

// runFlags are those of every command that makes headless runs.
func runFlags(format headless.Format) []cli.Flag {
	count := func(name, usage string) cli.Flag {
		return &cli.Int32Flag{Name: name, Usage: usage + "; 0 is no limit", HideDefault: true, Local: true, Validator: atLeast(0)}
	}
	return []cli.Flag{
		&cli.StringFlag{Name: "output-format", Value: string(format), Usage: "print as `FORMAT`: conversation, json, compact or jsonl", Local: true},
		fileFlag("output-schema", "print only the final answer, as JSON that matches the JSON Schema in `FILE`"),
		fileFlag("system-prompt-file", "replace sven's own system prompt with the text of `FILE`"),
		&cli.StringFlag{Name: "append-system-prompt", Usage: "add `TEXT` to the system prompt", Local: true},
		&cli.UintFlag{Name: "max-tokens", Usage: "stop once `N` tokens, in and out, are used; 0 is no limit", HideDefault: true, Local: true},
		count("step-timeout", "stop when a step has taken `SECONDS`"),
		count("run-timeout", "stop when the run has taken `SECONDS`"),
	}
}

// fileFlag refuses an empty path, which is mostly a variable that a script has not set, and a second one, which would oust the first.
func fileFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Name: name, Aliases: aliases, Usage: usage, Local: true, TakesFile: true, OnlyOnce: true, Validator: func(path string) error {
		switch path {
		case "":
			return errors.New("the path is empty")
		case "-":
			return errors.New("name a file, or /dev/stdin or /dev/stdout")
		default:
			return nil
		}
	}}
}

// runSettings reads runFlags. The caller adds the Prompt.
func (in invocation) runSettings() (settings headless.Settings, err error) {
	loaded, err := in.config()
	if err != nil {
		return settings, err
	}
	settings = headless.Settings{
		Options: agent.Options{Dir: in.dir, Mode: in.mode, Tally: &agent.Tally{MaxTokens: int(in.Uint("max-tokens"))}},
		Model:   cmp.Or(in.app.ModelFlag(), os.Getenv("SVEN_MODEL")),
		Stdout:  modelOutput(), Stderr: os.Stderr, Verbose: in.Bool("verbose"), Approve: chat.Approver(loaded.Tools.ApprovalTimeoutSecs), Ask: chat.Ask,
		StepTimeout: in.timeout("step-timeout", time.Duration(loaded.Agent.MaxStepTimeoutSecs)*time.Second),
		RunTimeout:  in.timeout("run-timeout", time.Duration(loaded.Agent.MaxRunTimeoutSecs)*time.Second),
	}
	if settings.Format, err = headless.ParseFormat(in.String("output-format")); err != nil {
		return settings, usageError("--output-format: %w", err)
	}
	if settings.Options.Prompt, err = in.systemPrompt(); err != nil {
		return settings, err
	}
	settings.Schema, err = in.outputSchema(settings.Format)
	return settings, err
}

// watcher is nil unless a person reads all of the run, and has asked for no other form. A CI service may give its log a terminal.
func (in invocation) watcher() headless.Watcher {
	if !console.IsTerminal(os.Stdout, os.Stderr) || os.Getenv("TERM") == "dumb" || os.Getenv("CI") != "" ||
		slices.ContainsFunc([]string{"headless", "verbose", "output-format", "output-schema"}, in.IsSet) {
		return nil
	}
	return chat.Watch()
}

func (in invocation) timeout(flag string, otherwise time.Duration) time.Duration {
	if in.IsSet(flag) {
		return time.Duration(in.Int32(flag)) * time.Second
	}
	return otherwise
}

func (in invocation) systemPrompt() (prompt agent.ClientPrompt, err error) {
	prompt.Text = strings.TrimSpace(in.String("append-system-prompt"))
	if path := in.String("system-prompt-file"); path != "" {
		if prompt.Base, err = readText(path, maxInput); err != nil {
			return prompt, usageError("--system-prompt-file: %w", err)
		}
		if prompt.Base = strings.TrimSpace(strings.ReplaceAll(prompt.Base, "\r\n", "\n")); prompt.Base == "" {
			return prompt, usageError("--system-prompt-file: %s is empty", path)
		}
	}
	return prompt, nil
}

func (in invocation) outputSchema(format headless.Format) (*headless.Schema, error) {
	path := in.String("output-schema")
	if path == "" {
		return nil, nil
	}
	if in.IsSet("output-format") && format != headless.Compact {
		return nil, usageError("--output-schema prints only the answer, so it cannot go with --output-format %s; --output-jsonl saves the rest", format)
	}
	text, err := readText(path, maxInput)
	if err != nil {
		return nil, usageError("--output-schema: %w", err)
	}
	schema, err := headless.ParseSchema(text)
	if err != nil {
		return nil, usageError("--output-schema %s: %w", path, err)
	}
	return schema, nil
}

// exitFor returns nil for a run that went well, and otherwise an exitError.
func (in invocation) exitFor(ctx context.Context, result headless.Result) error {
	if _, isSetup := errors.AsType[*agent.SetupError](result.Err); isSetup && errors.Is(result.Err, model.ErrCredentials) {
		result.Err = fmt.Errorf("%w\n\n%s", result.Err, keylessAdvice(ctx, in))
	} else if isSetup {
		result.Code = headless.ExitUsage
	}
	if result.Code == 0 {
		return nil
	}
	return exitError{result.Code, result.Err}
}
