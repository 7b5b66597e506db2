// Package walk visits a tree in parallel, and honours ignore files as git does.
package walk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"sven/index/gitdir"
	"sven/index/pathname"
)

// Options adjust a Walk.
type Options struct {
	// Top stands for the repository's root where there is no repository: ignore
	// files count from there down. It is a path without symbolic links.
	Top string
	// NoIgnore disregards all ignore files.
	NoIgnore bool
	// Repository, if not nil, is told of the root of each nested repository.
	Repository func(folder string)
	// Listings may be nil.
	Listings *Listings
}

// Entry is something found below the root.
type Entry struct {
	Path string
	// Rel is Path relative to the root.
	Rel  string
	Type fs.FileMode
	// Ignored says that git would ignore the entry, which is never so of a tracked
	// file or the folders above it. An ignored folder is not entered.
	Ignored bool
	// Err is set on a second visit to a folder that could not be read.
	Err error

	// folder is open during the visit, and holds the entry under name.
	folder int
	name   string
}

// Lstat describes the entry, more quickly than a call with its path. It works only during the visit.
func (e Entry) Lstat(into *unix.Stat_t) error {
	if e.name == "" {
		return unix.Lstat(e.Path, into)
	}
	return unix.Fstatat(e.folder, e.name, into, unix.AT_SYMLINK_NOFOLLOW)
}

// Walk calls visit, from several goroutines and in no order, for all that is
// below root, an absolute path without symbolic links. It leaves out .git and
// follows no links. A root that is itself ignored is walked all the same, and a
// nested repository under its own rules. On the first visit to a folder, visit
// may return fs.SkipDir.
func Walk(ctx context.Context, root string, options Options, visit func(Entry) error) error {
	w := &walker{Options: options, prefix: withSlash(root), visit: visit}
	rules := &scope{}
	if !options.NoIgnore {
		w.user = userSettings()
		rules, _ = w.user.scopeOf(root, options.Top)
	}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(min(2*runtime.GOMAXPROCS(0), 8))
	w.group.Go(func() error { return w.walk(root, rules) })
	return w.group.Wait()
}

type walker struct {
	Options
	prefix string
	visit  func(Entry) error
	user   settings
	group  *errgroup.Group
	ctx    context.Context
}

type subfolder struct {
	path  string
	outer *scope
}

// walk takes the rules of the folder above, or the root's own.
func (w *walker) walk(folder string, rules *scope) error {
	folders, err := w.list(folder, rules)
	for i := 0; i < len(folders) && err == nil; i++ {
		if below := func() error { return w.walk(folders[i].path, folders[i].outer) }; !w.group.TryGo(below) {
			err = below()
		}
	}
	return err
}

// list visits what is directly in a folder, and returns the folders to enter.
func (w *walker) list(folder string, rules *scope) (folders []subfolder, err error) {
	var found []fs.DirEntry
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err == nil {
		file := os.NewFile(uintptr(fd), folder)
		defer file.Close()
		found, err = w.Listings.ofOpen(file, fd)
	}
	isRoot := len(folder) <= len(w.prefix)
	switch {
	case err != nil && isRoot:
		return nil, fmt.Errorf("cannot list %s: %w", folder, err)
	case err != nil:
		return nil, w.visit(Entry{Path: folder, Rel: folder[len(w.prefix):], Type: fs.ModeDir, Err: err})
	// The listing spares most folders the search for these two.
	case !isRoot && !w.NoIgnore && slices.ContainsFunc(found, func(e fs.DirEntry) bool { return e.Name() == ".git" || e.Name() == ".gitignore" }):
		git := gitdir.Of(folder)
		if rules = w.user.enter(rules, folder, git); git != "" && w.Repository != nil {
			w.Repository(folder)
		}
	}
	prefix := withSlash(folder)
	for _, e := range found {
		if e.Name() == ".git" {
			continue
		}
		entry := Entry{Path: prefix + e.Name(), Type: e.Type(), folder: fd, name: e.Name()}
		ignored, inner := rules.judge(entry.Path, e.IsDir())
		entry.Rel, entry.Ignored = entry.Path[len(w.prefix):], ignored
		if err := w.ctx.Err(); err != nil {
			return nil, err
		}
		if err := w.visit(entry); err != nil && !errors.Is(err, fs.SkipDir) {
			return nil, err
		} else if err == nil && e.IsDir() && !entry.Ignored {
			folders = append(folders, subfolder{entry.Path, inner})
		}
	}
	return folders, nil
}

// Ignores reports whether a Walk of root would ignore a file at path, which need not exist.
func Ignores(root, top, path string) bool {
	user := userSettings()
	rules, _ := user.scopeOf(root, top)
	rules, ok := user.descend(rules, root, filepath.Dir(path))
	if !ok {
		return true
	}
	ignored, _ := rules.judge(path, false)
	return ignored
}

// Rules returns the text of the ignore rules that hold in each of the folders, and the stamp of git's
// index. It tells when what is ignored may have changed through a file that is not in the tree.
func Rules(folders []string) string {
	var text strings.Builder
	user := userSettings()
	user.rulesOnly = true
	for _, folder := range folders {
		s, git := user.scopeOf(folder, folder)
		for text.WriteString(gitdir.Stamp(git)); s != nil; s = s.outer {
			fmt.Fprint(&text, folder, s.base, s.fold, s.text, "\x00")
		}
	}
	return text.String()
}

func withSlash(folder string) string { return strings.TrimSuffix(folder, "/") + "/" }

// scopeOf gathers the rules that hold in root, from its repository's root down, and names the git folder.
func (s settings) scopeOf(root, top string) (_ *scope, git string) {
	if !strings.HasPrefix(withSlash(root), withSlash(top)) || top == "" {
		top = root
	}
	for folder := root; ; folder = filepath.Dir(folder) {
		if git = gitdir.Of(folder); git != "" {
			top = folder
			break
		}
		if folder == "/" {
			break
		}
	}
	if rules, ok := s.descend(s.begin(top, git), top, root); ok {
		return rules, git
	}
	return s.begin(root, ""), git
}

// descend adds the rules on the way from one folder down to another, unless the way is ignored.
func (s settings) descend(rules *scope, from, to string) (*scope, bool) {
	for name := range strings.FieldsFuncSeq(to[len(from):], func(r rune) bool { return r == '/' }) {
		from = filepath.Join(from, name)
		ignored, inner := rules.judge(from, true)
		if ignored {
			return nil, false
		}
		rules = s.enter(inner, from, gitdir.Of(from))
	}
	return rules, true
}

// begin returns the rules at the top of a repository, or of a plain folder if git is empty.
func (s settings) begin(folder, git string) *scope {
	var index *tracked
	if git != "" {
		if !s.rulesOnly {
			index = &tracked{top: withSlash(folder), git: git}
		}
		git = gitdir.Common(git)
		s.read(filepath.Join(git, "config"), 0)
	}
	if s.excludesFile != "" {
		s.excludesFile = pathname.From(folder, s.excludesFile)
	}
	rules := (&scope{fold: s.ignoreCase, tracked: index}).with(folder, readFile(s.excludesFile, 0))
	if git != "" {
		rules = rules.with(folder, readFile(filepath.Join(git, "info", "exclude"), 0))
	}
	return rules.withIgnoreFile(folder)
}

func (s settings) enter(outer *scope, folder, git string) *scope {
	if git != "" {
		return s.begin(folder, git)
	}
	return outer.withIgnoreFile(folder)
}
