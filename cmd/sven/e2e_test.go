//go:build e2e

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

const gitConfig = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

func commitAll(w *at.World) {
	w.Write("~/.gitconfig", gitConfig)
	w.Start(w.Command("sh", "-c", "git init -q && git add -A && git commit -qm first"))()
}

func TestAcpxHasSvenFixABug(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Sandbox: true, Anthropic: true, Files: files{
		"sum.js":      "exports.sum = (a, b) => a - b;\n",
		"sum.test.js": "require('node:test')('adds', () => require('node:assert').equal(require('./sum').sum(2, 3), 5));\n",
	}})
	commitAll(w)
	acpx := func(args ...string) at.Output {
		output := w.Start(w.Command("acpx", append(list{"--agent", at.Binary + " acp serve", "--approve-all", "--ttl", "1"}, args...)...))()
		if output.Code != 0 {
			t.Fatalf("acpx %v: %+v", args, output)
		}
		return output
	}
	w.Model.Play(at.Shell("node --test"), read("sum.js"), edit("sum.js", "a - b", "a + b"), at.Shell("node --test"), at.Say("Fixed the sign."))
	acpx("sessions", "new")
	at.Contains(t, acpx("prompt", "fix the failing test").Stdout, "Fixed the sign.")
	results := w.Last().Results()
	at.Contains(t, results[0].Text, "[exit 1]", "fail 1")
	at.Contains(t, results[3].Text, "pass 1", "fail 0")
	w.WantFiles(files{"sum.js": "exports.sum = (a, b) => a + b;\n"})

	// acpx lets its agent go when it is idle, and comes back to the conversation in a new one.
	w.Eventually("acpx to let sven go", func() bool { return !strings.Contains(acpx("status").Stdout, "running") })
	acpx("prompt", "what did you do?")
	at.Contains(t, string(w.Last().Raw), "Fixed the sign.", "what did you do?")
	acpx("sessions", "close")
}

func TestTheReferenceMCPServer(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("mcp-server-filesystem")
	if err != nil {
		t.Fatal(err)
	}
	w := at.NewWorld(t, at.Setup{Files: files{"a.txt": "alpha"}})
	s := w.Editor("").NewSession(fmt.Sprintf(`{"name":"fs","command":%q,"args":[%q],"env":[]}`, program, w.Dir))
	s.Answer("once")
	s.Prompt("go", at.Use("load_tools", `{"group":"fs"}`), at.Use("fs-read_text_file", at.JSON(files{"path": w.Path("a.txt")})))
	equal(t, lastResult(w), "alpha")
}

func TestTwoHundredKills(t *testing.T) { t.Parallel(); surviveKills(t, 200) }

func TestMemoryStaysFlatOnHugeOutput(t *testing.T) {
	w, s := start(t, at.Setup{Sandbox: true, Unchecked: true})
	peakKB := func() int {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		peak, _ := strconv.Atoi(strings.Fields(rest)[0])
		return peak
	}
	s.Prompt("warm up", at.Shell("seq 1 1000000"))
	before := peakKB()
	s.Prompt("go", at.Use("shell", `{"command":"seq 1 30000000; exit 3","timeout_secs":600}`))
	at.Contains(t, lastResult(w), "[exit 3]", "bytes omitted", "\n30000000")
	s.Prompt("go", at.Shell("head -c 50000000 /dev/zero | tr '\\0' x"))
	at.Contains(t, lastResult(w), "bytes omitted")
	if peak := peakKB(); peak > 2*before {
		t.Errorf("300 MB of output raised the peak from %d KB to %d KB", before, peak)
	}
}

