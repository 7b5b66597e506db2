//go:build e2e

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func goplsWorld(t *testing.T, files map[string]string) *at.World {
	if _, err := exec.LookPath("gopls"); err != nil {
		t.Fatal(err)
	}
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	return at.NewWorld(t, at.Setup{
		Files: files, Sandbox: true, Config: "tools: {lints: {timeout_secs: 55}}", Env: []string{"GOMODCACHE=" + strings.TrimSpace(string(modules))},
	})
}

// runningIn lists the processes that have a World's home in their environment.
func runningIn(w *at.World) (names []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); strings.Contains(string(environ), "HOME="+w.Home+"\x00") {
			name, _ := os.ReadFile(filepath.Dir(path) + "/comm")
			names = append(names, strings.TrimSpace(string(name)))
		}
	}
	return names
}

func TestLintsFromGopls(t *testing.T) {
	sums, err := os.ReadFile("../../go.sum")
	if err != nil {
		t.Fatal(err)
	}
	l := newLinting(t, goplsWorld(t, map[string]string{
		"app/go.mod": "module m\n\ngo 1.26\n\nrequire github.com/cespare/xxhash/v2 v2.3.0\n", "app/go.sum": string(sums),
		"app/a.go":   "package m\r\n\r\nimport \"github.com/cespare/xxhash/v2\"\r\n\r\nvar S, N = \"😀\", missing\r\n\r\nfunc F() uint64 { return xxhash.Sum64(nil) }\r\n",
		"app/b/b.go": "package b\n\nimport \"m\"\n\nvar X = m.F()\n",
	}), "")
	const old = "app/a.go:%d:17: error: undefined: missing [UndeclaredName]\n1 error from gopls."
	l.session.Set("mode", `"plan"`)
	l.want(`{"paths":["app/a.go"]}`, fmt.Sprintf(old, 5))
	l.session.Set("mode", `"agent"`)

	at.Lacks(t, l.edit("app/a.go", "package m", "// Package m is moved down.\npackage m"), "New")
	l.wantNews(l.edit("app/a.go", "func F", "func G"), "app/b/b.go:5:11: error: undefined: m.F [UndeclaredImportedName]")
	result := l.edit("app/a.go", "(nil) }", "(nil }")
	at.Contains(t, result, "New syntax error at line 8")
	at.Contains(t, l.news(result), "app/a.go:8:")
	at.Lacks(t, l.edit("app/a.go", "(nil }", "(nil) }"), "missing")

	l.call("shell", `{"command":"sed -i s/m.F/m.G/ app/b/b.go"}`)
	l.want(`{"paths":["app/a.go","app/b"]}`, fmt.Sprintf(old, 6))
	l.Write("app/made.go", "package m\n\nconst missing = 1\n")
	l.want(`{"paths":["app/a.go"]}`, "(no diagnostics)")
	l.Write("app/go.mod", "modul m\n")
	at.Contains(t, l.call("read_lints", `{}`), "unknown directive")

	if !slices.Contains(runningIn(l.World), "gopls") {
		t.Errorf("gopls is not among %v", runningIn(l.World))
	}
	l.session.Kill()
	l.Eventually("the end of gopls", func() bool { return len(runningIn(l.World)) == 0 })
}

func TestLintProgramsAreConfined(t *testing.T) {
	const probe = `#!/bin/sh
touch planted 2>/dev/null || echo cannot write
touch .git/planted 2>/dev/null || echo nor in git
touch "$XDG_CACHE_HOME/built" /tmp/scratch && echo has caches
echo "secrets: [$(cat .env)$SCRIPTED_KEY]"
echo "interfaces: $(grep -c : /proc/net/dev)"
`
	for _, flags := range [][]string{nil, {"--yolo"}} {
		at.Check(t, at.Scenario{
			Setup: at.Setup{
				Sandbox: true, Files: map[string]string{"a.py": "", "probe": probe, ".env": "WORD=unmasked", ".git/HEAD": ""},
				Config: "tools: {lints: {python_command: ./probe, servers: {pyright: {enabled: false}}}}",
			},
			Flags: flags, Options: map[string]string{"mode": `"plan"`},
			Model:   []at.Reply{at.Use("read_lints", "{}")},
			Results: []string{"cannot write\nnor in git\nhas caches\nsecrets: []\ninterfaces: 1"},
			Want:    map[string]string{"planted": at.Absent},
		})
	}
}

func TestLintServerCannotReadALaterCredential(t *testing.T) {
	w := withLintServer(t, at.NewWorld(t, at.Setup{Sandbox: true, Files: map[string]string{"a.zz": "USE .env"}}), "pull", "")
	l := newLinting(t, w, "")
	l.want(`{"paths":["a.zz"]}`, "a.zz:1:1: error: .env defines nothing [1]\n1 error from zz.")
	l.Write(".env.local", "DEF")
	l.Write("a.zz", "USE .env.local")
	l.want(`{"paths":["a.zz"]}`, "a.zz:1:1: error: .env.local defines nothing [1]\n1 error from zz.")
}

func TestLintsFromEachKindOfServer(t *testing.T) {
	for _, traits := range []string{"push", "push incremental", "unversioned", "progress", "pull incremental", "registers"} {
		t.Run(traits, func(t *testing.T) {
			t.Parallel()
			l := newLinting(t, lintServerWorld(t, map[string]string{
				"a b.zz": "\uFEFFMEH PSST\r\n😀é BAD\r\nend 😀", "use.zz": "USE lib.zz\n", "lib.zz": "DEF\n", "testdata/broken.zz": "BAD",
			}, traits, ""), "")
			l.want(`{"paths":["use.zz"]}`, "(no diagnostics)")
			l.Write("lib.zz", "changed by the user\n")
			l.want(`{"paths":["use.zz"]}`, "use.zz:1:1: error: lib.zz defines nothing [1]\n1 error from zz.")
			l.Write("lib.zz", "DEF\n")
			l.want(`{}`, "a b.zz:2:4: error: bad word [1]\na b.zz:1:1: warning: so-so [2]\n1 error, 1 warning from zz.")

			at.Lacks(t, l.edit("a b.zz", "MEH", "one\ntwo\nMEH"), "New")
			l.wantNews(l.edit("a b.zz", "two", "😀 BAD"), "a b.zz:2:3: error: bad word [1]")
			l.wantNews(l.edit("a b.zz", "end 😀", "end 😀 MEH"), "a b.zz:5:7: warning: so-so [2]")
			l.wantNews(l.call("write_file", `{"path":"new.zz","content":"BAD"}`), "new.zz:1:1: error: bad word [1]")
			l.Write("unseen.zz", "BAD\nfine\n")
			l.wantNews(l.edit("unseen.zz", "fine", "MEH"), "unseen.zz:2:1: warning: so-so [2]")

			at.Contains(t, l.Read("../log"), `in project with "extra"`)
			if pids := l.serverPIDs(); len(pids) != 1 {
				t.Errorf("the server started %d times", len(pids))
			}
			l.session.Close()
			l.awaitServersGone()
		})
	}
}
