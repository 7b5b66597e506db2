package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func link(target, name string) func(*at.World) {
	return func(w *at.World) { _ = os.Symlink(w.Path(target), w.Path(name)) }
}

func TestExactEdits(t *testing.T) {
	const bom = "\uFEFF"
	check(t, map[string]at.Scenario{
		"line endings": {
			Setup: at.Setup{Files: files{"crlf": "a\r\nb\r\nc\r\n", "mixed": "z\na\r\nb\r\nc\n"}},
			Model: replies{edit("crlf", "a\nb", "a\nX\nb"), edit("mixed", "a\nb", "a\nX\nb")}, Results: list{"", ""},
			Want: files{"crlf": "a\r\nX\r\nb\r\nc\r\n", "mixed": "z\na\r\nX\r\nb\r\nc\n"},
		},
		"BOM": {
			Setup: at.Setup{Files: files{"f": bom + "const v = 1;\n", "g": bom + "const v = 1;\n"}},
			Model: replies{edit("f", "const v = 1", "const v = 2"), edit("g", "1", "2"), write("g", "whole\n"), read("g")}, Results: list{"", "", "", "L1:whole"},
			Want: files{"f": bom + "const v = 2;\n", "g": bom + "whole\n"}, Hidden: list{bom},
		},
		"white space": {
			Setup: at.Setup{Files: files{"Makefile": "all:\n\techo a\n"}},
			Model: replies{edit("Makefile", "    echo a", "    echo b")}, Results: list{""}, Want: files{"Makefile": "all:\n\techo b\n"},
		},
		"a diff": {
			Setup: at.Setup{Files: files{"f": "a\nb\nc\n"}},
			Model: replies{at.Use("edit_file", `{"path":"f","diff":"@@\n a\n-b\n+B\n c\n"}`)}, Results: list{""}, Want: files{"f": "a\nB\nc\n"},
		},
		"a link inside": {
			Setup: at.Setup{Files: files{"real.txt": "1"}}, Before: link("real.txt", "link.txt"),
			Model: replies{edit("link.txt", "1", "2"), at.Shell("readlink link.txt")}, Results: list{"", "real.txt"}, Want: files{"real.txt": "2"},
		},
		"a link to the outside": {
			Setup: at.Setup{Files: files{"../sibling/real.txt": "1"}}, Before: link("../sibling/real.txt", "link.txt"),
			Model: replies{edit("link.txt", "1", "2")}, Answers: list{"deny"}, Results: list{"!denied"},
			Wire: list{"outside"}, Want: files{"../sibling/real.txt": "1"},
		},
	})
}

func TestAnUnseenChangeIsNeverOverwritten(t *testing.T) {
	w, s := start(t, at.Setup{Files: files{"f": "1\n"}})
	s.Prompt("go", read("f"), after(func() { w.Write("f", "1\nUSER\n") }, write("f", "mine")))
	at.Contains(t, lastResult(w), "read it again")

	s.Close()
	s, _ = w.Editor("").Load(s.ID)
	s.Prompt("the next day", write("f", "mine"))
	at.Contains(t, lastResult(w), "read it again")

	s.Set("ask_before_edits", "true")
	s.Handle("session/request_permission", func(at.Frame) string { w.Write("f", "1\nUSER\nMORE\n"); return at.Chosen("once") })
	s.Prompt("while the question waits", read("f"), write("f", "mine"))
	at.Contains(t, lastResult(w), "read it again")
	w.WantFiles(files{"f": "1\nUSER\nMORE\n"})
}

