package agent

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sven/agent/model"
)

// maxOverflows is how many requests in a row may turn out too large.
const maxOverflows = 3

// askModel gets the next reply, from a fallback if the model fails.
func (r *run) askModel() (model.Stop, error) {
	draft := draft{reply: replied{ID: newID()}}
	for {
		stop, err := r.askWithinLimit(&draft)
		if err == nil {
			return stop, r.keep(draft.finish())
		}
		if r.mustStop(err) || !r.fallBack(err) {
			// What the user saw is kept. Its calls were never run.
			reply := draft.finish()
			reply.Cut = true
			if reply.Parts = slices.DeleteFunc(reply.Parts, func(part model.Part) bool { return part.Call != nil }); len(reply.Parts) > 0 {
				err = cmp.Or(r.log.append(r.lock, reply), err)
			}
			return "", err
		}
		draft.restart()
	}
}

// mustStop tells of a failure that no other request may follow.
func (r *run) mustStop(err error) bool {
	return IsOverBudget(err) || r.ctx.Err() != nil
}

// askWithinLimit compacts before a request that would be too large, and after one that was.
func (r *run) askWithinLimit(draft *draft) (model.Stop, error) {
	head := r.log.head
	var refusal error
	for r.overflows = 0; ; {
		shortened, err := r.makeRoom()
		request := r.request()
		if err == nil && (shortened || r.overflows == 0) {
			var stop model.Stop
			if stop, err = r.streamReply(request, draft); !errors.Is(err, model.ErrOverflow) {
				return stop, err
			}
			refusal = err
			if r.overflowed(err, r.used(request)) {
				continue
			}
		}
		if err = cmp.Or(err, refusal); errors.Is(err, model.ErrOverflow) {
			// A compaction that did not help is not worth the loss of detail.
			err = cmp.Or(r.moveHead(head), tooLarge(request, err))
		}
		return "", err
	}
}

// overflowed learns from a request that was too large, and reports whether a smaller one may be tried.
func (r *run) overflowed(cause error, size int) bool {
	r.learnLimit(cause, size)
	r.overflows++
	return r.overflows < maxOverflows
}

func (r *run) streamReply(request model.Request, draft *draft) (stop model.Stop, err error) {
	started := time.Now()
	for delta, err := range r.meter.stream(r.ctx, r.provider(), "turn", request) {
		switch {
		case err != nil:
			if !r.mustStop(err) {
				r.reportModel(slog.LevelWarn, "request failed", "error", err)
			}
			return "", err
		case delta.Text != "":
			draft.text = append(draft.text, delta.Text)
			r.audience.stream(Answer, draft.reply.ID, draft.answer.unseen(delta.Text))
		case delta.Thought != "":
			r.audience.stream(Thought, draft.reply.ID, draft.thought.unseen(delta.Thought))
		case delta.Reasoning != nil:
			draft.add(model.Part{Reasoning: delta.Reasoning})
		case delta.Call != nil:
			r.log.claimID(delta.Call)
			draft.add(model.Part{Call: delta.Call})
		case delta.Retrying != "":
			draft.restart()
			r.reportModel(slog.LevelWarn, "request retried", "reason", delta.Retrying)
			r.notify(delta.Retrying)
		case delta.Warning != "":
			r.notify(delta.Warning)
		default:
			draft.reply.Usage, stop = delta.Usage, delta.Stop
			r.reportModel(slog.LevelDebug, "request answered", "stop", stop, "input", delta.Usage.Input, "output", delta.Usage.Output, "took", time.Since(started))
		}
	}
	return stop, nil
}

// keep stores a whole reply.
func (r *run) keep(reply replied) error {
	if err := r.log.append(r.lock, reply); err != nil {
		return err
	}
	r.answered = true
	r.trace("model", "reply", (&model.Message{Parts: reply.Parts}).Text)
	if reply.Usage == (model.Usage{}) {
		return nil
	}
	event, err := r.metered(r.provider(), r.log.last)
	if err == nil {
		r.audience.emit(event)
	}
	return err
}

// draft is a reply as it arrives, over however many attempts.
type draft struct {
	reply           replied
	text            []string
	answer, thought echo
}

func (d *draft) add(parts ...model.Part) {
	if len(d.text) > 0 {
		d.reply.Parts, d.text = append(d.reply.Parts, model.Part{Text: strings.Join(d.text, "")}), nil
	}
	d.reply.Parts = append(d.reply.Parts, parts...)
}

func (d *draft) finish() replied {
	d.add()
	return d.reply
}

func (d *draft) restart() {
	d.reply, d.text = replied{ID: d.reply.ID}, nil
	d.answer.restart()
	d.thought.restart()
}

// echo keeps a new attempt from showing again what an earlier one showed.
type echo struct {
	// earlier is what those attempts showed, and repeated how much of it the present one has said.
	earlier  string
	repeated int
	// beyond is what it has said after that.
	beyond []string
}

func (e *echo) restart() { *e = echo{earlier: e.earlier + strings.Join(e.beyond, "")} }

// unseen returns what to show of the attempt's next piece. One that departs from the last is shown whole, as a new paragraph.
func (e *echo) unseen(piece string) string {
	overlap := min(len(piece), len(e.earlier)-e.repeated)
	fresh := piece[overlap:]
	if e.earlier[e.repeated:e.repeated+overlap] != piece[:overlap] {
		e.earlier, overlap = e.earlier[:e.repeated], 0
		fresh = "\n\n" + e.earlier + piece
	}
	e.beyond, e.repeated = append(e.beyond, piece[overlap:]), e.repeated+overlap
	return fresh
}
