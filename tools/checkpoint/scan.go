package checkpoint

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"sven/index/filestamp"
	"sven/tools/permission"
)

// lookAt describes a name in an open folder, without its content.
func lookAt(dir int, name, path string, now time.Time) entry {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return entry{path: path}
	} else if err != nil {
		return entry{path: path, kind: opaque}
	}
	e := entry{path: path, kind: unkept, mode: uint16(st.Mode & 0o7777), stamp: stamp{st.Size, st.Ctim.Nano(), st.Mtim.Nano(), st.Ino}}
	switch format := st.Mode & unix.S_IFMT; {
	case format == unix.S_IFDIR:
		e.kind = folder
		return e
	case format == unix.S_IFLNK:
		e.kind, e.mode = link, 0
	case format == unix.S_IFREG && st.Size <= maxFileSize:
		e.kind = file
	}
	e.racy = !filestamp.From(&st).Settled(now)
	return e
}

// look describes a path. Nothing lies behind a link that has replaced a folder.
func look(path string) entry {
	if dir := filepath.Dir(path); permission.Resolve(dir) != dir {
		return entry{path: path}
	}
	return lookAt(unix.AT_FDCWD, path, path, time.Now())
}

// readContent hands a file's bytes, or a link's target, to use.
func readContent(e entry, use func(io.ReaderAt) (sum, error)) (sum, error) {
	if e.kind == link {
		target, err := os.Readlink(e.path)
		if err != nil {
			return sum{}, errUnreadable
		}
		return use(strings.NewReader(target))
	}
	f, err := os.OpenFile(e.path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return sum{}, errUnreadable
	}
	defer f.Close()
	return use(f)
}

// walker lists trees without reading any file, so that it refuses a huge one
// quickly. Files whose stamps match the previous snapshot take their sums from it.
type walker struct {
	*History
	ctx      context.Context
	pace     func()
	previous *cursor
	// committed is set once the turn has a snapshot. All that previous held is
	// looked at again, whatever the limits.
	committed bool

	out     listWriter
	started time.Time
	tracked trackedFolders
	names   []byte
	entries int
	bytes   int64
	gaps    bool // something that matters was left out
}

func (h *History) walker(ctx context.Context, previous list) *walker {
	return &walker{
		History: h, ctx: ctx, pace: func() {}, previous: previous.start(),
		out: listWriter{list: make(list, 0, len(previous)+1024)}, started: time.Now(),
		tracked: trackedFolders{}, names: make([]byte, 8<<10),
	}
}

func (w *walker) walk(roots ...string) error {
	for _, root := range roots {
		if err := w.visit(unix.AT_FDCWD, root, root); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) visit(dir int, name, path string) error {
	w.pace()
	e := lookAt(dir, name, path, w.started)
	if e.kind == absent {
		return nil
	}
	old, _ := w.previous.seek(path)
	if w.entries++; e.kind == file {
		w.bytes += e.size
	}
	full := w.entries > w.maxEntries || w.bytes > w.maxBytes
	if full && !w.committed {
		return ErrTooLarge
	}
	switch surplus := full && (old.kind == absent || !old.kept()); {
	case name == ".git":
		e.kind = opaque
	case e.kind == folder && w.committed && old.kind == folder:
		return w.enter(dir, name, e)
	case e.kind == folder:
		out, matters := w.leavesOut(path)
		if !out && !surplus {
			return w.enter(dir, name, e)
		}
		e.kind, w.gaps = opaque, w.gaps || matters
		w.out.add(e)
		return nil
	case e.hasContent() && surplus:
		e.kind = unkept
	case e.hasContent() && e.kind == old.kind && e.stamp == old.stamp && !old.racy:
		e.sum = old.sum
	}
	w.gaps = w.gaps || !e.kept()
	w.out.add(e)
	return nil
}

func (w *walker) enter(parent int, name string, e entry) error {
	var names []string
	dir, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(dir)
		names, err = w.readNames(dir)
	}
	if err != nil {
		e.kind, w.gaps = opaque, true
	}
	w.out.add(e)
	for _, name := range names {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if err := w.visit(dir, name, e.path+"/"+name); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) readNames(dir int) (names []string, err error) {
	for {
		n, err := unix.ReadDirent(dir, w.names)
		if err != nil {
			return nil, err
		}
		if n == 0 {
			slices.Sort(names)
			return names, nil
		}
		_, _, names = unix.ParseDirent(w.names[:n], -1, names)
	}
}

// leavesOut reports whether snapshots skip a folder, and whether it may hold
// something that cannot be made again.
func (w *walker) leavesOut(path string) (out, matters bool) {
	name, places := filepath.Base(path), w.places()
	switch {
	case slices.Contains(places.roots, path):
		return false, false
	case name == ".git" || slices.Contains(places.own, path):
		return true, true
	case name == permission.TeamWorktrees:
		return true, false
	case !permission.Disposable(name):
		return false, false
	}
	tracked, inRepository := w.tracked.holds(path)
	// Without git, a folder with a plain name such as "build" may be source.
	return !tracked, !inRepository && name != "node_modules" && name[0] != '.' && name[0] != '_'
}

// fill stores the content that the walk found no sum for.
func (w *walker) fill(s *store) error {
	for c := w.out.list.start(); !c.done; c.next() {
		if !c.hasContent() || c.sum != (sum{}) {
			continue
		}
		w.pace()
		if err := w.ctx.Err(); err != nil {
			return err
		}
		e, err := s.keep(c.entry)
		if err != nil {
			return err
		}
		c.replace(e)
	}
	return nil
}
