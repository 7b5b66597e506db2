package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sven/agent"
	"sven/agent/store"
	"sven/tools"
)

// job is a member's work on one task.
type job struct {
	*Worker
	task   store.TeamTask
	rights Rights
	// stirred is when it last showed progress, and calls counts its tool calls that are under way.
	stirred, calls atomic.Int64
	// added counts the tasks that it has put on the board.
	added atomic.Int64
	// declared is what the model has said of it with complete_task.
	declared atomic.Pointer[result]
	tally    agent.Tally
	// outOfTokens is true once the team's budget has stopped it.
	outOfTokens atomic.Bool

	mu      sync.Mutex
	charged int
	// said is the reply that is streaming in, and refused holds what nobody could approve.
	said    strings.Builder
	refused []string
	notice  string
}

// silentLeases is how many leases a job may pass with no word from its model or its peer.
const silentLeases = 10

func (j *job) stir() { j.stirred.Store(uptime()) }

// hangs leaves a tool call to its own timeout.
func (j *job) hangs() bool {
	return j.calls.Load() == 0 && uptime()-j.stirred.Load() > silentLeases*j.lease().Microseconds()
}

func (j *job) heldIn(r roll) bool {
	return slices.ContainsFunc(r.held, func(task store.TeamTask) bool { return task.Seq == j.task.Seq && task.Claim == j.task.Claim })
}

func (j *job) do(ctx context.Context) result {
	rights, err := decode[Rights](j.task.Rights)
	if err != nil {
		return result{fault: err}
	}
	needed, err := j.Store.TasksNeededBy(j.task.Seq)
	if err != nil {
		return result{fault: err}
	}
	j.rights = j.Rights.within(rights)
	j.rights.Exposed = j.rights.Exposed || j.task.Stranger || slices.ContainsFunc(needed, func(task store.TeamTask) bool { return task.Stranger })
	j.job.Store(j)
	run := j.converse
	if j.Peer != "" {
		run = j.delegate
	}
	r := run(ctx, j.brief(needed))
	if ctx.Err() != nil && r.state != store.TaskCompleted {
		return result{state: store.TaskPending, text: j.interrupted(), cancelled: true}
	}
	return r
}

// interrupted tells the next holder that some of the task may be done.
func (j *job) interrupted() string { return j.Member.Name + " was interrupted." }

// unfit hands the task back, and ends the member.
func unfit(err error) result {
	return result{state: store.TaskPending, fault: err, blameless: true, quits: true}
}

func (j *job) delegate(ctx context.Context, text string) result {
	if err := j.expose(true); err != nil {
		return result{fault: err}
	}
	key := fmt.Sprintf("team-%s-%d", j.task.ID, j.task.Revision)
	answer, spend, err := j.Delegate(ctx, key, j.Mask(j.role()+"\n\n"+text), j.rights.Mode, peerSteps{j})
	used := spend.Input + spend.Output
	if err != nil && used == 0 { // a peer that is away or refuses would fail every task
		return unfit(err)
	}
	if err = cmp.Or(err, j.Store.ChargeMember(j.ID, j.Member.Name, used)); err != nil {
		return result{state: store.TaskFailed, text: err.Error() + "\n" + answer, stranger: true}
	}
	return result{state: store.TaskCompleted, text: answer, stranger: true}
}

type peerSteps struct{ *job }

func (p peerSteps) Write(line []byte) (int, error) {
	p.stir()
	p.log.note("%s", line)
	return len(line), nil
}

