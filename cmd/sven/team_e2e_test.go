//go:build e2e

package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

// A holder is killed while the model has its request, before it has done anything, so each task leaves exactly one mark.
func TestEightTeammatesFinish200TasksWhileSomeAreKilled(t *testing.T) {
	const tasks, kills = 200, 12
	random := rand.New(rand.NewPCG(13, 13))
	yaml, needs, fatal := "lease_secs: 3600\n"+teammates(8)+"tasks:\n", map[string][]string{}, sync.Map{}
	for i := range tasks {
		title := fmt.Sprint("t", i)
		for range min(i/16, random.IntN(4)) {
			needs[title] = append(needs[title], fmt.Sprint("t", random.IntN(i)))
		}
		yaml += fmt.Sprintf("- {title: %s, depends_on: [%s]}\n", title, strings.Join(needs[title], ", "))
	}
	for _, i := range random.Perm(tasks)[:kills] {
		fatal.Store(fmt.Sprint("t", i), true)
	}
	w := teamWorld(t, at.Setup{}, yaml)
	doomed := make(chan string, kills)
	w.Model.Script(func(r at.Request) at.Reply {
		title := taskOf(r)
		if len(r.Results()) > 0 {
			return at.Say("did " + title + ".")
		}
		for _, need := range needs[title] {
			at.Contains(t, r.Messages[0].Text, "did "+need+".")
		}
		if _, kill := fatal.LoadAndDelete(title); kill {
			doomed <- title
			return at.Reply{Stall: true}
		}
		return at.Use("write_file", `{"path":"marks/`+title+`","content":"x","append":true}`)
	})
	teamSays(t, w, 0, "start", "t")
	for range kills {
		w.Eventually("the next victim", func() bool { return len(doomed) > 0 })
		signalMember(t, holderOf(t, w, <-doomed), syscall.SIGKILL)
		w.Eventually("its death", func() bool { return strings.Contains(teamSays(t, w, 0, "list"), "7 of 8") })
		teamSays(t, w, 0, "start", "t")
	}
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "200 completed")
	for i := range tasks {
		w.WantFiles(files{fmt.Sprint("marks/t", i): "x"})
	}
	if got := len(w.Model.Requests()); got != 2*tasks+kills {
		t.Errorf("the model got %d requests, want %d", got, 2*tasks+kills)
	}
}

// Here the kills fall anywhere, so a task may be begun twice. It is still completed once, and after those that it needs.
func TestTeammatesKilledAtAnyMoment(t *testing.T) {
	const tasks = 200
	random, yaml := rand.New(rand.NewPCG(7, 7)), teammates(8)+"tasks:\n- {title: t0}\n"
	for i := 1; i < tasks; i++ {
		yaml += fmt.Sprintf("- {title: t%d, depends_on: t%d}\n", i, max(i-1-random.IntN(24), 0))
	}
	w := teamWorld(t, at.Setup{}, yaml)
	var attempts atomic.Int64
	w.Model.Script(func(r at.Request) at.Reply {
		return at.Say(fmt.Sprintf("did %s in attempt %d.", taskOf(r), attempts.Add(1)))
	})
	teamSays(t, w, 0, "start", "t")
	pids := regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(teamSays(t, w, 0, "status", "t"), -1)
	for round, victim := range random.Perm(8)[:2] { // a third could fail a task
		w.Eventually("some progress", func() bool { return attempts.Load() > int64(40*(round+1)) })
		pid, _ := strconv.Atoi(pids[victim][1])
		signalMember(t, pid, syscall.SIGKILL)
	}
	teamSays(t, w, 0, "watch", "t")
	board := teamSays(t, w, 0, "status", "t")
	for _, r := range w.Model.Requests() {
		at.Contains(t, board, regexp.MustCompile(`did t\d+ in attempt \d+\.`).FindAllString(r.Messages[0].Text, -1)...)
	}
	if got := attempts.Load(); got > tasks+2 {
		t.Errorf("%d attempts were made at %d tasks", got, tasks)
	}
}

// freezeMember tries again if it has caught the process inside a write, which would hold up the database.
func freezeMember(t *testing.T, w *at.World, pid int) {
	for {
		signalMember(t, pid, syscall.SIGSTOP)
		if w.Run("", "team", "create", "--name", "probe").Code == 0 {
			break
		}
		signalMember(t, pid, syscall.SIGCONT)
	}
}

func TestAHungTeammateLosesItsTask(t *testing.T) {
	w := teamWorld(t, at.Setup{}, "lease_secs: 3\n"+teammates(2)+"tasks: [{title: x}]")
	var requests atomic.Int64
	frozen := make(chan struct{})
	w.Model.Script(func(at.Request) at.Reply {
		if requests.Add(1) > 1 {
			return at.Say("in time")
		}
		<-frozen
		return at.Say("too late")
	})
	teamSays(t, w, 0, "start", "t")
	w.Eventually("the request", func() bool { return requests.Load() > 0 })
	pid := holderOf(t, w, "x")
	freezeMember(t, w, pid)
	close(frozen)
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "in time")
	signalMember(t, pid, syscall.SIGCONT)
	w.Eventually("the refusal", func() bool {
		return strings.Contains(teamSays(t, w, 0, "logs", "t", "m0")+teamSays(t, w, 0, "logs", "t", "m1"), "Dropped")
	})
	at.Lacks(t, teamSays(t, w, 0, "status", "t"), "too late")
}

