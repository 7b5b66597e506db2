package main

import (
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestValidateSummary(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{
		"a.md":    "\uFEFF\r\n---\r\ntitle: T\r\nmodels: {plan: mock}\r\nvars: {v: 1.10}\r\n---\r\nBe brief.\r\n## One\r\n<!-- sven: mode=plan timeout=0 -->\r\n{{v}} {{given}}\r\n",
		"b.md":    "just this",
		"bad.md":  "---\ntitle: [\n---\n## A\nx",
		"wide.md": "# \x1b[2Jtitle\n{{step.\x1b[2J.output}}",
	}})
	const a = "Title: T\nFrontmatter: OK\n  models.plan: mock\n  vars.v: \"1.10\"\nPreamble: 9 chars (added to the system prompt)\nSteps: 1\n  Step 1/1: \"One\" mode=plan timeout=0\n"
	const b = "Frontmatter: (none)\nSteps: 1\n  Step 1/1: \"(no label)\"\n"
	for args, want := range map[string]at.Output{
		"-f a.md --var given=a,b --strict": {Stdout: a},
		"--file a.md b.md":                 {Stdout: "==> a.md <==\n" + a + "==> b.md <==\n" + b, Stderr: "a.md:10: warning: {{given}} has no value"},
		"a.md --strict --var given":        {Stdout: a, Stderr: `[sven:warn] --var "given" is skipped`, Code: 2},
		"bad.md":                           {Stderr: "bad.md:2: error: the frontmatter is not valid YAML", Code: 2},
		"missing.md b.md":                  {Stdout: "==> b.md <==\n" + b, Stderr: "missing.md: error: cannot be read (no such file", Code: 2},
		"":                                 {Stderr: "[sven:error] name a workflow", Code: 2},
	} {
		got := w.Run("", strings.Fields("validate "+args)...)
		if got.Stdout != want.Stdout || got.Code != want.Code || !strings.HasPrefix(got.Stderr, want.Stderr) || want.Stderr == "" && got.Stderr != "" {
			t.Errorf("%s: %+v", args, got)
		}
	}
	wide := w.Run("", "validate", "wide.md")
	at.Lacks(t, wide.Stdout+wide.Stderr, "\x1b")
	if len(w.Model.Requests())+len(w.Model.SideRequests()) > 0 {
		t.Error("the model was called")
	}
}

// validateLints has files, and the start of each finding in them.
var validateLints = map[string]list{
	"---\ntitel: x\nmodels: {agnet: mock}\nvars: {a: '{{b}}'}\n---\nx": {
		`2: warning: the frontmatter key "titel" is unknown and has no effect; did you mean title?`, `3: error: there is no mode "agnet"`, "4: warning: {{b}} stays",
	},
	"<!-- sven: mode=plan -->\n## A\n<!-- sven: retries=3 timout=5 mode=fast timeout=1.5 -->\nx": {
		"1: error: a directive before the first step", `3: error: the directive key "retries" is unknown; use one of`,
		`3: error: the directive key "timout" is unknown; did you mean timeout?`, `3: error: there is no mode "fast"`, `3: error: timeout is "1.5"`,
	},
	"## A\n<!-- sven mode=plan -->\n<!-- mdoe=plan -->\n- x\n  <!-- mode=plan -->\n<!-- mode=plan mode=agent -->\n<!-- sven: mode=plan\n## B": {
		"2: error: this comment is not a directive", "3: error: this comment is not a directive", "5: warning: a directive in a list",
		"6: warning: mode is already set", "7: error: this comment is never closed",
	},
	"## A\n<!-- provider=opnai -->\nx\n## B\n<!-- model=anthropic/claude-opsu-4-6 -->\nx\n## C\n<!-- model=antropic/x -->\nx\n## D\n<!-- provider=lab -->\nx": {
		`2: error: the provider "opnai" is unknown; did you mean openai?`, `5: warning: anthropic has no model "claude-opsu-4-6" that sven knows of; did you mean claude-opus-4-6?`,
		`8: error: there is no provider "antropic"; did you mean anthropic?`, "11: error: the provider lab has no usual model",
	},
	"---\nvars: {target: x}\n---\n{{traget}} {{traget}}\n{{ target }}\n{{MY_TOKEN}}\n{{branch}}": {
		"4: warning: {{traget}} has no value and stays as written; did you mean {{target}}?", "5: warning: {{ target }} stays as written, because of its spaces",
		"6: warning: {{MY_TOKEN}} has no value and stays as written; sven withholds", "7: warning: {{branch}} has no value and stays as written; where CI",
	},
	"{{step.1.output}}\n## Find bugs\n{{step.fix.output}}\n## Fix\n{{step.2.output}}\n{{step.find_bug.output}}\n{{step.3.output}}\n{{step.1.result}}": {
		"1: error: {{step.1.output}} names the step on line 2", "3: error: {{step.fix.output}} names the step on line 4", "5: error: {{step.2.output}} names the step on line 4",
		"6: error: {{step.find_bug.output}} names no step; did you mean {{step.find_bugs.output}}?", "7: error: {{step.3.output}} names no step", "8: error: {{step.1.result}} stays",
	},
	"## A b\n<!-- cache_key=k -->\n## a-B\n<!-- cache_key=K -->\nx\n## User\n<!-- cache_key={{rev}} -->\nx": {
		`1: warning: the step "A b" is empty`, "3: warning: the step on line 1 is also named a_b", "4: error: the step on line 1 has the same cache_key",
		`6: warning: the heading "User"`, "7: warning: {{rev}} has no value, and the cache_key",
	},
	"One\n---\n##Two\n\n<!--\n## Off\n-->\n```\n## Hidden\n": {
		"1: warning: dashes under a line", "3: warning: this line does not start a step", "5: warning: the step in this comment", "8: error: this code fence is never closed",
	},
	"---\nmodel: anthropic/claude-opus-4-5\n---\n## A\n<!-- model=ollama/any:8b -->\n{{PLAIN}} {{PASSED_TOKEN}} {{PROJECT_ROOT}} {{.Go}} {{#each}} ${{ env.x }}\n\n---\n" +
		"## B\n<!-- a note -->\n<!-- model=on-my-server -->\n{{step.a.output}} {{step.1.output}}\n```\n```\n```\nx\n```": nil,
}

