package headless

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/history"
	"sven/tools/whole"
)

// A tool's output need not be UTF-8.
var lenient = jsontext.AllowInvalidUTF8(true)

// progressFile has a line for each finished step of a workflow, and exists while any step is left.
type progressFile string

// finishedStep is such a line.
type finishedStep struct {
	// Written is a digest of the step as it ran, and Piped of the input that it was given.
	Written string  `json:"written"`
	Piped   string  `json:"piped"`
	Outcome outcome `json:"outcome"`
}

// finishedStep must be called before the step's answer is recorded, since it fills variables.
func (r *run) finishedStep(s *step) finishedStep {
	written := digest(r.preamble, s.Label, r.fill(s, s.Text), string(s.Mode), s.Provider, s.Model, r.schemaOf(s).instruction())
	return finishedStep{written, digest(s.piped), s.outcome}
}

// restore takes over the steps that an earlier run finished, and prints them, so that the output is whole.
func (r *run) restore(finished []finishedStep) error {
	const remedy = "undo that, or leave --resume out to run all the steps again"
	if len(finished) > len(r.steps) {
		return failuref(ExitUsage, "the workflow has lost steps since %d of them ran; %s", len(finished), remedy)
	}
	steps := r.steps[:len(finished)]
	for i, s := range steps {
		then, now := finished[i], r.finishedStep(s)
		asked := func(record history.Record) bool {
			return record.Kind == history.User && record.Text == strings.TrimSpace(then.Outcome.Input)
		}
		switch {
		case then.Written != now.Written:
			return failuref(ExitUsage, "step %d has changed since it ran, in its text, directives or variables, or in the preamble; %s", s.index, remedy)
		case s.piped != "" && then.Piped != now.Piped:
			return failuref(ExitUsage, "the piped input has changed since step 1 ran; %s", remedy)
		case !slices.ContainsFunc(r.earlier, asked):
			return failuref(ExitUsage, "step %d has been taken out of the conversation since it ran; %s", s.index, remedy)
		}
		s.outcome, s.restored = then.Outcome, true
		r.record(s)
	}
	for _, s := range steps {
		for _, record := range s.Records {
			r.client.output.write(record)
		}
		r.client.output.endStep(s)
		r.client.failures += s.Failures
	}
	return nil
}

func (p progressFile) read() (finished []finishedStep, exists bool, err error) {
	data, err := os.ReadFile(string(p))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	for line := range bytes.Lines(data) {
		var step finishedStep
		if json.Unmarshal(line, &step, lenient) != nil {
			break // a crash cut it short, and so that step runs again
		}
		finished = append(finished, step)
	}
	return finished, true, p.explain(err)
}

func (p progressFile) start(finished []finishedStep) error {
	return p.write(whole.WritePrivate, finished...)
}

func (p progressFile) add(step finishedStep) error {
	return p.write(func(path string, data []byte) error { return appendTo(path, plain(string(data))) }, step)
}

func (p progressFile) write(to func(path string, data []byte) error, steps ...finishedStep) error {
	var lines bytes.Buffer
	for _, step := range steps {
		if err := json.MarshalWrite(&lines, step, lenient); err != nil {
			return err
		}
		lines.WriteByte('\n')
	}
	return p.explain(to(string(p), lines.Bytes()))
}

func (p progressFile) remove() error { return p.explain(os.RemoveAll(string(p))) }

func (progressFile) explain(err error) error {
	if err != nil {
		return fmt.Errorf("cannot keep track of the finished steps: %w", err)
	}
	return nil
}
