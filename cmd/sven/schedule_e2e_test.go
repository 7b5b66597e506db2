//go:build e2e

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
	"sven/agent/store"
)

// dueJobs gives a jobs file whose jobs each run once, as soon as they are adopted.
func dueJobs(from, count int, isolated bool) (file string) {
	for i := from; i < from+count; i++ {
		file += fmt.Sprintf("- {id: j%d, name: due, prompt: mark-j%[1]d., isolated: %t, schedule: {type: once, at: 2020-01-01T00:00:00Z}, next_run: 2020-01-01T00:00:00Z}\n", i, isolated)
	}
	return file
}

func TestKillsLoseNoHookOrJob(t *testing.T) {
	t.Parallel()
	const kills = 100
	w, config, mark := at.NewWorld(t, at.Setup{}), hooksConfig, regexp.MustCompile(`mark-\w+\.`)
	w.Model.Script(func(request at.Request) at.Reply {
		marks := mark.FindAllString(string(request.Raw), -1)
		if len(slices.Compact(slices.Sorted(slices.Values(marks)))) != len(marks) {
			t.Errorf("a conversation has a prompt twice: %v", marks)
		}
		return at.Say("did ", strings.TrimPrefix(marks[len(marks)-1], "mark-"))
	})
	for i := range kills { // each has a history of its own
		config += fmt.Sprintf("    h%d: {path: /hooks/h%[1]d, prompt: mark-h%[1]d., isolated: %t}\n", i, i%2 == 0)
	}
	n := w.Node(config)
	stored := store.New(w.Path("~/.local/share/sven"))
	defer stored.Close()
	awaitEnded := func(count int) {
		w.Eventually("runs to end", func() bool {
			time.Sleep(10 * time.Millisecond)
			runs, _ := stored.Errands("", -1) // the next look may succeed
			return len(slices.DeleteFunc(runs, func(run store.Errand) bool { return run.Ended == 0 })) >= count
		})
	}
	n.KillOften(kills, 11, 60*time.Millisecond, func(round int) {
		if round%3 == 0 { // work that is killed five times is rightly given up
			awaitEnded(2 * round)
		}
		w.Write(jobsFile, dueJobs(round, 1, round%4 < 2))
		scheduleSays(t, w, "list", "-n", "1")
		sendHook(t, n, fmt.Sprint("h", max(round-1, 0)), "", "Idempotency-Key", "k")
		sendHook(t, n, fmt.Sprint("h", round), "", "Idempotency-Key", "k")
	})
	awaitEnded(2 * kills)
	answers := map[string]int{}
	for _, run := range scheduledRuns(t, w) {
		answers[run.Answer]++
	}
	for i := range kills {
		equal(t, fmt.Sprint(i, answers[fmt.Sprintf("did h%d.", i)], answers[fmt.Sprintf("did j%d.", i)]), fmt.Sprint(i, 1, 1))
	}
	equal(t, len(answers), 2*kills)
}

// nodeHoldings reads what the runtime prints under GODEBUG=gctrace=1,schedtrace=N,scheddetail=1.
func nodeHoldings(w *at.World, n *at.Node) (heapMB, goroutines, descriptors int) {
	const samples = 5 // the least of several, since closing takes a moment
	// The node keeps as many connections as were ever in use at once, which depends on the load.
	w.Model.HangUp()
	from := len(n.Log())
	w.Eventually("the runtime's reports", func() bool { return strings.Count(n.Log()[from:], "SCHED ") > samples })
	log := n.Log()
	var heaps, counts []int
	for _, match := range regexp.MustCompile(`->(\d+) MB,`).FindAllStringSubmatch(log, -1) {
		live, _ := strconv.Atoi(match[1])
		heaps = append(heaps, live)
	}
	for _, report := range strings.Split(log[from:], "SCHED ")[1 : samples+1] {
		counts = append(counts, strings.Count(report, "\n  G")-strings.Count(report, "status=6(")) // 6 is dead
	}
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", n.PID))
	return slices.Min(heaps[len(heaps)-samples:]), slices.Min(counts), len(open)
}

// resource/memory-growth
func TestANodeDoesNotGrow(t *testing.T) {
	w, phone, node := ownedNode(t, at.Setup{}, "")
	w.Model.Lenient()
	usual := w.Env
	w.Env = append(slices.Clip(usual), "GODEBUG=gctrace=1,schedtrace=300,scheddetail=1")
	n := node()
	w.Env = usual
	const jobs, hooks, chats = 8, 8, 4
	var early [3]int
	for round := range 100 {
		w.Write(jobsFile, dueJobs(round*jobs, jobs, round%4 > 0))
		scheduleSays(t, w, "list", "-n", "1")
		for range hooks {
			sendHook(t, n, "agent", `{"prompt":"Hello"}`)
		}
		for i := range chats {
			phone.Say("8", "/new")
			phone.Say("8", "Hello")
			w.Eventually("an answer", func() bool {
				return len(slices.DeleteFunc(phone.Bubbles("8"), func(b at.Bubble) bool { return b.Text != "ok" })) > round*chats+i
			})
		}
		if round%10 == 9 {
			w.Eventually("the runs to end", func() bool { return strings.Count(n.Log(), "work done") >= (round+1)*(jobs+hooks) })
		}
		if round == 9 {
			early[0], early[1], early[2] = nodeHoldings(w, n)
		}
	}
	heap, goroutines, descriptors := nodeHoldings(w, n)
	t.Logf("MB of heap, goroutines and descriptors: %v at run 200, and %v at run 2,000", early, [3]int{heap, goroutines, descriptors})
	if heap > early[0]*6/5+1 || goroutines > early[1]*6/5 || descriptors > early[2]*6/5 { // the heap is rounded down
		t.Error("the node has grown")
	}
	w.Eventually("only the last runs to be kept", func() bool {
		chats := w.Run("", "chats", "--all", "--archived", "--limit", "5000").Stdout
		return len(scheduledRuns(t, w, "/hooks/agent")) == 50 && strings.Count(chats, "hook /hooks/agent") == 50
	})
}
