package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"sven/tools/hooks"
	"sven/tools/permission"
)

// User is the person behind a turn.
type User struct {
	Consent *Consent
	Approve Approver
	Notify  func(text string)
	// Fill is nil where no form can be shown.
	Fill Filler
}

// Ask puts a form to the user.
func (u User) Ask(ctx context.Context, form Form) (Filled, error) {
	if u.Fill == nil {
		return nil, ErrNobodyToAsk
	}
	return u.Fill(ctx, form)
}

// Call is a prepared tool call.
type Call struct {
	ID, Tool string
	Args     []byte
	Action   *Action
	// Running is called once the action has been let through.
	Running func()
	Output  io.Writer
	Consult Consulter
	// Claim, if set, is called before the action changes anything. It gives the turn its number.
	Claim func() (number int64, err error)
}

// Turn is one turn's way through the gate.
type Turn struct {
	User
	*trunk
	ws *Workspace
	// parent and ceiling are set for a subagent.
	parent  *Turn
	ceiling Mode

	// Only actions that change something touch the rest, and they run one at a time.
	settling sync.WaitGroup
	watch    plantWatch
	edited   bool
}

// Begin starts a turn, and in the background gets ready for its first call.
func (g *Gate) Begin(number int64, user User) *Turn {
	t := g.BeginCall(user, g.Workspace.Secrets.Refresh)
	t.checkpoint = g.History.Begin(number)
	go t.refresh()
	return t
}

// BeginCall starts a turn of one call, which needs a Claim. Refresh stands for Secrets.Refresh.
func (g *Gate) BeginCall(user User, refresh func()) *Turn {
	return &Turn{User: user, ws: g.Workspace, trunk: &trunk{gate: g, refresh: sync.OnceFunc(refresh)}}
}

// Parallel reports whether a call only looks, and so may run beside others that do.
func (t *Turn) Parallel(tool string, action *Action) bool {
	return action.Effect == Reads || action.Elsewhere || action.Effect == Executes && t.judge(t.Stance(), tool, action).ReadOnly
}

// Run is the one function that runs an Action. A refusal is a Result too.
func (t *Turn) Run(ctx context.Context, call Call) Result {
	if call.Action.Kind == KindSearch { // a search may start at once: its result waits
		go t.refresh()
	} else {
		t.refresh()
	}
	input := hooks.Input{Moment: hooks.BeforeTool, Tool: call.Tool, Args: call.Args, Paths: call.Action.Paths}
	if call.Action.Command != nil {
		input.Command = call.Action.Command.Text
	}
	ruling, notes, err := t.admit(ctx, call, input)
	slog.Debug("gate", "tool", call.Tool, "decision", ruling.Decision, "sandboxed", ruling.Sandboxed, "admitted", err == nil)
	if err != nil {
		return t.Fail(fmt.Errorf("%s was not run: %w", call.Tool, err))
	}
	settle, err := t.protect(ctx, call, ruling)
	if err != nil {
		return t.Fail(fmt.Errorf("%s was not run, because it could not have been undone: %w", call.Tool, err))
	}

	call.Running()
	output := t.live(call.Output)
	result, err := call.Action.Run(ctx, Permit{CallID: call.ID, User: t.User, Mode: t.Stance().Mode, Consult: call.Consult, Output: output, Sandboxed: ruling.Sandboxed, Access: ruling.Access})
	_ = output.Close() // the display is best effort
	if err != nil {
		result = Result{Text: err.Error(), Failed: true}
	}
	if !ruling.ReadOnly && call.Action.Effect != Converses {
		t.gate.Workspace.Secrets.Refresh()
	}
	result = t.finish(result)

	input.Moment, input.Result = hooks.AfterTool, &hooks.Result{Text: result.Text, Failed: result.Failed}
	if !ruling.ReadOnly && call.Action.Effect == Executes {
		notes = append(notes, t.lookForPlanted(ctx, call.ID, result.Exit == nil)...)
	}
	notes = append(notes, t.runHooks(ctx, input)...)
	settle(result)
	for _, note := range append(notes, t.inspect(ctx, call.Action, result)...) {
		result.AddNote(t.finish(Result{Text: note}).Text)
	}
	return result
}

