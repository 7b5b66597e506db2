package index

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"sven/index/watch"
)

// faulty is a real watcher that runs out of watches, or loses its events now and then.
type faulty struct {
	watch.Watcher
	watches   atomic.Int64
	overflows bool
}

func (w *faulty) Add(folder string) error {
	if w.watches.Add(-1) < 0 {
		return syscall.ENOSPC
	}
	return w.Watcher.Add(folder)
}

func (w *faulty) Changes() ([]string, bool) {
	paths, complete := w.Watcher.Changes()
	if w.overflows && len(paths)%2 == 1 {
		return nil, false
	}
	return paths, complete
}

func withFaults(watches int64, overflows bool) func(*Pool) {
	return func(p *Pool) {
		p.newWatcher = func() (watch.Watcher, error) {
			inner, err := watch.New()
			w := &faulty{Watcher: inner, overflows: overflows}
			w.watches.Store(watches)
			return w, err
		}
	}
}

// disturb makes a random change. Many fail, as when a folder is moved into itself.
func (f *fixture) disturb(random *rand.Rand, outside string) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	folder := func() string { return f.path(pick("", "a", "a", "a.b", "b", "keys") + "/" + pick("", "", "a", "b")) }
	file := func() string {
		return filepath.Join(folder(), pick("x.go", "x.go", "y.go", "a", "secret.go", "odd\n\xff.go"))
	}
	put := func(path, text string) {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(text), 0o644)
	}
	text, rules := source(pick("Alpha", "Gamma", "Delta"))+pick("", "", "", "\x00"), pick("", "a/", "x.go", "*\n!*/\n!y.go", "/b")
	switch random.IntN(16) {
	default:
		put(file(), text)
	case 0: // the same size and modification time
		path := file()
		if info, err := os.Stat(path); err == nil {
			put(path, text)
			_ = os.Chtimes(path, info.ModTime(), info.ModTime())
		}
	case 1:
		_ = os.Rename(file(), file())
	case 2:
		_ = os.Rename(folder(), folder())
	case 3:
		_ = os.RemoveAll(pick(file(), folder()))
		_ = os.MkdirAll(f.root, 0o755)
	case 4:
		put(filepath.Join(folder(), ".gitignore"), rules)
	case 5:
		put(pick(filepath.Join(folder(), ".git/info/exclude"), os.Getenv("HOME")+"/.config/git/ignore"), rules)
	case 6:
		_ = os.RemoveAll(filepath.Join(folder(), pick(".git", ".gitignore")))
	case 7:
		_ = os.Symlink(pick(".", "..", "x.go", "a"), filepath.Join(folder(), "link"))
	case 8:
		_ = os.Link(file(), file())
	case 9:
		if moved := folder(); moved != f.root && os.Rename(moved, outside) != nil {
			_ = os.Rename(outside, moved)
		}
	case 10:
		path := pick(file(), folder())
		if info, err := os.Stat(path); err == nil && path != f.root && os.Chmod(path, 0) == nil {
			f.agree("", "Alpha")
			f.check(os.Chmod(path, info.Mode()))
		}
	}
}

func TestEveryAnswerIsThatOfAScan(t *testing.T) {
	for seed, c := range []struct {
		name   string
		adjust func(*Pool)
	}{
		{"watched", func(*Pool) {}},
		{"overflowing", withFaults(1<<30, true)},
		{"running out of watches", withFaults(150, false)},
		{"on a file system without events", withFaults(0, false)},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, random, outside := newFixture(t, c.adjust), rand.New(rand.NewPCG(uint64(seed), 1)), t.TempDir()+"/moved"
			for round := range 300 / (seed + 1) {
				for range 1 + random.IntN(3) {
					f.disturb(random, outside)
				}
				if round%20 == 5 {
					f.build()
				}
				f.agree([]string{"", "", "a", "a/b"}[random.IntN(4)], []string{"Alpha", "Gamma"}[random.IntN(2)])
			}
			if watching := f.tree.entries != nil; runtime.GOOS == "linux" && watching != (seed < 2) {
				t.Errorf("watching is %v", watching)
			}
		})
	}
}

func TestAChangeAfterTheKernelsQueueOverflows(t *testing.T) {
	f := newFixture(t)
	f.fill(5)
	f.build()
	f.finds("Name1", "d1/f1.go")
	for i := range 17_000 {
		f.check(os.Chmod(f.path([]string{"d0/f0.go", "d1/f1.go"}[i%2]), 0o644))
	}
	f.write("d2/f2.go", source("Late"))
	f.finds("Late", "d2/f2.go")
}

func TestAWriteThroughAHardLinkOutside(t *testing.T) {
	f, outside := newFixture(t), t.TempDir()
	f.fill(5)
	f.check(os.Link(f.path("d0/f0.go"), outside+"/early"))
	f.build()
	f.finds("Name0", "d0/f0.go")
	f.check(os.WriteFile(outside+"/early", []byte(source("Early")), 0o644))
	f.finds("Early", "d0/f0.go")

	f.check(os.Link(f.path("d1/f1.go"), outside+"/late"))
	f.check(os.WriteFile(outside+"/late", []byte(source("Late")), 0o644))
	f.tree.swept = time.Now().Add(-sweepAfter)
	f.finds("Late", "d1/f1.go")
}

func TestARootThatIsReplaced(t *testing.T) {
	f := newFixture(t)
	f.fill(5)
	f.finds("Name0", "d0/f0.go")
	f.check(os.Rename(f.root, t.TempDir()+"/old"))
	f.write("new.go", source("Fresh"))
	f.finds("Fresh", "new.go")
}

func TestAFileIsCachedOnlyOnceItsTimeHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Now().UnixNano()
		for _, c := range []struct {
			changed   int64
			unsettled bool
		}{{now - now%1e9, true}, {now - 3e9 | 1, false}, {now + 3600e9 | 1, false}} {
			if got := (&File{changed: c.changed}).unsettled() > 0; got != c.unsettled {
				t.Errorf("a file changed at %d, at %d: unsettled is %v", c.changed, now, got)
			}
		}
	})
}

func TestUnsavedBuffersOutrankTheDisk(t *testing.T) {
	f := newFixture(t)
	f.fill(5)
	f.write(".gitignore", "out/")
	f.build()
	unsaved := map[string]string{}
	for _, name := range []string{"d0/f0.go", "d9/new.go", "out/new.go", "secret.go", "../elsewhere.go"} {
		unsaved[f.path(name)] = source("Typed")
	}
	for round := range 2 {
		got := f.answers(Scope{Unsaved: unsaved}, "Typed")
		if strings.Count(got, "line ") != 2 || !strings.Contains(got, "symbol d0/f0.go") || !strings.Contains(got, "symbol d9/new.go") {
			t.Errorf("round %d:\n%s", round, got)
		}
		if got := f.answers(Scope{Unsaved: unsaved}, "Name0"); strings.Contains(got, "Name0") {
			t.Errorf("the disk shows through:\n%s", got)
		}
	}
	f.finds("Name0", "d0/f0.go")
}
