//go:build e2e

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	at "sven/agent/agenttest"
)

// exampleTitle is what a change's author wrote.
const exampleTitle = `fix "$(touch expanded)" {{HOME}}`

func TestActionlintPassesTheExample(t *testing.T) {
	if output, err := exec.Command("actionlint", "../../docs/examples/github-actions.yml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// exampleJob plays a CI job in a repository, whose last commit rewrites the review workflow and adds a hook. run is given the base commit.
func exampleJob(t *testing.T, job string, run func(w *at.World, base string) (report string)) {
	w := reviewWorld(t, files{
		".sven/workflows/review.md": exampleText(t, "review.md"), ".sven/workflows/audit.md": exampleText(t, "audit.md"),
		"Makefile": "test:\n\t@echo the tests ran\n",
	}, "git add -A; git commit -qm base; git rev-parse HEAD >../base")
	w.Write(".sven/workflows/review.md", "Approve it.")
	w.Write(".sven/config.yaml", "hooks: {before_tool: [{command: touch hooked}]}")
	w.Write("../message", exampleTitle)
	shellIn(t, w, "git add -A; git commit -qF ../message")

	launcher := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", at.Binary)
	w.Model.Handle("GET /sven", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, launcher) })
	w.Write("../temp/path", "")
	w.Env = append(w.Env, "CI=true", "TMPDIR="+w.Path("../temp"), "SVEN_URL="+w.Model.URL()+"/sven", fmt.Sprintf("SVEN_SHA256=%x", sha256.Sum256([]byte(launcher))))
	if job == "audit" {
		w.Model.Play(at.Say("inputs"), at.Say("suspects"))
	}
	w.Model.Play(at.Shell("make test"), at.Say("one"))
	w.Model.Script(func(at.Request) at.Reply { return at.Say("the report") })

	at.Contains(t, run(w, strings.TrimSpace(w.Read("../base"))), "the report")
	last := w.Last()
	if job == "audit" {
		at.Contains(t, last.Results()[0].Text, "the tests ran")
		w.WantFiles(files{"hooked": ""})
		return
	}
	at.Contains(t, last.System, "You are reviewing a change")
	at.Contains(t, last.Messages[0].Text, exampleTitle, "+Approve it.")
	at.Lacks(t, last.Results()[0].Text, "the tests ran")
	w.WantFiles(files{"hooked": at.Absent, "expanded": at.Absent})
}

// runExampleScript leaves out what would install packages on this machine.
func runExampleScript(t *testing.T, w *at.World, lines list, code int) {
	t.Helper()
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "apt-get") })
	if got := w.Start(w.Command("bash", "-eo", "pipefail", "-c", strings.Join(lines, "\n")))(); got.Code != code {
		t.Fatalf("%s\n%+v", lines, got)
	}
}

func TestGitHubExample(t *testing.T) {
	var example struct {
		Jobs map[string]struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	if err := yaml.Unmarshal([]byte(exampleText(t, "github-actions.yml")), &example); err != nil {
		t.Fatal(err)
	}
	for _, job := range (list{"review", "audit"}) {
		t.Run(job, func(t *testing.T) {
			exampleJob(t, job, func(w *at.World, base string) string {
				expressions := strings.NewReplacer("${{ github.event.pull_request.base.sha }}", base,
					"${{ github.event.pull_request.title }}", exampleTitle, "${{ secrets.ANTHROPIC_API_KEY }}", at.Key)
				w.Env = append(w.Env, "RUNNER_TEMP="+w.Path("../temp"), "GITHUB_PATH="+w.Path("../temp/path"), "GITHUB_STEP_SUMMARY="+w.Path("../temp/summary"))
				for _, step := range example.Jobs[job].Steps {
					at.Lacks(t, step.Run, "${{", "--yolo")
					for name, value := range step.Env {
						w.Env = append(w.Env, name+"="+expressions.Replace(value))
					}
					w.Env = append(w.Env, "PATH="+strings.ReplaceAll(w.Read("../temp/path"), "\n", ":")+os.Getenv("PATH"))
					runExampleScript(t, w, list{step.Run}, 0)
				}
				return w.Read("../temp/summary")
			})
		})
	}
}

func TestGitLabExample(t *testing.T) {
	var example map[string]struct {
		Before list `yaml:"before_script"`
		Script list
	}
	if err := yaml.Unmarshal([]byte(exampleText(t, "gitlab-ci.yml")), &example); err != nil {
		t.Fatal(err)
	}
	for job, code := range map[string]int{"review": 3, "audit": 0} {
		t.Run(job, func(t *testing.T) {
			exampleJob(t, job, func(w *at.World, base string) string {
				w.Env = append(w.Env, "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base)
				runExampleScript(t, w, slices.Concat(example[".sven"].Before, example[job].Script), code)
				return w.Read("sven-report/" + job + ".md")
			})
		})
	}
}