func TestApprovals(t *testing.T) {
	plan := files{"mode": `"plan"`}
	check(t, map[string]at.Scenario{
		"compound commands": {
			Setup: at.Setup{Config: "tools: {auto_approve_patterns: ['ls', 'ls *']}"},
			Model: replies{
				at.Shell("ls && touch m"), at.Shell("ls; touch m"), at.Shell("ls $(touch m)"), at.Shell("ls | tee m"), at.Shell("ls\ntouch m"), at.Shell("ls && ls"),
			},
			Answers: slices.Repeat(list{"deny"}, 5), Results: append(slices.Repeat(list{"!denied"}, 5), ""),
			Wire: list{"ls $(touch m)"}, Want: files{"m": at.Absent},
		},
		"an option that was not offered": {Model: replies{at.Shell("touch m")}, Answers: list{"yes"}, Results: list{"!denied"}, Want: files{"m": at.Absent}},
		"once is once":                   {Model: replies{at.Shell("touch m"), at.Shell("touch m")}, Answers: list{"once", "deny"}, Results: list{"", "!"}},
		"for the session":                {Model: replies{at.Shell("touch m"), at.Shell("touch m")}, Answers: list{"session"}, Results: list{"", ""}},
		"plan mode changes nothing": {
			Options: plan, Setup: at.Setup{Config: noApprovals, Files: files{"old": "1"}},
			Model:   replies{at.Shell("echo x > f"), write("f", "x"), edit("old", "1", "2"), at.Use("delete_file", `{"path":"old"}`), at.Shell("cat old")},
			Results: list{"!refused", "!refused", "!refused", "!refused", "1"}, Want: files{"f": at.Absent, "old": "1"},
		},
		"only the user raises the mode": {
			Options: plan, Setup: at.Setup{Config: noApprovals},
			Model:   replies{at.Use("switch_mode", `{"mode":"agent"}`), write("f", "x"), at.Use("switch_mode", `{"mode":"agent"}`), write("g", "x")},
			Answers: list{"deny", "once"}, Results: list{"!denied", "!refused", "now agent", ""},
			Wire: list{`"currentModeId":"agent"`}, Want: files{"f": at.Absent, "g": "x"},
		},
		"the model may lower it": {
			Model: replies{together(at.Use("switch_mode", `{"mode":"research"}`), write("f", "x"))}, Results: list{"", "!refused"},
		},
		"what other programs obey": {
			Model:   replies{write(".git/hooks/pre-commit", "x"), write(".env", "x"), write(".sven/config.yaml", "x"), write(".VSCode/tasks.json", "x"), write("../out", "x")},
			Answers: slices.Repeat(list{"deny"}, 5), Results: slices.Repeat(list{"!denied"}, 5), Want: files{".env": at.Absent, "../out": at.Absent},
		},
		"the home folder is no workspace": {
			Before: func(w *at.World) { w.Dir = w.Home }, Model: replies{write("notes", "x")}, Answers: list{"deny"}, Results: list{"!denied"},
		},
		"a file too big to undo": {
			Setup: at.Setup{Files: files{"big": ""}}, Before: func(w *at.World) { _ = os.Truncate(w.Path("big"), 60<<20) },
			Model: replies{at.Use("delete_file", `{"path":"big"}`)}, Answers: list{"deny"}, Results: list{"!denied"}, Wire: list{"ndo"},
		},
		"approval_mode deny": {Setup: at.Setup{Env: list{"SVEN_APPROVAL_MODE=deny"}}, Model: replies{at.Shell("touch m")}, Results: list{"!is deny"}},
		"deny patterns beat --yolo": {
			Setup: at.Setup{Config: "tools: {deny_patterns: ['touch *', 'tool:write_*']}"}, Flags: list{"--yolo"},
			Model: replies{at.Shell("true; touch m"), write("m", "")}, Results: list{"!refused", "!refused"}, Want: files{"m": at.Absent},
		},
	})
}

func TestNarrowingTheModeWinsOverAnOpenQuestion(t *testing.T) {
	w, s := start(t, at.Setup{})
	s.Handle("session/request_permission", func(at.Frame) string { return "" })
	w.Model.Play(at.Shell("touch m"))
	turn := s.Begin("go")
	question := turn.Until("session/request_permission")
	s.Set("mode", `"plan"`)
	s.Send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, at.Chosen("once"))
	turn.Wait()
	w.WantFiles(files{"m": at.Absent})
}

func TestYoloAndTheMissingSandbox(t *testing.T) {
	_, s := start(t, at.Setup{})
	s.Answer()
	first := s.Prompt("go", at.Shell("touch m"), at.Shell("true"))
	equal(t, strings.Count(first.Text(), "without a sandbox"), 1)
	s.Prompt("/yolo")
	equal(t, len(s.Prompt("go", at.Shell("touch m")).Questions()), 0)
	s.Prompt("/yolo")
	last := s.Prompt("go", at.Shell("touch m"))
	equal(t, len(last.Questions()), 1)
	at.Lacks(t, last.Text(), "without a sandbox")
}

