// Package review has the model review, fix or explain code, each in a conversation of its own.
package review

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/agent"
	"sven/agent/findings"
	"sven/tools"
	"sven/tools/permission"
)

var (
	//go:embed review.md
	reviewing string
	//go:embed fix.md
	fixing string
	//go:embed explain.md
	explaining string
)

// Reviewer works in one project, for one door.
type Reviewer struct {
	Engine  *agent.Engine
	Options agent.Options
	Client  agent.Client
	// Workspace says what must be kept from the model.
	Workspace *tools.Workspace
}

// Subject is what a review is about.
type Subject struct {
	// Name completes "Review ...", and Guide says how to read the excerpts.
	Name, Guide string
	Excerpts    []Excerpt
}

// Report is what a review found, also one that ended early.
type Report struct {
	Findings []findings.Placed
	// Summary is the model's closing words.
	Summary string
}

// Review takes a turn for each part of the subject, and calls begin before each.
// What earlier conversations found on the same lines gives way to it.
func (r Reviewer) Review(ctx context.Context, subject Subject, begin func(part, parts int)) (report Report, err error) {
	parts := split(subject.Excerpts)
	if len(parts) > maxParts {
		largest := slices.MaxFunc(subject.Excerpts, func(a, b Excerpt) int { return len(a.lines) - len(b.lines) })
		return report, fmt.Errorf("this would take %d turns, and the limit is %d; review less at once (the longest is %s, with %d lines)",
			len(parts), maxParts, r.Workspace.Show(largest.Path), len(largest.lines))
	}
	if err := r.followRenames(subject); err != nil {
		return report, err
	}
	var conversations []string
	for i := 0; i < len(parts) && err == nil; i++ {
		begin(i+1, len(parts))
		title := "Review " + subject.Name + "."
		if len(parts) > 1 {
			title = fmt.Sprintf("Review %s, part %d of %d.\nThe other parts are reviewed separately.", subject.Name, i+1, len(parts))
		}
		var t turn
		t, err = r.reviewPart(ctx, title+"\n\n"+reviewing+"\n"+subject.Guide, parts[i], conversations)
		conversations, report.Summary = append(conversations, t.conversation), strings.TrimSpace(report.Summary+"\n\n"+t.answer)
	}
	var failure error
	report.Findings, failure = r.found(conversations)
	return report, cmp.Or(err, failure)
}

func (r Reviewer) followRenames(subject Subject) error {
	texts := map[string][]byte{}
	for _, e := range subject.Excerpts {
		if len(e.text) > 0 {
			texts[permission.Resolve(e.Path)] = e.text
		}
	}
	_, err := findings.Adopt(r.Engine.Store, permission.Resolve(r.Workspace.Dir), texts)
	return err
}

func (r Reviewer) reviewPart(ctx context.Context, prompt string, part []Excerpt, siblings []string) (turn, error) {
	var superseded []int64
	for _, e := range part {
		stored, err := r.Engine.Store.Findings(permission.Resolve(e.Path))
		if err != nil {
			return turn{}, err
		}
		prompt += "\n\n" + e.render(r.Workspace)
		for _, old := range findings.Place(stored, e.text) {
			switch {
			case !e.shows(old.Line) || old.Conversation == "" && !old.Dismissed || slices.Contains(siblings, old.Conversation):
			case old.Dismissed:
				prompt += fmt.Sprintf("\nThe user dismissed this on %s, so do not report it in any words: %q", old.Lines(), old.Message)
			default:
				prompt += fmt.Sprintf("\nAn earlier review said this of %s. It is dropped unless you find it true and report it again: %q", old.Lines(), old.Message)
				superseded = append(superseded, old.ID)
			}
		}
	}
	t, err := r.take(ctx, r.Engine, tools.ModeResearch, prompt, findings.Group)
	if err != nil {
		return t, err
	}
	return t, r.Engine.Store.DeleteFindings(superseded)
}

