package largecontext

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sven/index"
	"sven/index/charset"
	"sven/index/filestamp"
	"sven/index/lines"
	"sven/tools"
	"sven/tools/neat"
)

const maxFiles = 100_000

// survey is what a handle covers at the time of one call. Looking anew each time
// keeps to the read rules, whatever has become of a path since it was opened.
type survey struct {
	*tools.Workspace
	*handle
	isFolder bool
	files    []file

	mu sync.Mutex
	// skipped holds names by the reason for passing them over.
	skipped map[string][]string
	changed []string
}

type file struct{ name, real string }

// remembered is what a handle keeps of a file.
type remembered struct {
	version filestamp.Stamp
	// index is nil if the version could not be trusted.
	index *lineIndex
}

// surveying gives an action a Run that surveys the handle first, and adds what it noticed to the result.
func (s *shelf) surveying(h *handle, action *tools.Action, run func(context.Context, *survey, tools.Permit) (tools.Result, error)) *tools.Action {
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		v := &survey{Workspace: s.Workspace, handle: h, skipped: map[string][]string{}}
		if err := v.list(ctx); err != nil {
			return tools.Result{}, err
		}
		result, err := run(ctx, v, permit)
		if err != nil {
			return result, fmt.Errorf("%w%s", err, v.remarks())
		}
		result.Text += v.remarks()
		return result, nil
	}
	return action
}

func (v *survey) list(ctx context.Context) error {
	if v.answers != nil {
		v.files = []file{{name: v.id}}
		return nil
	}
	root, secret := v.Places.Locate(v.path)
	if secret {
		return v.Places.Withheld(v.path)
	}
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; relative paths start at %s", v.title, v.Dir)
	} else if err != nil {
		return err
	}
	if v.isFolder = info.IsDir(); !v.isFolder {
		v.files = []file{{v.title, root}}
		return nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	shown := v.Show(v.path)
	err = v.Index.Walk(ctx, index.Scope{Path: root, Direct: true}, func(f *index.File) bool {
		rel := f.Rel(root)
		switch name := neat.Name(filepath.Join(shown, rel)); {
		case f.Type.IsDir() && !v.recursive, !f.Type.IsDir() && !v.include.Picks(shown, rel):
		case f.Unreadable:
			v.skip("unreadable", name)
		case f.Private:
			v.skip("with credentials", name)
		case f.Ignored:
			v.skip("ignored by git", name)
		case f.Type == fs.ModeSymlink:
			v.skip("linked", name)
		case f.Type.IsRegular():
			v.mu.Lock()
			defer v.mu.Unlock()
			if v.files = append(v.files, file{name, f.Path}); len(v.files) > maxFiles {
				stop(fmt.Errorf("%s has over %d files; open a folder inside it, or set include_pattern", v.title, maxFiles))
			}
		default:
			return true
		}
		return false
	})
	slices.SortFunc(v.files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (v *survey) skip(reason, name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.skipped[reason] = append(v.skipped[reason], name)
}

// with runs work on a file's text. In a folder, a file that has no text to give is noted and passed over.
func (v *survey) with(f file, work func(*text) error) error {
	if v.answers != nil {
		return work(newText(v.answers.text, charset.Encoding{}))
	}
	var now *remembered
	err := withFile(f.real, func(t *text, current filestamp.Stamp) error {
		if now = (&remembered{version: current}); current.Settled(time.Now()) {
			now.index = &t.lineIndex
		}
		if stored, ok := v.indexes.Load(f.real); ok {
			v.recall(f, t, stored.(remembered), current)
		}
		return work(t)
	})
	switch {
	case err == nil:
		if now.index != nil {
			now.index = &lineIndex{slices.Clip(now.index.marks), now.index.total} // apart from the text, and safe to share
		}
		v.indexes.Store(f.real, *now)
	case v.isFolder && errors.Is(err, lines.ErrBinary):
		v.skip("binary", f.name)
	case v.isFolder && now == nil:
		v.skip("unreadable", f.name)
	case errors.Is(err, lines.ErrBinary):
		return fmt.Errorf("%s is not text; if it is compressed or a document, unpack or convert it first", f.name)
	default:
		return fmt.Errorf("cannot read %s: %w", f.name, err)
	}
	return nil
}

// recall reuses an index only for the very version that it was made of: a file that looks appended to may have been rewritten.
func (v *survey) recall(f file, t *text, last remembered, current filestamp.Stamp) {
	if last.version == current {
		if last.index != nil {
			t.lineIndex = *last.index
		}
		return
	}
	how := "changed"
	switch {
	case last.version.Inode != current.Inode:
		how = "was replaced"
	case last.version.Size > current.Size:
		how = "shrank"
	case last.version.Size < current.Size:
		how = "grew"
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.changed = append(v.changed, f.name+" "+how)
}

// pick returns the file of that name, or else those whose name ends with it, or else holds it.
func (v *survey) pick(part string) ([]file, error) {
	if part == "" || v.answers != nil {
		return v.files, nil
	}
	whole := v.Show(v.Abs(part))
	for _, fits := range []func(string) bool{
		func(name string) bool { return name == whole },
		func(name string) bool { return name == filepath.Join(v.title, part) },
		func(name string) bool { return strings.HasSuffix(name, "/"+part) },
		func(name string) bool { return strings.Contains(name, part) },
	} {
		if picked := slices.DeleteFunc(slices.Clone(v.files), func(f file) bool { return !fits(f.name) }); len(picked) > 0 {
			return picked, nil
		}
	}
	return nil, fmt.Errorf("no file of %s has %q in its path; it has: %s", v.id, part, names(v.files))
}

func names(files []file) string {
	all := make([]string, len(files))
	for i, f := range files {
		all[i] = f.name
	}
	return some(all)
}

// remarks words what has changed and what was passed over, as last lines.
func (v *survey) remarks() (text string) {
	if v.changed != nil {
		slices.Sort(v.changed)
		text = fmt.Sprintf("\n[Since it was last read, %s. This is the content as it is now: line numbers from earlier results may no longer hold.]", some(v.changed))
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(v.skipped)) {
		skipped := slices.Compact(slices.Sorted(slices.Values(v.skipped[reason])))
		parts = append(parts, fmt.Sprintf("%d %s (%s)", len(skipped), reason, some(skipped)))
	}
	if parts != nil {
		text += "\n[Paths skipped: " + strings.Join(parts, "; ") + ".]"
	}
	return text
}
