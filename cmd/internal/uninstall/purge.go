package uninstall

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/index/pathname"
	"sven/tools/permission"
	"sven/tools/sandbox"
)

// Folder is one in which sven keeps a user's things.
type Folder struct {
	Path string
	// Holds tells the user what would be lost.
	Holds string
	// Names has patterns for all that sven puts at its top.
	Names string
	// Usual lists where the system has such a folder, from the home folder. There, all that it holds is sven's.
	Usual []string
}

// Folders deletes them with purge, and otherwise notes that they stay. Nothing that holds one of precious is deleted.
func (p *Plan) Folders(folders []Folder, purge bool, home string, precious ...string) {
	var seen []string
	for _, f := range folders {
		info, err := os.Lstat(f.Path)
		path := permission.Resolve(f.Path)
		if err != nil || slices.Contains(seen, path) {
			continue
		}
		seen = append(seen, path)
		for _, other := range folders { // two variables may name one place
			if !strings.Contains(f.Holds, other.Holds) && permission.Resolve(other.Path) == path {
				f.Holds, f.Names = f.Holds+"; "+other.Holds, f.Names+" "+other.Names
			}
		}
		switch {
		case !purge:
			p.Keep(f.Path, "%s; --purge deletes them", f.Holds)
		case info.Mode()&fs.ModeSymlink != 0:
			p.Add("delete the link "+f.Path, func(context.Context) error { return os.Remove(f.Path) })
			p.Keep(path, "sven only had a link to it; it may hold %s", f.Holds)
		default:
			if doubt := f.doubt(path, permission.Resolve(home), precious); doubt != "" {
				p.Keep(path, "%s, so it may not be sven's alone; look through it, and delete it yourself", doubt)
			} else {
				p.Add("delete "+path+", with all "+f.Holds, func(context.Context) error { return sandbox.RemoveTree(path) })
			}
		}
	}
	for _, f := range folders {
		for _, usual := range f.Usual {
			if path := filepath.Join(home, usual); pathname.Exists(path) && !slices.Contains(seen, permission.Resolve(path)) {
				p.Keep(path, "it is not the folder in use, but may hold %s", f.Holds)
			}
		}
	}
}

// doubt is empty if the folder, at its real path, is plainly sven's.
func (f Folder) doubt(path, home string, precious []string) string {
	for _, other := range append([]string{home}, precious...) {
		if other != "" && pathname.Within(path, permission.Resolve(other)) {
			return "it holds " + other
		}
	}
	// A home that is itself a repository says nothing of what lies in it.
	for dir := path; !pathname.Within(dir, home); dir = filepath.Dir(dir) {
		if pathname.Exists(filepath.Join(dir, ".git")) {
			return "it is in the git repository " + dir
		}
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err.Error()
	}
	if slices.ContainsFunc(f.Usual, func(usual string) bool { return path == filepath.Join(home, usual) }) {
		return ""
	}
	for _, entry := range entries {
		if !slices.ContainsFunc(strings.Fields(f.Names+" .DS_Store"), func(pattern string) bool {
			matches, _ := filepath.Match(pattern, entry.Name())
			return matches
		}) {
			return "it holds " + entry.Name()
		}
	}
	return ""
}
