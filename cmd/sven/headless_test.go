package main

import (
	"os"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestConversationOutput(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"a": "```"}})
	w.Model.Play(at.Reply{Thought: "private", Text: list{"\n", "Let me ", "look.\n\n"}, Calls: []at.Call{{ID: "c1", Name: "shell", Args: `{"command": "cat a"}`}}},
		at.Say("One.\n", "\nTwo."))
	output := w.Run("\uFEFFpiped\n", "count", "the files")
	equal(t, output.Code, 0)
	equal(t, output.Stdout, strings.ReplaceAll(`## User
count the files

piped

## Sven
Let me look.

## Tool
'''json
{
  "args": {
    "command": "cat a"
  },
  "name": "shell",
  "tool_call_id": "c1"
}
'''

## Tool Result
''''
'''
''''

## Sven
One.

Two.

`, "'", "`"))
	at.Contains(t, output.Stderr, "[sven:settings] model=scripted mode=agent\n", `[sven:tool:call] id="c1" name="shell" args={"command":"cat a"}`,
		`[sven:tool:result] id="c1" name="shell" success=true size=3`, "[sven:tokens] input=", "tools=1 success=true")
	equal(t, len(w.Model.SideRequests()), 0)
}

func TestHeadlessRuns(t *testing.T) {
	t.Parallel()
	const noModel = "~/.config/sven/config.yaml"
	const rules = "responses:\n  - {match_type: contains, pattern: tally, tool_calls: [{id: c1, tool: shell, args: {shell_command: 'ls | wc -l'}}], after_tool_reply: Counted.}\n"
	for name, test := range map[string]struct {
		files          files
		env            list
		stdin          string
		args           list
		model          replies
		code           int
		stdout, stderr string
		want           files
	}{
		"standard input alone":  {stdin: "hello\n", stdout: "## User\nhello\n\n## Sven\nok\n"},
		"no key and no task":    {files: files{noModel: ""}, stdout: "--model mock"},
		"no key":                {files: files{noModel: ""}, args: list{"hi"}, code: 1, stderr: "set ANTHROPIC_API_KEY"},
		"mock":                  {files: files{noModel: ""}, args: list{"--model", "mock", "help", "me"}, stdout: "MOCK: help me"},
		"mock rules":            {files: files{"r.yaml": rules}, env: list{"SVEN_MOCK_RESPONSES=r.yaml", "SVEN_MODEL=mock"}, args: list{"tally"}, stdout: "Counted."},
		"no task":               {args: list{"--headless"}, code: 2, stderr: "no task"},
		"unknown flag":          {args: list{"--frobnicate"}, code: 2, stderr: "frobnicate"},
		"unknown mode":          {args: list{"-m", "turbo", "hi"}, code: 2, stderr: "agent, plan or research"},
		"missing config":        {args: list{"-c", "nope.yaml", "hi"}, code: 2, stderr: "nope.yaml"},
		"binary input":          {stdin: "a\x00b", code: 2, stderr: "binary"},
		"too much input":        {stdin: strings.Repeat("x", maxInput+1), code: 2, stderr: "8 MiB"},
		"a model error":         {args: list{"hi"}, model: replies{{Status: 404, Text: list{"no such model"}}}, code: 1, stdout: "## User", stderr: "no such model"},
		"a failed tool":         {args: list{"hi"}, model: replies{read("missing")}, code: 3, stdout: "## Sven", stderr: "success=false output="},
		"nobody to ask":         {args: list{"hi"}, model: replies{at.Shell("touch m")}, code: 3, stderr: "--allow 'touch ", want: files{"m": at.Absent}},
		"--allow":               {args: list{"--allow", "touch a,b", "hi"}, model: replies{at.Shell("touch a,b")}, want: files{"a,b": ""}},
		"--yolo":                {args: list{"hi", "--yolo"}, model: replies{at.Shell("touch m")}, want: files{"m": ""}},
		"plan mode":             {args: list{"-m", "plan", "hi"}, model: replies{write("m", "")}, code: 3, want: files{"m": at.Absent}},
		"a typed command":       {args: list{"/help"}, stdout: "/undo"},
		"piped text is not one": {stdin: "/yolo", stdout: "## Sven\nok"},
		"loose types": {
			files: files{"c.yaml": "model: {cache_tools: off, cache_images: \"false\"}\nmemory:\n"}, args: list{"show-config", "-c", "c.yaml"},
			stdout: "cache_tools: false",
		},
		"a misspelt key": {files: files{".sven.yaml": "agent:\n  max_tool_round: 3\n"}, args: list{"show-config"}, stderr: ".sven.yaml:2"},
		"a wrong type":   {files: files{".sven.yaml": "agent:\n  max_tool_rounds: [1]\n"}, args: list{"hi"}, code: 2, stderr: ".sven.yaml:2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Files: test.files, Env: test.env})
			w.Model.Play(test.model...)
			output := w.Run(test.stdin, test.args...)
			if output.Code != test.code {
				t.Errorf("want exit %d, got %+v", test.code, output)
			}
			at.Contains(t, output.Stdout, test.stdout)
			at.Contains(t, output.Stderr, test.stderr)
			w.WantFiles(test.want)
		})
	}
}

