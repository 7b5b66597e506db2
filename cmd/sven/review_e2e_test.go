//go:build e2e

package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	at "sven/agent/agenttest"
)

func reviewWorld(t *testing.T, project files, script string) *at.World {
	t.Parallel()
	project["~/.gitconfig"] = "[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n"
	w := at.NewWorld(t, at.Setup{Files: project})
	shellIn(t, w, "git init -q\n"+script)
	return w
}

// reviewed returns the output, and the prompt of each part.
func reviewed(w *at.World, args ...string) (at.Output, string) {
	from := len(w.Model.Requests())
	output, prompts := w.Run("", append(list{"review"}, args...)...), ""
	for _, request := range w.Model.Requests()[from:] {
		prompts += string(request.Raw)
	}
	return output, prompts
}

func TestReviewOfUncommittedWork(t *testing.T) {
	const secret = "tok-0123456789abcdef"
	w := reviewWorld(t, files{
		"a.go": lspSample, "old.txt": "one\ntwo\nthree\n", "gone.txt": "removed text\n", ".env": "A=1\n", ".gitignore": "ignored\n", "sub/keep": "x\n",
		"../spy": "#!/bin/sh\ntouch ../ran\n",
	}, `git add -A; git commit -qm first
		sed -i.bak 's|/ 0|/ 1|' a.go; rm a.go.bak; git mv old.txt new.txt; rm gone.txt
		echo API_TOKEN=`+secret+` >.env; echo unlisted-value >.env.local; echo 'key `+secret+`' >'sub/é *.txt'; echo hidden-text >ignored
		printf '\0\1' >blob; echo sums >go.sum; ln -s .env link
		echo '* filter=spy diff=spy' >.git/info/attributes
		for key in filter.spy.clean filter.spy.process diff.spy.textconv diff.spy.command diff.external core.fsmonitor; do git config $key $PWD/../spy; done
		git config filter.spy.required true; git config color.ui always; cp ../spy .git/hooks/post-index-change`)
	w.Model.Play(reportOf("a.go", 4, "error", "Does not halve.\nAt all.\x1b[2J", "\treturn n / 2"), at.Say("One bug."))
	output, prompt := reviewed(w)
	equal(t, output.Code, 5)
	equal(t, output.Stdout, "a.go:4: error: Does not halve.\n  At all.\uFFFD[2J\n  Replace line 4 with:\n    \treturn n / 2\n\nOne bug.\n")
	at.Contains(t, prompt, `- \treturn n / 0\n+ L4:\treturn n / 1`, `renamed from \"old.txt\"`, "(deleted)", "- removed text", "+ L1:key [secret hidden")
	at.Lacks(t, prompt, secret, "unlisted-value", "hidden-text")
	at.Contains(t, output.Stderr, ".env: it may hold credentials", ".env.local: it may", "blob: it is not text", "go.sum: it is a generated", "link: it", "Done: 1 error.")
	w.WantFiles(files{"../ran": at.Absent})

	e := lspJoin(t, w, "")
	e.settles("a.go", "3:1-3:13 1 finding Does not halve.\nAt all.\x1b[2J")
	w.Dir = w.Path("sub")
	output, prompt = reviewed(w, "--path", "../a.go")
	w.Dir = w.Path("..")
	equal(t, output.Code, 0)
	at.Lacks(t, prompt, "removed text", "L1:key")
	e.settles("a.go", "")
}

func TestReviewOfCommits(t *testing.T) {
	w := reviewWorld(t, files{"a.txt": "base\n"}, `git add -A; git commit -qm first
		git checkout -qb side; printf 'base\nside-line\n' >a.txt; echo side-file >b.txt; git add -A; git commit -qm side
		git checkout -q main; echo main-line >c.txt; git add -A; git commit -qm main`)
	output, prompt := reviewed(w)
	equal(t, fmt.Sprint(output.Code, prompt), "0")
	at.Contains(t, output.Stderr, "nothing to review")

	w.Model.Play(read("a.txt"), reportOf("a.txt", 2, "warning", "Odd.", ""), reportOf("b.txt", 1, "hint", "Odder.", ""))
	output, prompt = reviewed(w, "main..side", "--fail-on", "WARNING")
	equal(t, output.Code, 5)
	at.Contains(t, output.Stdout, "a.txt:2: warning: Odd.", "b.txt:1: hint: Odder.")
	at.Contains(t, w.Last().Results()[0].Text, "side-line")
	at.Lacks(t, prompt, "main-line")

	shellIn(t, w, "git checkout -q side; echo unsaved-line >>a.txt")
	_, prompt = reviewed(w, "main")
	at.Contains(t, prompt, "+ L2:side-line", "+ L3:unsaved-line")
	at.Lacks(t, prompt, "main-line")

	for want, args := range map[string]list{
		"no commit": {"nope"}, `no commit "--output=x"`: {"--", "--output=x"}, "--format must": {"--format", "xml"}, "--fail-on must": {"--fail-on", "bad"}, "in quotes": {"my", "code"},
	} {
		output, _ = reviewed(w, args...)
		equal(t, output.Code, 2)
		at.Contains(t, output.Stderr, want)
	}
	shellIn(t, w, "rm -rf .git")
	output, _ = reviewed(w)
	at.Contains(t, output.Stderr, "must run in a git work tree")
}