func TestTeammatesInWorktrees(t *testing.T) {
	w := teamWorld(t, at.Setup{Sandbox: true, Files: files{"f": "1\n", "mine": "1\n", "staged": "1\n"}}, `members:
- {name: ann, role: implementer, worktree: true}
- {name: bob, role: tester, worktree: true}
- {name: cy, role: implementer, worktree: true}
tasks:
- {title: build, assigned_to: ann}
- {title: test, assigned_to: bob, depends_on: build}
- {title: clash, assigned_to: cy}
`)
	commitAll(w)
	w.Write(".git/hooks/post-checkout", "#!/bin/sh\ntouch "+w.Path("hooked")+"\n")
	const (
		state  = "git status --porcelain; git rev-parse HEAD; git diff; git diff --cached; ls .git"
		guards = `c=` + "`git rev-parse --git-common-dir`" + `; for p in config hooks index HEAD refs/heads refs/heads/main objects/pack worktrees . ../f; do ` +
			`test -e $c/$p && ! test -w $c/$p || echo open $p; done; echo checked`
	)
	merge := regexp.MustCompile("`(git merge .*)`")
	scripts := map[string]replies{
		"build": {at.Shell("echo needle >f; echo new >added"), at.Shell(guards), at.Say("built"), quietly("git add -A && git commit -qm build")},
		"clash": {quietly("echo other >f && git commit -qam clash")},
		"test":  {{Stall: true}},
	}
	playTasks(w, scripts)
	teamSays(t, w, 0, "start", "t")
	w.Eventually("the dependent task", func() bool { return requestsFor(w, "test") != nil })
	teamSays(t, w, 0, "stop", "t", "bob")
	playTasks(w, map[string]replies{"clash": scripts["clash"], "test": {quietly(merge.FindStringSubmatch(lastFor(t, w, "test").Messages[0].Text)[1]), at.Shell("cat f; touch scratch")}})
	shellIn(t, w, "git pack-refs --all")
	teamSays(t, w, 0, "start", "t")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "completed by ann. built", "Not committed")
	wantTeamResults(t, lastFor(t, w, "build"), "", "checked", "fine")
	at.Lacks(t, lastFor(t, w, "build").Results()[1].Text, "open")
	wantTeamResults(t, lastFor(t, w, "test"), "fine", "needle")
	if status := shellIn(t, w, "git status --porcelain"); status != "" {
		t.Errorf("the lead's tree is dirty: %s", status)
	}
	at.Contains(t, teamSays(t, w, 1, "cleanup", "t"), "unmerged commits on sven/team-t/implementer-ann", "uncommitted changes in "+w.Path(".sven-worktrees/t/tester-bob"))

	shellIn(t, w, "echo 2 >mine; echo 2 >staged; git add staged; echo mine >added")
	w.Write(".git/hooks/post-merge", "#!/bin/sh\ntouch "+w.Path("hooked")+"\n")
	s := w.Editor("").NewSession()
	lead := func(want string, call at.Reply) {
		t.Helper()
		s.Prompt("go", call, at.Say("ok"))
		last := w.Last()
		last.Messages = last.Messages[len(last.Messages)-1:]
		wantTeamResults(t, last, want)
	}
	unchanged := func(want string, call at.Reply) {
		t.Helper()
		before := shellIn(t, w, state)
		if lead(want, call); strings.ReplaceAll(shellIn(t, w, state), "ORIG_HEAD\n", "") != strings.ReplaceAll(before, "ORIG_HEAD\n", "") {
			t.Errorf("the lead's tree was\n%s\nand is\n%s", before, shellIn(t, w, state))
		}
	}
	mergeAnn := at.Use("merge_teammate_branch", `{"branch":"sven/team-t/implementer-ann"}`)
	unchanged("No match", at.Use("grep", `{"pattern":"needl[e]"}`))
	unchanged("!nothing was changed", mergeAnn)
	shellIn(t, w, "rm added")
	s.Set("mode", `"plan"`)
	unchanged("!changes nothing", mergeAnn)
	s.Set("mode", `"agent"`)
	lead("Merged", mergeAnn)
	w.WantFiles(files{"f": "needle\n", "added": "new\n", "mine": "2\n", "hooked": at.Absent})
	at.Contains(t, shellIn(t, w, "git status --porcelain"), " M mine\nM  staged\n")
	s.Prompt("/undo")
	w.WantFiles(files{"f": "1\n", "added": at.Absent, "mine": "2\n"})
	s.Prompt("/redo")
	unchanged("!conflicts with your branch in: f.", at.Use("merge_teammate_branch", `{"branch":"cy"}`))
	s.Answer("deny")
	unchanged("!denied", at.Use("cleanup_team", `{"force":true}`))

	at.Lacks(t, teamSays(t, w, 1, "cleanup", "t"), "implementer-ann")
	shellIn(t, w, "git branch kept sven/team-t/implementer-cy; rm .sven-worktrees/t/tester-bob/scratch")
	teamSays(t, w, 0, "cleanup", "t")
	at.Lacks(t, shellIn(t, w, "git branch; git worktree list; ls -A"), "sven/team", ".sven-worktrees")
}
