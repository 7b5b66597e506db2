package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sven/agent"
	"sven/protocol"
	"sven/tools"
	"sven/tools/permission"
)

const (
	taskName  = "sven_task"
	maxAnswer = 100 << 10
)

type taskArgs struct {
	Prompt string `json:"prompt" doc:"The task, with all that sven needs to know: it does not see your conversation"`
	Handle string `json:"handle,omitzero" doc:"From an earlier result, to go on with that conversation"`
	Mode   string `json:"mode,omitzero" enum:"agent,plan,research" doc:"plan and research change nothing. Default: the conversation's, or the server's"`
}

type taskOutcome struct {
	Answer string   `json:"answer"`
	Handle string   `json:"handle" doc:"Pass it to sven_task to go on"`
	Stop   string   `json:"stop" doc:"done, or why the turn ended early"`
	Edited []string `json:"edited,omitzero" doc:"Files that the file tools changed; commands may have changed more"`
}

// taskTool returns sven_task. Without a call it serves only for its spec.
func taskTool(c *call) tools.Tool {
	return tools.New(taskName, "Hand a whole task to sven, a coding agent with its own model, which searches, edits and runs commands in the project until it is done. "+
		"Gives its answer, and a handle for follow-ups. It takes minutes and spends the user's tokens: for a single step, use another tool.",
		func(_ context.Context, args taskArgs) (*tools.Action, error) {
			if strings.TrimSpace(args.Prompt) == "" {
				return nil, errors.New("prompt is empty; say what sven should do")
			}
			t := &task{call: c, taskArgs: args}
			return &tools.Action{Effect: tools.Converses, Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) { return t.run(ctx) }}, nil
		}, tools.Gives[taskOutcome])
}

// runTask is bound only by the deny patterns: each thing that the turn does passes its conversation's own gate.
func (c *call) runTask(ctx context.Context) tools.Result {
	action, err := taskTool(c).Prepare(ctx, c.args)
	if err != nil {
		return failure(err)
	}
	if ruling := c.place.Kit.Gate.Judge(tools.Stance{}, taskName, action); ruling.Decision == permission.Refuse {
		return failure(errors.New(ruling.Reason))
	}
	result, err := action.Run(ctx, tools.Permit{})
	if err != nil {
		return failure(err)
	}
	return result
}

// task is the agent.Client of one turn.
type task struct {
	*call
	taskArgs
	// present ends when the host leaves a shared session, and never for any other.
	present context.Context
	// replyID names the newest reply that had text, which is the answer.
	replyID string
	answer  strings.Builder
	edited  []string
}

func (t *task) run(ctx context.Context) (tools.Result, error) {
	ceiling, mode := t.place.Mode(), tools.Mode(t.Mode)
	if mode != "" && ceiling.Narrower(mode) {
		return tools.Result{}, fmt.Errorf("this server runs in %s mode, and only the user can widen that, with --mode", ceiling)
	}
	session, leave, err := t.place.tasks.enter(ctx, t)
	if err != nil {
		return tools.Result{}, err
	}
	defer leave()
	if mode = cmp.Or(mode, session.State().Mode); ceiling.Narrower(mode) {
		mode = ceiling
	}
	if err := session.SetMode(mode); err != nil {
		return tools.Result{}, err
	}
	turn, err := t.take(ctx, session)
	if err == nil {
		_, err = turn.Heard()
	}
	if err != nil {
		return tools.Result{}, err
	}
	stop, err := turn.Wait()
	return t.result(session.ID, stop, err), nil
}

// take waits for the turn, unless the host has gone and it is shared.
func (t *task) take(ctx context.Context, session *agent.Session) (*agent.Turn, error) {
	t.present = context.Background()
	if session.Shared() {
		t.present, ctx = ctx, agent.Outlasting(ctx, protocol.ErrWithdrawn)
	}
	defer session.Attach(t)()
	turn, err := session.Prompt(ctx, t, agent.Prompt{Blocks: []agent.Block{{Text: t.Prompt}}})
	if err != nil {
		return nil, err
	}
	select {
	case <-turn.Over():
		return turn, nil
	case <-t.present.Done():
		return nil, agent.ErrGone
	}
}

// ask puts a question to the host, if that is still there.
func ask[T any](ctx context.Context, t *task, put func(context.Context) (T, error)) (answer T, err error) {
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(t.present, withdraw)()
	if t.present.Err() == nil {
		answer, err = put(ctx)
	}
	if t.present.Err() != nil {
		err = agent.ErrGone
	}
	return answer, err
}

// Ask implements agent.Asker.
func (t *task) Ask(ctx context.Context, form tools.Form) (tools.Filled, error) {
	return ask(ctx, t, func(ctx context.Context) (tools.Filled, error) { return t.call.Ask(ctx, form) })
}

func (t *task) result(handle string, stop agent.Stop, cause error) tools.Result {
	outcome := taskOutcome{Answer: tools.Clip(strings.TrimSpace(t.answer.String()), maxAnswer), Handle: handle, Stop: string(stop), Edited: t.edited}
	if cause != nil {
		outcome.Stop = "error: " + cause.Error()
	}
	text := outcome.Answer + "\n\n"
	if len(t.edited) > 0 {
		text += "[Edited: " + strings.Join(t.edited, ", ") + "]\n"
	}
	failed := outcome.Stop != string(agent.Done)
	if failed {
		text += "[The turn ended early: " + outcome.Stop + "]\n"
	}
	text += fmt.Sprintf("[To go on, call %s with handle %s.]", taskName, handle)
	return tools.Result{Text: t.place.Kit.Gate.Workspace.Secrets.Mask(strings.TrimSpace(text)), Failed: failed, Data: outcome, Room: maxAnswer}
}

// Emit keeps the answer, and shows the work as progress.
func (t *task) Emit(event agent.Event) {
	var shown string
	switch event := event.(type) {
	case agent.Streamed:
		if event.Channel == agent.Answer {
			if event.ID != t.replyID {
				t.answer.Reset()
			}
			t.replyID = event.ID
			t.answer.WriteString(event.Text)
		}
		if event.Channel != agent.Thought {
			shown = event.Text
		}
	case agent.Called:
		shown = "\n" + event.View.Title + "\n"
	case agent.Finished:
		for _, change := range event.View.Changes {
			if path := t.place.Kit.Gate.Workspace.Show(change.Path); !event.Result.Failed && !slices.Contains(t.edited, path) {
				t.edited = append(t.edited, path)
			}
		}
	case agent.Delegated:
		if finished, ok := event.Event.(agent.Finished); ok {
			t.Emit(finished)
		}
	case agent.Notice:
		t.notify(event.Text)
	}
	if shown != "" {
		_, _ = io.WriteString(&t.progress, shown) // which cannot fail
	}
}

// Approve never lets an answer from the host widen the server's mode.
func (t *task) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	if ceiling := t.place.Mode(); request.View.Kind == tools.KindMode && ceiling != tools.ModeAgent && t.present.Err() == nil {
		return tools.Deny, fmt.Errorf("this server runs in %s mode", ceiling)
	}
	answer, err := ask(ctx, t, func(ctx context.Context) (tools.Answer, error) { return t.call.Approve(ctx, request) })
	if errors.Is(err, tools.ErrNobodyToAsk) && request.CallID != "" { // the model need not pass the remedy on
		t.notify(fmt.Sprintf("Refused %q, since %v.", request.View.Title, err))
	}
	return answer, err
}
