package agent

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"sven/agent/model"
	"sven/agent/prompt"
	"sven/tools"
)

const (
	maxReviewSteps = 8
	// maxReviewed is how many bytes of a conversation one review reads.
	maxReviewed = 48 << 10
)

// reviewer is a run on a session of its own, which has no audience and is not stored.
// It shares nothing that the conversation's next turn changes.
type reviewer struct {
	*run
	model  model.Provider
	effort string
	// head is the last event to read, and room how many bytes of the conversation fit.
	head int64
	room int
}

func (r *run) reviewer() *reviewer {
	own := &Session{ID: r.ID, engine: r.engine, kit: r.kit, toolbox: &toolbox{}, log: &eventLog{callIDs: map[string]bool{}}}
	own.consent.Change(func(stance *tools.Stance) { stance.Mode, stance.Approvals = tools.ModeAgent, tools.ApprovalsDeny })
	dropper, ok := r.turn.client.(IdleDropper)
	drops := ok && dropper.DropsIdleText()
	notify := func(text string) {
		if r.notify(text); drops || r.life.Err() != nil {
			own.kit.Learning.Hold(text)
		}
	}
	g, ws := r.kit.Gate, r.kit.Gate.Workspace
	gate := &tools.Gate{
		Workspace: &tools.Workspace{Dir: ws.Dir, Places: ws.Places, Secrets: ws.Secrets, OutputLimit: r.resultLimit},
		Allow:     g.Allow, Deny: g.Deny, Grants: g.Grants, Hooks: g.Hooks, History: g.History,
	}
	return &reviewer{
		run:   &run{Session: own, meter: r.meter, gate: gate.BeginCall(tools.User{Consent: &own.consent, Notify: notify}, ws.Secrets.Refresh)},
		model: r.provider(), effort: r.selected().effort, head: r.log.head,
		room: min(maxReviewed, cmp.Or(r.limit()/3*bytesPerToken, maxReviewed)),
	}
}

// open takes on a subject's tools, and returns what is known of it.
func (v *reviewer) open(subject Subject) string {
	known, more := subject.Open()
	for _, tool := range more {
		v.toolbox.everyday, v.toolbox.specs = append(v.toolbox.everyday, tool), append(v.toolbox.specs, offer(tool.Spec()))
	}
	return cmp.Or(known, "(none yet)")
}

// review has the model learn from the last turns.
func (v *reviewer) review(turns int, memory, skills bool) (err error) {
	task := prompt.Review{Root: v.kit.Root}
	if memory {
		task.Memory = v.open(v.kit.Learning.Memory)
	}
	if skills {
		task.Skills = v.open(v.kit.Learning.Skills)
	}
	if task.Dialogue, err = v.dialogue(turns); err != nil {
		return err
	}
	system, message := task.Build()
	v.log.add(model.User, model.Part{Text: message})
	v.report(slog.LevelInfo, "memory", "review started", "turns", turns, "tools", toolNames(v.toolbox.specs))
	for range maxReviewSteps {
		if err := v.ask(system); err != nil {
			return cmp.Or(v.ctx.Err(), err)
		}
		if len(v.log.pending) == 0 {
			return nil
		}
		for _, call := range slices.Clone(v.log.pending) {
			name := tools.Canonical(call.Name)
			action, err := v.prepareCall(name, call)
			Finished{CallID: call.ID, Result: v.execute(v.ctx, name, call, action, err)}.fold(&v.log.transcript)
		}
	}
	return v.ctx.Err()
}

// ask adds the model's next reply to the transcript.
func (v *reviewer) ask(system string) error {
	var draft draft
	request := model.Request{System: system, Messages: v.log.messages, Tools: v.toolbox.specs, Effort: v.effort}
	for delta, err := range v.meter.stream(v.ctx, v.model, "learning", request) {
		switch {
		case err != nil:
			return err
		case delta.Stop != "" && delta.Stop != model.Finished:
			return fmt.Errorf("the reply was %s", delta.Stop)
		default:
			draft.take(delta, v.log)
		}
	}
	draft.finish().fold(&v.log.transcript)
	return nil
}

// take adds what a delta holds for the transcript.
func (d *draft) take(delta model.Delta, log *eventLog) {
	switch {
	case delta.Text != "":
		d.text = append(d.text, delta.Text)
	case delta.Reasoning != nil:
		d.add(model.Part{Reasoning: delta.Reasoning})
	case delta.Call != nil:
		log.claimID(delta.Call)
		d.add(model.Part{Call: delta.Call})
	case delta.Retrying != "":
		d.restart()
	}
}

// remark is one line of a dialogue. Its speaker is user, sven or call.
type remark struct{ speaker, text string }

// dialogue is all that a review may read of the last turns: the user's own words and, until a stranger's
// text came in, the model's words and calls. Results, attachments and summaries could hold anyone's text.
func (v *reviewer) dialogue(turns int) (string, error) {
	conversation, err := v.engine.Store.Get(v.ID)
	if err != nil {
		return "", err
	}
	conversation.Head = v.head
	imported := conversation.Source.Path != "" // nothing marks a stranger's text in it

	var said [][]remark // by turn
	say := func(speaker, text string, size int) {
		if last := len(said) - 1; last >= 0 && strings.TrimSpace(text) != "" {
			text = tools.Clip(v.kit.Gate.Workspace.Secrets.Mask(text), size)
			said[last] = append(said[last], remark{speaker, strings.ReplaceAll(text, "\n", "\n  ")}) // so that no line passes for another speaker's
		}
	}
	_, _, err = readLog(v.engine.Store, conversation, func(entry stored, before *transcript) {
		safe := !before.exposed && !imported
		switch entry := entry.(type) {
		case Prompted:
			if !entry.Joined {
				said = append(said, nil)
			}
			if !entry.Stranger {
				say("user", cmp.Or(entry.Command, entry.Text()), 4000)
			}
		case replied:
			if safe {
				say("sven", (&model.Message{Parts: entry.Parts}).Text(), 2000)
			}
		case Finished:
			if at := slices.IndexFunc(before.pending, func(call *model.Call) bool { return call.ID == entry.CallID }); safe && at >= 0 {
				say("call", outcome(entry.Result)+": "+before.pending[at].Name+" "+before.pending[at].Args, 600)
			}
		}
	})
	return fitRemarks(slices.Concat(said[max(0, len(said)-turns):]...), v.room), err
}

func outcome(result tools.Result) string {
	if result.Failed || result.Exit != nil && result.Exit.Code != 0 {
		return "failed"
	}
	return "ok"
}

// fitRemarks leaves out the oldest calls first, then the model's words, and the user's last.
func fitRemarks(remarks []remark, room int) string {
	const overhead = len("[user] \n")
	for _, remark := range remarks {
		room -= len(remark.text) + overhead
	}
	for _, speaker := range []string{"call", "sven", "user"} {
		remarks = slices.DeleteFunc(remarks, func(remark remark) bool {
			drop := room < 0 && remark.speaker == speaker
			if drop {
				room += len(remark.text) + overhead
			}
			return drop
		})
	}
	var text strings.Builder
	for _, remark := range remarks {
		fmt.Fprintf(&text, "[%s] %s\n", remark.speaker, remark.text)
	}
	return text.String()
}
