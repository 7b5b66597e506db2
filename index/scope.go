package index

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"sven/index/walk"

	"sven/index/pathname"
)

// Scope is the part of the disk that a query is about.
type Scope struct {
	// Path is the real path of a folder or a file, in the project or not. It defaults to the root.
	Path string
	// NoIgnore includes what git ignores.
	NoIgnore bool
	// Direct goes to the disk and leaves the index alone, which suits a look at a few folders.
	Direct bool
	// Unsaved holds, by real path, the editor's buffers, which outrank the disk.
	Unsaved map[string]string
}

// indexes reports whether the index serves a scope. Elsewhere a query is a plain scan.
func (ix *Index) indexes(scope Scope) bool {
	return !scope.NoIgnore && !scope.Direct && !ix.tooLarge.Load() && !ix.tooWide() && pathname.Within(ix.Root(), cmp.Or(scope.Path, ix.Root()))
}

// Walk calls visit, from several goroutines and in no order, for every entry that is below a folder now,
// or for a file itself. For a folder, visit says whether to go inside. A link is never followed.
func (ix *Index) Walk(ctx context.Context, scope Scope, visit func(*File) (enter bool)) error {
	_, err := ix.list(ctx, scope, false, visit)
	return err
}

// list is Walk. If stamped is set, so are the versions of the files. It reports whether it went in order.
func (ix *Index) list(ctx context.Context, scope Scope, stamped bool, visit func(*File) bool) (sorted bool, err error) {
	scope.Path = cmp.Or(scope.Path, ix.Root())
	if len(scope.Unsaved) > 0 {
		visit = ix.overlay(scope, visit)
	}
	if info, err := os.Lstat(scope.Path); err == nil && info.Mode().IsRegular() {
		visit(ix.entry(walk.Entry{Path: scope.Path}, stamped))
		return true, nil
	}
	if ix.indexes(scope) {
		known, err := ix.tree.below(ctx, ix, scope.Path)
		if errors.Is(err, errTooMany) {
			ix.tooLarge.Store(true)
		} else if err != nil || known != nil {
			for i := 0; i < len(known) && ctx.Err() == nil; i++ {
				if f := known[i]; !visit(f) && f.Type.IsDir() && !f.Unreadable {
					i += len(inside(known, f.Path))
				}
			}
			return len(scope.Unsaved) == 0, cmp.Or(err, ctx.Err())
		}
	}
	return false, ix.scan(ctx, scope.Path, walk.Options{NoIgnore: scope.NoIgnore}, stamped, visit)
}

// scan walks the disk.
func (ix *Index) scan(ctx context.Context, folder string, options walk.Options, stamped bool, visit func(*File) bool) error {
	options.Top, options.Listings = ix.Root(), ix.Listings
	return walk.Walk(ctx, folder, options, func(found walk.Entry) error {
		f := ix.entry(found, stamped)
		if enter := visit(f) && !f.Private; !enter && f.Type.IsDir() && !f.Unreadable {
			return fs.SkipDir
		}
		return nil
	})
}

func (ix *Index) entry(found walk.Entry, stamped bool) *File {
	f := &File{Path: found.Path, Type: found.Type, Ignored: found.Ignored, Unreadable: found.Err != nil}
	if f.Private = ix.private(f.Path); stamped && f.searchable() {
		f.stamp(found)
	}
	return f
}

// overlay returns a visit that puts the editor's buffers in place of their files. It visits at once those that have no file yet.
func (ix *Index) overlay(scope Scope, visit func(*File) bool) func(*File) bool {
	for path, text := range scope.Unsaved {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && path != scope.Path && pathname.Within(scope.Path, path) {
			if ignored := !scope.NoIgnore && walk.Ignores(scope.Path, ix.Root(), path); !ignored {
				visit(ix.entry(walk.Entry{Path: path}, false).withBuffer(text))
			}
		}
	}
	return func(f *File) bool {
		if text, ok := scope.Unsaved[f.Path]; ok && f.Type.IsRegular() {
			f = f.withBuffer(text)
		}
		return visit(f)
	}
}
