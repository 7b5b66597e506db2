package walk

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Listings lets walks of one tree read each folder once. It forgets nothing, so it suits a process that soon ends.
// The nil value keeps nothing.
type Listings struct{ folders sync.Map }

// version changes whenever a folder's names do.
type version struct {
	path    string
	inode   uint64
	changed int64
}

// Of returns what read gave for this version of a folder, and calls it if there is no such answer. The caller must not change the list.
func (l *Listings) Of(path string, inode uint64, changed int64, read func() ([]fs.DirEntry, error)) ([]fs.DirEntry, error) {
	// A second change within one tick of the file system's clock leaves the time as it is.
	const longestTick = 2 * time.Second
	if l == nil || time.Since(time.Unix(0, changed)) < longestTick {
		return read()
	}
	once, _ := l.folders.LoadOrStore(version{path, inode, changed}, sync.OnceValues(read))
	return once.(func() ([]fs.DirEntry, error))()
}

func (l *Listings) ofOpen(folder *os.File, fd int) ([]fs.DirEntry, error) {
	read := func() ([]fs.DirEntry, error) { return folder.ReadDir(-1) }
	var stat unix.Stat_t
	if l == nil || unix.Fstat(fd, &stat) != nil {
		return read()
	}
	return l.Of(folder.Name(), stat.Ino, stat.Ctim.Nano(), read)
}
