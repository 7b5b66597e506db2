package client

import (
	"context"
	"io"
	"sync"

	"sven/tools/chans"
)

// outbox is a writer that never waits, so that a server which has stopped reading cannot outlast a deadline.
type outbox struct {
	mu      sync.Mutex
	waiting []byte
	filled  chan struct{}
}

func newOutbox(life context.Context, to io.Writer, failed func()) *outbox {
	o := &outbox{filled: make(chan struct{}, 1)}
	go func() {
		defer failed()
		for {
			select {
			case <-life.Done():
				return
			case <-o.filled:
			}
			o.mu.Lock()
			next := o.waiting
			o.waiting = nil
			o.mu.Unlock()
			if _, err := to.Write(next); err != nil {
				return
			}
		}
	}()
	return o
}

func (o *outbox) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, p...)
	chans.Ring(o.filled)
	return len(p), nil
}
