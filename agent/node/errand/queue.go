package errand

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"sven/agent"
	"sven/agent/node/channels"
	"sven/agent/store"
	"sven/tools/chans"
)

const (
	// mostWorking errands work at once. Those that wait for the owner count only toward mostOpen.
	mostWorking = 8
	mostOpen    = 200
	mostWaiting = 1000
	// retryTime follows a failure of the database.
	retryTime = 5 * time.Second
)

// Queue runs the stored errands.
type Queue struct {
	engine *agent.Engine
	post   channels.Post
	// dir is the node's workspace.
	dir  string
	mask func(string) string
	wake chan struct{}

	mu   sync.Mutex
	open map[*run]bool
	// main is the errand that has the main conversation.
	main *run
	// told holds the troubles that the owner has heard of on toldOn.
	told   map[string]bool
	toldOn string
}

// NewQueue makes the queue of a node that works in dir. mask hides secrets in what is stored and sent of a failure.
func NewQueue(engine *agent.Engine, post channels.Post, dir string, mask func(string) string) *Queue {
	return &Queue{engine: engine, post: post, dir: dir, mask: mask, wake: make(chan struct{}, 1), open: map[*run]bool{}}
}

// Add stores an errand, unless one has come under the key, which may be empty. It may return store.ErrBacklog.
func (q *Queue) Add(e store.Errand, key string) error {
	defer q.Wake()
	e.Due = time.Now().UnixMicro()
	return q.engine.Store.AddErrand(e, key, mostWaiting)
}

// Wake has the queue look for errands that others have stored.
func (q *Queue) Wake() {
	chans.Ring(q.wake)
}

// Run works until ctx ends. What it then cuts short is finished by the next node.
func (q *Queue) Run(ctx context.Context) error {
	if err := q.engine.Store.RecoverErrands(); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		r, err := q.take()
		if r != nil {
			running.Go(func() { r.perform(ctx) })
			continue
		}
		var retry <-chan time.Time
		if err != nil {
			slog.Error("unattended work cannot be started", "error", err, "component", "scheduler")
			retry = time.After(retryTime)
		}
		select {
		case <-q.wake:
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil
}

// take returns the next errand for which there is room, if any.
func (q *Queue) take() (*run, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	working := 0
	for r := range q.open {
		if r.questions == 0 {
			working++
		}
	}
	if working >= mostWorking || len(q.open) >= mostOpen {
		return nil, nil //nolint:nilnil // there is none
	}
	found, err := q.engine.Store.TakeErrand(q.main != nil && q.main.questions == 0)
	if len(found) == 0 {
		return nil, err
	}
	r := &run{Queue: q, Errand: found[0]}
	if q.main != nil { // the main conversation waits for the owner, which may take hours
		r.Isolated = true
	} else if !r.Isolated {
		q.main = r
	}
	q.open[r] = true
	return r, nil
}

func (q *Queue) change(alter func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	alter()
	q.Wake()
}
