package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/urfave/cli/v3"

	"sven/agent/headless"
	"sven/agent/workflow"
	"sven/cmd/internal/wizard"
)

func validateCommand() *cli.Command {
	return &cli.Command{
		Name:      "validate",
		Usage:     "sum up workflow files and lint them, without a model",
		ArgsUsage: "[FILE...]",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "file", Aliases: []string{"f"}, Usage: "check this `FILE`; can be repeated"},
			&cli.StringSliceFlag{Name: "var", Usage: "count a variable as given, as `KEY=VALUE`; can be repeated"},
			&cli.BoolFlag{Name: "strict", Usage: "fail on a warning too"},
		},
		Action: withApp(validate),
	}
}

func validate(_ context.Context, in invocation) error {
	paths := slices.Concat(in.StringSlice("file"), in.Args().Slice())
	if len(paths) == 0 {
		return usageError("name a workflow to check: sven validate -f FILE")
	}
	given := in.givenVariables()
	failed := false
	for _, path := range paths {
		data, err := workflow.ReadFile(path)
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: error: cannot be read (%v); name a workflow's Markdown file\n", path, errors.Unwrap(err))
			failed = true
			continue
		}
		w, err := workflow.Parse(path, data)
		if err == nil { // otherwise Lint says why
			if len(paths) > 1 {
				fmt.Printf("==> %s <==\n", path)
			}
			printWorkflow(w)
		}
		problems, err := in.app.LintWorkflow(in.dir, w, given)
		for _, problem := range problems {
			fmt.Fprintf(os.Stderr, "%s:%d: %s: %s\n", path, problem.Line, problem.Severity, wizard.Printable(problem.Message))
			failed = failed || problem.Severity != workflow.Warning || in.Bool("strict")
		}
		if err != nil {
			return usageError("%w", err)
		}
	}
	if failed {
		return exitError{code: headless.ExitUsage}
	}
	return nil
}

func printWorkflow(w *workflow.Workflow) {
	line := func(format string, args ...any) { fmt.Println(wizard.Printable(fmt.Sprintf(format, args...))) }
	if w.Title != "" {
		line("Title: %s", w.Title)
	}
	if w.HasFrontmatter {
		line("Frontmatter: OK")
	} else {
		line("Frontmatter: (none)")
	}
	for _, setting := range settingsSet("%s: %s", "mode", string(w.Mode), "model", w.Model,
		"step_timeout_secs", wholeSeconds(w.StepTimeout), "run_timeout_secs", wholeSeconds(w.RunTimeout)) {
		line("  %s", setting)
	}
	for _, mode := range slices.Sorted(maps.Keys(w.Models)) {
		line("  models.%s: %s", mode, w.Models[mode])
	}
	for _, name := range slices.Sorted(maps.Keys(w.Vars)) {
		line("  vars.%s: %q", name, w.Vars[name])
	}
	if w.Preamble != "" {
		line("Preamble: %d chars (added to the system prompt)", utf8.RuneCountInString(w.Preamble))
	}
	line("Steps: %d", len(w.Steps))
	for _, step := range w.Steps {
		settings := settingsSet(" %s=%s", "mode", string(step.Mode), "provider", step.Provider, "model", step.Model,
			"timeout", wholeSeconds(step.Timeout), "cache_key", step.CacheKey)
		line("  Step %d/%d: %q%s", step.Number, len(w.Steps), cmp.Or(step.Label, "(no label)"), strings.Join(settings, ""))
	}
}

// settingsSet formats each pair of a key and a value, unless the value is empty.
func settingsSet(format string, pairs ...string) (set []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			set = append(set, fmt.Sprintf(format, pair[0], pair[1]))
		}
	}
	return set
}

func wholeSeconds(limit *time.Duration) string {
	if limit == nil {
		return ""
	}
	return fmt.Sprint(int64(limit.Seconds()))
}

func (in invocation) givenVariables() map[string]string {
	given, malformed := workflow.ParseVars(in.StringSlice("var"))
	for _, pair := range malformed {
		warnf("--var %q is skipped: write it as KEY=VALUE.", pair)
	}
	return given
}
