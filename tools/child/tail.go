package child

import "sync"

// TailSize is how many bytes a Tail keeps.
const TailSize = 8 << 10

// Tail keeps the end of what a program writes, to tell why it stopped.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-TailSize):]
	return len(data), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
