package talk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"sven/agent/node/mesh"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/chans"
)

// Network is a mesh.Mesh.
type Network interface {
	mesh.Reach
	Peer(id string) (_ mesh.Peer, listed bool)
}

// Exchange is a node's end of all talk.
type Exchange struct {
	store *store.Store
	reach Network
	// Agent answers. Without one, messages wait for a node that has. Set it before Run.
	Agent *Agent
	rooms *rooms

	life    context.Context //nolint:containedctx // streams come with no context of their own
	end     context.CancelFunc
	running chan struct{}
	workers sync.WaitGroup

	mu    sync.Mutex
	lines map[string]*line
}

// line is what an Exchange has in hand for one peer.
type line struct {
	// sending is held while a message is on its way.
	sending tools.Slot
	// courier and answerer wake those workers, and are nil until they are needed. Exchange.mu guards them.
	courier, answerer chan struct{}

	// mu is held while the fate of an incoming message is decided.
	mu      sync.Mutex
	waiters []*waiter
	// returning is the chat that has just taken a message, and is expected back by then.
	returning string
	then      time.Time
}

// New makes an Exchange. Give Receive the streams of Protocol, and tell Connected of each peer that connects.
func New(database *store.Store, reach Network) *Exchange {
	x := &Exchange{store: database, reach: reach, running: make(chan struct{}), lines: map[string]*line{}}
	x.life, x.end = context.WithCancel(context.Background())
	return x
}

// Run works until ctx ends. What it then cuts short is finished by the next node.
func (x *Exchange) Run(ctx context.Context) error {
	defer func() {
		x.mu.Lock()
		x.end()
		x.mu.Unlock()
		x.workers.Wait()
	}()
	close(x.running)
	if x.Agent != nil {
		busy, err := x.store.BusyPeers()
		if err != nil {
			return err
		}
		for _, id := range busy {
			x.wakeCourier(id)
			x.wakeAnswerer(id)
		}
	}
	<-ctx.Done()
	return nil
}

// Connected sends at once what waits for a peer.
func (x *Exchange) Connected(peer mesh.Peer) {
	if x.rooms != nil {
		x.rooms.changed.Store(new(time.Now()))
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if l := x.lines[peer.ID]; l != nil {
		chans.Ring(l.courier)
	}
}

func (x *Exchange) line(id string) *line {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.lines[id] == nil {
		x.lines[id] = &line{}
	}
	return x.lines[id]
}

// spawn runs work that Run waits for, unless that has ended.
func (x *Exchange) spawn(work func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.life.Err() == nil {
		x.workers.Go(work)
	}
}

// wake has a worker take steps until one finds nothing to do. After a failure it tries again, less and less often.
func (x *Exchange) wake(slot *chan struct{}, step func() (more bool, err error)) {
	const soonest, latest = time.Second, 5 * time.Minute
	x.mu.Lock()
	bell, fresh := *slot, *slot == nil
	if fresh {
		bell = make(chan struct{}, 1)
		*slot = bell
	}
	x.mu.Unlock()
	if !fresh {
		chans.Ring(bell)
		return
	}
	x.spawn(func() {
		select {
		case <-x.running:
		case <-x.life.Done():
		}
		for pause := soonest; x.life.Err() == nil; {
			more, err := step()
			var retry <-chan time.Time
			if err == nil {
				if pause = soonest; more {
					continue
				}
			} else if x.life.Err() == nil {
				if pause == soonest {
					slog.Warn("a message has to wait", "error", err, "component", "talk")
				}
				retry, pause = time.After(pause), min(2*pause, latest)
			}
			select {
			case <-bell:
			case <-retry:
			case <-x.life.Done():
			}
		}
	})
}

var errUnlisted = errors.New("the running node does not list that peer in swarm.peers; restart the node if you have just added it")

// Request is what a tool or a command asks of the Exchange: to send a text or, with Wait, to wait for one.
type Request struct {
	// Peer is an id.
	Peer, Room string
	// Asker stands for the conversation. Replies are kept for it.
	Asker  string
	Letter letter
	// Wait counts milliseconds.
	Wait int64
	// Fresh and Others are those of store.Claim.
	Fresh, Others bool
	// Again says that another wait will follow at once.
	Again bool
}

// Outcome is what came of a Request.
type Outcome struct {
	ID   string
	Fate Fate
	// Heard is nil if the wait was in vain.
	Heard *store.PeerMessage
	// Hearers names the peers that a post was handed to, and Absent those that are not connected.
	Hearers, Absent []string
	// Mentioned names those that it is meant for.
	Mentioned []string
}

// Service takes requests: Exchange.Do in a node, and Remote elsewhere.
type Service func(context.Context, Request) (Outcome, error)

// Do is the Service of the node itself.
func (x *Exchange) Do(ctx context.Context, r Request) (Outcome, error) {
	if r.Wait > 0 {
		return x.wait(ctx, r)
	}
	if err := checkText(r.Letter.Text); err != nil {
		return Outcome{}, err
	}
	if r.Room != "" {
		return x.post(ctx, r)
	}
	return x.send(ctx, r)
}

type response struct {
	Outcome Outcome
	Error   string
}

// Remote is the Service of a node in another process, whose Serve gets the streams that open makes.
func Remote(open func(context.Context) (io.ReadWriteCloser, error)) Service {
	return func(ctx context.Context, r Request) (Outcome, error) {
		stream, err := open(ctx)
		if err != nil {
			return Outcome{}, err
		}
		var answer response
		if err := call(ctx, stream, r, &answer); err != nil {
			return Outcome{}, fmt.Errorf("the node did not finish this, and may have stopped: %w", err)
		}
		if answer.Error != "" {
			return Outcome{}, errors.New(answer.Error)
		}
		return answer.Outcome, nil
	}
}

// Serve takes one request from another of the user's processes.
func (x *Exchange) Serve(stream io.ReadWriteCloser) {
	ctx, cancel := context.WithCancel(x.life)
	defer cancel()
	defer closing(ctx, stream)()
	var r Request
	var answer response
	frame, err := readFrame(stream)
	if err == nil {
		err = json.Unmarshal(frame, &r)
	}
	if err == nil {
		go func() { // the other end says no more, and hangs up to cancel
			_, _ = io.Copy(io.Discard, stream)
			cancel()
		}()
		answer.Outcome, err = x.Do(ctx, r)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = writeFrame(stream, answer) // nobody is left to tell
}