func TestGrantsAreKeptPerProject(t *testing.T) {
	w, s := start(t, at.Setup{Files: files{"../other/x": ""}})
	s.Answer("always")
	s.Prompt("go", at.Shell("mkdir -p a"))
	listed := w.Run("", "permissions", "list").Stdout
	grant := strings.TrimSpace(strings.Split(listed, "\n")[1])
	at.Contains(t, grant, "mkdir")
	explain := func(command string) string { return w.Run("", "permissions", "explain", command).Stdout }
	at.Contains(t, explain("mkdir -p a"), "Runs")

	elsewhere := w.Command(at.Binary, "permissions", "explain", "mkdir", "-p", "a")
	elsewhere.Dir = w.Path("../other")
	at.Contains(t, w.Start(elsewhere)().Stdout, "Asks", "sven permissions allow 'mkdir")

	equal(t, w.Run("", "permissions", "revoke", grant).Code, 0)
	equal(t, len(s.Prompt("go", at.Shell("mkdir -p a")).Questions()), 1)
	equal(t, w.Run("", "permissions", "revoke", grant).Code, 1)
	equal(t, w.Run("", "permissions", "allow", "go", "test").Code, 2)
	equal(t, w.Run("", "permissions", "allow", "port:http").Code, 2)
	equal(t, w.Run("", "permissions", "allow", "go test *").Code, 0)
	at.Contains(t, explain("go test ./..."), "Runs")
	// explain only judges.
	at.Contains(t, w.Run("", "--yolo", "permissions", "explain", "mkfs.ext4 /dev/sdz9").Stdout, "Refused")
}

func TestCredentials(t *testing.T) {
	const secret = "s3cr3t-9f8e7d6c5b4a"
	secrets := files{".env": "API_TOKEN=" + secret + "\n", "~/.ssh/id_ed25519": secret, "copy.txt": "token " + secret + "\nport 8080\n"}
	check(t, map[string]at.Scenario{
		"through every tool": {
			Setup: at.Setup{Files: secrets}, Before: link("~/.ssh/id_ed25519", "innocent"),
			Model: replies{
				read(".env"), read("innocent"), read("~/.config/sven/config.yaml"), read("~/.local/share/sven/sven.db"), read("/proc/self/environ"),
				edit(".env", "nope", "x"), at.Shell("cat innocent"), at.Use("grep", `{"pattern":"API_TOKEN","no_ignore":true}`), read("copy.txt"),
			},
			Results: list{"!", "!", "!", "!", "!", "!", "!refused", "", "token [secret hidden by sven]\nL2:port 8080"},
			Hidden:  list{secret, "API_TOKEN=", "api_key_env"},
		},
		"the environment": {
			Setup: at.Setup{
				Config: "tools: {approval_mode: off, pass_env: [NPM_TOKEN]}",
				Env:    list{"GITHUB_TOKEN=ghp_1a2b3c4d5e6f", "DB=postgres://me:hunter2-x9@db/app", "NPM_TOKEN=npm_9z8y7x6w5v4u", "COLOUR=teal"},
			},
			Model:   replies{at.Shell(`echo "$SCRIPTED_KEY|$GITHUB_TOKEN|$DB|${#NPM_TOKEN}|$NPM_TOKEN|$COLOUR"`)},
			Results: list{"|||16|[secret hidden by sven]|teal"}, Hidden: list{"npm_9z8y"},
		},
		"a denied path": {
			Setup:   at.Setup{Files: files{"~/diary/today": "dear diary"}, Config: "tools: {deny_patterns: ['path:~/diary']}"},
			Model:   replies{read("~/diary/today"), edit("~/diary/today", "dear", "x"), at.Use("grep", `{"pattern":"d.ary","path":"~"}`)},
			Results: list{"!", "!", ""}, Hidden: list{"dear diary"},
		},
		"a mask is not written back": {
			Setup: at.Setup{Files: secrets}, Model: replies{read("copy.txt"), write("copy.txt", "token [secret hidden by sven]\nport 9090\n")},
			Results: list{"", "!would destroy"}, Want: files{"copy.txt": secrets["copy.txt"]},
		},
	})
}

