package workflow

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"sven/tools"
)

func parse(t *testing.T, text string) *Workflow {
	t.Helper()
	w, err := Parse("w.md", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// outline gives the title, the preamble, and each step as label:mode:text.
func outline(w *Workflow) []string {
	parts := []string{w.Title, w.Preamble}
	for _, step := range w.Steps {
		parts = append(parts, fmt.Sprintf("%s:%s:%s", step.Label, step.Mode, step.Text))
	}
	return parts
}

func TestStructure(t *testing.T) {
	const plan = "<!-- sven: mode=plan -->"
	for text, want := range map[string][]string{
		"# T\n\nintro\n\n## A\none\n\n## B ##\ntwo\n":   {"T", "intro", "A::one", "B::two"},
		"---\ntitle: F\n---\nup\n# T\ndown\n## A\nx":    {"F", "up\ndown", "A::x"},
		"# T\n" + plan + "\njust this\n":                {"T", "", ":plan:just this"},
		"# T\n# U\n## A\n# V\n### W":                    {"T", "# U", "A::# V\n### W"},
		"## A\n# V\n":                                   {"", "", "A::# V"},
		"## Only a label\n## B\nx":                      {"", "", "Only a label::Only a label", "B::x"},
		"##\nx\n   ## B\n\n    code\n\n":                {"", "", "::x", "B::    code"},
		"## A\ntext\n---\nmore\n===\n":                  {"", "", "A::text\n---\nmore\n==="},
		"## A\n<rules>\nx\n</rules>\n## B\ny":           {"", "", "A::<rules>\nx\n</rules>", "B::y"},
		"## A\n<!--\n## Off\n-->\n## B\ny":              {"", "", "A::<!--\n## Off\n-->", "B::y"},
		"## A\n~~~md\n## B\n" + plan + "\n~~~":          {"", "", "A::~~~md\n## B\n" + plan + "\n~~~"},
		"## A\n> ## B\n> " + plan:                       {"", "", "A::> ## B\n> " + plan},
		"## A\n- x\n  ## B\n  " + plan:                  {"", "", "A::- x\n  ## B\n  " + plan},
		"## A\n\n    ## B\n    " + plan:                 {"", "", "A::    ## B\n    " + plan},
		"## A\nwrite `" + plan + "` there":              {"", "", "A::write `" + plan + "` there"},
		"## A\n- x\n" + plan + "\n- y":                  {"", "", "A:plan:- x\n- y"},
		"## A " + plan + "\nx":                          {"", "", "A:plan:x"},
		"## A\nx " + plan + " y " + plan + "\nz":        {"", "", "A:plan:x y\nz"},
		"## A\n" + plan + " x":                          {"", "", "A:plan:x"},
		"## A\n" + plan + " <!-- timeout=1 -->\nx":      {"", "", "A:plan:x"},
		"## A\n<!--Sven:\n  Mode=\"PLAN\"\n-->\nx":      {"", "", "A:plan:x"},
		"## A\n<!-- mode='plan' -->\n<!-- a=b -->":      {"", "", "A:plan:<!-- a=b -->"},
		"## A\n<!-- try mode=plan later -->":            {"", "", "A::<!-- try mode=plan later -->"},
		"## A\n1. [a](b)  \n\t* \\* &amp;\n\n[r]: /u\n": {"", "", "A::1. [a](b)  \n\t* \\* &amp;\n\n[r]: /u"},
		"#\u00a0T\n##\u00a0A\n###\u00a0x":               {"T", "", "A::###\u00a0x"},
		"---\n---\nx":                                   {"", "", "::x"},
		"---\n# nothing\n...\nx":                        {"", "", "::x"},
	} {
		if got := outline(parse(t, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

const full = `---
title: Café
mode: research
model: a/general
models: {plan: a/planner, agent: a/fallback}
step_timeout_secs: 0
run_timeout_secs: "90"
vars:
  version: &v 1.10 # as written
  again: *v
  answer: no
  code: !!str 007
  unset:
  block: |
    one
    two
---
Be brief.

## First
<!-- sven: mode=plan provider=p model=org/m timeout=5 cache_key=k-{{version}} -->
Look.

## Second
Act.
`

func TestSettings(t *testing.T) {
	w := parse(t, full)
	steps := []Step{
		{Number: 1, Line: 20, Label: "First", Text: "Look.", Mode: "plan", Provider: "p", Model: "org/m", Timeout: new(5 * time.Second), CacheKey: "k-{{version}}"},
		{Number: 2, Line: 24, Label: "Second", Text: "Act."},
	}
	vars := map[string]string{"version": "1.10", "again": "1.10", "answer": "no", "code": "007", "block": "one\ntwo\n"}
	if !reflect.DeepEqual(w.Steps, steps) || !reflect.DeepEqual(w.Vars, vars) || w.Mode != "research" || *w.StepTimeout != 0 || *w.RunTimeout != 90*time.Second {
		t.Errorf("got %+v", w)
	}
	check := func(step int, mode tools.Mode, flag, want string) {
		t.Helper()
		if got := w.ModelFor(w.Steps[step], mode, flag); got != want {
			t.Errorf("step %d in %s mode with --model %q: %s, not %s", step, mode, flag, got, want)
		}
	}
	check(0, "plan", "flag", "p/org/m")
	check(1, "agent", "flag", "flag")
	check(1, "plan", "", "a/planner")
	check(1, "research", "", "a/general")
	w.Model = ""
	check(1, "research", "", "a/fallback")
}

func TestSavedAnotherWay(t *testing.T) {
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(full)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := parse(t, full)
	for name, text := range map[string]string{
		"BOM": "\uFEFF" + full, "CRLF": strings.ReplaceAll(full, "\n", "\r\n"), "CR": strings.ReplaceAll(full, "\n", "\r"),
		"blank lines": "\uFEFF\n \n" + full, "blanks after the dashes": strings.ReplaceAll(full, "---", "--- \t"),
		"UTF-16": string(wide), "Latin-1": strings.ReplaceAll(full, "é", "\xE9"), "no last newline": strings.TrimSpace(full),
	} {
		if got := parse(t, text); !reflect.DeepEqual(outline(got), outline(want)) || !reflect.DeepEqual(got.Vars, want.Vars) {
			t.Errorf("%s: %q, %q", name, outline(got), got.Vars)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                            "1: there is nothing to send",
		"# Title\n":                                   "1: there is nothing to send",
		"## A\nx\n##\n":                               "3: there is nothing to send",
		"\n---\ntitle: x\n## A\n":                     "2: the frontmatter that starts here never ends",
		"\n\n---\na: 1\ntitle: a: b\n---\nx":          "5: the frontmatter is not valid YAML",
		"---\ntitle: a\ntitle: b\n---\nx":             "3: the frontmatter is not valid YAML",
		"---\nvars:\n\ta: b\n---\nx":                  "3: the frontmatter is not valid YAML",
		"---\nmode:research\n---\nx":                  "2: the frontmatter must be lines",
		"---\nvars:\n  - a\n---\nx":                   "3: vars must be lines",
		"---\nvars:\n  a: [b]\n---\nx":                `3: "a" must have a single value`,
		"---\nmode: reserch\n---\nx":                  `2: there is no mode "reserch"`,
		"---\nrun_timeout_secs: -1\n---\nx":           `2: run_timeout_secs is "-1"`,
		"## A\n<!-- sven: timeout=5m -->\nx":          `2: timeout is "5m"`,
		"## A\n<!-- sven: mdoe=plan -->\nx":           `2: the directive key "mdoe" is unknown; did you mean mode?`,
		"## A\n<!-- sven: mode = plan -->\nx":         "2: mode has no value",
		"## A\n<!-- sven: mode: plan -->\nx":          "2: mode has no value",
		strings.Repeat("\n", maxLines+1):              "1: the file has more than 50000 lines",
		"a\x00b":                                      "1: the file is not text",
		"é é é\n\xff":                                 "2: this line holds bytes that are not UTF-8",
		strings.Repeat("x", maxBytes+1):               "1: the file is larger than 1 MiB",
		strings.Repeat("## A\n", maxSteps+1):          "1001: the workflow has more than 1000 steps",
		"---\n" + strings.Repeat("[", 4000) + "\n---": "1: the frontmatter holds more than",
	} {
		if _, err := Parse("w.md", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "w.md:"+want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestStepTextIsAsWritten(t *testing.T) {
	blocks := []string{
		"plain *text* with [a link](http://x) and <b>tags</b>", "- a\n  - b\n    ## c", "1) a\n2) b", "> ## quoted\n> <!-- sven: mode=plan -->",
		"```go\n## not a step\n\n```", "````\n```\n## inner\n````", "| a | b |\n|---|---|\n| 1 | 2 |", "### deeper", "a  \nb\\\nc", "line\n---",
		"<!-- a note -->", "***", "[ref]: <x> 'y'", "<details>", "a\ttab &lt; {{x}} ${{ y }}",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		file, want := "", []string{"", ""}
		for step := range 1 + random.IntN(4) {
			file += fmt.Sprintf("## S%d\n", step)
			text, count := "", 1+random.IntN(5)
			directiveAt := random.IntN(count)
			for i := range count {
				if i == directiveAt {
					file += "<!-- sven: mode=research -->\n"
				}
				block := blocks[random.IntN(len(blocks))] + "\n\n"
				file, text = file+block, text+block
			}
			want = append(want, fmt.Sprintf("S%d:research:%s", step, strings.TrimSpace(text)))
		}
		if got := outline(parse(t, file)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\n got %q\nwant %q", file, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{full, "## A <!-- mode=plan -->\n\t- <!--\n```", "# T\n<!-->x-->\n## {{step.0.output}}\nx\n---\n> <!-- sven: -->", "---\n? a\n: *b\n&c d: !e\n---\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := Parse("w.md", data)
		if err == nil && len(w.Steps) == 0 {
			t.Error("no steps and no error")
		}
		for _, step := range w.Steps {
			if err == nil && step.Text == "" {
				t.Errorf("step %d has no text", step.Number)
			}
		}
		lines := 1 + strings.Count(string(data), "\n") + strings.Count(string(data), "\r")
		for _, problem := range w.Lint(w.Variables(Sources{Root: "/"}), nil) {
			if problem.Line < 1 || problem.Line > lines+1 {
				t.Errorf("%+v is outside the file", problem)
			}
		}
	})
}
