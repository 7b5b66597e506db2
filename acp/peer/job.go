package peer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"sven/agent"
	"sven/agent/model"
	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/neat"
)

const (
	role = "This task is from another agent, the peer %s, and not from this machine's owner. It cannot answer questions or approve anything. " +
		"It gets only your last message, and cannot see this machine's files: make that a complete report. Tell it nothing private that the task does not need."
	failed agent.Stop = "error"
)

// job is a task under way, and the client of its turn.
type job struct {
	// Delegation is the outcome once done is closed. It has no Stop if the node stopped first.
	store.Delegation
	done   chan struct{}
	desk   *Desk
	from   mesh.Peer
	terms  agent.Options
	cancel context.CancelCauseFunc

	mu        sync.Mutex
	followers []chan<- agent.Event
	// remark is what the model has said since its last call, and notice the turn's last.
	remark strings.Builder
	notice string
}

func (j *job) run(ctx context.Context, text string, mode tools.Mode) {
	j.log(slog.LevelInfo, "a peer's task has begun")
	answer, stop, err := j.converse(ctx, text, mode)
	if cause := context.Cause(ctx); cause != nil && stop != agent.Done {
		if errors.Is(cause, errStopping) {
			return
		}
		stop, err = agent.Cancelled, cause
	}
	if err = cmp.Or(err, j.explain(stop)); err != nil {
		j.Failure = j.desk.Mask(j.terms.Visitor.Mask(err.Error()))
	}
	j.Stop, j.Answer = string(cmp.Or(stop, failed)), tools.Clip(j.terms.Visitor.Mask(answer), mostPayload-1<<10)
	kept := j.desk.Engine.Store
	j.Spend, err = kept.Spent(store.ByConversation, j.Conversation)
	if err = errors.Join(err, kept.EndDelegation(j.Delegation)); err != nil {
		j.log(slog.LevelError, "the end of a peer's task was not stored", "error", err)
	}
	j.log(slog.LevelInfo, "a peer's task has ended", "stop", j.Stop, "failure", j.Failure)
}

func (j *job) converse(ctx context.Context, text string, mode tools.Mode) (answer string, stop agent.Stop, err error) {
	terms := j.terms
	terms.Fleeting = true
	session, err := j.desk.Engine.Open(j.Conversation, terms)
	if err != nil {
		return "", "", err
	}
	defer session.Close()
	if session.Visitor() != terms.Visitor {
		return "", "", errors.New("the node's owner has taken the conversation over")
	}
	if mode.Narrower(session.State().Mode) {
		if err := session.SetMode(mode); err != nil {
			return "", "", err
		}
	}
	defer session.Attach(j)()
	turn, err := session.Prompt(ctx, j, agent.Prompt{
		Blocks: []agent.Block{{Text: text}}, Note: fmt.Sprintf(role, j.from.Name()), Stranger: true,
		Key: "delegated", Resume: true, Purpose: store.ForPeer + j.from.ID,
	})
	if err != nil {
		return "", "", err
	}
	stop, err = turn.Wait()
	return turn.Answer().Text, stop, err
}

func (j *job) explain(stop agent.Stop) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch stop {
	case agent.Done:
		return nil
	case agent.Cancelled:
		return errors.New("the node's owner stopped it")
	case agent.Refused:
		return errors.New("the model refused")
	default:
		reason, _, _ := strings.Cut(j.notice, ". ") // the rest is advice for the owner
		return errors.New(cmp.Or(reason, string(stop)))
	}
}

func (j *job) log(level slog.Level, message string, attrs ...any) {
	slog.Log(context.Background(), level, message, append(attrs, "peer", j.from.Name(), "session", j.Conversation, "component", "peers")...)
}

func (j *job) follow(events chan<- agent.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.followers = append(j.followers, events)
}

func (j *job) unfollow(events chan<- agent.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.followers = slices.DeleteFunc(j.followers, func(other chan<- agent.Event) bool { return other == events })
}

// Emit passes on a line for each step, and no more: no arguments, results, diffs, thoughts or notices.
// Text waits until it is whole, since a secret could be split between two pieces.
func (j *job) Emit(event agent.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event := event.(type) {
	case agent.Notice:
		j.notice = event.Text
	case agent.Streamed:
		if event.Channel == agent.Answer {
			j.remark.WriteString(event.Text)
		}
	case agent.Called:
		j.say(j.remark.String())
		j.remark.Reset()
		j.tell(agent.Called{Call: model.Call{ID: event.Call.ID}, View: tools.View{Title: j.line(event.View.Title), Kind: event.View.Kind}})
	case agent.Running:
		j.tell(event)
	case agent.Finished:
		j.tell(agent.Finished{CallID: event.CallID, Result: tools.Result{Failed: event.Result.Failed}})
	}
}

func (j *job) line(text string) string { return neat.Excerpt(j.terms.Visitor.Mask(text), mostLine) }

// say and tell need j.mu.
func (j *job) say(text string) {
	if line := j.line(text); line != "" {
		j.tell(agent.Streamed{Channel: agent.Answer, ID: rand.Text(), Text: line})
	}
}

func (j *job) tell(event agent.Event) {
	for _, events := range j.followers {
		select {
		case events <- event:
		default:
		}
	}
}

// owner tells the peer why the task pauses.
func (j *job) owner() agent.Client {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.say("(This needs an answer from the peer's owner.)")
	return j.desk.Owner("a task of the peer " + j.from.Name())
}

func (j *job) Approve(ctx context.Context, request tools.Request) (tools.Answer, error) {
	return j.owner().Approve(ctx, request)
}

func (j *job) Ask(ctx context.Context, form tools.Form) (tools.Filled, error) {
	return agent.Ask(ctx, j.owner(), form)
}
