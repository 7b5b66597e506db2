package main

import (
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestTheLoop(t *testing.T) {
	project := files{"a.txt": "alpha\n", "sub/b.go": "package beta\n"}
	const wholeCall = `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"read_file","arguments":"{\"path\":\"a.txt\"}"}}]}}]}` + "\n\n"
	sameID := at.Reply{Calls: []at.Call{{ID: "c1", Name: "list_dir", Args: `{"path":"."}`}}}
	check(t, map[string]at.Scenario{
		"every file tool": {
			Setup: at.Setup{Files: project},
			Model: replies{
				together(read("a.txt"), at.Use("list_dir", `{"path":"."}`), at.Use("find_file", `{"pattern":"*.go"}`), at.Use("grep", `{"pattern":"be.a"}`)),
				together(write("c", "1"), edit("c", "1", "2"), edit("c", "2", "3"), read("c"), at.Use("delete_file", `{"path":"a.txt"}`)),
			},
			Results: list{"L1:alpha", "b.go", "sub/b.go", "sub/b.go:1:package beta", "Created", "", "", "L1:3", "a.txt"},
			Want:    files{"c": "3", "a.txt": at.Absent},
		},
		"the names of older programs": {
			Model: replies{
				at.Use("write_file", `{"path":"f","text":"one"}`), at.Use("patch", `{"path":"f","old_text":"one","new_text":"two"}`),
				at.Use("shell", `{"shell_command":"cat f","description":"look"}`), at.Use("terminal", `{"command":"cat f","timeout":600}`),
				at.Use("run_terminal_command", `{"command":"cat f"}`),
			},
			Results: list{"", "", "two", "two", "two"},
		},
		"broken calls": {
			Setup: at.Setup{Files: project, Anthropic: true},
			Model: replies{
				at.Use("read_file", `{"path":`), at.Use("read_file", `{}`), at.Use("read_file", `{"path":7}`), at.Use("read_file", `{"file":"a.txt"}`),
				at.Use("fly", `{}`), at.Use("read_file", `{"path":"a.txt","limit":"1","offset":null}`),
			},
			Results: list{"!JSON", "!path is required", "!type string", `!no argument "file"`, "!read_file, write_file", "alpha"},
		},
		"a fault is placed, and its remedy named": {
			Model: replies{
				at.Use("todo", `{"todos":[{"id":"1","status":"pending"},{"status":"pending"}]}`), at.Use("todo", `{"todos":["a"]}`),
				at.Use("read_file", `{"path":"a"`), at.Use("gdb_status", `{"all":true}`), at.Use("email", `{}`), at.Use("load_tools", `{"group":"voice"}`),
				at.Use("grep", `{"pattern":"f("}`), at.Use("schedule", `{"action":"create","prompt":"p","cron":"a * * * *"}`),
			},
			Results: list{
				"!todos[1].id is required", "!todos[0] must be a JSON object; use: id, content, status",
				"!(unexpected EOF, at byte 11)", "!takes no arguments", "!`sven tools`", "!`sven tools`", "!no regular expression (missing closing )", "!(cannot read a)",
			},
		},
		"calls with no id": {
			Setup:   at.Setup{Files: project},
			Model:   replies{{Raw: strings.Repeat(wholeCall, 3) + `data: {"choices":[{"delta":{},"finish_reason":"tool_calls"}]}` + "\n\ndata: [DONE]\n\n"}},
			Results: list{"alpha", "alpha", "alpha"},
		},
		"a reused id": {Model: replies{sameID, sameID}, Results: list{"", ""}, Wire: list{`"toolCallId":"c1"`, `"toolCallId":"sven0`}},
		"the step limit": {
			Setup: at.Setup{Config: "agent: {max_tool_rounds: 2}"}, Model: slices.Repeat(replies{at.Shell("true")}, 3),
			Stop: "max_turn_requests", Results: list{""}, Wire: list{"max_tool_rounds"},
		},
		"one failing call, repeated": {
			Model: slices.Repeat(replies{read("missing")}, 9), Stop: "max_turn_requests",
			Results: list{"!", "!", "!keeps failing"}, Wire: list{"repeated one failing read_file"},
		},
		"a failing test between edits is no loop": {
			Model:   slices.Repeat(replies{at.Shell("exit 2"), write("f", "again")}, 5),
			Results: slices.Repeat(list{"![exit 2]", ""}, 5),
		},
		"a reply that is cut off": {
			Model: replies{{Calls: write("f", "half").Calls, Stop: "length"}}, Stop: "max_tokens", Want: files{"f": at.Absent},
		},
		"an empty reply": {Model: replies{{}}, Wire: list{"reply was empty"}},
		"a passing fault is retried": {
			Model: replies{{Status: 529, Header: files{"Retry-After": "0"}}, at.Say("Recovered.")}, Wire: list{"Recovered."},
		},
		"groups load on demand": {
			Model:   replies{at.Use("process", `{"action":"list"}`), at.Use("load_tools", `{"group":"nope"}`), at.Use("load_tools", `{"group":"processes"}`)},
			Results: list{"", "!processes", "Loaded 4"},
		},
		"no child reads the protocol": {
			Setup: at.Setup{Config: noApprovals, Env: list{"EDITOR=vi"}},
			Model: replies{at.Shell("cat; echo done"), at.Shell("read x </dev/tty; echo done")}, Results: list{"done", "done"},
		},
		"a timeout": {Model: replies{at.Use("shell", `{"command":"sleep 600","timeout_secs":1}`)}, Results: list{"!timed out after 1s"}},
	})
}

// Neither command can end until the other has started.
func TestReadOnlyCallsRunSideBySide(t *testing.T) {
	w, s := start(t, at.Setup{Config: noApprovals})
	w.Start(w.Command("mkfifo", "one", "two"))()
	w.Model.Play(together(at.Shell("cat one"), at.Shell("cat two")))
	turn := s.Begin("go")
	for _, name := range (list{"two", "one"}) {
		if err := os.WriteFile(w.Path(name), []byte(name), 0); err != nil {
			t.Fatal(err)
		}
	}
	turn.Wait()
	results := w.Last().Results()
	equal(t, results[0].Text+results[1].Text, "onetwo")
}

func TestARefusedPromptIsLeftOut(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		w, s := start(t, setup)
		s.Prompt("fine")
		equal(t, s.Prompt("forbidden", at.Reply{Stop: "refusal"}).Stop(), "refusal")
		equal(t, s.Prompt("fine again").Stop(), "end_turn")
		at.Lacks(t, string(w.Last().Raw), "forbidden")
	})
}

