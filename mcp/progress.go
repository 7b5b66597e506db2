package mcp

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"sven/protocol"
	"sven/tools/chans"
)

const (
	// A host shows progress in one line, so it gets the newest text at most once a frame.
	frame       = 100 * time.Millisecond
	maxProgress = 2000
	// heartbeat keeps a host from giving up on a silent call.
	heartbeat = 10 * time.Second
)

// progress collects what a call prints, and never makes it wait.
type progress struct {
	news chan struct{}

	mu   sync.Mutex
	text []byte

	// Only the attending request touches these.
	count int
	sent  time.Time
}

func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = append(p.text, text[max(0, len(text)-maxProgress):]...)
	p.text = p.text[max(0, len(p.text)-maxProgress):]
	chans.Ring(p.news)
	return len(text), nil
}

// pause is the time until the next frame.
func (p *progress) pause() time.Duration { return frame - time.Since(p.sent) }

func (p *progress) send(conn *protocol.Conn, token jsontext.Value) {
	p.mu.Lock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(p.text), ""))
	p.text = nil
	select {
	case <-p.news:
	default:
	}
	p.mu.Unlock()
	p.count, p.sent = p.count+1, time.Now()
	_ = conn.Notify("notifications/progress", struct { // a failed write ends Serve
		Token    jsontext.Value `json:"progressToken"`
		Progress int            `json:"progress"`
		Message  string         `json:"message"`
	}{token, p.count, cmp.Or(text, "Still working")})
}
