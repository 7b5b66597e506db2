// Package workflow reads Markdown workflows, fills their variables and lints them. It runs nothing.
//
// A runner goes through a file like this:
//
//	w, err := workflow.Parse(path, data)
//	vars := w.Variables(workflow.Sources{Environ: ws.Environ, Root: root, Given: given})
//	warn(w.Lint(vars, nil))
//	system := vars.Fill(w.Preamble)
//	for _, step := range w.Steps {
//		output := run(vars.Fill(step.Text), w.ModelFor(step, mode, modelFlag))
//		vars.Record(step, output)
//	}
package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"sven/agent/frontmatter"
	"sven/tools"
)

// Limits, past which a file is refused.
const (
	maxBytes = 1 << 20
	maxLines = 50_000
	maxSteps = 1000
)

// Workflow is a file's content. What the file does not set is zero.
type Workflow struct {
	// Title is the frontmatter's, or else the first # heading before the steps.
	Title          string
	HasFrontmatter bool
	// Mode and the timeouts rank below the flags and above the configuration. A timeout of 0 is no limit.
	Mode                    tools.Mode
	StepTimeout, RunTimeout *time.Duration
	// Model and Models are as written. ModelFor chooses among them.
	Model  string
	Models map[tools.Mode]string
	Vars   map[string]string
	// Preamble is the text before the first step, for the system prompt. Its variables are not yet filled.
	Preamble string
	Steps    []Step

	// marked is true if the file holds something that only a workflow would.
	marked   bool
	problems []Problem
	uses     []use
	specs    []spec
	// labelled has the number of the first step with each labelName.
	labelled map[string]int
}

// Step is one user turn. Its settings end with it.
type Step struct {
	// Number counts the file's steps from 1, and Line is that of the heading.
	Number, Line int
	// Label is the heading. It is empty in a file without ## headings.
	Label string
	// Text is as written, less its directives and the blank lines around it, and with its variables not yet filled.
	// A step with no text has its label here.
	Text            string
	Mode            tools.Mode
	Model, Provider string
	// Timeout ranks above the flag. 0 is no limit.
	Timeout *time.Duration
	// CacheKey may hold variables: fill it, and then ask CachePath.
	CacheKey string
}

// ReadFile reads no more of a file than Parse needs to tell that it is too large.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// Parse reads a workflow. The error has a "name:line: cause; remedy" line for each fault that forbids running it.
// Even then the workflow holds what could be read, so that Lint can list every problem.
func Parse(name string, data []byte) (*Workflow, error) {
	w := &Workflow{Models: map[tools.Mode]string{}, Vars: map[string]string{}, labelled: map[string]int{}}
	if text, ok := w.decode(data); ok {
		if body, line, ok := w.readFrontmatter(text); ok {
			w.readBody(body, line)
		}
	}
	var faults []error
	for _, problem := range inOrder(w.problems) {
		if problem.Severity == Fatal {
			faults = append(faults, fmt.Errorf("%s:%d: %s", name, problem.Line, problem.Message))
		}
	}
	return w, errors.Join(faults...)
}

func (w *Workflow) decode(data []byte) (text string, ok bool) {
	const tooLong = "keep long material in files of its own, and name them in a step"
	if len(data) > maxBytes {
		w.report(1, Fatal, "the file is larger than %d MiB; %s", maxBytes>>20, tooLong)
		return "", false
	}
	text, isText := frontmatter.Decode(data)
	if !isText {
		w.report(1, Fatal, "the file is not text; save the workflow as Markdown in UTF-8")
		return "", false
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			w.report(number, Fatal, "this line holds bytes that are not UTF-8; save the file as UTF-8")
			return "", false
		}
	}
	if number > maxLines {
		w.report(1, Fatal, "the file has more than %d lines; %s", maxLines, tooLong)
		return "", false
	}
	return text, true
}

// ModelFor gives the spec of the model for a step that runs in mode, or "" for the configured one.
// flag is the value of --model, which only the step's own directive outranks.
func (w *Workflow) ModelFor(step Step, mode tools.Mode, flag string) string {
	return cmp.Or(step.spec(), flag, w.Models[mode], w.Model, w.Models[tools.ModeAgent])
}

func (s Step) spec() string {
	if s.Provider == "" {
		return s.Model
	}
	return strings.TrimSuffix(s.Provider+"/"+strings.TrimPrefix(s.Model, s.Provider+"/"), "/")
}