func TestProjectInstructions(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{
		".git/HEAD": "", "../AGENTS.md": "OUTSIDE", "AGENTS.md": "\uFEFFone\r\nline\r\n", "CLAUDE.md": "one\nline", ".sven/context.md": "two",
		"app/akvan.md": "three", "app/web/CLAUDE.md": "four", "other/AGENTS.md": "SIBLING", "~/.ssh/id_rsa": "PRIVATE",
	}})
	if err := os.Symlink(w.Path("~/.ssh/id_rsa"), w.Path("app/AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	w.Dir = w.Path("app/web")
	at.Contains(t, w.Editor("").NewSession().Prompt("go").Text(), "AGENTS.md were left out")
	var bodies list
	for _, section := range strings.Split(w.Last().System, "<instructions ")[1:] {
		_, body, _ := strings.Cut(section, ">\n")
		body, _, _ = strings.Cut(body, "\n</instructions>")
		bodies = append(bodies, body)
	}
	equal(t, strings.Join(bodies, "|"), "one\nline|two|three|four")
}

func TestSetupTroubleIsReportedInTheTurnAndCanBeMended(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	down := listener.Addr().String()
	_ = listener.Close()
	for name, test := range map[string]struct {
		config string
		code   int
		want   list
	}{
		"no key":     {"", -32000, list{"ANTHROPIC_API_KEY", "agent_message_chunk"}},
		"wrong type": {"agent:\n  max_tool_rounds: many\n", -32603, list{"config.yaml:2", "agent.max_tool_rounds", "agent_message_chunk"}},
		"down":       {"model: {provider: vllm, name: x, base_url: 'http://" + down + "/v1'}", -32603, list{down}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{})
			w.Write("~/.config/sven/config.yaml", test.config)
			s := w.Editor("").NewSession()
			if test.code == -32000 {
				at.Contains(t, s.Must("auth/status", `{}`).Line, "unauthenticated")
				equal(t, s.Call("authenticate", `{"methodId":"api-key"}`).Code(), -32000)
			}
			failed := s.Prompt("go")
			equal(t, failed.Code(), test.code)
			at.Contains(t, failed.Wire(), test.want...)
			w.Configure("")
			if name == "down" {
				s.Prompt("/reload")
			}
			equal(t, s.Prompt("again").Text(), "ok")
		})
	}
}

func TestHugeOutput(t *testing.T) {
	w, s := start(t, at.Setup{Config: noApprovals})
	for _, c := range []struct {
		command, shape string
		size           int
	}{
		{"seq 1 300000; exit 3", `^\[exit 3]\n(1\n[\d\n]+)\n\[\.\.\. (\d+) bytes omitted \.\.\.]\n([\d\n]+\n300000\n)`, 1988895},
		// Both cuts fall in the middle of a character.
		{`printf x; yes é | tr -d '\n' | head -c 999998; echo`, `^(xé+)\n\[\.\.\. (\d+) bytes omitted \.\.\.]\n(é+\n)`, 1000000},
	} {
		s.Prompt("go", at.Shell(c.command))
		result := lastResult(w)
		parts := regexp.MustCompile(c.shape).FindStringSubmatch(result)
		if parts == nil || len(result) > 20000 {
			t.Fatalf("the model got %d bytes: %s", len(result), result)
		}
		omitted, _ := strconv.Atoi(parts[2])
		equal(t, len(parts[1])+omitted+len(parts[3]), c.size)
	}
}

// Without a terminal of sven's own, /dev/tty fails whatever sven does.
func TestNoCommandReadsSvensTerminal(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals})
	w.Model.Play(at.Shell("cat; read x </dev/tty"))
	chatOn(t, w, w.Command(at.Binary, "-H", "go")).exits(0)
	at.Contains(t, lastResult(w), "[exit 1]", "/dev/tty: ")
}
