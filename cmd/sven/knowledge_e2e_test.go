//go:build e2e

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

// knowledgeWorld plays a history, in which `on TIME FILE...` changes files and commits them.
func knowledgeWorld(t *testing.T, history string) *at.World {
	t.Helper()
	w := at.NewWorld(t, at.Setup{Files: files{knowledgeAuth: knowledgeText("2026-03-14"), "~/.gitconfig": gitConfig}})
	const preamble = `git init -q; mkdir auth; doc=` + knowledgeAuth + `
		on() { when=$1; shift; for f; do echo "$when" >>"$f"; done; git add "$@"; GIT_COMMITTER_DATE=$when git commit -qm x; }
	`
	if output := w.Start(w.Command("sh", "-ec", preamble+history))(); output.Code != 0 {
		t.Fatal(output.Stderr)
	}
	return w
}

func TestKnowledgeDrift(t *testing.T) {
	const fresh, written = "No drift. Checked 1 of 1", "on 2026-03-14T10:00:00Z $doc; "
	for name, c := range map[string]struct{ history, want string }{
		"no commit yet":             {"", fresh},
		"other files, and edits":    {written + "on 2026-04-01T10:00:00Z other; touch auth/a", fresh},
		"later commits":             {written + "on 2026-04-01T10:00:00Z auth/c auth/d; on 2026-04-02T10:00:00Z auth/c 'auth/é b' auth/e", "auth/c, auth/e, auth/é b and 1 more changed since 2026-03-14."},
		"earlier that day":          {"on 2026-03-14T09:00:00Z auth/a; " + written, fresh},
		"later that day":            {written + "on 2026-03-14T11:00:00Z auth/a", "auth/a changed"},
		"that day, not committed":   {"on 2026-03-01T10:00:00Z $doc; on 2026-03-14T11:00:00Z auth/a", fresh},
		"merged with its code":      {"on 2026-03-17T10:00:00Z $doc auth/a", fresh},
		"touched long after":        {"on 2026-09-17T10:00:00Z $doc auth/a", "auth/a changed"},
		"a later typo fix":          {written + "on 2026-03-15T10:00:00Z auth/a; on 2026-03-16T10:00:00Z $doc", "auth/a changed"},
		"that evening, in the west": {"on 2026-03-14T23:00:00-0800 auth/a", fresh},
		"next morning, in the east": {"on 2026-03-15T01:00:00+1300 auth/a", "auth/a changed"},
		"moved away":                {"on 2026-03-01T10:00:00Z auth/a; git mv auth/a b; on 2026-04-01T10:00:00Z b", "auth/a changed"},
		"on a merged branch": {
			written + "git switch -qc side; on 2026-04-01T10:00:00Z auth/a; git switch -q -; on 2026-04-02T10:00:00Z b; git merge -q --no-edit side", ": auth/a changed",
		},
		"a shallow clone": {
			"on 2026-03-01T10:00:00Z $doc auth/a; on 2026-09-01T10:00:00Z other; git clone -q --depth 1 file://$PWD ../c; rm -rf .git; mv ../c/.git .", "fetch-depth: 0",
		},
		"the user's settings": {
			written + "git config log.showSignature true; git config log.decorate full; git config color.ui always; git config log.follow true; on 2026-04-01T10:00:00Z auth/a", ": auth/a changed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := knowledgeWorld(t, c.history).Run("", "knowledge", "check")
			at.Contains(t, output.Stdout+output.Stderr, c.want)
			equal(t, output.Code == 0, c.want == fresh)
		})
	}
}

func TestSlowDriftCheckHoldsNoRequestBack(t *testing.T) {
	t.Parallel()
	w := knowledgeWorld(t, "on 2026-04-01T10:00:00Z auth/a")
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	// This git gives the history only once the model has been asked.
	w.Write("~/bin/git", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *--max-age*) until [ -e %q ]; do sleep 0.01; done; esac\nexec %q \"$@\"\n", w.Path("~/asked"), git))
	if err := os.Chmod(w.Path("~/bin/git"), 0o700); err != nil {
		t.Fatal(err)
	}
	w.Model.Script(func(r at.Request) at.Reply {
		w.Write("~/asked", "")
		if strings.Contains(string(r.Raw), "may be out of date") {
			return at.Say("Heard.")
		}
		time.Sleep(100 * time.Millisecond) // so that the steps outlast git
		return at.Use("search_knowledge", fmt.Sprintf(`{"query":"absent %d"}`, len(r.Results())))
	})
	run := w.Command(at.Binary, "--max-iterations", "600", "hello")
	run.Env = append(run.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	output := w.Start(run)()
	at.Lacks(t, string(w.Model.Requests()[0].Raw), "may be out of date")
	at.Contains(t, output.Stdout, "Heard.")
	equal(t, strings.Count(output.Stderr, "auth.md may be out of date"), 1)
}

func TestKnowledgeDriftReachesEveryDoor(t *testing.T) {
	t.Parallel()
	const stale = "auth.md may be out of date: auth/a changed since 2026-03-14."
	w := knowledgeWorld(t, "on 2026-04-01T10:00:00Z auth/a")

	output := w.Run("", "hello")
	at.Contains(t, output.Stderr, "[sven:warn] .sven/knowledge/"+stale)
	at.Lacks(t, output.Stdout, stale)

	editor := w.Editor("")
	session := editor.NewSession()
	w.Eventually("the model to hear of it", func() bool {
		session.Prompt("go")
		return strings.Contains(string(w.Last().Raw), stale)
	})
	editor.AwaitText(stale)
	at.Contains(t, session.Prompt("/knowledge").Text(), stale)

	at.Contains(t, w.Host("2025-11-25", "").Use("search_knowledge", `{"query":"tokens"}`).Text(), stale, "8:Tokens last an hour.")

	e := lspJoin(t, w, "")
	e.open(knowledgeAuth, knowledgeText("2026-03-14"))
	at.Contains(t, e.marks(knowledgeAuth), "4:0-4:19 2 knowledge", stale)
	e.open(knowledgeAuth, knowledgeText("2026-04-01"))
	e.settles(knowledgeAuth, "")
}

func TestDriftIsRememberedUntilSomethingChanges(t *testing.T) {
	t.Parallel()
	w := knowledgeWorld(t, "on 2026-04-01T10:00:00Z auth/a")
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	standIn(w, "git", `case "$*" in *--max-age*) echo >>`+w.Path("../logs")+`;; esac; exec `+git+` "$@"`)
	listed := func(logs int, want string) {
		t.Helper()
		at.Contains(t, w.Run("", "tool", "call", "list_knowledge", "--json", "{}").Stdout, want)
		equal(t, len(w.Read("../logs")), logs)
	}
	listed(1, "auth/a changed")
	listed(1, "auth/a changed")
	w.Write("auth/b", "")
	equal(t, w.Start(w.Command("sh", "-c", "git add auth && GIT_COMMITTER_DATE=2026-05-01T10:00:00Z git commit -qm b && git pack-refs --all"))().Code, 0)
	listed(2, "auth/b, auth/a changed")
	listed(2, "auth/b, auth/a changed")
	w.Write(knowledgeAuth, knowledgeText("2026-04-15"))
	listed(3, ": auth/b changed")
}