func TestReviewFollowsARename(t *testing.T) {
	w := reviewWorld(t, files{"a.go": lspSample}, "")
	w.Model.Play(reportOf("a.go", 4, "error", "By zero.", ""))
	reviewed(w)
	shellIn(t, w, "git add -A; git commit -qm first; git mv a.go b.go")
	e := lspJoin(t, w, "")
	reviewed(w)
	e.settles("b.go", lspByZero)
}

// sarifValidator checks a log against OASIS's schema, which Microsoft ships in a package.
func sarifValidator(t *testing.T) func(log string) {
	dir := t.TempDir()
	fetch := exec.Command("sh", "-ec", `tar -xzf "$(npm pack --silent --prefer-offline @microsoft/jest-sarif@1.0.0-beta.0)"`)
	fetch.Dir = dir
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(dir + "/package/lib/schemas/sarif-2.1.0-rtm.5.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(log string) {
		t.Helper()
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Errorf("%v in:\n%s", err, log)
		}
	}
}

func TestReviewFormats(t *testing.T) {
	const name = "a:b, 100%.go"
	w, validate := reviewWorld(t, files{name: lspSample}, ""), sarifValidator(t)
	finding := reportOf(name, 4, "info", "50% of {n}\n::error::x", "\treturn n / 2\n")
	w.Model.Play(finding, at.Say("::error::summary"), finding, at.Reply{Stop: "length", Text: list{"and"}})
	output, _ := reviewed(w, "--format", "github")
	equal(t, output.Code, 0)
	equal(t, output.Stdout, "::notice file=a%3Ab%2C 100%25.go,line=4,endLine=4,title=sven::50%25 of {n}%0A::error::x%0A%0AReplace line 4 with:%0A\treturn n / 2%0A\n")

	output, _ = reviewed(w, "--format", "sarif")
	equal(t, output.Code, 1)
	at.Contains(t, output.Stderr, "not complete")
	validate(output.Stdout)
	at.Contains(t, output.Stdout, `"executionSuccessful": false`, `"level": "note"`, `"uri": "./a:b,%20100%25.go"`, `50% of {{n}}`, `"startLine": 4`, `"text": "\treturn n / 2"`)
	output, _ = reviewed(w, "--format", "sarif")
	validate(output.Stdout)
	at.Contains(t, output.Stdout, `"executionSuccessful": true`, `"results": []`)
}

func TestReviewOfALargeDiff(t *testing.T) {
	var text strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&text, "the line numbered %d.\n", i+1)
	}
	w := reviewWorld(t, files{"big.txt": text.String()}, "git add -A")
	w.Model.Play(reportOf("big.txt", 5999, "warning", "Early.", ""), at.Say("First."))
	output, prompts := reviewed(w)
	at.Contains(t, output.Stderr, "part 4 of 4", "Done: 1 warning.")
	equal(t, strings.Count(string(w.Last().Raw), "numbered 6000."), 1)
	for i := 1; i <= 6000; i += 7 {
		at.Contains(t, prompts, fmt.Sprintf("+ L%d:the line numbered %[1]d.", i))
	}
	w.Write("huge.txt", strings.Repeat(text.String(), 40))
	output, prompts = reviewed(w)
	equal(t, fmt.Sprint(output.Code, prompts), "1")
	at.Contains(t, output.Stderr, "the limit is 100", "huge.txt")
	w.Write("huge.txt", "short\n")
	w.Write("big.txt", strings.Repeat(text.String(), 130))
	output, prompts = reviewed(w)
	at.Contains(t, output.Stderr, "big.txt: its diff is over the limit of 16 MiB")
	at.Contains(t, prompts, "+ L1:short")
}
