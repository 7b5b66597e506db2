package store

import (
	"testing"
	"time"
)

func TestAClockThatIsAheadIsBelievedAfterADay(t *testing.T) {
	const day = 24 * time.Hour
	dir, start := t.TempDir(), time.Unix(1e9, 0)
	lasting := New(t.TempDir())
	for i, step := range []struct{ clock, want time.Duration }{
		{0, 0},
		{day, 0},
		{365 * day, day},
		{365*day + time.Hour, day},
		{2 * day, 2 * day}, // it is put right
		{100 * day, 2 * day},
		{101 * day, 100 * day},
	} {
		for name, s := range map[string]*Store{"one process": lasting, "a new process": New(dir)} {
			if got := s.settle(start.Add(step.clock)).Sub(start); got != step.want {
				t.Errorf("step %d gave %v in %s, want %v", i+1, got, name, step.want)
			}
		}
	}
}

func TestMessagesFromAClockThatWasAheadCountTowardNoLimit(t *testing.T) {
	s := New(t.TempDir())
	defer s.Close()
	for id, age := range map[string]time.Duration{"recent": time.Minute, "future": -24 * time.Hour} {
		if err := s.AddPeerMessage(&PeerMessage{ID: id, Peer: "p", At: time.Now().Add(-age).UnixMicro()}); err != nil {
			t.Fatal(err)
		}
	}
	if received, _, err := s.PeerLoad("p", time.Now().Add(-time.Hour)); received != 1 || err != nil {
		t.Errorf("got %d, %v", received, err)
	}
}
