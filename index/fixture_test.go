package index

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sven/index/lines"
	"sven/index/testkit"
)

// fixture is a project, and a pool of its own.
type fixture struct {
	*testing.T
	*Index
	pool *Pool
	root string
}

func isSecret(path string) bool {
	return strings.HasSuffix(path, "secret.go") || strings.HasSuffix(path, "/keys")
}

func newFixture(t *testing.T, adjust ...func(*Pool)) *fixture {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	f := &fixture{T: t, pool: NewPool(filepath.Join(t.TempDir(), "index")), root: resolve(t.TempDir())}
	for _, change := range adjust {
		change(f.pool)
	}
	f.Index = f.pool.Open(f.root, isSecret)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, text string) {
	f.Helper()
	testkit.WriteFile(f, f.path(name), text, 0o644)
}

func source(name string) string { return "package p\n\nfunc " + name + "() {}\n" }

// fill writes files that define Name0, Name1 and so on.
func (f *fixture) fill(count int) {
	for i := range count {
		f.write(fmt.Sprintf("d%d/f%d.go", i%5, i), source(fmt.Sprint("Name", i)))
	}
}

func (f *fixture) stats() Stats {
	f.Helper()
	v, err := f.View(f.Context(), Scope{})
	f.check(err)
	stats, err := v.Stats(f.Context())
	f.check(err)
	return stats
}

// build returns how many files it had to read.
func (f *fixture) build() (read int) {
	f.Helper()
	_, err := f.Build(f.Context(), func(done, _ int) { read = done })
	f.check(err)
	return read
}

func (f *fixture) segments() []string {
	paths, _ := filepath.Glob(filepath.Join(f.store.dir(), "*"+segmentSuffix))
	return paths
}

// answers words all that the index says of a scope and a name.
func (f *fixture) answers(scope Scope, name string) string {
	f.Helper()
	var mutex sync.Mutex
	var said []string
	say := func(what ...any) bool {
		mutex.Lock()
		defer mutex.Unlock()
		said = append(said, strings.ReplaceAll(fmt.Sprintln(what...), f.root+"/", ""))
		return true
	}
	pattern, err := lines.Compile(name+`\b`, false)
	f.check(err)
	err = f.Search(f.Context(), scope, func(e *File) bool { return say("entry", e.Path, e.Type, e.Ignored, e.Private, e.Unreadable) }, Search{
		Query:   lines.Query{Pattern: pattern},
		Line:    func(e *File, line lines.Line) bool { return say("line", e.Path, line.Number, string(line.Text)) },
		Skipped: func(e *File, reason Skip) { say("skipped", e.Path, reason) },
	})
	if err != nil {
		return err.Error()
	}
	v, err := f.View(f.Context(), scope)
	f.check(err)
	named, err := v.Named(f.Context(), name)
	f.check(err)
	like, err := v.Like(f.Context(), "FUNC "+name)
	f.check(err)
	for _, s := range append(named, like...) {
		say("symbol", s.File.Path, s.File.Size, s.Symbol)
	}
	slices.Sort(said)
	return strings.Join(said, "")
}

// agree compares the index with a plain scan.
func (f *fixture) agree(folder, name string) string {
	f.Helper()
	got, want := f.answers(Scope{Path: f.path(folder)}, name), f.answers(Scope{Path: f.path(folder), Direct: true}, name)
	if got != want {
		f.Fatalf("for %s in %q the index says\n%s\nand a scan\n%s", name, folder, got, want)
	}
	return got
}

// finds checks that both the text and the definition of a name are found in a file.
func (f *fixture) finds(name, file string) {
	f.Helper()
	if got := f.agree("", name); !strings.Contains(got, "line "+file) || !strings.Contains(got, "symbol "+file) {
		f.Fatalf("%s is not found in %s:\n%s", name, file, got)
	}
}
