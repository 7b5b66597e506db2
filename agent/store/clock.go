package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// SettledTime is the time from which to count the age of what is pruned. It is the clock's reading of a day or so ago,
// so that a clock which is ahead for a while erases nothing.
func (s *Store) SettledTime() time.Time { return s.settle(time.Now()) }

// readings are the clock's last two, in seconds. They lie a day or more apart.
type readings struct {
	sync.Mutex
	settled, latest int64
}

func (r *readings) current(now time.Time) bool {
	return now.Sub(time.Unix(r.latest, 0)).Abs() < 24*time.Hour
}

func (s *Store) settle(now time.Time) time.Time {
	r := &s.clock
	r.Lock()
	defer r.Unlock()
	if !r.current(now) {
		r.renew(filepath.Join(s.dir, "clock"), now)
	}
	return time.Unix(min(r.settled, now.Unix()), 0)
}

// renew takes a new reading, unless another process has left one in the file.
func (r *readings) renew(path string, now time.Time) {
	text, _ := os.ReadFile(path)
	if _, err := fmt.Sscan(string(text), &r.settled, &r.latest); err != nil {
		r.latest = cmp.Or(r.latest, now.Unix())
	} else if r.current(now) {
		return
	}
	r.settled, r.latest = r.latest, now.Unix()
	// One short write in place needs no sync, and leaves nothing behind if the process ends first.
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, "%20d %20d\n", r.settled, r.latest) // the next process tries again
		_ = file.Close()
	}
}
