package lints

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"sven/tools/permission"

	"sven/index/pathname"
)

// top returns the widest folder of the project or workspace that holds a path, or "".
func (l *Linter) top(path string) string {
	for _, dir := range slices.Concat([]string{l.ws.Index.Root()}, l.ws.Places.Roots(), []string{permission.Resolve(l.ws.Dir)}) {
		if pathname.Within(dir, path) {
			return dir
		}
	}
	return ""
}

// tooWide is true of the home folder and those above it, which are no project's root.
func (l *Linter) tooWide(dir string) bool {
	return pathname.Within(dir, permission.Resolve(l.ws.Places.Home))
}

// upward lists dir and the folders above it, as far as top.
func upward(dir, top string) (dirs []string) {
	for ; pathname.Within(top, dir); dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); dir == top {
			break
		}
	}
	return dirs
}

// nearest returns the first folder from dir up to top that holds one of the files, or "".
func nearest(dir, top string, names ...string) string {
	for _, dir := range upward(dir, top) {
		if slices.ContainsFunc(names, func(name string) bool { return pathname.Exists(filepath.Join(dir, name)) }) {
			return dir
		}
	}
	return ""
}

// root returns the folder in which to check the files of dir, and whether a marker says so.
func (l *Linter) root(t toolchain, markers []string, dir string) (root string, marked bool) {
	top := l.top(dir)
	switch root = nearest(dir, top, markers...); {
	case root == "" && l.tooWide(top):
		return dir, false
	case root == "":
		return top, false
	case t.widen != nil:
		root = t.widen(root, top)
	}
	return root, true
}

func goWorkspace(module, top string) string {
	return cmp.Or(nearest(module, top, "go.work"), module)
}

func cargoWorkspace(crate, top string) string {
	for _, dir := range upward(crate, top) {
		if strings.Contains(readText(filepath.Join(dir, "Cargo.toml")), "[workspace") {
			return dir
		}
		if dir == crate && pathname.Exists(filepath.Join(dir, "Cargo.lock")) { // a member has none
			break
		}
	}
	return crate
}

func cargoEnv(root, cache string) []string {
	env := []string{"CARGO_TARGET_DIR=" + cache + "/target", "CARGO_BUILD_BUILD_DIR=" + cache + "/target"}
	if pathname.Exists(filepath.Join(root, "Cargo.lock")) {
		return env
	}
	// Cargo would create one. Keeping it elsewhere is an unstable feature.
	return append(env, "CARGO_RESOLVER_LOCKFILE_PATH="+cache+"/Cargo.lock", "CARGO_UNSTABLE_LOCKFILE_PATH=true", "RUSTC_BOOTSTRAP=1")
}

// site is where and with what a program runs.
type site struct {
	root, cache string
	// path is where to look for programs: the project's own come first.
	path []string
	env  []string
}

func (l *Linter) site(t toolchain, root string) site {
	s := site{root: root, cache: fmt.Sprintf("%s/lints/%.8x", l.checkers.CacheDir(), sha256.Sum256([]byte(root)))}
	for _, dir := range upward(root, l.top(root)) {
		for _, bin := range t.bins {
			if bin = filepath.Join(dir, bin); pathname.Exists(bin) {
				s.path = append(s.path, bin)
			}
		}
	}
	s.path = append(s.path, filepath.SplitList(os.Getenv("PATH"))...)
	s.env = []string{"PYTHONDONTWRITEBYTECODE=1"}
	if t.env != nil {
		s.env = append(s.env, t.env(root, s.cache)...)
	}
	return s
}

// find returns where a program is installed, or "".
func (s site) find(program string) string {
	dirs := s.path
	if strings.Contains(program, "/") {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		path := pathname.From(s.root, pathname.From(dir, program))
		if _, err := exec.LookPath(path); err == nil {
			return path
		}
	}
	return ""
}

// spell writes a command for the gate and the user. A program inside the project is
// named by its path, so that a grant for the installed one does not cover it.
func (l *Linter) spell(found string, args []string) string {
	text := args[0]
	if top := l.top(permission.Resolve(filepath.Dir(found))); top != "" && !l.tooWide(top) {
		text = found
	}
	text = quote(text)
	for _, arg := range args[1:] {
		text += " " + quote(arg)
	}
	return text
}

func quote(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-=") == "" {
		return word
	}
	return permission.Quote(word)
}
