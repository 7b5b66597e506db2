package permission

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"sven/index/filestamp"
	"sven/index/pathname"
	"sven/index/walk"
	"sven/tools/whole"
)

// Survey lists what exists now, as resolved and sorted paths.
type Survey struct {
	// Hidden are the credential files and folders, less those that git tracks.
	Hidden []string
	// Obeyed are the paths in the roots and their git folders to keep read-only, tracked credential files among them.
	Obeyed []string

	// masked are the files with a masked name, unresolved since the name tells the format.
	masked []string
}

// surveyor remembers the last walk, so that the next reads only what changed.
type surveyor struct {
	sync.Mutex
	trees        []*tree
	repositories map[string]tracking
}

type folder struct {
	path     string
	stamp    filestamp.Stamp
	children []*folder
	notable  []string // paths with a credential's, an obeyed or a masked name
}

// Survey walks the roots on its first call. Later calls re-read only folders that changed.
func (p *Places) Survey() Survey {
	p.surveyor.Lock()
	defer p.surveyor.Unlock()

	var found, linked Survey
	var dotenvs []string
	for _, path := range p.surveyor.walk(p.surveyed(), p.Trees, p.Listings) {
		if maskedName(filepath.Base(path)) {
			found.masked = append(found.masked, path)
			continue
		}
		resolved := Resolve(path)
		secret := secretDotenv(filepath.Base(path))
		switch {
		case !pathname.Exists(resolved), p.tooWide(resolved), secret && pathname.IsDir(resolved):
			continue
		case secret:
			dotenvs = append(dotenvs, resolved)
		case strings.EqualFold(filepath.Base(path), ".git") && pathname.IsDir(resolved):
			found.Obeyed = append(found.Obeyed, gitControls(resolved)...)
		default:
			found.Obeyed = append(found.Obeyed, resolved)
		}
		if resolved != path && secret && !strings.HasPrefix(resolved, "/dev/") && !dotenv(filepath.Base(resolved)) {
			linked.Hidden = append(linked.Hidden, resolved)
		} else if resolved != path && !secret {
			linked.Obeyed = append(linked.Obeyed, resolved)
		}
	}
	p.linked.Store(&linked)

	tracked := p.surveyor.tracked(p.Home, dotenvs)
	for _, path := range dotenvs {
		if tracked[path] {
			found.Obeyed = append(found.Obeyed, path)
		} else {
			found.Hidden = append(found.Hidden, path)
		}
	}
	found.Hidden = slices.DeleteFunc(append(found.Hidden, existing(p.credentials)...), isDevice)
	found.Obeyed = slices.DeleteFunc(append(found.Obeyed, existing(p.obeyed)...), p.outside)
	for _, repository := range p.Repositories() {
		found.Obeyed = append(found.Obeyed, repository.guarded()...)
	}
	return Survey{Hidden: outermost(found.Hidden), Obeyed: outermost(found.Obeyed), masked: found.masked}
}

// Planted returns the obeyed and credential paths that appeared in the roots
// since before, less what git creates for an ordinary repository.
func (p *Places) Planted(before Survey) []string {
	now := p.Survey()
	known := slices.Concat(before.Hidden, before.Obeyed)
	slices.Sort(known)
	return outermost(slices.DeleteFunc(slices.Concat(now.Hidden, now.Obeyed), func(path string) bool {
		_, old := slices.BinarySearch(known, path)
		return old || p.outside(path) && !p.inRepository(path) || withinAnyFold(p.private, path) || harmlessGitControl(path, now.Obeyed)
	}))
}

func (p *Places) outside(path string) bool { return p.rootOf(path) == "" }

// isDevice spares the target of a credential file that was linked to /dev/null.
func isDevice(path string) bool {
	return pathname.Within("/dev", path) && !pathname.Within("/dev/shm", path)
}

func existing(paths []string) (resolved []string) {
	for _, path := range paths {
		if filestamp.Of(path) != (filestamp.Stamp{}) {
			resolved = append(resolved, Resolve(path))
		}
	}
	return resolved
}

func (s *surveyor) walk(roots []string, earlier *Trees, listings *walk.Listings) (notable []string) {
	if s.trees == nil {
		for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
			s.trees = append(s.trees, earlier.of(root))
		}
	}
	for _, tree := range s.trees {
		tree.Lock()
		notable = tree.top.collect(notable, listings)
		tree.Unlock()
	}
	return notable
}

func (f *folder) collect(notable []string, listings *walk.Listings) []string {
	if now := filestamp.Of(f.path); now != f.stamp {
		f.stamp = now.ToRemember()
		found, err := listings.Of(f.path, now, func() ([]fs.DirEntry, error) { return readFolder(f.path) })
		if err != nil { // it counts as empty, but only this time
			f.stamp = filestamp.Stamp{Size: -1}
		}
		f.take(found)
	}
	notable = append(notable, f.notable...)
	for _, child := range f.children {
		notable = child.collect(notable, listings)
	}
	return notable
}

func (f *folder) take(found []fs.DirEntry) {
	known := make(map[string]*folder, len(f.children))
	for _, child := range f.children {
		known[child.path] = child
	}
	f.children, f.notable = nil, nil
	for _, entry := range found {
		name := entry.Name()
		if obeyedName(name) || secretDotenv(name) || maskedName(name) {
			f.notable = append(f.notable, f.path+"/"+name)
		}
		if entry.IsDir() && !Disposable(name) && !listed(".git .env "+TeamWorktrees, name) {
			path := f.path + "/" + name
			if known[path] == nil {
				known[path] = &folder{path: path}
			}
			f.children = append(f.children, known[path])
		}
	}
}

// entries lists a folder, unsorted. One that cannot be read counts as empty.
func entries(path string) []fs.DirEntry {
	list, _ := readFolder(path)
	return list
}

func readFolder(path string) ([]fs.DirEntry, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// smallFile returns the text of a regular file of at most 1 MiB.
func smallFile(path string) (text string, ok bool) {
	data, err := whole.Read(path, 1<<20)
	return string(data), err == nil
}
