package store

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sven/tools/whole"
)

// SettledTime is the time from which to count the age of what is pruned. It is the clock's reading of a day or so ago,
// so that a clock which is ahead for a while erases nothing.
func (s *Store) SettledTime() time.Time { return s.settle(time.Now()) }

// settle keeps the last two readings, which lie a day or more apart.
func (s *Store) settle(now time.Time) time.Time {
	file := filepath.Join(s.dir, "clock")
	text, _ := os.ReadFile(file)
	var settled, latest int64
	if _, err := fmt.Sscan(string(text), &settled, &latest); err != nil {
		latest = now.Unix()
	} else if now.Sub(time.Unix(latest, 0)).Abs() < 24*time.Hour {
		return time.Unix(min(settled, now.Unix()), 0)
	}
	_ = whole.Write(file, fmt.Appendln(nil, latest, now.Unix()), 0o600) // then it is tried again
	return time.Unix(min(latest, now.Unix()), 0)
}
