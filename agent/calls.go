package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sven/agent/model"
	"sven/tools"
)

const (
	maxParallel = 8
	// The turn stops when one call has failed this often with nothing changed in between,
	maxRepeats = 4
	// or when this many calls of any kind have failed in a row.
	maxFailures = 20
)

// runCalls gives each call a result. Neighbours that only look run side by side, and so do
// neighbouring subagents; any other call runs alone, and sees what those before it did.
func (r *run) runCalls(calls []*model.Call) error {
	r.chooseEditor()
	r.fitResults(len(calls))
	if slices.ContainsFunc(calls, func(call *model.Call) bool { return call.Name == TaskTool }) {
		defer r.meterTasks()
	}
	var lookers errgroup.Group
	lookers.SetLimit(maxParallel)
	delegating := false
	for _, call := range calls {
		name := tools.Canonical(call.Name)
		if isTask := name == TaskTool; isTask != delegating {
			if err := lookers.Wait(); err != nil {
				return err
			}
			delegating = isTask
		}
		action, release, err := r.prepareInTurn(name, call)
		view := bareView(call)
		if err == nil {
			view = action.Shown()
		}
		ctx, cancel := context.WithCancel(context.WithValue(r.ctx, callKey{}, call.ID))
		r.liveCalls.Store(call.ID, cancel)
		r.audience.emit(Called{Call: *call, View: view})
		work := func() error {
			defer cancel()
			defer release()
			result := r.execute(ctx, name, call, action, err)
			r.liveCalls.Delete(call.ID)
			return r.finish(call, view, result)
		}
		if err != nil || len(calls) > 1 && (delegating || r.gate.Parallel(name, action)) {
			lookers.Go(work)
			continue
		}
		if err := lookers.Wait(); err != nil {
			release()
			return err
		}
		if err := work(); err != nil {
			return err
		}
	}
	return lookers.Wait()
}

// prepareInTurn makes a subagent's edit wait for the others', and prepares it again on what they left.
func (r *run) prepareInTurn(name string, call *model.Call) (action *tools.Action, release func(), err error) {
	action, err = r.prepareCall(name, call)
	if err != nil || r.helper == nil || action.Effect != tools.Writes {
		return action, func() {}, err
	}
	if release, err = r.helper.parent.editing.Take(r.ctx); err != nil {
		return nil, func() {}, err
	}
	action, err = r.prepareCall(name, call)
	return action, release, err
}

func (r *run) prepareCall(name string, call *model.Call) (action *tools.Action, err error) {
	defer RecoverInto(&err)
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	tool, err := r.toolbox.find(r.ctx, name)
	if err != nil {
		return nil, err
	}
	return tool.Prepare(r.ctx, []byte(call.Args))
}

// execute runs an action, or reports why there is none.
func (r *run) execute(ctx context.Context, name string, call *model.Call, action *tools.Action, err error) (result tools.Result) {
	begun, started := time.Now(), false
	if err == nil {
		func() {
			defer RecoverInto(&err)
			result = r.gate.Run(ctx, tools.Call{
				ID: call.ID, Tool: name, Args: call.ArgsJSON(), Action: action, Consult: r.consult,
				Output: callOutput{&r.audience, call.ID},
				Running: func() {
					started = true
					r.audience.emit(Running{CallID: call.ID})
				},
			})
		}()
	}
	if err != nil {
		result = r.gate.Fail(err)
	}
	switch result.Cancelled = ctx.Err() != nil && result.Failed; {
	case result.Cancelled && started:
		result.Text = "The user interrupted this call while it ran.\n" + result.Text
	case result.Cancelled:
		result.Text = "The user interrupted this call, and it was not run."
	}
	r.reportCall(call, result, err == nil && !started, begun)
	return result
}

// finish stores a result before any client hears of it.
func (r *run) finish(call *model.Call, view tools.View, result tools.Result) error {
	r.storing.Lock()
	defer r.storing.Unlock()
	if r.failures.count(call, view, result) == maxRepeats-1 {
		result.Text += "\n\nThis same call keeps failing. Do something else: one more and the turn is stopped."
	}
	event := Finished{Call: *call, CallID: call.ID, View: view, Result: result}
	err := r.log.append(r.lock, event)
	if err != nil {
		event.Result = tools.Result{Text: "The result could not be saved: " + err.Error(), Failed: true}
	}
	r.audience.emit(event)
	return err
}

// failures notices a model that is going round in circles.
type failures struct {
	repeats map[[2]string]int
	inARow  int
	looping string
}

// count returns how often the call has now failed since anything last changed.
func (f *failures) count(call *model.Call, view tools.View, result tools.Result) int {
	if !result.Failed {
		if f.inARow = 0; view.Kind != tools.KindRead && view.Kind != tools.KindSearch {
			clear(f.repeats)
		}
		return 0
	}
	if f.repeats == nil {
		f.repeats = map[[2]string]int{}
	}
	key := [2]string{call.Name, strings.Join(strings.Fields(call.Args), "")}
	f.inARow++
	if f.repeats[key]++; f.repeats[key] >= maxRepeats {
		f.looping = call.Name
	}
	return f.repeats[key]
}

// verdict is the reason to stop, if there is one.
func (f *failures) verdict() string {
	switch {
	case f.looping != "":
		return fmt.Sprintf("Stopped, because the model repeated one failing %s call %d times. Tell it what to try instead.", f.looping, maxRepeats)
	case f.inARow >= maxFailures:
		return fmt.Sprintf("Stopped, because %d tool calls failed in a row. Tell the model what to try instead.", f.inARow)
	default:
		return ""
	}
}
