package permission

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sven/index/filestamp"
	"sven/index/pathname"
	"sven/index/watch"
)

// Lookout refreshes Secrets only if something may have changed. A refresh looks
// at every folder of the workspace, which is too slow to do before each call.
type Lookout struct {
	secrets *Secrets

	mu sync.Mutex
	// watcher is nil where changes could go unseen, and then every refresh is made.
	watcher watch.Watcher
	folders map[string]bool
	roots   map[string]uint64 // to their inodes
	// files are those that secrets come from, also by a link or from outside the workspace.
	// Most login files do not exist, and the folder that they would appear in stands for them.
	files map[string]filestamp.Stamp
	// covered is true if all folders were already watched when the last refresh began.
	covered bool
}

// NewLookout watches nothing before the first Refresh.
func NewLookout(secrets *Secrets) *Lookout {
	l := &Lookout{secrets: secrets, folders: map[string]bool{}, roots: map[string]uint64{}, files: map[string]filestamp.Stamp{}}
	l.watcher, _ = watch.New() // not every system has one
	return l
}

// Refresh is Secrets.Refresh.
func (l *Lookout) Refresh() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.watcher == nil {
		l.secrets.Refresh()
	} else if l.stirred() {
		l.secrets.Refresh()
		l.follow()
	}
}

// stirred reports whether anything may have changed since it was last called.
func (l *Lookout) stirred() bool {
	changed, complete := l.watcher.Changes()
	for _, root := range l.secrets.places.roots { // no event tells of a root that was moved away
		if inode := filestamp.Of(root).Inode; inode != l.roots[root] {
			l.roots[root], complete = inode, false
		}
	}
	if !complete || slices.ContainsFunc(changed, func(path string) bool { return l.folders[path] }) {
		clear(l.folders) // a folder may have been replaced
	}
	stirred := !l.covered || !complete || len(changed) > 0
	for path, known := range l.files {
		if now := filestamp.Of(path); now != known {
			l.files[path], stirred = now.ToRemember(), true
		}
	}
	return stirred
}

// follow watches all that the last refresh looked at.
func (l *Lookout) follow() {
	l.secrets.mu.Lock()
	files := slices.Collect(maps.Keys(l.secrets.files))
	l.secrets.mu.Unlock()
	for name := range strings.FieldsSeq(loginFiles) {
		path := filepath.Join(l.secrets.places.Home, name)
		for !pathname.Exists(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
		files = append(files, path)
	}
	surveyor := &l.secrets.places.surveyor
	surveyor.Lock()
	defer surveyor.Unlock()
	l.covered = true
	for _, tree := range surveyor.trees {
		folders, notable := tree.known()
		files = append(files, notable...)
		for _, path := range folders {
			if l.folders[path] {
				continue
			}
			if l.folders[path], l.covered = true, false; l.watcher.Add(path) != nil {
				l.stop()
				return
			}
		}
	}
	for _, path := range files {
		if _, known := l.files[path]; !known {
			l.files[path] = filestamp.Stamp{}
		}
	}
}

// Close ends the watch.
func (l *Lookout) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stop()
}

func (l *Lookout) stop() {
	if l.watcher != nil {
		l.watcher.Close()
	}
	l.watcher = nil
}