// converse does the task in a conversation of its own.
func (j *job) converse(ctx context.Context, text string) result {
	session, err := j.open(ctx)
	if err != nil {
		return unfit(err)
	}
	defer session.Close()
	session.Attach(j)
	session.Ready(ctx)
	prompt := agent.Prompt{Blocks: []agent.Block{{Text: text}}, Stranger: j.rights.Exposed, Purpose: j.rights.Purpose}
	if j.leads() {
		prompt.Load = []string{groupName}
	}
	r := j.turn(ctx, session, prompt)
	if r.state == store.TaskCompleted && j.ownsBranch() {
		if j.dirty(ctx, j.Worktree) {
			prompt.Blocks = []agent.Block{{Text: commitReminder}}
			r.stranger = j.turn(ctx, session, prompt).stranger || r.stranger
			if j.dirty(ctx, j.Worktree) {
				r.text += "\n\nNot committed: some changes are only in " + j.Worktree.Dir + "."
			}
		}
		r.head = j.unmergedTip(ctx, j.Worktree)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.refused != nil {
		r.text += "\n\n" + strings.Join(j.refused, "\n")
	}
	return r
}

func (j *job) ownsBranch() bool {
	return j.Worktree != (Worktree{}) && j.Rights.Mode == tools.ModeAgent
}

// Workspace is the folder that the member works in.
func (w *Worker) Workspace() string {
	if w.Worktree == (Worktree{}) || w.Rights.Mode != tools.ModeAgent {
		return w.Team.Dir
	}
	return w.Worktree.Dir + strings.TrimPrefix(w.Team.Dir, w.Worktree.Repository)
}

func (j *job) open(ctx context.Context) (*agent.Session, error) {
	if j.ownsBranch() {
		// The user may have deleted the worktree, and git checks out no folder that has no tracked file.
		if err := j.makeWorktree(ctx, j.Worktree); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(j.Workspace(), 0o777); err != nil {
			return nil, err
		}
	}
	j.tally.Exhausted = j.exhausted
	options := agent.Options{Dir: j.Workspace(), Mode: j.rights.Mode, Prompt: agent.ClientPrompt{Text: j.role()}, Trusted: j.Trusted, Unattended: true, Tally: &j.tally}
	engine := j.Engine.Amended(func(_ string, kit *agent.Kit, _ agent.Options) { j.confine(kit) })
	id, err := engine.Create(options)
	if err != nil {
		return nil, err
	}
	err = errors.Join(j.Store.SetArchived(id, true), j.Store.SetTitle(id, j.Name+"/"+j.Member.Name+": "+j.task.Title))
	if j.rights.AskBeforeEdits {
		err = errors.Join(err, j.Store.SetAskBeforeEdits(id, true))
	}
	if err != nil {
		return nil, err
	}
	j.log.note("Its conversation is %s.", id)
	return engine.Open(id, options)
}

// confine binds the gate, and so subagents too.
func (j *job) confine(kit *agent.Kit) {
	kit.Approvals, kit.Gate.Allow = j.rights.Approvals, j.rights.Allow
	kit.MaxSteps = min(j.MaxSteps, cmp.Or(j.MaxIterations, j.MaxSteps))
	denied := deniedTools(append([]string{"schedule"}, j.DenyTools...)) // a job would run without these bounds
	kit.Gate.Deny = slices.Concat(kit.Gate.Deny, j.rights.Deny, denied.Deny)
	kit.Tools = slices.DeleteFunc(kit.Tools, func(tool tools.Tool) bool { return denied.Denies(tool.Spec().Name) })
	if j.ownsBranch() {
		ws := kit.Gate.Workspace
		ws.Environ = append(j.identity(j.Member.Name), ws.Environ...)
	}
}

func (j *job) turn(ctx context.Context, session *agent.Session, prompt agent.Prompt) result {
	turn, err := session.Prompt(ctx, j, prompt)
	if err != nil {
		return result{fault: err}
	}
	stop, err := turn.Wait()
	err = cmp.Or(err, j.charge())
	answer := turn.Answer()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.said.Reset()
	r := result{state: store.TaskCompleted, text: cmp.Or(strings.TrimSpace(answer.Text), "(no summary)"), stranger: answer.Stranger}
	_, unset := errors.AsType[*agent.SetupError](err)
	switch declared := j.declared.Load(); {
	case declared != nil:
		r.state, r.text = declared.state, declared.text
	case unset:
		return unfit(err)
	case err != nil:
		r.state, r.text, r.fault, r.blameless = store.TaskPending, j.interrupted(), err, j.Lasting(err)
	case stop == agent.Cancelled, stop == agent.OverBudget && j.outOfTokens.Load():
		r.state, r.text = store.TaskPending, j.interrupted()
	case stop != agent.Done:
		r.state, r.text = store.TaskFailed, fmt.Sprintf("%s did not finish (%s). %s", j.Member.Name, strings.ReplaceAll(string(stop), "_", " "), j.notice)
	}
	return r
}

// charge adds to the team's tokens what the job has used since the last time.
func (j *job) charge() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	spend := j.tally.Spent()
	more := spend.Input + spend.Output - j.charged
	if more == 0 {
		return nil
	}
	j.charged += more
	return j.Store.ChargeMember(j.ID, j.Member.Name, more)
}

func (j *job) exhausted() (reason string) {
	err := j.charge()
	team, unread := j.current()
	if err = cmp.Or(err, unread); err != nil {
		return "The team's budget cannot be checked: " + err.Error()
	}
	if spent(team) {
		j.outOfTokens.Store(true)
		return fmt.Sprintf("Stopped at the team's token_budget: %d of %d tokens are used.", team.Tokens, team.TokenBudget)
	}
	return ""
}

// Emit keeps the log.
func (j *job) Emit(event agent.Event) {
	j.stir()
	if _, is := event.(agent.Metered); is {
		_ = j.charge() // the next request meets the same fault
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event := event.(type) {
	case agent.Streamed:
		if event.Channel == agent.Answer {
			j.said.WriteString(event.Text)
		}
	case agent.Called:
		if j.calls.Add(1); j.said.Len() > 0 {
			j.log.note("%s", &j.said)
			j.said.Reset()
		}
		j.log.note("[%s] %s", event.Call.Name, event.View.Title)
	case agent.Finished:
		if j.calls.Add(-1); j.expose(event.Result.Stranger) == nil && event.Result.Failed {
			j.log.note("  failed: %s", oneLine(event.Result.Text))
		}
	case agent.Notice:
		j.notice = event.Text
		j.log.note("%s", event.Text)
	}
}

// Approve has nobody to ask. The lead reads in the summary what was refused.
func (j *job) Approve(_ context.Context, request tools.Request) (tools.Answer, error) {
	const mostTold = 5
	j.mu.Lock()
	defer j.mu.Unlock()
	if request.CallID != "" && len(j.refused) < mostTold {
		j.refused = append(j.refused, tools.Clip(request.Unanswered(), 500))
	}
	return tools.Deny, tools.ErrNobodyToAsk
}
