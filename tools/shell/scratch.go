package shell

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"sven/tools/sandbox"
)

// scratch is one conversation's private folder. Its lock tells other processes
// that it is in use, and lapses however sven ends.
type scratch struct {
	dir   string
	lock  *flock.Flock
	swept chan struct{}
}

func newScratch(cacheDir string) (*scratch, error) {
	if !filepath.IsAbs(cacheDir) {
		return nil, errors.New("its path is not absolute")
	}
	parent := filepath.Join(cacheDir, "commands")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	// The parent's lock keeps others from listing a folder that is not locked yet.
	listing := lockOf(parent)
	if err := listing.Lock(); err != nil {
		return nil, err
	}
	defer listing.Close()
	others, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	s := &scratch{dir: dir, lock: lockOf(dir), swept: make(chan struct{})}
	if err := errors.Join(s.lock.Lock(), os.Mkdir(s.path("tmp"), 0o700)); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	go func() {
		defer close(s.swept)
		for _, other := range others {
			lock := lockOf(filepath.Join(parent, other.Name()))
			if abandoned, _ := lock.TryLock(); abandoned {
				removeLocked(lock)
			}
		}
	}()
	return s, nil
}

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

// tag keeps a handle from before a restart from naming another process.
func (s *scratch) tag() string {
	name := filepath.Base(s.dir)
	return name[max(0, len(name)-3):]
}

func (s *scratch) remove() {
	removeLocked(s.lock)
	<-s.swept
}

// removeLocked does its best; the next conversation tries again.
func removeLocked(lock *flock.Flock) {
	defer lock.Close()
	_ = sandbox.RemoveTree(lock.Path())
}
