package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"sven/protocol"
)

// What a server sends is charged in bytes, against a budget for each minute.
const (
	maxLines    = 100_000
	lineCost    = 10_000
	requestCost = 100 * lineCost
	budget      = maxLines * lineCost
)

var errFlood = errors.New("it flooded sven with over 100,000 lines, 1,000 requests or 1 GB in a minute")

type meter struct {
	mu    sync.Mutex
	since time.Time
	spent int
}

// charge loses a link that has gone over its budget.
func (l *link) charge(cost int) error {
	m := &l.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.since) > time.Minute {
		m.since, m.spent = time.Now(), 0
	}
	if m.spent += cost; m.spent > budget {
		l.lose(errFlood)
		return errFlood
	}
	return nil
}

func (l *link) chargeFor(data []byte) error {
	return l.charge(len(data) + lineCost*bytes.Count(data, []byte("\n")))
}

// metered holds a stream of lines to the budget, and each line to the size of a message.
type metered struct {
	io.ReadCloser
	link *link
	// begins, if set, sees the first byte of each line.
	begins func(byte)
	length int
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if err := m.link.chargeFor(p[:n]); err != nil {
		return 0, err
	}
	for piece := range bytes.Lines(p[:n]) {
		if m.length == 0 && m.begins != nil {
			m.begins(piece[0])
		}
		if m.length += len(piece); m.length > protocol.MaxMessage {
			return 0, m.link.tooLarge()
		}
		if piece[len(piece)-1] == '\n' {
			m.length = 0
		}
	}
	return n, err
}

// bounded holds a body that is one message to the size of that.
type bounded struct {
	io.ReadCloser
	link   *link
	length int
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.length += n; b.length > protocol.MaxMessage {
		return 0, b.link.tooLarge()
	}
	return n, err
}

func (l *link) tooLarge() error {
	err := fmt.Errorf("it sent a message of over %d MiB", protocol.MaxMessage>>20)
	l.lose(err)
	return err
}
