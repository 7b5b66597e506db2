package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"sven/agent"
	"sven/agent/history"
	"sven/agent/store"
	"sven/tools"
)

// shownOutput is how much of a tool's output standard error gets, in bytes.
const shownOutput = 1500

// client is the agent.Client of a script: it turns events into output and tags.
type client struct {
	run      *run
	output   *output
	stderr   io.Writer
	watcher  Watcher
	reminder reminder
	// cutOff is true once standard output takes no more.
	cutOff bool

	// step is nil between steps. It is announced once its first message is heard.
	step      *step
	announced bool
	// heard is the message of the last turn, which has begun unless that is a slash command.
	heard       agent.Prompted
	begun       bool
	compactions []history.Record
	// told is what standard error last said of the mode and the model.
	told agent.State
	// held gathers a thought or an answer, and reply is the last whole answer.
	held    []string
	channel agent.Channel
	reply   string
	// interrupted is true if a notice came in mid-answer, after which the model may have begun again.
	interrupted bool

	// ran holds the ids of the calls that the gate let through.
	ran      map[string]bool
	failures int
	spent    store.Spend
}

func newClient(r *run) *client {
	c := &client{run: r, stderr: &outlet{to: r.Stderr, run: r.ctx, failed: func(error) {}}, ran: map[string]bool{}}
	c.watcher, c.reminder.tag = cmp.Or[Watcher](r.Watcher, unwatched{}), c.tag
	stdout := r.Stdout
	if r.Watcher != nil {
		stdout = io.Discard
	}
	c.output = newOutput(&outlet{to: stdout, run: r.ctx, failed: func(err error) {
		c.cutOff = true
		r.stop(writeFailure(err))
	}}, r.Format, r.title(), r.Schema != nil)
	return c
}

func (c *client) tag(name, format string, args ...any) {
	if c.run.Watcher != nil {
		c.showTag(name, format, args...)
	} else {
		Tag(c.stderr, name, format, args...)
	}
}

func (c *client) enter(s *step) { c.step, c.announced = s, false }

func (c *client) place() string {
	place := fmt.Sprintf("%d/%d", c.step.index, len(c.run.steps))
	if c.step.Label != "" {
		place += fmt.Sprintf(" label=%q", c.step.Label)
	}
	return place
}

func (c *client) announce() {
	if c.announced {
		return
	}
	c.announced = true
	c.tell(c.run.session.State())
	c.showStep(c.step)
	c.tag("step:start", "%s", c.place())
	c.output.write(history.Record{Kind: history.User, Text: c.step.Input, Images: c.step.images, Label: c.step.Label})
}

func (c *client) leave(success bool, remark string) {
	if s := c.step; c.announced {
		c.output.endStep(s)
		c.tag("step:complete", "%s duration_ms=%d tools=%d success=%t%s", c.place(), s.Millis, len(s.Tools), success, remark)
	}
	c.step = nil
}

func (c *client) tell(state agent.State) {
	if c.told.Mode == "" {
		_, name, _ := strings.Cut(state.Model, "/")
		c.tag("settings", "model=%s mode=%s", name, state.Mode)
		c.told = state
	}
	if state.Mode != c.told.Mode {
		c.tag("mode:changed", "%s", state.Mode)
	}
	if state.Model != c.told.Model {
		c.tag("model:changed", "%s", state.Model)
	}
	c.told = state
}

func (c *client) Emit(event agent.Event) {
	c.showEvent(event)
	switch event := event.(type) {
	case agent.Heard:
		c.heard = event.Prompted
		c.announce()
	case agent.Begun:
		c.begun = true
		c.reminder.expect("the model")
	case agent.Streamed:
		c.streamed(event)
	case agent.Called:
		c.called(event)
	case agent.Running:
		c.ran[event.CallID] = true
	case agent.Finished:
		c.finished(event)
	case agent.Metered:
		c.endReply()
		c.spent = event.Conversation
		c.tag("tokens", "%s", describeUsage(event))
	case agent.Planned:
		for _, todo := range event.Todos {
			c.tag("todos", "[%s] %s", todo.Status, todo.Content)
		}
	case agent.Changed:
		if c.step != nil && c.announced {
			c.tell(event.State)
		}
	case agent.Compacting:
		c.tag("progress", "Shortening the conversation for the model.")
	case agent.Compacted:
		c.compacted(event)
	case agent.Delegated:
		if call, ok := event.Event.(agent.Called); ok {
			c.tag("progress", "%s: %s", event.Title, call.View.Title)
		}
	case agent.Notice:
		if c.run.Format == JSONL && c.begun && c.channel == agent.Answer && len(c.held) > 0 {
			c.interrupted = true
		}
		c.tag("warn", "%s", event.Text)
	case agent.Ended:
		c.endReply()
		c.reminder.expect("")
	}
}

