// Package filestamp tells one state of a file or folder from another without reading it.
package filestamp

import (
	"time"

	"golang.org/x/sys/unix"
)

// Stamp changes whenever its file does, once it has settled.
type Stamp struct {
	Inode uint64
	Size  int64
	// Changed is the status time in nanoseconds. Unlike the modification time, no program can set it back.
	Changed int64
}

// From takes the stamp out of a file's status.
func From(stat *unix.Stat_t) Stamp { return Stamp{stat.Ino, stat.Size, stat.Ctim.Nano()} }

// Of follows links, and gives the zero Stamp if the path leads nowhere.
func Of(path string) Stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Stamp{}
	}
	return From(&stat)
}

// Tick is how long after a change a second one could leave the stamp as it is, since a file system's clock moves in steps.
func Tick(changed int64) time.Duration {
	const kernelTick = 50 * time.Millisecond
	if changed%int64(10*time.Millisecond) == 0 {
		return 2*time.Second + kernelTick // as on FAT
	}
	return kernelTick
}

// Settled reports whether any change after now is sure to give another stamp.
func (s Stamp) Settled(now time.Time) bool {
	return now.Sub(time.Unix(0, s.Changed)) >= Tick(s.Changed)
}

// ToRemember gives the stamp if it has settled, and otherwise one that no file has.
func (s Stamp) ToRemember() Stamp {
	if !s.Settled(time.Now()) {
		return Stamp{Size: -1}
	}
	return s
}