// found returns the conversations' findings, by path and line.
func (r Reviewer) found(conversations []string) (all []findings.Placed, err error) {
	for _, id := range conversations {
		stored, err := r.Engine.Store.FindingsBy(id)
		if err != nil {
			return all, err
		}
		for _, finding := range stored {
			if !finding.Dismissed {
				all = append(all, findings.AsReported(finding))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b findings.Placed) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return all, nil
}

// Explain returns the model's account of some code, and of the problems in it.
func (r Reviewer) Explain(ctx context.Context, name string, code Excerpt, problems []string) (string, error) {
	t, err := r.take(ctx, r.Engine, tools.ModeResearch, "Explain "+name+".\n\n"+explaining+r.describe(code, problems))
	return t.answer, err
}

// Fix has the model mend problems, through Options.Editor and in no other way. It returns the model's closing words.
func (r Reviewer) Fix(ctx context.Context, name string, code Excerpt, problems []string) (string, error) {
	task := "Fix the problems that are listed below the code."
	if len(problems) == 0 {
		task = "No problem is marked there. Look for clear defects, and fix those. If there is none, change nothing."
	}
	engine := r.Engine.Amended(func(_ string, kit *agent.Kit, _ agent.Options) { confine(kit) })
	t, err := r.take(ctx, engine, tools.ModeAgent, "Fix "+name+".\n"+task+"\n\n"+fixing+r.describe(code, problems))
	return t.answer, err
}

func (r Reviewer) describe(code Excerpt, problems []string) (text string) {
	parts := split([]Excerpt{code})
	if len(parts) > 0 {
		text = "\n" + parts[0][0].render(r.Workspace)
	}
	if len(parts) > 1 {
		text += fmt.Sprintf("\nThat is only the start. Read on from line %d to line %d as you need.", parts[1][0].lines[0].number, code.lines[len(code.lines)-1].number)
	}
	if len(problems) > 0 {
		text += "\n\nProblems:\n- " + r.Workspace.Secrets.Mask(strings.Join(problems, "\n- "))
	}
	return text
}

// Unfinished is the error of a turn that ended before the model had.
type Unfinished agent.Stop

func (u Unfinished) Error() string {
	switch agent.Stop(u) {
	case agent.Truncated:
		return "the model's reply was cut off; raise model.max_output_tokens"
	case agent.Refused:
		return "the model refused the request"
	case agent.StepLimit:
		return "the model ran out of steps; raise agent.max_tool_rounds, or give it less at once"
	case agent.OverBudget:
		return "the budget is spent; raise it in the configuration"
	default:
		return "the model kept failing, and was stopped"
	}
}

// turn is the agent.Client of a conversation's only turn.
type turn struct {
	agent.Client
	conversation string
	// answer is what the model has said since its last call.
	answer string
}

func (t *turn) Emit(event agent.Event) {
	switch event := event.(type) {
	case agent.Streamed:
		if event.Channel == agent.Answer {
			t.answer += event.Text
		}
	case agent.Called:
		t.answer = ""
	}
	t.Client.Emit(event)
}

func (t *turn) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	if request.View.Kind == tools.KindMode {
		return tools.Deny, errors.New("this task stays in its mode")
	}
	return t.Client.Approve(ctx, request)
}

func (r Reviewer) take(ctx context.Context, engine *agent.Engine, mode tools.Mode, prompt string, load ...string) (turn, error) {
	r.Options.Mode = mode
	id, err := engine.Create(r.Options)
	if err != nil {
		return turn{}, err
	}
	session, err := engine.Open(id, r.Options)
	if err != nil {
		return turn{}, err
	}
	defer session.Close()
	t := &turn{Client: r.Client, conversation: id}
	session.Attach(t)
	running, err := session.Prompt(ctx, t, agent.Prompt{Blocks: []agent.Block{{Text: prompt}}, Load: load})
	if err != nil {
		return turn{}, err
	}
	switch stop, err := running.Wait(); {
	case err != nil, stop == agent.Done:
		t.answer = strings.TrimSpace(t.answer)
		return *t, err
	case stop == agent.Cancelled:
		return *t, context.Canceled
	default:
		return *t, Unfinished(stop)
	}
}
