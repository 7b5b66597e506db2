//go:build limits

package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
	"sven/agent/store"
)

func TestLimitHookSizes(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node(hooksConfig)
	status, text := n.Request("POST", "/hooks/agent", hookToken, at.JSON(files{"prompt": textOfSize(256<<10 + 1)}))
	equal(t, status, http.StatusBadRequest)
	at.Contains(t, text, "over 256 KiB; put the text in a file")
	for i, size := range []int{96 << 10, 96<<10 + 1, 4 << 20} {
		sendHook(t, n, "github", textOfSize(size))
		awaitRuns(t, w, n, i+1)
		wantWholeOrCut(t, w.Last().LastText(), textOfSize(size), i == 0)
	}
	for i, size := range []int{8 << 10, 8<<10 + 1} {
		w.Model.Play(at.Say(textOfSize(size)))
		sendHook(t, n, "agent", at.JSON(files{"prompt": textOfSize(256 << 10)}))
		wantWholeOrCut(t, awaitRuns(t, w, n, i+4)[0].Answer, textOfSize(size), i == 0)
		wantWholeOrCut(t, w.Last().LastText(), textOfSize(256<<10), true)
	}
}

func TestLimitHooksAtWorkAndWaiting(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	held := holdModel(t, w)
	n := w.Node(hooksConfig)
	n.Client = &http.Client{Transport: &http.Transport{TLSClientConfig: n.TLS}}
	const hook = `{"prompt":"p"}`
	accepted := 0
	for ; accepted < 1100 && postHook(t, n, "agent", hook, "Authorization", "Bearer "+hookToken) == http.StatusAccepted; accepted++ {
		awaitModel(w, min(accepted+1, 8))
	}
	equal(t, accepted, 1000)
	status, text := n.Request("POST", "/hooks/agent", hookToken, hook)
	equal(t, status, http.StatusServiceUnavailable)
	at.Contains(t, text, "again")
	equal(t, len(w.Model.Requests()), 8)

	close(held)
	for done := 100; done <= accepted; done += 100 {
		w.Eventually("more runs to end", func() bool { time.Sleep(50 * time.Millisecond); return strings.Count(n.Log(), "work done") >= done })
	}
	w.Eventually("the history to keep 50 runs", func() bool { return len(scheduledRuns(t, w)) == 50 })
	equal(t, len(w.Model.Requests()), accepted)
	sendHook(t, n, "agent", hook)
}

func TestLimitRunsThatWaitForTheOwner(t *testing.T) {
	w, phone, node := ownedNode(t, at.Setup{}, "")
	w.Model.Script(func(r at.Request) at.Reply {
		if len(r.Results()) == 0 {
			return write(w.Path("outside"), "x")
		}
		return at.Say("done")
	})
	n := node()
	for i := range 201 {
		sendHook(t, n, "agent", `{"prompt":"Ask"}`)
		w.Eventually("its question", func() bool { return countBubbles(phone, "Approval needed") >= min(i+1, 200) })
	}
	equal(t, scheduledRuns(t, w)[0].State, "waiting")
	phone.Press("7", phone.AwaitButtons("7"), "once")
	w.Eventually("the last run to ask", func() bool { return countBubbles(phone, "Approval needed") == 201 })
	w.WantFiles(files{"outside": "x"})
}

func TestLimitFailuresThatTheOwnerHearsOf(t *testing.T) {
	w, phone, node := ownedNode(t, at.Setup{}, "")
	w.Model.Script(func(at.Request) at.Reply { return at.Reply{Status: 400} })
	var jobs string
	for i := range 11 {
		jobs += fmt.Sprintf("- {id: j%d, prompt: p, schedule: {type: interval, every: 1d}, next_run: '2020-01-01T00:00:00Z'}\n", i)
	}
	w.Write(jobsFile, jobs)
	awaitRuns(t, w, node(), 11)
	phone.Say("7", "/status")
	phone.Await("7", "Idle") // so the letters before it are sent
	equal(t, fmt.Sprint(countBubbles(phone, "If it fails again"), countBubbles(phone, "hear of no more")), "10 1")
}

