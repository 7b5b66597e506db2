package checkpoint

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sven/index/testkit"
	"sven/tools/permission"
)

// fixture is a workspace and a conversation in it.
type fixture struct {
	testing.TB
	*History
	root  string
	turns int64
}

func newFixture(t testing.TB, script string) *fixture {
	f := &fixture{TB: t, root: permission.Resolve(t.TempDir())}
	f.History = openHistory(filepath.Join(t.TempDir(), "checkpoints"), f.root, "talk")
	t.Cleanup(func() {
		f.Close()
		f.sh("chmod -R u+w .")
	})
	f.sh(script)
	return f
}

func openHistory(dir, root, conversation string) *History {
	return Open(dir, []string{root}, conversation, func(path string) bool { return filepath.Base(path) == ".env" })
}

// restart stands for a new process.
func (f *fixture) restart() { f.History = openHistory(f.dir, f.root, "talk") }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, f.path(name))
	}
	return paths
}

func (f *fixture) sh(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (f *fixture) write(name, text string) {
	f.Helper()
	testkit.WriteFile(f, f.path(name), text, 0o644)
}

func (f *fixture) read(name string) string {
	f.Helper()
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func (f *fixture) begin() *Turn {
	f.turns++
	return f.Begin(f.turns)
}

func (f *fixture) start(turn *Turn) (done func()) {
	f.Helper()
	done, err := turn.Command(f.Context())
	f.must(err)
	return done
}

// command runs a whole turn of one command.
func (f *fixture) command(script string) {
	f.Helper()
	turn := f.begin()
	f.run(turn, script)
	f.must(turn.End())
}

func (f *fixture) run(turn *Turn, script string) {
	f.Helper()
	defer f.start(turn)()
	f.sh(script)
}

func (f *fixture) edit(turn *Turn, name, text string) {
	f.Helper()
	done, err := turn.Edit(f.path(name), nil)
	f.must(err)
	f.write(name, text)
	done()
}

func (f *fixture) undo() Report {
	f.Helper()
	report, err := f.Undo(f.Context(), f.turns, Editor{})
	f.must(err)
	return report
}

func (f *fixture) redo() Report {
	f.Helper()
	report, err := f.Redo(f.Context(), f.turns, Editor{})
	f.must(err)
	return report
}

// tree describes every name, mode and byte in the workspace.
func (f *fixture) tree() map[string]string {
	f.Helper()
	tree := map[string]string{}
	f.must(filepath.Walk(f.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = f.read(path[len(f.root):])
		}
		tree[path[len(f.root):]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return tree
}

// stored returns the store's files that hold text.
func (f *fixture) stored(text string) (paths []string) {
	f.Helper()
	f.must(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			f.Errorf("%s has mode %v", path, info.Mode())
		}
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

// manyFiles makes enough files to fill a pack.
const manyFiles = `mkdir many; i=0; while [ $i -lt 60 ]; do i=$((i+1)); echo "content $i." >many/$i; done;`
