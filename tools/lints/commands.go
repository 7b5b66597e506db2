package lints

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sven/tools"
	"sven/tools/sandbox"
	"sven/tools/shell"

	"sven/index/pathname"
)

const (
	maxOutput = 4 << 20
	maxRaw    = 8 << 10
)

// Commands are shell text that replaces the built-in lint commands.
type Commands struct{ Go, Rust, TypeScript, Python string }

// command checks a language for which no server is installed.
type command struct {
	toolchain
	// markers name the files that make a folder a root. Only a command that is rootless runs without one.
	markers  []string
	rootless bool
	// name is for the report, if the program's own would not do.
	program, name string
	// runs returns the program's arguments for each run.
	runs   func(s site, paths []string) [][]string
	custom string
}

func commands(custom Commands) []*command {
	typescriptMarkers := words("tsconfig.json")
	if custom.TypeScript != "" {
		typescriptMarkers = append(typescriptMarkers, "package.json")
	}
	return []*command{
		{toolchain: golang(), markers: words("go.mod"), program: "go", name: "go vet", runs: vetRuns, custom: custom.Go},
		{toolchain: rust(), markers: words("Cargo.toml"), program: "cargo", runs: cargoRuns, custom: custom.Rust},
		{toolchain: typescript(), markers: typescriptMarkers, program: "tsc", runs: tscRuns, custom: custom.TypeScript},
		{
			toolchain: python(), markers: words("pyproject.toml ruff.toml .ruff.toml setup.py setup.cfg requirements.txt"), rootless: true,
			program: "ruff", runs: ruffRuns, custom: custom.Python,
		},
	}
}

func vetRuns(site, []string) [][]string { return [][]string{words("vet ./...")} }

func cargoRuns(s site, _ []string) [][]string {
	args := words("check --workspace --all-targets --keep-going --quiet --message-format short")
	if pathname.Exists(filepath.Join(s.root, "Cargo.lock")) {
		args = append(args, "--locked")
	}
	return [][]string{args}
}

// tscRuns adds the projects that tsconfig.json refers to, since it may have no files of its own, and `tsc -b` writes.
func tscRuns(s site, _ []string) (runs [][]string) {
	projects := []string{"."}
	_, references, _ := strings.Cut(readText(filepath.Join(s.root, "tsconfig.json")), `"references"`)
	for _, match := range patterns().reference.FindAllStringSubmatch(references, -1) {
		projects = append(projects, match[1])
	}
	for i, project := range projects {
		runs = append(runs, append(words("--noEmit --pretty false --incremental --project"), project, "--tsBuildInfoFile", fmt.Sprintf("%s/tsc%d.json", s.cache, i)))
	}
	return runs
}

func ruffRuns(_ site, paths []string) [][]string {
	return [][]string{append(words("check --no-fix --no-fix-only --no-cache --quiet --output-format concise"), paths...)}
}

var patterns = sync.OnceValue(func() (p struct{ reference, problem, place *regexp.Regexp }) {
	p.reference = regexp.MustCompile(`"path"\s*:\s*"([^"]+)"`)
	p.problem = regexp.MustCompile(`^(?:vet: )?(\S.*?)[:(](\d{1,9})[:,](\d{1,9})\)?: (?:(error|warning)(?:\[(\w+)\]| (TS\d+))?: )?(.+)`)
	p.place = regexp.MustCompile(`(:|\bline )\d+`)
	return p
})

// script is a command, ready to run.
type script struct {
	site
	name, text string
	// custom scripts print what they like, so their output is passed on as it is.
	custom bool
}

// script returns nil if the program is not installed.
func (l *Linter) script(c *command, root string, targets []string) *script {
	s := l.site(c.toolchain, root)
	if c.custom != "" {
		return &script{site: s, name: "`" + c.custom + "`", text: c.custom, custom: true}
	}
	found := s.find(c.program)
	if found == "" {
		return nil
	}
	var paths, runs []string
	for _, target := range targets {
		if pathname.Within(target, root) {
			paths = append(paths, ".")
		} else if pathname.Within(root, target) {
			paths = append(paths, "."+target[len(root):])
		}
	}
	for _, args := range c.runs(s, paths) {
		runs = append(runs, l.spell(found, slices.Concat([]string{c.program}, args)))
	}
	return &script{site: s, name: cmp.Or(c.name, c.program), text: strings.Join(runs, " && ")}
}

func (l *Linter) runScript(ctx context.Context, s *script) outcome {
	p, err := l.checkers.Start(sandbox.Command{Args: shell.Script(s.text), Dir: s.root, Env: s.env})
	if err != nil {
		return unchecked("%s could not start: %v", s.name, err)
	}
	defer p.Output.Close()
	go func() {
		select {
		case <-ctx.Done():
		case <-p.Done():
		}
		p.Stop(0)
	}()
	printed, _ := io.ReadAll(io.LimitReader(p.Output, maxOutput)) // the exit code says how it went
	_, _ = io.Copy(io.Discard, p.Output)
	code, output := p.Wait(), strings.TrimSpace(shell.Plain(printed))
	raw := tools.Clip(l.ws.Secrets.Mask(output), maxRaw)
	var problems []Problem
	if !s.custom {
		problems = parseProblems(output, s.root)
	}
	switch {
	case ctx.Err() != nil:
		return unchecked("%s did not finish within %v; call again, or run it with shell.\n%s", s.name, l.settings.Timeout, raw)
	case slices.ContainsFunc(problems, isError), code == 0 && (!s.custom || output == ""):
		return outcome{by: s.name, problems: problems}
	case s.custom && output != "" && code < 126: // from there on, the shell says that it did not run
		return outcome{by: s.name, raw: fmt.Sprintf("%s (exit %d):\n%s", s.name, code, raw)}
	}
	return unchecked("%s failed with exit %d. It may not write to the project or download; run it with shell if it must.\n%s", s.name, code, raw)
}

// parseProblems reads lines such as "a.go:1:2: text" and "a.ts(1,2): error TS1: text", and the indented ones that go on from them.
func parseProblems(output, root string) (problems []Problem) {
	continues := false
	for line := range strings.Lines(output) {
		match := patterns().problem.FindStringSubmatch(line)
		if match == nil {
			if continues = continues && (line[0] == ' ' || line[0] == '\t'); continues && len(problems[len(problems)-1].Message) < maxMessage {
				problems[len(problems)-1].Message += line
			}
			continue
		}
		p := Problem{Path: pathname.From(root, match[1]), Code: cmp.Or(match[5], match[6]), Message: match[7]}
		p.Line, _ = strconv.Atoi(match[2]) // the pattern admits only numbers that fit
		p.Column, _ = strconv.Atoi(match[3])
		if match[4] == "warning" {
			p.Severity = Warning
		}
		problems, continues = append(problems, p), true
	}
	return problems
}
