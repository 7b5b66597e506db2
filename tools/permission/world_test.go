package permission

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sven/index/pathname"
	"sven/index/testkit"
)

// world is a home folder with a project in it.
type world struct {
	testing.TB
	home, root string
	places     *Places
}

func newWorld(t testing.TB) *world {
	home := Resolve(t.TempDir()) + "/home"
	w := &world{TB: t, home: home, root: home + "/project"}
	for name := range strings.SplitSeq("README.md,my notes.txt,package.json,run.sh,precious.db,src/main.go,.env,.env.example,.gitignore,"+
		".git/HEAD,.git/config,.git/hooks/pre-commit.sample,.vscode/tasks.json,../other/file,../.bashrc,../.ssh/id_rsa,../.netrc,"+
		"../.local/share/sven/sven.db", ",") {
		w.write(name, "")
	}
	w.link(".env", "link-to-env")
	w.link(home, "link-to-home")
	w.places = NewPlaces(home, []string{w.root}, []string{home + "/.local/share/sven"}, []string{w.root + "/custom.yaml"})
	return w
}

// policy has undo cover everything but precious.db.
func (w *world) policy(sandboxed bool, allow ...string) Policy {
	undoable := func(path string) bool { return !pathname.Within(path, w.root+"/precious.db") }
	return Policy{Places: w.places, Sandboxed: sandboxed, Allow: allow, Undoable: undoable}
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, text string) {
	testkit.WriteFile(w, w.path(name), text, 0o644)
}

func (w *world) link(target, name string) { w.must(os.Symlink(target, w.path(name))) }

func (w *world) git(args ...string) {
	w.Helper()
	git := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	git.Dir, git.Env = w.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home}
	if output, err := git.CombinedOutput(); err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

// short joins paths or grants with commas, with ~ for the home folder.
func (w *world) short(list []string) string {
	return strings.ReplaceAll(strings.Join(list, ","), w.home, "~")
}