func TestLimitAgesOfRunsAndKeys(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node(hooksConfig)
	run := func(count int, key string) {
		w.Model.Play(at.Say(key))
		sendHook(t, n, "agent", `{"prompt":"p"}`, "Idempotency-Key", key)
		w.Eventually("the run to end", func() bool {
			last := scheduledRuns(t, w)[0]
			return len(w.Model.Requests()) == count && last.Answer == key
		})
	}
	run(1, "old")
	run(2, "young")
	scheduleSays(t, w, "create", "1d", "Finished")
	scheduleSays(t, w, "create", "1d", "Recent")
	alterLive(t, w, `UPDATE errands SET ended = ended - iif(answer = 'old', 91, 89) * 86400000000;
		UPDATE errand_keys SET at = at - iif(at = (SELECT min(at) FROM errand_keys), 169, 167) * 3600000000;
		UPDATE jobs SET next_run = 0, last_run = (unixepoch() - iif(prompt = 'Finished', 91, 89) * 86400) * 1000000`)
	run(3, "new")
	w.Eventually("the old run to go", func() bool { return len(scheduledRuns(t, w)) == 2 })
	equal(t, scheduledRuns(t, w)[1].Answer, "young")
	at.Contains(t, scheduleSays(t, w), "Recent")
	at.Lacks(t, scheduleSays(t, w), "Finished")
	sendHook(t, n, "agent", `{"prompt":"p"}`, "Idempotency-Key", "young")
	run(4, "old")
	equal(t, len(scheduledRuns(t, w)), 3)
}

func TestLimitTheMainConversation(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node(hooksConfig)
	n.Client = &http.Client{Transport: &http.Transport{TLSClientConfig: n.TLS}}
	for runs := 1; runs <= 1000; runs++ {
		sendHook(t, n, "wake", `{"message":"Look"}`)
		awaitModel(w, runs)
		if runs > 1 && len(w.Last().Messages) == 1 {
			equal(t, runs > 200, true)
			return
		}
	}
	t.Error("it was never begun afresh")
}

func TestLimitMissedRuns(t *testing.T) {
	w := nodeWorld(t, at.Setup{Files: files{jobsFile: "- {id: a, prompt: p, schedule: {type: cron, expr: '* * * * *'}, next_run: '2001-01-01T00:00:00Z'}"}})
	runs := awaitRuns(t, w, w.Node(""), 1)
	equal(t, runs[len(runs)-1].Missed/10, 1000) // a further one may fall due during the run
}

func TestLimitTheChecklist(t *testing.T) {
	const checklist = at.NodeWorkspace + "/HEARTBEAT.md"
	w := nodeWorld(t, at.Setup{Files: files{checklist: textOfSize(64<<10 + 1)}})
	w.Node("scheduler: {heartbeat: {enabled: true, every: 1s}}")
	awaitModel(w, 1)
	at.Contains(t, w.Last().LastText(), "at most 64 KiB. Tell the user")
	w.Write(checklist, textOfSize(64<<10))
	w.Eventually("a beat with the whole list", func() bool {
		return slices.ContainsFunc(w.Model.Requests(), func(r at.Request) bool { return strings.Contains(r.LastText(), textOfSize(64<<10)) })
	})
}

func TestLimitTheJobsFile(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	const job = "- id: j%05d\n  prompt: %s\n  schedule:\n    type: cron\n    expr: 15 7 1 1 *\n    timezone: Europe/Oslo\n"
	var file strings.Builder
	const count = 16 << 10
	for i := range count {
		fmt.Fprintf(&file, job, i, textOfSize(1024-len(fmt.Sprintf(job, i, ""))))
	}
	w.Write(jobsFile, file.String()+"\n")
	at.Contains(t, w.Run("", "schedule").Stderr, "jobs.yaml", "16 MiB")
	w.Write(jobsFile, file.String())
	equal(t, strings.Count(scheduleSays(t, w, "list", "--json"), `"15 7 1 1 *"`), count)
	n := w.Node("")
	scheduleSays(t, w, "run", "j16383")
	awaitRuns(t, w, n, 1)
}

func TestLimitTheUnattendedBudget(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	n := w.Node(hooksConfig)
	began := time.Now()
	for i, spent := range []float64{0, 9.9, 10} {
		if spent > 0 {
			n.Stop()
			alter(t, w, fmt.Sprintf("UPDATE ledger SET cost = iif(purpose = '%s', %v, 0)", store.Unattended+store.ForHook, spent))
			n.Start()
		}
		sendHook(t, n, "wake", "")
		if run := awaitRuns(t, w, n, i+1)[0]; time.Now().Day() == began.Day() { // midnight starts the count again
			equal(t, strings.Contains(run.Error, "daily budget"), spent == 10)
		}
	}
}
