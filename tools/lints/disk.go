package lints

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"sven/index"
	"sven/index/lines"
	"sven/tools/permission"
)

const (
	maxText    = 4 << 20
	maxEntries = 500_000
)

// stamp changes when a file does.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// list stamps the files below a folder that pass a test. With generated, it
// takes in what git ignores, but for build output and dependencies.
func (l *Linter) list(ctx context.Context, scope index.Scope, generated bool, wanted func(path string) bool) (map[string]stamp, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	var count atomic.Int64
	found := map[string]stamp{}
	var visit func(*index.File) bool
	visit = func(f *index.File) bool {
		switch name := filepath.Base(f.Path); {
		case count.Add(1) > maxEntries:
			stop(fmt.Errorf("%s holds over %d files; name a smaller folder", scope.Path, maxEntries))
		case f.Private || f.Unreadable || f.Ignored && !generated:
		case f.Type.IsDir() && f.Ignored:
			if name[0] != '.' && !permission.Disposable(name) {
				_ = l.ws.Index.Walk(ctx, index.Scope{Path: f.Path, NoIgnore: true}, visit) // it may have gone
			}
		case f.Type.IsDir():
			return name != "node_modules" && name != "site-packages"
		case f.Type.IsRegular() && wanted(f.Path):
			now := stamp{f.Size, f.Modified.UnixNano()}
			if f.Modified.IsZero() {
				now = stampOf(f.Path)
			}
			mu.Lock()
			defer mu.Unlock()
			found[f.Path] = now
		}
		return false
	}
	err := l.ws.Index.Walk(ctx, scope, visit)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return found, err
}

// load returns a file's text as UTF-8.
func load(path string) (string, error) {
	file, err := lines.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader := readers.Get().(*lines.Reader)
	defer readers.Put(reader)
	text, whole, err := reader.Text(file, maxText)
	if err == nil && !whole {
		err = fmt.Errorf("the file is over %d MiB", maxText>>20)
	}
	return strings.ToValidUTF8(string(text), "\uFFFD"), err
}

var readers = sync.Pool{New: func() any { return new(lines.Reader) }}

// readText is load for a file that may as well be empty.
func readText(path string) string {
	text, _ := load(path)
	return text
}

// readable is readText for a path that a program has named.
func (l *Linter) readable(path string) string {
	if l.top(path) == "" || l.ws.Places.Credential(path) {
		return ""
	}
	return readText(path)
}
