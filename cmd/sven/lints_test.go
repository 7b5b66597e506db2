package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

// linting is a conversation in a World.
type linting struct {
	*at.World
	t       *testing.T
	session at.Session
	last    at.Exchange
}

func newLinting(t *testing.T, w *at.World, capabilities string) *linting {
	return &linting{World: w, t: t, session: w.Editor(capabilities).NewSession()}
}

// lintServerWorld has the scripted server for .zz files. There is no sandbox, so a pattern admits it.
func lintServerWorld(t *testing.T, files map[string]string, traits, settings string) *at.World {
	return withLintServer(t, at.NewWorld(t, at.Setup{Files: files}), traits, settings)
}

func withLintServer(t *testing.T, w *at.World, traits, settings string) *at.World {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := at.JSON(append([]string{lintServerArgument, w.Path("../log")}, strings.Fields(traits)...))
	w.Configure(fmt.Sprintf(`tools: {auto_approve_patterns: ["%s *"], lints: {%s
  servers: {zz: {command: %[1]q, args: %[3]s, extensions: [zz], root_markers: [zz.toml], env: {LINT_EXTRA: extra}, settings: {zz: {depth: 3}}}}}}`, self, settings, args))
	return w
}

// call returns a tool's result, after "!" if it failed.
func (l *linting) call(tool, args string) string {
	l.t.Helper()
	l.last = l.session.Prompt("go", at.Use(tool, args))
	results := l.Last().Results()
	if result := results[len(results)-1]; !result.Failed {
		return result.Text
	}
	return "!" + results[len(results)-1].Text
}

func (l *linting) want(args, want string) {
	l.t.Helper()
	if got := l.call("read_lints", args); got != want {
		l.t.Errorf("read_lints %s gave:\n%s\nwant:\n%s", args, got, want)
	}
}

// failsUntil asks again, since on a busy machine a short time limit can pass while the server starts.
func (l *linting) failsUntil(want string) {
	l.t.Helper()
	l.Eventually(want, func() bool {
		got := l.call("read_lints", `{}`)
		at.Contains(l.t, got, "!Not checked")
		return strings.HasPrefix(got, want)
	})
}

func (l *linting) edit(path, from, to string) string {
	l.t.Helper()
	return l.call("edit_file", at.JSON(map[string]string{"path": path, "old_text": from, "new_text": to}))
}

// news returns the note on new problems, from an edit's result or a later one.
func (l *linting) news(result string) (note string) {
	l.t.Helper()
	l.Eventually("a note on new problems", func() (found bool) {
		if _, note, found = strings.Cut(result, "New problems since your edits:\n"); !found {
			result = l.call("list_dir", `{"path":"."}`)
		}
		return found
	})
	return note
}

func (l *linting) wantNews(result, want string) {
	l.t.Helper()
	if got := l.news(result); got != want {
		l.t.Errorf("the note is:\n%s\nwant:\n%s", got, want)
	}
}