// inspect returns notes on an edit, or on earlier ones. A subagent that has made none leaves them for those who have.
func (t *Turn) inspect(ctx context.Context, action *Action, result Result) []string {
	switch {
	case action.Effect == Writes && !result.Failed && t.gate.Inspect != nil:
		t.edited = true
		return t.gate.Inspect(ctx, action.Changes)
	case t.gate.Late != nil && ctx.Err() == nil && (t.parent == nil || t.edited):
		if note := t.gate.Late(t.ws.OutputLimit - len(result.Text)); note != "" {
			return []string{note}
		}
	}
	return nil
}

// admit returns no error only if the call may run.
func (t *Turn) admit(ctx context.Context, call Call, input hooks.Input) (ruling Ruling, notes []string, err error) {
	judge := func() error {
		stance := t.Stance()
		if ruling = t.judge(stance, call.Tool, call.Action); ruling.Decision == permission.Refuse {
			return errors.New("refused. " + ruling.Reason)
		}
		if call.Action.Effect == Executes && stance.Approvals != ApprovalsOff {
			t.gate.toldOfSandbox.Do(func() {
				if err := t.gate.Sandbox(); err != nil {
					t.Notify("Commands run without a sandbox, so sven asks about each one that is not read-only: " + err.Error())
				}
			})
		}
		return ctx.Err()
	}
	if err := judge(); err != nil {
		return ruling, nil, err
	}
	if notes, err = t.gate.Hooks.Run(ctx, input); err != nil || ruling.Decision == permission.Allow {
		return ruling, notes, err
	}
	release, err := t.asking.Take(ctx)
	if err != nil {
		return ruling, notes, err
	}
	defer release()
	// The answer to another call's question may have settled this one.
	if err := judge(); err != nil || ruling.Decision == permission.Allow {
		return ruling, notes, err
	}
	approved := ruling
	err = t.ask(ctx, Request{CallID: call.ID, View: call.Action.Shown(), Command: input.Command, Reason: ruling.Reason, Grants: ruling.Grants})
	if err == nil {
		err = judge() // the user may have narrowed the mode while the question was open
	}
	return approved, notes, err
}

// runHooks runs hooks that cannot refuse anything: a failure is one more note.
func (t *Turn) runHooks(ctx context.Context, input hooks.Input) []string {
	if ctx.Err() != nil {
		return nil
	}
	notes, err := t.gate.Hooks.Run(ctx, input)
	if err != nil {
		notes = append(notes, err.Error())
		t.Notify(t.Fail(err).Text)
	}
	return notes
}

// Fail turns an error into a Result that is safe to show the model.
func (t *Turn) Fail(err error) Result {
	return t.finish(Result{Text: err.Error(), Failed: true, Denied: errors.Is(err, errDenied)})
}

func (t *Turn) finish(result Result) Result {
	t.refresh()
	ws := t.ws
	result.Text = Clip(ws.Secrets.MaskLong(result.Text), max(ws.OutputLimit, result.Room))
	if len(result.Images) == 0 {
		result.Text = cmp.Or(result.Text, "(no output)")
	}
	ws.Saw(result.Seen...)
	if result.Stranger {
		t.Consent.Change(func(stance *Stance) { stance.Exposed = true })
	}
	return result
}

// End runs the closing hooks and checks, completes the checkpoint, and returns a note for the model.
func (t *Turn) End(ctx context.Context, stop string) (note string) {
	notes := t.lookForPlanted(ctx, "", false)
	for _, path := range t.gate.unasked {
		t.Notify(t.gate.Workspace.Show(path) + " appeared while a command ran, and other programs obey it. Look at it, unless it is your own.")
	}
	t.settling.Wait()
	if t.changed.Load() && t.gate.Hooks.Has(hooks.TurnEnd) {
		_, _ = t.checkpoint.Command(ctx) // so that undo covers what they change, where it can
	}
	notes = append(notes, t.runHooks(ctx, hooks.Input{Moment: hooks.TurnEnd, Stop: stop})...)
	if err := t.checkpoint.End(); err != nil {
		t.Notify("This turn may not be undoable: " + err.Error())
	}
	if len(notes) == 0 {
		return ""
	}
	return t.finish(Result{Text: strings.Join(notes, "\n\n")}).Text
}
