package errand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"sven/agent"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/backoff"
)

const (
	mostCrashes = 5
	// The main conversation is begun afresh at mainEvents, which is some hundreds of runs.
	mainEvents = 1000
	// mostAnswer is how much of an answer the history keeps.
	mostAnswer = 8 << 10
)

// run is an errand under way, and the client of its turn.
type run struct {
	*Queue
	store.Errand
	// questions counts those that are open, and notice is the turn's last. Queue.mu guards both.
	questions int
	notice    string
}

func (r *run) perform(ctx context.Context) {
	fresh := r.Conversation == ""
	answer, err := r.converse(ctx)
	if fresh && errors.Is(err, store.ErrBusy) { // the user has the main conversation in another process
		r.Isolated, r.Conversation = true, ""
		answer, err = r.converse(ctx)
	}
	if err != nil && ctx.Err() != nil {
		r.log(slog.LevelInfo, "work is left for the next start", r.engine.Store.ReturnErrand(r.ID))
		return
	}
	r.conclude(answer, err)
	// Until the end is stored, the job counts as running, and so cannot run again.
	for err := r.engine.Store.EndErrand(r.Errand); err != nil && ctx.Err() == nil; err = r.engine.Store.EndErrand(r.Errand) {
		r.log(slog.LevelError, "the end of unattended work cannot be stored", err)
		_ = backoff.Wait(ctx, retryTime)
	}
	r.change(func() {
		if delete(r.open, r); r.main == r {
			r.main = nil
		}
	})
	if err := r.prune(); err != nil {
		r.log(slog.LevelWarn, "old runs were not removed", err)
	}
}

func (r *run) converse(ctx context.Context) (tools.Result, error) {
	if r.Crashes >= mostCrashes {
		return tools.Result{}, fmt.Errorf("the node died %d times while it worked on this, so it was given up", r.Crashes)
	}
	if r.Conversation == "" {
		title := fmt.Sprintf("%s, %s", Origin(r.Errand), time.Now().Format("2006-01-02 15:04"))
		if err := r.engine.Store.PlaceErrand(&r.Errand, cmp.Or(r.Dir, r.dir), title, mainEvents); err != nil {
			return tools.Result{}, err
		}
	}
	conversation, err := r.engine.Store.Get(r.Conversation)
	if err != nil {
		return tools.Result{}, err
	}
	session, err := r.engine.Open(r.Conversation, agent.Options{Dir: conversation.Dir, ExtraDirs: conversation.ExtraDirs, Fleeting: r.Isolated})
	if err != nil {
		return tools.Result{}, err
	}
	defer session.Close()
	defer session.Attach(r)()
	turn, err := session.Prompt(ctx, r, agent.Prompt{
		Blocks: []agent.Block{{Text: r.Prompt}}, Note: r.note(), Stranger: r.Stranger,
		Key: fmt.Sprint(store.ErrandKey, r.ID), Resume: true, Purpose: r.Purpose,
	})
	if err != nil {
		return tools.Result{}, err
	}
	stop, err := turn.Wait()
	return turn.Answer(), cmp.Or(err, r.explain(stop))
}

// note tells the model what a person at the keyboard would not need to.
func (r *run) note() string {
	note := fmt.Sprintf("This is the %s, running unattended on %s.", Origin(r.Errand), time.Now().Format("Monday 2006-01-02 15:04 MST"))
	if due := time.UnixMicro(r.Due); time.Since(due) > time.Minute {
		note += " It was due on " + due.Format("2006-01-02 15:04") + "."
	}
	if r.DeliverTo != "" {
		note += " Your last message is delivered to the user as it is: do not send it yourself."
	}
	return note + " Do the work now; it is scheduled already."
}

// errCapped is the failure of all that comes after the day's budget is spent.
var errCapped = errors.New("unattended work has reached its daily budget, and stops until midnight; budget.unattended_per_day sets it")

func (r *run) explain(stop agent.Stop) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case stop == agent.Done:
		return nil
	case stop == agent.Cancelled:
		return errors.New("it was stopped")
	case stop == agent.Refused:
		return errors.New("the model refused")
	case stop == agent.OverBudget && strings.Contains(r.notice, "budget.unattended_per_day"):
		return errCapped
	}
	return errors.New(cmp.Or(r.notice, string(stop)))
}

func (r *run) Emit(event agent.Event) {
	if notice, ok := event.(agent.Notice); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.notice = notice.Text
	}
}

// asking makes room for other errands until done is called.
func (r *run) asking() (owner agent.Client, done func()) {
	r.change(func() { r.questions++ })
	return r.post.Owner(Origin(r.Errand)), func() { r.change(func() { r.questions-- }) }
}

func (r *run) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	owner, done := r.asking()
	defer done()
	return owner.Approve(ctx, request)
}

func (r *run) Ask(ctx context.Context, form tools.Form) (tools.Filled, error) {
	owner, done := r.asking()
	defer done()
	return agent.Ask(ctx, owner, form)
}

func (r *run) prune() error {
	unused, err := r.engine.Store.PruneErrands(r.Source, store.Retention{Runs: 50, History: 90 * 24 * time.Hour, Keys: 7 * 24 * time.Hour})
	for _, id := range unused {
		err = errors.Join(err, r.engine.Discard(id))
	}
	return err
}

func (r *run) log(level slog.Level, message string, err error) {
	attrs := []any{"what", Origin(r.Errand), "session", r.Conversation, "component", "scheduler"}
	if err != nil {
		attrs = append(attrs, "error", r.mask(err.Error()))
	}
	slog.Log(context.Background(), level, message, attrs...)
}