func (l *linting) serverPIDs() (pids []int) {
	for _, match := range regexp.MustCompile(`start (\d+)`).FindAllStringSubmatch(l.Read("../log"), -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}

func (l *linting) awaitServersGone() {
	l.t.Helper()
	for _, pid := range l.serverPIDs() {
		l.Eventually("the server's end", func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestLintsOfAnEditElsewhereAndLate(t *testing.T) {
	t.Parallel()
	l := newLinting(t, lintServerWorld(t, map[string]string{"use.zz": "USE lib.zz\n", "lib.zz": "DEF\n"}, "pull", ""), "")
	at.Lacks(t, l.edit("lib.zz", "DEF", "DEF BAD"), "New")
	l.WantFiles(map[string]string{"../log": at.Absent}) // an edit starts no server
	l.want(`{"paths":["use.zz"]}`, "(no diagnostics)")
	l.wantNews(l.call("delete_file", `{"path":"lib.zz"}`), "use.zz:1:1: error: lib.zz defines nothing [1]")

	l = newLinting(t, lintServerWorld(t, map[string]string{"a.zz": "fine\n"}, "progress", ""), "")
	l.want(`{}`, "(no diagnostics)")
	result := l.edit("a.zz", "fine", "SLOW BAD")
	at.Lacks(t, result, "New")
	l.Write("../log.go", "")
	l.wantNews(result, "a.zz:1:6: error: bad word [1]")
	at.Lacks(t, l.call("list_dir", `{"path":"."}`), "New")
}

func TestLintsWaitForTheServersBuild(t *testing.T) {
	t.Parallel()
	w := lintServerWorld(t, map[string]string{"a.zz": "BAD\nDEEP\n"}, "pull builds", "")
	w.Write("~/.config/sven/config.yaml", strings.Replace(w.Read("~/.config/sven/config.yaml"), "servers: {zz:", "servers: {rust-analyzer:", 1))
	l := newLinting(t, w, "")
	l.want(`{}`, "a.zz:1:1: error: bad word [1]\na.zz:2:1: error: built word [1]\n2 errors from rust-analyzer.")
	l.wantNews(l.edit("a.zz", "BAD\nDEEP", "mended\nDEEP\n DEEP"), "a.zz:3:2: error: built word [1]")
	l.Write("a.zz", "UNBUILDABLE")
	l.want(`{}`, "Nothing found by rust-analyzer, but the check is incomplete.\n"+
		"Not checked: perhaps some of the code, since rust-analyzer says: cargo check failed to start")
}

func TestLintsNeverCallAFailureClean(t *testing.T) {
	for name, c := range map[string]struct{ traits, text, settings, want string }{
		"crash once":       {"push", "CRASH BAD", "", "a.zz:1:7: error: bad word [1]\n1 error from zz."},
		"crash always":     {"fragile", "CRASH", "", "!Not checked: zz failed: exit 2. panic: out of cheese"},
		"endless progress": {"progress", "SLOW", "timeout_secs: 3, ", "!Not checked: zz did not finish within 3s (busy: Indexing); call again"},
		"reads nothing":    {"deaf", strings.Repeat("more than a pipe holds\n", 20000), "timeout_secs: 3, ", "!Not checked: zz did not finish within 3s (no answer); call again"},
		"binary":           {"push", "\x00", "", "!Not checked: a.zz: the file is binary"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLinting(t, lintServerWorld(t, map[string]string{"a.zz": c.text}, c.traits, c.settings), "")
			if c.settings == "" {
				l.want(`{}`, c.want)
			} else {
				l.failsUntil(c.want)
			}
			l.session.Close()
			l.awaitServersGone()
		})
	}
}

func TestLintServerThatHangsIsReplaced(t *testing.T) {
	t.Parallel()
	l := newLinting(t, lintServerWorld(t, map[string]string{"a.zz": "x"}, "deaf", "timeout_secs: 2, "), "")
	l.failsUntil("!Not checked: zz again gave no answer, and was stopped")
	l.awaitServersGone()
}

func TestLintsAreCancelled(t *testing.T) {
	t.Parallel()
	l := newLinting(t, lintServerWorld(t, map[string]string{"a.zz": "SLOW"}, "progress", "timeout_secs: 3600, "), "")
	l.Model.Play(at.Use("read_lints", `{}`))
	turn := l.session.Begin("go")
	l.Eventually("the server's start", func() bool { return l.serverPIDs() != nil })
	l.session.Cancel()
	at.Contains(t, turn.Wait().Stop(), "cancelled")
}

func TestLintServersHaveRootsAndRest(t *testing.T) {
	t.Parallel()
	l := newLinting(t, lintServerWorld(t, map[string]string{
		"one/zz.toml": "", "one/src/a.zz": "USE lib.zz", "one/lib.zz": "DEF", "two/zz.toml": "", "two/b.zz": "USE lib.zz",
	}, "push", "idle_secs: 1, "), "")
	l.want(`{}`, "two/b.zz:1:1: error: lib.zz defines nothing [1]\n1 error from zz.")
	at.Contains(t, l.Read("../log"), " in one ", " in two ")
	l.awaitServersGone()
	l.want(`{"workdir":"one","paths":["src"]}`, "(no diagnostics)")
}

func TestLintsAreBounded(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.zz": strings.Repeat("MEH\nBAD\n", 3000)}
	for i := range 250 {
		files[fmt.Sprintf("many/%d.zz", i)] = "BAD"
	}
	l := newLinting(t, lintServerWorld(t, files, "pull", ""), "")
	result := l.call("read_lints", `{"paths":["a.zz","many"]}`)
	at.Contains(t, result, "a.zz:50:1: error", "many/", "3199 errors, 3000 warnings from zz.", "(6099 more, in a.zz, ", "and 48 more, since zz was given the 200 files")
	at.Lacks(t, result, "a.zz:52:", "warning:")
}

func TestLintsReadUnsavedBuffers(t *testing.T) {
	t.Parallel()
	l := newLinting(t, lintServerWorld(t, map[string]string{"a.zz": "BAD\n"}, "push", ""), `{"fs":{"readTextFile":true}}`)
	l.session.Handle("fs/read_text_file", func(at.Frame) string { return `{"content":"typed\nMEH\n"}` })
	l.want(`{}`, "a.zz:2:1: warning: so-so [2]\n1 warning from zz.")
	l.session.Handle("fs/read_text_file", func(at.Frame) string { return `{"content":"BAD\n"}` })
	l.want(`{}`, "a.zz:1:1: error: bad word [1]\n1 error from zz.")
}

func TestLintServerAsksWithoutASandbox(t *testing.T) {
	t.Parallel()
	w := lintServerWorld(t, map[string]string{"a.zz": "fine"}, "push", "")
	w.Write("~/.config/sven/config.yaml", strings.Replace(w.Read("~/.config/sven/config.yaml"), `auto_approve_patterns: ["`, `auto_approve_patterns: ["not`, 1))
	l := newLinting(t, w, "")
	l.session.Answer("deny", "once")
	at.Contains(t, l.call("read_lints", `{}`), "!read_lints was not run: the user denied")
	at.Contains(t, l.last.Questions()[0], lintServerArgument)
	l.session.Set("mode", `"plan"`)
	at.Contains(t, l.call("read_lints", `{}`), "!read_lints was not run: refused. This mode changes nothing")
	l.WantFiles(map[string]string{"../log": at.Absent})

	l.session.Set("mode", `"agent"`)
	l.want(`{}`, "(no diagnostics)")
	l.want(`{}`, "(no diagnostics)") // a third question would be denied
	l.session.Set("mode", `"plan"`)
	at.Contains(t, l.call("read_lints", `{}`), "!this mode changes nothing")
}

func TestLintCommands(t *testing.T) {
	type files = map[string]string
	says := func(text string, code int) string {
		return fmt.Sprintf("#!/bin/sh\nprintf '%s'\nexit %d\n", text, code)
	}
	crate := func(cargo string, more ...string) files {
		f := files{"Cargo.toml": "", "src/main.rs": "", "src/b.rs": "", "../bin/cargo": cargo}
		for i := 0; i < len(more); i += 2 {
			f[more[i]] = more[i+1]
		}
		return f
	}
	const found = `src/main.rs:1:2: warning: unused\nsrc/main.rs:7:3: error[E0308]: mismatched\nerror: could not compile\n`
	for name, c := range map[string]struct {
		files        files
		config, args string
		answers      []string
		want         string
	}{
		"cargo":          {files: crate(says(found, 101)), want: "src/main.rs:7:3: error: mismatched [E0308]\nsrc/main.rs:1:2: warning: unused\n1 error, 1 warning from cargo."},
		"clean":          {files: crate(says("", 0)), want: "(no diagnostics)"},
		"another file":   {files: crate(says(found, 101)), args: `{"paths":["src/b.rs"]}`, want: "Errors in other files, which can hide some here: src/main.rs"},
		"cannot build":   {files: crate(says("error: no such package", 101)), want: "!Not checked: cargo failed with exit 101"},
		"server is dead": {files: crate(says("", 0), "../bin/rust-analyzer", "#!/bin/sh\necho 'error: Unknown binary' >&2\nexit 1"), want: "cargo ran instead of the language server: rust-analyzer did not start: exit 1. error: Unknown binary"},
		"server is off":  {files: crate(says(found, 101), "../bin/rust-analyzer", "#!/bin/sh\ntouch ran"), config: "lints: {servers: {rust-analyzer: {enabled: false}}}", want: "from cargo."},
		"denied":         {files: crate(says("", 0)), config: `deny_patterns: ["cargo *"]`, want: "!forbids this"},
		"custom":         {files: files{"Cargo.toml": ""}, config: "lints: {rust_command: 'echo all \"$((1+1))\" wrong; exit 1'}", want: "(exit 1):\nall 2 wrong"},
		"the project's own tsc asks": {
			files:   files{"tsconfig.json": "{}", "a.ts": "", "node_modules/.bin/tsc": says(`a.ts(3,4): error TS2322: No.\n  Really.\n`, 2)},
			answers: []string{"once"}, want: "a.ts:3:4: error: No. Really. [TS2322]",
		},
		"ruff":            {files: files{"a.py": "", "../bin/ruff": says(`a.py:1:8: F401 unused\n`, 1)}, want: "a.py:1:8: error: F401 unused"},
		"none installed":  {files: files{"a.py": ""}, want: "!Not checked: a.py: install pyright or ruff"},
		"only the syntax": {files: files{"A.java": "class A {\n int x = 1\n}"}, args: `{"paths":["A.java"]}`, want: "A.java:2:11: error: missing \";\" [syntax error]"},
		"no source":       {want: "!there is no source file"},
		"missing":         {args: `{"paths":["a.go"]}`, want: "!a.go does not exist"},
		"outside":         {args: `{"paths":["../bin"]}`, want: "!outside the workspace"},
		"credential":      {files: files{".env": "A=b"}, args: `{"paths":[".env"]}`, want: "!credential"},
		"untrusted": {
			files:   files{"a.py": "", ".sven.yaml": "tools: {lints: {python_command: touch ran, servers: {x: {command: touch, args: [ran], extensions: [py]}}}}"},
			answers: []string{"deny"}, want: "!install pyright or ruff",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at.Check(t, at.Scenario{
				Setup: at.Setup{Files: c.files, Config: `tools: {auto_approve_patterns: ["cargo *", "tsc *", "ruff *", rust-analyzer], ` + c.config + "}"},
				Before: func(w *at.World) {
					w.Env = append(w.Env, "PATH="+w.Path("../bin"))
				},
				Model:   []at.Reply{at.Use("read_lints", cmp.Or(c.args, "{}"))},
				Answers: c.answers, Results: []string{c.want}, Want: files{"ran": at.Absent},
			})
		})
	}
}

func TestEditsNameNewSyntaxErrors(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for i := range 1250 {
		fmt.Fprintf(&long, "func f%d() int {\n\treturn %[1]d\n}\n\n", i)
	}
	l := newLinting(t, at.NewWorld(t, at.Setup{Files: map[string]string{
		"a.py": "def f(:\r\n    pass\r\n\r\nx = '😀'\r\n", "long.go": "package p\n\n" + long.String(), "notes.txt": "(",
		"a.c":   strings.Repeat("__interrupt void isr(void) @ 4 { }\n", 30) + "void f(void) {\n  if (a) {\n    g();\n  }\n  h();\n}\n",
		"a.lua": "local function f()\n  return 1\nend\n",
	}}), "")
	for _, c := range []struct{ path, from, to, want string }{
		{"a.py", "def f", "import os\n\ndef f", ""},
		{"a.py", "def f", "def g", ""},
		{"a.py", "x = ", "x = ) ", "New syntax error at line 6"},
		{"long.go", "return 600\n", "return 600 + 1\n", ""},
		{"long.go", "return 700\n", "return g(700\n", "New syntax error at line 2804"},
		{"long.go", "return 10\n", "// moved\n\treturn 10\n", ""},
		{"notes.txt", "(", "((", ""},
		{"a.c", "  }\n", "", `New syntax error at line 32: "{" is never closed`},
		{"a.c", "  h();", "  }\n  h();", ""},
		{"a.c", "h();", "h()", `New syntax error at line 35: missing ";"`},
		{"a.lua", "return 1", "return 1 +* 2", "Possible syntax error at line 2"},
		{"a.lua", "end\n", "", `New syntax error at line 1: "function" is never closed`},
	} {
		if _, note, _ := strings.Cut(l.edit(c.path, c.from, c.to), "\n\n"); !strings.HasPrefix(note, c.want) || (note == "") != (c.want == "") {
			t.Errorf("after %q in %s the note is %q, want %q", c.to, c.path, note, c.want)
		}
	}
	at.Contains(t, l.call("write_file", `{"path":"b.go","content":"package p\nfunc {"}`), "New syntax error at line 2")
	at.Lacks(t, l.call("write_file", `{"path":"b.c","content":"__interrupt void isr(void) @ 4 { }"}`), "syntax")
	at.Lacks(t, l.call("read_lints", `{"paths":["b.c"]}`), "syntax error")
}