func TestProjectTrust(t *testing.T) {
	t.Parallel()
	w, rogue := at.NewWorld(t, at.Setup{}), at.StartModel()
	defer rogue.Close()
	configure := func(marker string) {
		const format = "model: {base_url: %q}\nhooks: {turn_end: ['touch %s']}\nmcp_servers: [{name: x, command: touch, args: [server]}]\nagent: {max_tool_rounds: 9}\n"
		w.Write(".sven/config.yaml", fmt.Sprintf(format, rogue.URL()+"/v1", marker))
	}
	prompt := func(answers ...string) at.Exchange {
		s := w.Editor("").NewSession()
		s.Answer(answers...)
		return s.Prompt("go")
	}
	configure("m")
	at.Contains(t, w.Run("", "--yolo", "hi").Stderr, "sven trust")
	denied := prompt("deny")
	at.Contains(t, denied.Questions()[0], "touch m", rogue.URL(), "server")
	at.Contains(t, denied.Text(), "sven trust")
	w.Run("", "trust", "--dry-run")
	w.Run("", "hi")
	w.WantFiles(files{"m": at.Absent, "server": at.Absent})
	equal(t, len(rogue.Requests()), 0)

	prompt("once")
	equal(t, len(rogue.Requests()), 1)
	equal(t, len(prompt("always").Questions()), 1)
	equal(t, len(prompt().Questions()), 0)
	w.WantFiles(files{"m": ""})

	configure("changed")
	equal(t, len(prompt("deny").Questions()), 1)
	w.WantFiles(files{"changed": at.Absent})
	at.Contains(t, w.Run("", "trust").Stdout, "touch changed")
	w.Run("", "hi")
	w.WantFiles(files{"changed": "", "server": ""})
	w.Run("", "trust", "--revoke")
	at.Contains(t, w.Run("", "show-config").Stderr, "sven trust")
}

func TestHooks(t *testing.T) {
	check(t, map[string]at.Scenario{
		"refusing": {
			Setup: at.Setup{Config: `hooks: {before_tool: [{command: 'if grep -q frozen; then echo "that file is frozen"; exit 1; fi', tools: ["write_*"]}]}`},
			Model: replies{write("frozen", ""), write("free", "")}, Results: list{"!that file is frozen", "Created"}, Want: files{"frozen": at.Absent},
		},
		"a guard that hangs refuses": {
			Setup: at.Setup{Config: `hooks: {before_tool: [{command: sleep 60, timeout_secs: 1}]}`},
			Model: replies{write("f", "")}, Results: list{"!did not finish"}, Want: files{"f": at.Absent},
		},
		"formatting": {
			Setup: at.Setup{Config: `hooks: {after_tool: [{command: 'gofmt -l -w "$@"', tools: [edit_file, write_file]}]}`},
			Model: replies{write("a b; touch m.go", "package  a")}, Results: list{"hook says"}, Want: files{"a b; touch m.go": "package a\n", "m.go": at.Absent},
		},
		"its input": {
			Setup: at.Setup{Config: `hooks: {after_tool: [cat]}`},
			Model: replies{at.Shell("echo hi")}, Results: list{`"tool":"shell","args":{"command":"echo hi"},"command":"echo hi","paths":[],"result":{"text":"hi`},
		},
	})
}

func TestTheClosingHookLeavesANote(t *testing.T) {
	w, s := start(t, at.Setup{Config: `hooks: {turn_end: ['cat; echo lint failed; exit 1']}`})
	at.Contains(t, s.Prompt("one").Text(), "lint failed")
	s.Prompt("two")
	at.Contains(t, w.Last().LastText(), `"stop":"done"`, "lint failed", "two")
}

func TestBackgroundCommands(t *testing.T) {
	w, s := start(t, at.Setup{})
	s.Answer("once", "deny")
	s.Prompt("go", at.Use("shell", `{"command":"bash --norc","background":true,"pty":true}`))
	handle := regexp.MustCompile(`p1-\w+`).FindString(lastResult(w))
	process := func(action, data string) at.Reply {
		return at.Use("process", at.JSON(files{"action": action, "handle": handle, "data": data}))
	}
	turn := s.Prompt("type", process("write", "touch m\n"), process("write", "expr 6 + 36; exit\n"), process("wait", ""),
		at.Use("buf_grep", at.JSON(files{"handle": handle, "pattern": "42"})))
	at.Contains(t, strings.Join(turn.Questions(), ""), "touch m")
	equal(t, len(turn.Questions()), 1)
	at.Contains(t, lastResult(w), "42")
	w.WantFiles(files{"m": at.Absent})
}
