package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/agent"
	"sven/agent/findings"
	"sven/agent/headless"
	"sven/agent/model"
	"sven/agent/review"
	"sven/cmd/internal/app"
	"sven/cmd/internal/console"
	"sven/tools"
	"sven/tools/neat"
	"sven/tools/permission"
)

// exitFindings tells a review that found something from one that failed.
const exitFindings = 5

func reviewCommand() *cli.Command {
	return &cli.Command{
		Name:      "review",
		Usage:     "review the uncommitted changes, those since REF, or a range",
		ArgsUsage: "[REF | A..B]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "text", Usage: "print the findings in this `FORMAT`: text, sarif or github"},
			&cli.StringFlag{Name: "fail-on", Value: "error", Usage: "exit with 5 on a finding of this `SEVERITY` or a graver one: error, warning, info, hint or never"},
			&cli.StringSliceFlag{Name: "path", Usage: "review only what this git `PATHSPEC` matches; can be repeated"},
		},
		Action: withApp(runReview),
	}
}

func runReview(ctx context.Context, in invocation) error {
	format, failOn := strings.ToLower(in.String("format")), strings.ToLower(in.String("fail-on"))
	failing := findings.Severities()[:slices.Index(findings.Severities(), failOn)+1]
	switch {
	case in.NArg() > 1:
		return usageError("sven review takes one branch, commit or range; to give a task in words, put it in quotes")
	case format != "text" && format != "sarif" && format != "github":
		return usageError("--format must be text, sarif or github, not %q", format)
	case len(failing) == 0 && failOn != "never":
		return usageError("--fail-on must be error, warning, info, hint or never, not %q", failOn)
	}
	kit, err := equip(in, in.app.EquipLightly)
	if err != nil {
		return err
	}
	defer kit.Close()
	diff, err := review.ReadDiff(ctx, kit.Gate.Workspace, in.Args().First(), in.StringSlice("path"))
	if ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return usageError("%w", err)
	}
	for _, skipped := range diff.Skipped {
		reviewLog("warn", "Not reviewed: "+skipped+".")
	}
	reviewer := review.Reviewer{
		Engine: in.app.Engine, Options: agent.Options{Dir: in.dir, Editor: diff.Editor, Unattended: true},
		Client: &reviewWatcher{warned: map[string]bool{}}, Workspace: kit.Gate.Workspace,
	}
	report, err := reviewer.Review(ctx, diff.Subject, func(part, parts int) {
		if parts == 1 {
			reviewLog("info", "Reviewing "+diff.Name+".")
		} else {
			reviewLog("info", fmt.Sprintf("Reviewing %s, part %d of %d.", diff.Name, part, parts))
		}
	})
	output := report.Text(permission.Resolve(in.dir))
	switch format {
	case "sarif":
		output = report.SARIF(diff.Top, app.Version(), err == nil)
	case "github":
		output = report.GitHub(diff.Top)
	}
	if _, err := os.Stdout.WriteString(output); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	switch {
	case err != nil:
		return reviewFailure(ctx, in, err)
	case len(diff.Excerpts) == 0:
		reviewLog("info", "There is nothing to review in "+diff.Name+". For a branch's commits, name its base, as in: sven review main")
	default:
		reviewLog("info", "Done: "+report.Tally()+".")
	}
	if slices.ContainsFunc(report.Findings, func(f findings.Placed) bool { return slices.Contains(failing, f.Severity) }) {
		return exitError{code: exitFindings}
	}
	return nil
}

func reviewFailure(ctx context.Context, in invocation, err error) error {
	_, isSetup := errors.AsType[*agent.SetupError](err)
	unfinished := fmt.Errorf("the review is not complete: %w", err)
	switch {
	case errors.Is(err, context.Canceled):
		return exitError{headless.ExitInterrupted, errors.New("the review was interrupted; the findings so far are saved")}
	case isSetup && errors.Is(err, model.ErrCredentials):
		return fmt.Errorf("%w\n\n%s", err, keyAdvice(ctx, in))
	case isSetup:
		return usageError("%w", err)
	case errors.Is(err, review.Unfinished(agent.OverBudget)):
		return exitError{headless.ExitOverBudget, unfinished}
	default:
		return unfinished
	}
}

// reviewLog keeps to one line, since a CI runner takes commands from the start of any.
func reviewLog(tag, text string) {
	fmt.Fprintf(os.Stderr, "[sven:%s] %s\n", tag, neat.Line(text))
}

// reviewWatcher is the agent.Client of sven review.
type reviewWatcher struct{ warned map[string]bool }

func (w *reviewWatcher) Emit(event agent.Event) {
	switch event := event.(type) {
	case agent.Called:
		if console.IsTerminal(os.Stderr) {
			reviewLog("tool", event.View.Title)
		}
	case agent.Notice:
		if !w.warned[event.Text] { // each part would say it again
			w.warned[event.Text] = true
			reviewLog("warn", event.Text)
		}
	}
}

func (*reviewWatcher) Approve(_ context.Context, request tools.Request) (tools.Answer, error) {
	if request.CallID != "" { // after any other question, a notice follows
		reviewLog("warn", request.Unanswered())
	}
	return tools.Deny, tools.ErrNobodyToAsk
}
