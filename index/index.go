// Package index knows a project's files, their text and their symbols. Its
// answers are those of a full scan: the cache only says what need not be read.
package index

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"sven/index/walk"
	"sven/index/watch"

	"sven/index/pathname"
)

// Pool shares each project's index among the conversations of a process.
type Pool struct {
	dir        string
	newWatcher func() (watch.Watcher, error)

	mutex    sync.Mutex
	projects map[string]*project
}

// NewPool keeps its indexes in the folder dir. It opens nothing.
func NewPool(dir string) *Pool {
	return &Pool{dir: dir, newWatcher: watch.New, projects: map[string]*project{}}
}

// project is what the open Indexes of one root share.
type project struct {
	// users is guarded by the pool's mutex.
	users int
	root  func() string
	// tooWide is true of the home folder and those above it, and tooLarge of a tree past maxEntries. Neither is indexed.
	tooWide  func() bool
	tooLarge atomic.Bool

	tree   *tree
	store  store
	parser *parser

	// life ends with the last user, and the background build with it.
	life context.Context
	end  context.CancelFunc
	// building is held while a background build is due or runs.
	building sync.Mutex
}

// Index is one project's index. It is safe for concurrent use.
type Index struct {
	// Listings, if set before the first query, is shared with other walks of the tree.
	Listings *walk.Listings

	*project
	private func(realPath string) bool
	release func()
}

// Open does no I/O. The content of a private file is never read.
func (p *Pool) Open(root string, private func(realPath string) bool) *Index {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	shared := p.projects[root]
	if shared == nil {
		shared = &project{root: sync.OnceValue(func() string { return resolve(root) }), tree: newTree(p.newWatcher), parser: newParser()}
		shared.tooWide = sync.OnceValue(func() bool { return pathname.Within(shared.root(), resolve(os.Getenv("HOME"))) })
		shared.store.dir = sync.OnceValue(func() string { return storeDir(p.dir, shared.root()) })
		shared.life, shared.end = context.WithCancel(context.Background())
		p.projects[root] = shared
	}
	shared.users++
	return &Index{project: shared, private: private, release: sync.OnceFunc(func() { p.release(root, shared) })}
}

func (p *Pool) release(root string, shared *project) {
	p.mutex.Lock()
	shared.users--
	last := shared.users == 0
	if last {
		delete(p.projects, root)
	}
	p.mutex.Unlock()
	if last {
		shared.end()
		shared.building.Lock() // for good
		shared.tree.close()
		shared.store.close()
	}
}

// Root returns the real path of the project.
func (ix *Index) Root() string { return ix.root() }

// Close gives up what Open returned. The project's last Close stops a background build.
func (ix *Index) Close() { ix.release() }

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
