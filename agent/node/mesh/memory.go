package mesh

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"sven/tools/backoff"
	"sven/tools/whole"
)

// memory lets a node find its peers again after a restart, also those that had dialled it. Losing it does no harm.
type memory struct {
	Ports map[string]string `json:"ports"`
	Peers map[string]hello  `json:"peers"`
}

func readMemory(path string) (kept memory) {
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &kept) != nil {
		return memory{}
	}
	return kept
}

func (m *Mesh) recall() {
	kept := readMemory(m.settings.MemoryFile)
	if kept.Ports != nil {
		m.ports = kept.Ports
	}
	for id, c := range m.contacts {
		c.learn(kept.Peers[id.String()])
	}
}

func (m *Mesh) remember() {
	if m.settings.MemoryFile == "" {
		return
	}
	kept := memory{m.ports, map[string]hello{}}
	for id, c := range m.contacts {
		c.mu.Lock()
		kept.Peers[id.String()] = hello{Card: c.card, Ways: spelled(c.told)}
		c.mu.Unlock()
	}
	data, err := json.Marshal(kept)
	if err == nil {
		err = whole.Write(m.settings.MemoryFile, data, 0o600)
	}
	if err != nil {
		slog.Warn("the peers' addresses cannot be saved", "error", err)
	}
}

// rememberChanges writes at most once a second, and what is left when ctx ends.
func (m *Mesh) rememberChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			if len(m.changed) > 0 {
				m.remember()
			}
			return
		case <-m.changed:
			m.remember()
		}
		_ = backoff.Wait(ctx, time.Second) // the next round sees the end
	}
}