func TestValidateAndTheLanguageServerAgree(t *testing.T) {
	w, e := lspStart(t, at.Setup{
		Env:    list{"PLAIN=a", "MY_TOKEN=hunter2hunter2", "PASSED_TOKEN=b"},
		Config: "tools: {pass_env: [PASSED_TOKEN]}\nproviders: {lab: {name: ollama, models: {a: {}, b: {}}}}",
	}, "")
	for text, want := range validateLints {
		w.Write("w.sven.md", text)
		got := w.Run("", "validate", "w.sven.md")
		e.open("w.sven.md", text)
		marks := e.marks("w.sven.md")
		if fails := strings.Contains(strings.Join(want, ""), ": error: "); strings.Count(got.Stderr, "\n") != len(want) || (got.Code == 2) != fails {
			t.Errorf("%q: exit code %d with\n%s", text, got.Code, got.Stderr)
		}
		if strings.Count(marks, " workflow ") != len(want) {
			t.Errorf("%q: the editor got\n%s", text, marks)
		}
		for _, finding := range want {
			at.Contains(t, got.Stderr, "w.sven.md:"+finding)
			parts := strings.SplitN(finding, ": ", 3)
			at.Contains(t, marks, map[string]string{"error": " 1", "warning": " 2"}[parts[1]]+" workflow "+parts[2])
		}
		e.Notify("textDocument/didClose", `{"textDocument":{"uri":%q}}`, e.uri("w.sven.md"))
	}
}

func TestOnlyWorkflowsAreLintedAsWorkflows(t *testing.T) {
	_, e := lspStart(t, at.Setup{}, "")
	const flawed = "## Empty\n## Other\n{{unset}}\n"
	for _, c := range []struct {
		name, text string
		linted     bool
	}{
		{"README.md", "# sven: an agent\n" + flawed + "```\n<!-- sven: mode=plan -->\n```\nWrite `<!-- sven: mode=plan -->` or step_timeout_secs.", false},
		{"_posts/a.md", "---\ntitle: x\nlayout: post\nvars: {a: b}\nmode: dark\n---\n<!-- mode=wide -->\n<!-- sven: please reword this -->\n" + flawed, false},
		{"broken.md", "---\ntitle: sven: [\n---\n" + flawed, false},
		{".sven/agents/a.md", "---\nmodel: x\nmode: agent\n---\n" + flawed, false},
		{".sven/workflows/README.md", flawed, false},
		{"a.txt", flawed + "<!-- sven: mode=plan -->", false},
		{".sven/workflows/a.md", flawed, true},
		{"directive.md", flawed + "<!-- sven: mode=plan -->", true},
		{"timed.MD", "---\nrun_timeout_secs: 5\n---\n" + flawed, true},
	} {
		e.open(c.name, c.text)
		if marks := e.marks(c.name); (marks != "") != c.linted {
			t.Errorf("%s: %q", c.name, marks)
		}
	}
}
