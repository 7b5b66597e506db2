//go:build limits

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

func TestLimitContextAndCost(t *testing.T) {
	tryEdges(t, map[string]edge{
		// The input limit is 192,000 tokens.
		"percent of the context": {74, func(w trial, n int) string {
			const reply = `data: {"choices":[{"delta":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":1}}` + "\n\n"
			s := w.Editor("").NewSession()
			for range 4 {
				s.Prompt(words(20_000))
			}
			s.Prompt("go", at.Reply{Raw: fmt.Sprintf(reply, "ok", n*1920+500)})
			s.Prompt("more")
			return fmt.Sprint("compacted: ", strings.Contains(w.Last().Messages[0].Text, "This summary replaces"))
		}, "compacted: false", "compacted: true"},
		"days of usage": {30, func(w trial, n int) string {
			chatsOutput(w.t, w.World, "go")
			alter(w.t, w.World, fmt.Sprintf("UPDATE ledger SET day = date(day, '-%d days')", n-1))
			return fmt.Sprint("listed: ", strings.Contains(chatsOutput(w.t, w.World, "usage"), "scripted"))
		}, "listed: true", "listed: false"},
		"output that -v shows": {1500, func(w trial, n int) string {
			w.Configure(noApprovals)
			w.Write("out", sized("first", "x", "last")(n))
			w.Model.Play(at.Shell("cat out"))
			return fmt.Sprint("whole: ", strings.Contains(w.Run("", "-v", "go").Stderr, w.Read("out")))
		}, "whole: true", "whole: false"},
	})
}

func TestLimitAScriptSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Model.Play(at.Reply{Stall: true})
	at.Contains(t, nodeSays(t, w, 124, "--run-timeout", "30", "go"), "[sven:progress]", "the model")
}

func TestLimitTeeEndsACommandThatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	s := startStage(t, w, "tee", "trap '' TERM; echo $$ >pid; while :; do sleep 1; done")
	pid := pidIn(w, "pid")
	_ = s.cmd.Process.Signal(os.Interrupt)
	equal(t, s.wait().Code, 130)
	awaitGone(w, pid)
}

// crowd holds up all who come until it is full and a while has passed, in which one too many would have come.
type crowd struct {
	most    int32
	present atomic.Int32
	full    chan struct{}
}

func (c *crowd) join(t *testing.T) {
	switch present := c.present.Add(1); {
	case present > c.most:
		t.Errorf("%d run at once, and the limit is %d", present, c.most)
	case present == c.most:
		select {
		case <-c.full:
		default:
			time.Sleep(time.Second)
			close(c.full)
		}
	}
	select {
	case <-c.full:
	case <-t.Context().Done():
	}
	c.present.Add(-1)
}

func TestLimitWorkSideBySide(t *testing.T) {
	t.Parallel()
	crowded := func(most int32) *at.World {
		w, c := at.NewWorld(t, at.Setup{Unchecked: true}), &crowd{most: most, full: make(chan struct{})}
		w.Model.Script(func(r at.Request) at.Reply {
			if len(r.Messages) == 1 {
				c.join(t)
			}
			return at.Say("reported")
		})
		return w
	}
	w := crowded(8)
	var tasks replies
	for i := range 12 {
		tasks = append(tasks, delegation(fmt.Sprint("job ", i)))
	}
	w.Editor("").NewSession().Prompt("go", together(tasks...))
	equal(t, strings.Count(fmt.Sprint(w.Last().Results()), "reported"), 12)

	h := crowded(32).Host(at.OldEra, "")
	var calls []at.Pending
	for range 40 {
		calls = append(calls, h.Begin("sven_task", `{"prompt":"go","mode":"research"}`))
	}
	for _, call := range calls {
		at.Contains(t, h.Result(call).Text(), "reported")
	}
}

func TestLimitResultsBehindASlowLine(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	held, release := context.WithCancel(t.Context())
	defer release()
	w.Model.Script(func(r at.Request) at.Reply {
		if r.LastText() == "line 1" {
			<-held.Done()
		}
		return at.Say(strings.Repeat("x", 1<<20) + r.LastText())
	})
	cmd := w.Command(at.Binary, "map", "--concurrency", "2", "{}")
	cmd.Stdin = strings.NewReader(counted("", "line @\n", "")(12))
	wait := w.Start(cmd)
	awaitModel(w, 9)
	time.Sleep(2 * time.Second) // in which a tenth would come
	equal(t, len(w.Model.Requests()), 9)
	release()
	equal(t, strings.Count(wait().Stdout, "xline "), 12)
}

func TestLimitRetries(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply              at.Reply
		failures, requests int
		want               string
	}{
		"a failing server":  {at.Reply{Status: 500}, 6, 6, "500"},
		"a long delay":      {at.Reply{Status: 429, Header: files{"Retry-After": "121"}}, 1, 1, "2m1s"},
		"the longest delay": {at.Reply{Status: 429, Header: files{"Retry-After": "120"}}, 1, 2, "Back."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{})
			w.Model.Play(slices.Repeat(replies{c.reply}, c.failures)...)
			w.Model.Play(at.Say("Back."))
			out := w.Run("", "go")
			at.Contains(t, out.Stdout+out.Stderr, c.want)
			equal(t, len(w.Model.Requests()), c.requests)
		})
	}
}

func TestLimitHooks(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"sleep 600": "did not finish in 1m0s", "yes | head -c 500000000; exit 7": "status 7"} {
		w := at.NewWorld(t, at.Setup{Config: fmt.Sprintf("hooks: {before_tool: [%q]}", command)})
		w.Model.Play(write("f", "x"))
		w.Run("", "go")
		at.Contains(t, lastResult(w), want)
		w.WantFiles(files{"f": at.Absent})
	}
}

func TestLimitTheDoctorsTime(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "mcp_servers:" + mcpProgram("m", "silent", ", timeout_secs: 600")})
	at.Contains(t, nodeSays(t, w, 1, "doctor", "mcp", "config"), "15", "ok ")
}

func TestLimitLogsAreRotatedAndPruned(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	rotated := func() (count int) {
		entries, _ := os.ReadDir(w.Path(logFolder))
		return strings.Count(fmt.Sprint(entries), "agent-")
	}
	for i, size := range []int{5<<20 - 5000, 5 << 20, 5 << 20, 5 << 20, 5 << 20} {
		w.Write(agentLog, sized("", "earlier\n", "\n")(size))
		// Pruning runs beside the work, and what a short run leaves, the next one does.
		w.Eventually("the right number of backups", func() bool {
			chatsOutput(t, w, "hi")
			return rotated() == min(i, 3)
		})
	}
	equal(t, strings.Count(chatsOutput(t, w, "logs"), "\n"), 50)
	equal(t, strings.Count(chatsOutput(t, w, "logs", "-n", "9999999"), "earlier") > 15<<20/8-10, true)
}
