// Package headless is the door for scripts: a prompt or a workflow in, the
// result on standard output, and progress on standard error.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"sven/agent"
	"sven/agent/history"
	"sven/tools/neat"
)

// run is one call of Run. Whatever goes wrong in it ends it, so all its work shares one context.
type run struct {
	Settings
	ctx     context.Context
	stop    context.CancelCauseFunc
	engine  *agent.Engine
	session *agent.Session
	client  *client

	steps    []*step
	preamble string
	// pending is true if the only step is the History's unanswered message.
	pending bool
	// earlier is the conversation before the steps, as files get it.
	earlier []history.Record
	// said is a digest of all that the model has been told and has answered.
	said string
}

// Run takes the steps in one conversation, and saves what there is however they end.
func Run(ctx context.Context, engine *agent.Engine, settings Settings) Result {
	ctx, release := WithRunTimeout(ctx, settings.RunTimeout)
	defer release()
	r := &run{Settings: settings, engine: engine}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	r.plan()
	r.client = newClient(r)
	defer r.client.reminder.expect("")
	if err := r.Files.prepare(); err != nil {
		return Result{ExitUsage, err}
	}
	if file, ok := r.Stdout.(*os.File); ok {
		go r.watchReader(file)
	}

	result := resultOf(r.converse())
	r.client.output.close(r.steps, result.Code == 0)
	if r.session != nil {
		r.session.Close() // after the result is out, since this may wait for the drift check
	}
	if result.Code == 0 && r.client.cutOff {
		result = Stopped(r.ctx)
	}
	if err := r.save(result.Code == 0); err != nil {
		result = Result{cmp.Or(result.Code, ExitError), errors.Join(result.Err, err)}
	}
	if result.Code == 0 && r.client.failures > 0 {
		result.Code = ExitToolFailed
	}
	r.client.sumUp(result)
	return result
}

func (r *run) converse() (err error) {
	id, options := r.Resume, r.Options
	if id == "" {
		if id, err = r.engine.Create(options); err != nil {
			return err
		}
	}
	options.Unattended = true
	if r.Workflow != nil {
		r.preamble = r.Workflow.Variables.Fill(r.Workflow.Preamble)
		options.Prompt.Text = neat.Paragraphs(r.preamble, options.Prompt.Text)
	}
	if r.session, err = r.engine.Open(id, options); err != nil {
		return err
	}
	r.session.Attach(r.client)
	r.said = digest(options.Prompt.Base, options.Prompt.Text)
	if r.Workflow != nil {
		return r.runWorkflow()
	}
	if err := r.load(); err != nil {
		return err
	}
	if r.Resume != "" {
		if _, err := r.session.Borrow("", r.Model); err != nil {
			return err
		}
	}
	return r.take(r.steps[0])
}

// load readies the tools, and puts the History into the conversation.
func (r *run) load() error {
	if r.Resume != "" && (len(r.History.Records) > 0 || r.pending) {
		return failuref(ExitUsage, "--resume names one conversation, and the history that was given is another; leave one of them out")
	}
	err := r.within(r.StepTimeout, func() error {
		r.client.reminder.expect("the MCP servers to start")
		r.session.Ready(r.ctx)
		defer r.client.reminder.expect("")
		switch records := r.History.Records; {
		case len(records) == 0:
			return nil
		case r.Rerun:
			return r.session.Rerun(r.ctx, r.client, records)
		default:
			return r.session.Import(r.ctx, r.client, records)
		}
	})
	if err != nil || r.Resume == "" && len(r.History.Records) == 0 {
		return err
	}
	r.earlier = history.WithoutSystem(r.History.Records)
	saved := cmp.Or(r.Files.JSONL, r.Files.YAML, r.Files.Trace) != ""
	if r.Workflow == nil && (!saved || r.Resume == "" && !r.Rerun) {
		return nil // nothing needs a second copy of the conversation
	}
	chat, err := r.engine.Export(r.session.ID)
	stored := history.WithoutSystem(chat.Records)
	switch {
	case r.Resume != "":
		r.earlier = stored
	case r.Rerun:
		r.earlier = r.keepResultsNotRerun(stored)
	}
	for _, record := range stored {
		r.said = digest(r.said, string(record.Kind), record.Tool, record.Text, fmt.Sprint(record.Images))
	}
	return err
}

// keepResultsNotRerun keeps a refusal from taking the place of a real result in a saved file.
func (r *run) keepResultsNotRerun(records []history.Record) []history.Record {
	old := map[string]history.Record{}
	for _, record := range slices.Backward(r.History.Records) {
		if record.Kind == history.Result && !r.client.ran[record.CallID] {
			old[record.CallID] = record
		}
	}
	for i, record := range records {
		if kept, ok := old[record.CallID]; ok && record.Kind == history.Result {
			records[i] = kept
		}
	}
	return records
}

// within stops the run if the work outlasts a step's limit.
func (r *run) within(limit time.Duration, work func() error) error {
	if limit > 0 {
		defer time.AfterFunc(limit, func() {
			r.stop(failuref(ExitTimeout, "the step timed out after %v; --step-timeout sets that limit, unless the step has its own", limit))
		}).Stop()
	}
	err := r.ctx.Err()
	if err == nil {
		err = work()
	}
	if r.ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return whyStopped(r.ctx)
	}
	return err
}
