package walk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sven/index/testkit"
)

// plant makes a tree, with a home folder of its own beside it, and returns its root.
func plant(t *testing.T, files map[string]string) string {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", base+"/home")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", "")
	must(t, os.Unsetenv("GIT_CONFIG_GLOBAL"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for name, text := range files {
		write(t, filepath.Join(base, "tree", name), text)
	}
	return base + "/tree"
}

func write(t *testing.T, path, text string) {
	t.Helper()
	testkit.WriteFile(t, path, text, 0o644)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func kept(t *testing.T, root string, options Options) []string {
	t.Helper()
	var mutex sync.Mutex
	var names []string
	must(t, Walk(t.Context(), root, options, func(entry Entry) error {
		mutex.Lock()
		defer mutex.Unlock()
		if !entry.Ignored && !entry.Type.IsDir() && !strings.HasSuffix(entry.Rel, ".gitignore") {
			names = append(names, entry.Rel)
		}
		return nil
	}))
	slices.Sort(names)
	return names
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ rules, ignored, kept string }{
		{"*.o\n!keep.o", "a.o,d/b.o", "keep.o,d/keep.o,a.c"},
		{"\n# c\r\na\r\n", "a", "# c,b"},
		{"/a\nd/b", "a,d/b", "d/a,e/d/b"},
		{"d/", "d/,e/d/", "d"},
		{"d/**", "d/a,d/e/", "d/"},
		{"**/a/b\nx/**/y", "a/b,c/a/b,x/y,x/1/2/y", "a/c/b,xy"},
		{"a**b\n*/c", "ab,axb,d/c", "a/b,c,d/e/c"},
		{`\#a` + "\n" + `\!b` + "\n" + `c\ ` + "\nd  \n" + `\*`, "#a,!b,c ,d,*", "c,x"},
		{"[a-c]\n[!a-y]1\n[[:digit:]]x\n[]]", "b,z1,7x,]", "d,a1,ax"},
		{"[a\nb\\\n{c,d}\n?", "x", "[a,bb,cc,é"},
	} {
		rules := (&scope{}).with("/r", c.rules)
		for want, paths := range map[bool]string{true: c.ignored, false: c.kept} {
			for path := range strings.SplitSeq(paths, ",") {
				if name, folder := strings.CutSuffix(path, "/"); rules.ignores("/r/"+name, folder) != want {
					t.Errorf("%q on %q: ignored should be %v", c.rules, path, want)
				}
			}
		}
	}
}

func TestSourcesOfRules(t *testing.T) {
	root := plant(t, map[string]string{
		"../home/.gitconfig": "[include]\npath = more", "../home/more": "[Core]\n\texcludesFile = \"~/my ignore\" # mine",
		"../home/my ignore": "*.swp\nback", "../.gitignore": "*",
		".git/info/exclude": "local\n!back", ".git/config": "[core]\nignorecase = true",
		".gitignore": "\uFEFF*.log\nbuild/", "sub/.gitignore": "!yes.log",
		"a.swp": "", "local": "", "back": "", "A.LOG": "", "sub/yes.log": "", "sub/no.log": "", "build/out.log": "",
		"inner/.git": "gitdir: ../.git/modules/inner", ".git/modules/inner/info/exclude": "x", "inner/x": "", "inner/own.log": "",
	})
	must(t, os.Symlink(root, root+"/loop"))
	for folder, want := range map[string]string{"": "back inner/own.log loop sub/yes.log", "/sub": "yes.log", "/build": "out.log"} {
		if got := strings.Join(kept(t, root+folder, Options{}), " "); got != want {
			t.Errorf("in %q: got %q, want %q", folder, got, want)
		}
	}
}

func TestFolderWithoutGit(t *testing.T) {
	root := plant(t, map[string]string{".gitignore": "*.log", "sub/a.log": "", "sub/b": ""})
	if got := kept(t, root+"/sub", Options{Top: root}); !slices.Equal(got, []string{"b"}) {
		t.Errorf("got %q", got)
	}
	if got := kept(t, root, Options{NoIgnore: true}); len(got) != 2 {
		t.Errorf("with NoIgnore: got %q", got)
	}
}

func TestUnreadableFolderIsReportedAndPassed(t *testing.T) {
	root := plant(t, map[string]string{"gone/a": "", "b": ""})
	var failed []string
	must(t, Walk(t.Context(), root, Options{}, func(entry Entry) error {
		if entry.Err != nil {
			failed = append(failed, entry.Rel)
		} else if entry.Rel == "gone" {
			return os.RemoveAll(entry.Path)
		}
		return nil
	}))
	if !slices.Equal(failed, []string{"gone"}) {
		t.Errorf("got %q", failed)
	}
}

func TestStopping(t *testing.T) {
	root := plant(t, map[string]string{"d/a": ""})
	stop := &fs.PathError{Op: "stop", Err: fs.ErrClosed}
	err := Walk(t.Context(), root, Options{}, func(entry Entry) error {
		if entry.Rel == "d/a" {
			return stop
		}
		return nil
	})
	if !errors.Is(err, stop) {
		t.Errorf("visit's error became %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Walk(ctx, root, Options{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancel gave %v", err)
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("**/a[!b-d[:alpha:]]\\ \n!/x/**/", "x/a1 ")
	f.Fuzz(func(t *testing.T, text, path string) {
		(&scope{fold: true}).with("/r", text).ignores("/r/"+path, true)
		if (&scope{}).with("/r", text+"\n!*").ignores("/r/"+path, false) {
			t.Error("the last rule did not win")
		}
	})
}
