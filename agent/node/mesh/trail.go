package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// MostHops is how often work may pass from one node to another, as a task, a message or a post.
const MostHops = 4

// longestID is well above the length of a peer id in any spelling.
const longestID = 128

var (
	// errTooDeep is the answer to work that has used up its hops.
	errTooDeep = fmt.Errorf("this work has already passed between agents %d times, which is the limit; finish it here", MostHops)
	// ErrCycle is the answer to a task for a node that it came from.
	ErrCycle = errors.New("this work came from that peer, and cannot be handed back to it; finish it here, or say in your answer what is missing")
)

// Trail is the way that a turn's work has come. It is zero for the user's own.
// It belongs to the turn's context, which subagents inherit, and so no model can change it.
type Trail struct {
	Hops int `json:"hops"`
	// Chain has the ids of the nodes that it came through, the first one first. Each receiver adds the sender.
	Chain []string `json:"chain,omitzero"`
}

type trailKey struct{}

// WithTrail gives the context for a turn that a peer has caused.
func WithTrail(ctx context.Context, trail Trail) context.Context {
	return context.WithValue(ctx, trailKey{}, trail)
}

// TrailOf returns the trail of the running turn.
func TrailOf(ctx context.Context) Trail {
	trail, _ := ctx.Value(trailKey{}).(Trail)
	return trail
}

// Onward is the trail to send with a message or a post, which may go back where the work came from.
func (t Trail) Onward() (Trail, error) {
	if t.Hops >= MostHops {
		return t, errTooDeep
	}
	return Trail{t.Hops + 1, t.Chain}, nil
}

// Toward is the trail to send with a task, which may not.
func (t Trail) Toward(id string) (Trail, error) {
	if slices.Contains(t.Chain, id) {
		return t, ErrCycle
	}
	return t.Onward()
}

// From checks a trail that a peer has sent, and gives that of the turn which takes the work.
// Whatever it claims, the work has made a hop for each node of its chain.
func (t Trail) From(sender string) (Trail, error) {
	if slices.ContainsFunc(t.Chain, func(id string) bool { return len(id) > longestID }) {
		return Trail{}, errors.New("the chain holds something that is no peer id")
	}
	hops := max(t.Hops, len(t.Chain)+1)
	if hops > MostHops {
		return Trail{}, errTooDeep
	}
	return Trail{hops, append(slices.Clip(t.Chain), sender)}, nil
}
