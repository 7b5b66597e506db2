package walk

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"sven/index/filestamp"
)

// Listings lets walks that cannot be one read each folder once: a search skips what git ignores, which is where
// the survey of secrets finds most. It forgets nothing, so it suits a process that soon ends. The nil value keeps nothing.
type Listings struct{ folders sync.Map }

// version changes whenever a folder's names do.
type version struct {
	path  string
	stamp filestamp.Stamp
}

// Of returns what read gave for this version of a folder, and calls it if there is no such answer. The caller must not change the list.
func (l *Listings) Of(path string, stamp filestamp.Stamp, read func() ([]fs.DirEntry, error)) ([]fs.DirEntry, error) {
	if l == nil || !stamp.Settled(time.Now()) {
		return read()
	}
	once, _ := l.folders.LoadOrStore(version{path, stamp}, sync.OnceValues(read))
	return once.(func() ([]fs.DirEntry, error))()
}

func (l *Listings) ofOpen(folder *os.File, fd int) ([]fs.DirEntry, error) {
	read := func() ([]fs.DirEntry, error) { return folder.ReadDir(-1) }
	var stat unix.Stat_t
	if l == nil || unix.Fstat(fd, &stat) != nil {
		return read()
	}
	return l.Of(folder.Name(), filestamp.From(&stat), read)
}
