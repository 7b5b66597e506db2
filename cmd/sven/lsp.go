package main

import (
	"context"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"sven/agent"
	"sven/agent/knowledge"
	"sven/agent/workflow"
	"sven/cmd/internal/app"
	"sven/lsp"
	"sven/tools"
)

func lspCommand() *cli.Command {
	return &cli.Command{
		Name:  "lsp",
		Usage: "show findings, syntax errors and symbols in any editor, as a language server",
		Flags: []cli.Flag{ // which editors add unasked
			&cli.BoolFlag{Name: "stdio", Usage: "use standard input and output, as sven always does"},
			&cli.IntFlag{Name: "clientProcessId", Hidden: true},
		},
		Action:   withApp(serveLSP),
		Commands: []*cli.Command{{Name: "serve", Usage: "serve one editor on standard input and output", Action: withApp(serveLSP)}},
	}
}

func serveLSP(ctx context.Context, in invocation) error {
	if in.Args().Present() {
		return usageError("unexpected argument %q; run sven lsp serve", in.Args().First())
	}
	input, output, err := takeStdio("an editor")
	if err != nil {
		return err
	}
	orderly := lsp.Serve(ctx, input, output, in.app.Engine, lsp.Settings{
		Version: app.Version(),
		Linters: []lsp.Linter{configLinter(in.app), workflowLinter(in.app), knowledgeLinter(in.app)},
		Open: func(dir string) (*tools.Workspace, func(), error) {
			kit, err := in.app.EquipLightly("", agent.Options{Dir: dir})
			if err != nil {
				return nil, nil, err
			}
			return kit.Gate.Workspace, kit.Close, nil
		},
		KeyAdvice: func(ctx context.Context) string { return keyAdvice(ctx, in) },
	})
	if !orderly {
		return errFailed
	}
	return nil
}

func configLinter(a *app.App) lsp.Linter {
	return lsp.Linter{Code: "config", Check: func(path string, text []byte) (problems []lsp.Problem) {
		for _, found := range a.LintConfig(path, text) {
			problem := lsp.Problem{Line: found.Line, Severity: "warning", Message: found.Message}
			if found.Fatal {
				problem.Severity = "error"
			}
			problems = append(problems, problem)
		}
		return problems
	}}
}

func workflowLinter(a *app.App) lsp.Linter {
	return lsp.Linter{Code: "workflow", Check: func(path string, text []byte) (problems []lsp.Problem) {
		w := workflow.Recognize(path, text)
		if w == nil {
			return nil
		}
		found, _ := a.LintWorkflow(filepath.Dir(path), w, nil) // a fault of the configuration shows in its own file
		for _, problem := range found {
			problems = append(problems, lsp.Problem{Line: problem.Line, Severity: problem.Severity.String(), Message: problem.Message})
		}
		return problems
	}}
}

func knowledgeLinter(a *app.App) lsp.Linter {
	var linter knowledge.Linter
	return lsp.Linter{Code: "knowledge", Check: func(path string, text []byte) (problems []lsp.Problem) {
		root, ok := knowledge.RootOf(path)
		if !ok {
			return nil
		}
		for _, found := range linter.Lint(a.Knowledge(root), filepath.Base(path), text) {
			problems = append(problems, lsp.Problem{Line: found.Line, Severity: "warning", Message: found.Message})
		}
		return problems
	}}
}
