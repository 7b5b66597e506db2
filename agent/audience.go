package agent

import (
	"slices"
	"strings"
	"sync"
	"time"

	"sven/tools/neat"
)

// Pieces of text that come closer together than frameTime reach clients as
// one, up to frameSize: no screen shows more, and each event costs an editor a
// redraw. The first piece never waits.
const (
	frameTime = 10 * time.Millisecond
	frameSize = 32 << 10
)

// audience delivers events to the attached clients.
type audience struct {
	mu      sync.Mutex
	clients []Client
	held    Streamed // all but its text
	text    strings.Builder
	timer   *time.Timer // runs for the length of a frame
	// changed, if anyone waits for it, is closed when a client comes or goes.
	changed chan struct{}
	// turn is set in a shared session while a turn runs, for clients that come in the middle of it.
	turn *recording
}

// recording is a turn so far, less what its tools printed.
type recording struct {
	// parent is the stored event that it follows.
	parent int64
	events []Event
}

func (a *audience) attach(client Client) (detach func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.admit(client)
}

func (a *audience) admit(client Client) (detach func()) {
	a.seat(append(a.clients, client))
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.seat(slices.DeleteFunc(a.clients, func(c Client) bool { return c == client }))
	}
}

func (a *audience) seat(clients []Client) {
	if a.changed != nil {
		close(a.changed)
	}
	a.clients, a.changed = clients, nil
}

// present returns the clients, and a channel that is closed when they are others.
func (a *audience) present() ([]Client, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.changed == nil {
		a.changed = make(chan struct{})
	}
	return slices.Clone(a.clients), a.changed
}

// record keeps the events from here to the next Ended.
func (a *audience) record(parent int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.turn = &recording{parent: parent}
}

func (a *audience) note(event Event) {
	if a.turn == nil {
		return
	}
	switch event := event.(type) {
	case Ended:
		a.turn = nil
	case Streamed:
		if event.Channel != Output {
			a.turn.events = append(a.turn.events, event)
		}
	case Delegated, Changed, Offered:
	default:
		a.turn.events = append(a.turn.events, event)
	}
}

func (a *audience) emit(event Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
	a.deliver(event)
}

// announce tells the sender that its prompt was heard, and the others what it says.
func (a *audience) announce(sender Client, prompt Prompted) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
	a.note(prompt)
	for _, client := range a.clients {
		if client == sender {
			client.Emit(Heard{prompt})
		} else {
			client.Emit(prompt)
		}
	}
}

func (a *audience) stream(channel Channel, id, text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held.Channel != channel || a.held.ID != id {
		a.release()
		a.held = Streamed{Channel: channel, ID: id}
	}
	for piece := range neat.Pieces(text, frameSize) {
		a.text.WriteString(piece)
		if a.timer == nil || a.text.Len() >= frameSize {
			a.nextFrame()
		}
	}
}

// flush delivers any text that is being held.
func (a *audience) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
}

// nextFrame delivers the held text, and holds what follows for one frame.
func (a *audience) nextFrame() {
	if a.release() {
		a.timer = time.AfterFunc(frameTime, func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.nextFrame()
		})
	}
}

// release ends the frame, and reports whether it had text to deliver.
func (a *audience) release() bool {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
	event := a.held
	if event.Text = a.text.String(); event.Text != "" {
		a.text.Reset()
		a.deliver(event)
	}
	return event.Text != ""
}

func (a *audience) deliver(event Event) {
	a.note(event)
	for _, client := range a.clients {
		client.Emit(event)
	}
}

// callOutput streams what one call prints.
type callOutput struct {
	audience *audience
	callID   string
}

func (o callOutput) Write(p []byte) (int, error) {
	o.audience.stream(Output, o.callID, string(p))
	return len(p), nil
}
