package channels

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"sven/agent"
	"sven/agent/store"
)

// remembered is how long a repeat of a message is known as one. WhatsApp sends repeats for seven days.
const remembered = 30 * 24 * time.Hour

// Settings are a Gateway's.
type Settings struct {
	Directory
	// Workspace is the folder of the chats' own conversations.
	Workspace string
	// Patience is how long a live chat has to answer a question.
	Patience time.Duration
	// Transcribe gives the words of a voice note, or an error that the sender can act on.
	Transcribe func(ctx context.Context, audio []byte) (string, error)
	// Health hears why a channel has gone down, and "" when it has connected.
	Health func(channel, trouble string)
}

// Gateway serves all channels of a node. A chat takes memory and goroutines only while it has work.
type Gateway struct {
	settings Settings
	engine   *agent.Engine
	store    *store.Store
	links    map[string]*link
	life     context.Context
	stop     context.CancelFunc
	work     sync.WaitGroup
	// asked numbers the questions. It starts anywhere, so that an answer from before a restart fits none.
	asked atomic.Uint32

	mu    sync.Mutex
	chats map[store.Address]*chat
	// listed holds the conversations that /sessions last showed in a chat.
	listed map[store.Address][]string
}

// New returns a gateway that takes letters at once, and sends them when it runs. The engine must be shared.
func New(engine *agent.Engine, settings Settings) *Gateway {
	g := &Gateway{settings: settings, engine: engine, store: engine.Store, links: map[string]*link{}, chats: map[store.Address]*chat{}, listed: map[store.Address][]string{}}
	g.life, g.stop = context.WithCancel(context.Background())
	g.asked.Store(rand.Uint32N(codes))
	for _, channel := range settings.Channels {
		g.links[channel.Name] = &link{Gateway: g, Channel: channel, up: make(chan struct{}), strangers: map[string]bool{}}
	}
	return g
}

// Run serves until ctx ends. After each ring it looks for what other processes have put in the outbox.
func (g *Gateway) Run(ctx context.Context, rings <-chan struct{}) error {
	defer func() {
		g.mu.Lock()
		g.stop()
		g.mu.Unlock()
		g.work.Wait()
	}()
	if len(g.links) == 0 {
		<-ctx.Done()
		return nil
	}
	if _, err := g.settings.owner(); err != nil {
		slog.Warn(err.Error())
	}
	joined, err := g.store.JoinedChats()
	if err != nil {
		return err
	}
	for _, chat := range joined {
		g.wake(chat.Address)
	}
	for _, link := range g.links {
		g.spawn(link.listen)
	}
	prune := func() {
		logFailure("cannot forget old messages", g.store.PruneBoxes(g.store.SettledTime().Add(-remembered)))
	}
	prune()
	daily := time.NewTicker(24 * time.Hour)
	defer daily.Stop()
	for {
		waiting, err := g.store.WaitingChats()
		logFailure("cannot read the chats' messages", err)
		for _, address := range waiting {
			g.wake(address)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-rings:
		case <-daily.C:
			prune()
		}
	}
}

// spawn runs work that Run waits for, unless the gateway has stopped.
func (g *Gateway) spawn(work func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() == nil {
		g.work.Go(work)
	}
}

// wake has a chat look at both of its boxes. What waits for a channel that is not active stays there.
func (g *Gateway) wake(address store.Address) {
	if link := g.links[address.Channel]; link != nil {
		c := link.hold(address.Chat)
		defer c.release()
		c.poke(&c.reader)
		c.poke(&c.writer)
	}
}

func logFailure(what string, err error) {
	if err != nil {
		slog.Error(what, "error", err)
	}
}