func TestShowConfigMasksSecrets(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "providers: {lab: {name: openai, api_key: '${SCRIPTED_KEY}'}}\nmcp_servers: [{name: m, command: x, env: {PAT: ghp_abc123def456}}]"})
	output := w.Run("", "show-config")
	at.Contains(t, output.Stdout, "lab", "api_key")
	at.Lacks(t, output.Stdout, at.Key, "ghp_abc")
}

func TestAnInterruptSavesTheConversation(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Model.Play(at.Shell("echo $$ > pid; sleep 600"))
	cmd := w.Command(at.Binary, "--yolo", "slow work")
	wait := w.Start(cmd)
	pid := pidIn(w, "pid")
	_ = cmd.Process.Signal(os.Interrupt)
	output := wait()
	equal(t, output.Code, 130)
	at.Contains(t, output.Stderr, "[sven:interrupted]")
	awaitGone(w, pid)
	at.Contains(t, w.Editor("").Must("session/list", `{}`).Line, "slow work")
}

func TestAClosedPipeEndsTheRunQuietly(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Model.Play(at.Reply{Text: list{"on and on"}, Stall: true})
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_ = reader.Close()
	defer writer.Close()
	cmd := w.Command(at.Binary, "hi")
	cmd.Stdout = writer
	at.Lacks(t, w.Start(cmd)().Stderr, "[sven:error]")
}

func TestARunAsksOnItsTerminal(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Model.Play(at.Shell("touch made"), at.Use("ask_question", `{"questions":[{"prompt":"Which colour?","options":["red","green"]}]}`), at.Say("Done\x1b[2J."))
	c := chatOn(t, w, w.Command(at.Binary, "--output-format", "compact", "go"))
	c.see("touch made", "means no")
	c.press("y")
	c.see("2  green\n", "Ctrl-D declines")
	c.press("2", chatEnter)
	c.see("Done␛[2J.")
	c.exits(0)
	w.WantFiles(files{"made": ""})
	at.Contains(t, lastResult(w), "Answer: green")
}

func TestARunReportsCompaction(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Model.Play(at.Reply{Status: 400, Text: list{"This model's maximum context length is 8000 tokens"}})
	output := w.Run(strings.Repeat("## User\nquestion\n\n## Sven\n"+strings.Repeat("answer ", 300)+"\n\n", 30), "--output-format", "jsonl", "more")
	equal(t, output.Code, 0)
	at.Contains(t, output.Stderr, "[sven:context:compacted:structured] ", " → ")
	at.Contains(t, output.Stdout, `{"type":"context_compacted","data":{"tokens_before":`)
}

func TestPipedTextIsDecodedAsAFileIs(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	for piped, want := range map[string]string{"caf\xe9": "café", "\xff\xfeh\x00\xe9\x00": "hé", "\xef\xbb\xbfé é\xff": "é é\uFFFD"} {
		equal(t, w.Run(piped, "-M", "mock", "--output-format", "compact").Stdout, "MOCK: "+want+"\n")
	}
	for _, piped := range (list{"%PDF-1.7\n", strings.Repeat("text\n", 5000) + "\x00"}) {
		at.Contains(t, w.Run(piped, "read this").Stderr, "standard input is binary")
	}
}
