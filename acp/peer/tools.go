package peer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/neat"
)

// answerRoom is how much of an answer the model gets.
const answerRoom = 100 << 10

// Tools gives one conversation list_peers and delegate_task. It works in any process beside a node.
type Tools struct {
	Reach        func() mesh.Reach
	Store        *store.Store
	Workspace    *tools.Workspace
	Conversation string
	// Ring wakes the node's Recalls.
	Ring func()

	// awaited holds the keys of the calls under way.
	awaited sync.Map
}

// Group returns the group that holds them.
func (t *Tools) Group() tools.Group {
	return tools.NewGroup("peers", "delegate tasks to agents on other machines.", []tools.Tool{
		tools.New("list_peers", "List the agents on other machines that this one may work with: name, id, what each can do, and whether it is connected.", t.list, tools.ReadOnly),
		tools.New("delegate_task", "Have a peer do a task on its own machine, with its own files, tools and rules, and get its report. It may take up to 15 minutes. "+
			"The peer sees only task, and none of your files, so be complete. Calls in one reply run in parallel. "+
			"If a call was interrupted or lost its link, repeat it word for word: that fetches the result, and does not run it twice.", t.delegate),
	})
}

func (t *Tools) list(context.Context, struct{}) (*tools.Action, error) {
	return &tools.Action{
		Effect: tools.Converses,
		View:   tools.View{Title: "List the peers", Kind: tools.KindOther},
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			peers, err := t.Reach().Peers(ctx)
			var lines []string
			described := false
			for _, peer := range peers {
				lines, described = append(lines, describe(peer)), described || peer.Card.Name+peer.Card.Description != "" || len(peer.Card.Capabilities) > 0
			}
			return tools.Result{Text: strings.Join(lines, "\n"), Stranger: described}, err
		},
	}, nil
}

func describe(peer mesh.Peer) string {
	facts := []string{fmt.Sprintf("- %s (%s), %s.", cmp.Or(peer.Label, "no label"), peer.ID, peer.State())}
	for _, said := range [][2]string{{"Name", peer.Card.Name}, {"Description", peer.Card.Description}, {"Capabilities", strings.Join(peer.Card.Capabilities, ", ")}} {
		if said[1] != "" {
			facts = append(facts, fmt.Sprintf("%s: %q.", said[0], said[1]))
		}
	}
	return strings.Join(facts, " ")
}

type delegateArgs struct {
	Peer string `json:"peer" doc:"A name or id from list_peers"`
	Task string `json:"task" doc:"What to do and what to report, in up to 16 KiB"`
}

func (t *Tools) delegate(ctx context.Context, args delegateArgs) (*tools.Action, error) {
	if err := checkText(args.Task); err != nil {
		return nil, err
	}
	peer, err := mesh.Lookup(ctx, t.Reach(), args.Peer)
	if err != nil {
		return nil, err
	}
	return &tools.Action{
		Effect: tools.Converses, Elsewhere: true,
		View: tools.View{Title: neat.Excerpt("Delegate to "+peer.Name()+": "+args.Task, 100), Kind: tools.KindThink, Arguments: args.Task},
		Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			return t.hand(ctx, peer, Task{Text: t.Workspace.Secrets.Mask(args.Task), Mode: permit.Mode}, permit)
		},
	}, nil
}

func (t *Tools) hand(ctx context.Context, peer mesh.Peer, task Task, permit tools.Permit) (tools.Result, error) {
	key, earlier, err := t.keyFor(peer.ID, task)
	if err != nil {
		return tools.Result{}, err
	}
	defer t.awaited.Delete(key)
	task.Key = key
	answer, err := Delegate(ctx, t.Reach(), peer.ID, task, permit.Output)
	unsent := errors.As(err, new(unopened)) || errors.Is(err, mesh.ErrUnreachable)
	if fault := t.settle(key, err, earlier && unsent); fault != nil {
		slog.Warn("the end of a delegation was not stored", "error", fault, "component", "peers")
	}

	parts := []string{answer.Text}
	if err != nil {
		parts = []string{fmt.Sprintf("Delegating to %s failed: %v.", peer.Name(), strings.TrimSuffix(err.Error(), ".")), answer.Text}
	} else if answer.Text == "" {
		parts = []string{"The peer ended without a report."}
	}
	if earlier && !unsent {
		parts = append(parts, "[This is the outcome of the earlier call that was interrupted. Call again to run the task anew.]")
	}
	if answer.Spend != (store.Spend{}) {
		parts = append(parts, fmt.Sprintf("[%s spent %s.]", peer.Name(), answer.Spend))
	}
	return tools.Result{Text: neat.Paragraphs(parts...), Failed: err != nil, Stranger: !unsent, Room: answerRoom}, nil
}

// keyFor stores a key before its task is sent. If the conversation has sent the same task and never got its outcome, as after a crash, it gives that key.
func (t *Tools) keyFor(peer string, task Task) (key string, earlier bool, err error) {
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", t.Conversation, peer, task.Mode, task.Text)))
	open, err := t.Store.OpenHandovers(digest)
	if err != nil {
		return "", false, err
	}
	for _, handover := range open {
		if _, taken := t.awaited.LoadOrStore(handover.Key, true); !taken {
			return handover.Key, true, nil
		}
	}
	key = rand.Text()
	t.awaited.Store(key, true)
	return key, false, t.Store.AddHandover(store.Handover{Key: key, Peer: peer, Digest: digest})
}

func (t *Tools) settle(key string, outcome error, stillOpen bool) error {
	switch {
	case errors.Is(outcome, errUntold):
		defer t.Ring()
		return t.Store.CancelHandover(key)
	case stillOpen, errors.Is(outcome, errLost):
		return nil
	default:
		return t.Store.EndHandover(key)
	}
}