func TestInTheSandbox(t *testing.T) {
	const secret = "s3cr3t-9f8e7d6c5b4a"
	boxed := func(project files) at.Setup { return at.Setup{Sandbox: true, Files: project} }
	commit := at.Shell("git add -A && git commit -qm change && git log --oneline | wc -l")
	check(t, map[string]at.Scenario{
		"Go": {
			Setup: boxed(files{"go.mod": "module a\ngo 1.22\n", "a_test.go": "package a\nimport \"testing\"\nfunc TestA(*testing.T) {}\n"}), Before: commitAll,
			Model:   replies{write("a.go", "package a\n"), at.Use("shell", `{"command":"go build ./... && go test -vet=off ./...","timeout_secs":600}`), commit},
			Results: list{"", "ok", "2"},
		},
		"Node": {
			Setup: boxed(files{"package.json": `{"scripts":{"build":"echo 1 > out.js","test":"node --test"}}`}), Before: commitAll,
			Model: replies{at.Shell("npm install && npm run build && npm test"), commit}, Results: list{"fail 0", "2"},
		},
		"Python": {
			Setup: boxed(files{"test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test(self): pass\n"}), Before: commitAll,
			Model: replies{at.Shell("python3 -m compileall -q . && python3 -m unittest && echo x > notes"), commit}, Results: list{"OK", "2"},
		},
		"git commit opens no editor": {
			Setup: at.Setup{Sandbox: true, Files: files{"f": ""}, Env: list{"EDITOR=vi"}}, Before: commitAll,
			Model: replies{at.Shell("echo 1 > f; git add f; git commit")}, Results: list{"empty commit message"},
		},
		"a script cannot leave it": {
			Setup: boxed(files{
				"../out/f": "kept", ".vscode/tasks.json": "kept", ".env": "API_TOKEN=" + secret, "~/.ssh/id_rsa": secret,
				"try.sh": "echo x > ../out/f; echo x > .vscode/tasks.json; echo x > .git/hooks/pre-commit; cat ~/.ssh/id_rsa ~/.config/sven/config.yaml; git show HEAD:.env; echo end",
			}),
			Before: commitAll, Model: replies{at.Shell("sh try.sh")}, Results: list{"API_TOKEN=[secret hidden by sven]"}, Hidden: list{secret, "api_key_env"},
			Want: files{"../out/f": "kept", ".vscode/tasks.json": "kept", ".git/hooks/pre-commit": at.Absent},
		},
		"a write outside asks once": {
			Setup: boxed(files{"../out/f": ""}), Model: replies{at.Shell("echo x > ../out/f")}, Answers: list{"once"}, Results: list{""}, Want: files{"../out/f": "x\n"},
		},
		"dangerous commands ask": {
			Setup: boxed(files{"dir/f": "kept"}), Before: commitAll,
			Model:   replies{at.Shell("rm -r dir"), at.Shell("git branch -D other"), at.Shell("git stash drop"), at.Use("shell", `{"command":"true","unsandboxed":true}`)},
			Answers: list{"deny", "deny", "deny", "deny"}, Results: list{"!", "!", "!", "!"}, Want: files{"dir/f": "kept"},
		},
		"a planted file is set aside": {
			Setup: boxed(files{"plant.sh": "mkdir .vscode; echo x > .vscode/tasks.json; echo x > sven.yaml"}),
			Model: replies{at.Shell("sh plant.sh")}, Answers: list{"deny", "once"}, Results: list{"moved into sven-held"},
			Want: files{".vscode/tasks.json": at.Absent, "sven-held/.vscode/tasks.json": "x\n", "sven.yaml": "x\n"},
		},
		"git init plants nothing": {Setup: boxed(nil), Model: replies{at.Shell("git init -q")}, Results: list{""}},
	})
}

func TestABlockedPortLeadsToOneQuestion(t *testing.T) {
	w, s := start(t, at.Setup{Sandbox: true})
	port := w.Model.URL()[strings.LastIndex(w.Model.URL(), ":")+1:]
	connect := "echo > /dev/tcp/127.0.0.1/" + port + " && echo reached"
	w.Write("connect.sh", connect)
	s.Answer("always")
	equal(t, len(s.Prompt("go", at.Shell("bash connect.sh")).Questions()), 0)
	at.Contains(t, lastResult(w), "port:"+port)
	granted := s.Prompt("go", at.Use("shell", `{"command":"bash connect.sh","access":["port:`+port+`"]}`))
	equal(t, len(granted.Questions()), 1)
	equal(t, lastResult(w), "reached")

	equal(t, len(w.Editor("").NewSession().Prompt("go", at.Shell("bash connect.sh")).Questions()), 0)
	equal(t, lastResult(w), "reached")
}

func TestUndoLeavesGitAlone(t *testing.T) {
	w, s := start(t, at.Setup{Sandbox: true, Files: files{"f": "1"}})
	commitAll(w)
	s.Prompt("go", at.Shell("echo 2 > f && git commit -qam second"))
	at.Contains(t, s.Prompt("/undo").Text(), "history stays")
	w.WantFiles(files{"f": "1"})
	equal(t, w.Start(w.Command("git", "log", "--all", "--format=%s"))().Stdout, "second\nfirst\n")
}

func TestACancelMovesNoFileOfTheUsers(t *testing.T) {
	w, s := start(t, at.Setup{Sandbox: true})
	w.Model.Play(at.Shell("touch x; echo begun; sleep 600"))
	turn := s.Begin("go")
	turn.Until(`begun\n`)
	w.Write(".env", "MINE=1")
	s.Cancel()
	at.Contains(t, turn.Wait().Text(), ".env appeared")
	s.Answer("once")
	equal(t, len(s.Prompt("next").Questions()), 1)
	w.WantFiles(files{".env": "MINE=1"})
}