func (c *client) streamed(event agent.Streamed) {
	if event.Channel == agent.Output {
		return
	}
	if event.Channel != c.channel {
		c.release()
	}
	c.channel = event.Channel
	c.held = append(c.held, event.Text)
	if event.Channel == agent.Answer {
		c.reminder.expect("the model")
		c.output.speak(event.Text)
	}
}

// release ends the thought or the answer that was being streamed.
func (c *client) release() {
	text := strings.Join(c.held, "")
	switch c.held = nil; {
	case text == "", c.channel == agent.Answer && c.interrupted:
	case c.channel == agent.Answer:
		c.reply = tidy(text)
		c.output.endSpeech(text)
	default:
		c.tag("thinking", "%s", tidy(text))
		c.output.write(history.Record{Kind: history.Thinking, Text: text})
	}
}

// endReply follows the storing of a reply. JSONL has printed none of its answer yet, so it can leave out an attempt that broke off.
func (c *client) endReply() {
	if c.release(); !c.interrupted {
		return
	}
	c.interrupted = false
	chat, err := c.run.engine.Export(c.run.session.ID)
	if err != nil {
		c.run.stop(failure{ExitError, err})
	}
	var answer string
	for _, record := range slices.Backward(chat.Records) {
		if record.Kind == history.User || record.Kind == history.Result {
			break
		} else if record.Kind == history.Assistant {
			answer = record.Text + answer
		}
	}
	c.output.endSpeech(answer)
}

func (c *client) called(event agent.Called) {
	c.endReply()
	call := event.Call
	args := jsontext.Value(call.ArgsJSON())
	_ = args.Compact() // it is valid
	c.tag("tool:call", "id=%q name=%q args=%s", call.ID, call.Name, args)
	c.reminder.expect("the tool " + call.Name)
	if c.step != nil {
		c.step.Tools = append(c.step.Tools, call.Name)
		c.output.write(history.CallRecord(call))
	}
}

func (c *client) finished(event agent.Finished) {
	result, failed := event.Result, 0
	verdict := fmt.Sprintf("success=true size=%d", len(result.Text))
	if result.Failed {
		verdict, failed = "success=false", 1
	}
	if result.Failed || c.run.Verbose {
		verdict += fmt.Sprintf(" output=%q", tools.Clip(result.Text, shownOutput))
	}
	if c.failures += failed; c.step != nil {
		c.step.Failures += failed
		c.output.write(event.Record())
	}
	c.tag("tool:result", "id=%q name=%q %s", event.Call.ID, event.Call.Name, verdict)
	c.reminder.expect("the model")
}

func (c *client) compacted(event agent.Compacted) {
	if event.Err != nil {
		return
	}
	round, remark := len(c.step.Tools), ""
	if round > 0 {
		remark = fmt.Sprintf(" (tool round %d)", round)
	}
	c.tag("context:compacted:"+event.Strategy, "%d → %d tokens%s", event.Before, event.After, remark)
	mark := history.Record{Kind: history.Compacted, Compaction: history.Compaction{Before: event.Before, After: event.After, Strategy: event.Strategy, Turn: round}}
	c.compactions = append(c.compactions, mark)
	c.output.write(mark)
}

// Approve asks on the terminal, or else says what would have admitted the call.
func (c *client) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	defer c.reminder.expect(c.reminder.expect(""))
	c.watcher.Pause()
	answer, err := tools.Deny, tools.ErrNobodyToAsk
	if c.run.Approve != nil {
		answer, err = c.run.Approve(ctx, request)
	}
	switch {
	case !errors.Is(err, tools.ErrNobodyToAsk):
	case request.CallID != "":
		c.tag("warn", "%s", request.Unanswered())
	case slices.Contains(request.Answers, tools.Always): // the question of trust, which a notice follows
		c.tag("info", "This project has settings that need trust. If you trust whoever can change them, --trust accepts them for one run.")
	}
	return answer, err
}

// Ask shows a form on the terminal, or else only its questions.
func (c *client) Ask(ctx context.Context, form tools.Form) (filled tools.Filled, err error) {
	defer c.reminder.expect(c.reminder.expect(""))
	c.watcher.Pause()
	if err = tools.ErrNobodyToAsk; c.run.Ask != nil {
		filled, err = c.run.Ask(ctx, form)
	}
	if errors.Is(err, tools.ErrNobodyToAsk) {
		for _, field := range form.Fields {
			c.tag("questions", "Nobody can be asked: %s", cmp.Or(field.Title, field.Name))
		}
	}
	return filled, err
}

func (c *client) sumUp(result Result) {
	if c.spent.Requests > 0 {
		c.tag("info", "Used %s.", c.spent)
	}
	switch result.Code {
	case ExitToolFailed:
		c.tag("info", "The exit code is 3, since %d tool call(s) failed or were refused.", c.failures)
	case ExitInterrupted:
		c.tag("interrupted", "The conversation so far is saved.")
	case ExitTimeout:
		c.tag("agent:aborted", "The conversation so far is saved.")
	}
}
