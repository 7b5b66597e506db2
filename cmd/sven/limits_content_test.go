//go:build limits

package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	at "sven/agent/agenttest"
)

func TestLimitOfCountedLines(t *testing.T) {
	t.Parallel()
	most := strings.Repeat(strings.Repeat("x", 63)+"\n", 1<<20)
	w := at.NewWorld(t, at.Setup{Files: files{"most": most, "more": most + "end\n"}})
	h := w.Host(at.OldEra, "")
	at.Lacks(t, hostGets(t, h, "context_open", `{"path":"most"}`, "1048576 lines").Text(), "about")
	hostOpens(t, h, `{"path":"more"}`, "about")("read", `"start_line":-1,"end_line":-1`, "L1048577:end")
	held := w.Start(w.Command("sh", "-c", `cat /proc/$0/maps; ls -l /proc/$0/fd`, fmt.Sprint(h.Process.Pid)))().Stdout
	at.Contains(t, held, "pipe:")
	at.Lacks(t, held, w.Path("mo"))
}

func TestLimitsOfAQuery(t *testing.T) {
	line := strings.Repeat("x", 1023) + "\n"
	for name, c := range map[string]struct {
		log, members string
		asks         bool
		want         string
	}{
		"100 requests":  {logOfEvents(100), `,"chunk_lines":1`, false, "100 of 100 chunks"},
		"4 MiB":         {strings.Repeat(line, 4000), "", false, "chunks answered"},
		"over 4 MiB":    {strings.Repeat(line, 4200), "", true, "chunks answered"},
		"5000 chunks":   {logOfEvents(5000), `,"chunk_lines":1`, true, "5000 of 5000 chunks"},
		"5001 chunks":   {logOfEvents(5001), `,"chunk_lines":1`, false, "the most is 5000 requests. Raise chunk_lines"},
		"64 MiB":        {strings.Repeat(line, 64<<10), "", true, "chunks answered"},
		"of short rows": {strings.Repeat(line[1024-42:], 64<<20/42), "", true, "chunks answered"},
		"over 64 MiB":   {strings.Repeat(line, 65<<10), "", false, "at most 64 MiB at a time"},
	} {
		t.Run(name, func(t *testing.T) {
			q := inquire(t, c.log, "")
			q.Answer("once")
			equal(t, len(q.Prompt("go", q.call("query", q.handle, `"prompt":"x"`+c.members)).Questions()) == 1, c.asks)
			at.Contains(t, lastResult(q.World), c.want)
			at.Lacks(t, lastResult(q.World), "INCOMPLETE")
			for _, request := range q.Model.SideRequests()[1:] {
				if len(request.LastText()) > 120_100 || !strings.Contains(string(request.Raw), `tokens":4096`) {
					t.Fatalf("a request has %d bytes: %.300s", request.Size, request.Raw)
				}
			}
		})
	}
}

func TestLimitOfAReduction(t *testing.T) {
	most := strings.Repeat(strings.Repeat("x", 1023)+"\n", 64<<10)
	q := inquire(t, most, "")
	q.Answer("once")
	equal(t, q.use("reduce", q.handle, `"prompt":"x"`), "Scripted title") // which is all that the model says here
	q.Write("log", most+most[:128<<10])
	at.Contains(t, q.use("reduce", q.handle, `"prompt":"x"`), "at most 64 MiB at a time", "ranges")
}

func TestLimitOfRequestsAtATime(t *testing.T) {
	for asked, want := range map[int]int{0: 4, 17: 16} {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			q := inquire(t, logOfEvents(20), "")
			var held sync.WaitGroup
			held.Add(1)
			q.Model.Aside(slices.Repeat(replies{{Text: list{"found"}, Before: held.Wait}}, 20)...)
			q.Model.Play(q.call("query", q.handle, fmt.Sprintf(`"prompt":"x","chunk_lines":1,"max_parallel":%d`, asked)))
			turn := q.Begin("go")
			q.Eventually("the requests", func() bool { return len(q.asked()) >= want })
			q.NewSession() // time for another to show itself
			equal(t, len(q.asked()), want)
			held.Done()
			turn.Wait()
			at.Contains(t, lastResult(q.World), "20 of 20 chunks")
		})
	}
}

func TestLimitOfAChunksTime(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"log": "one line"}})
	w.Model.Aside(at.Reply{Stall: true}, at.Say("second try"))
	w.Model.Play(at.Use("context_query", `{"handle":"log","prompt":"x"}`))
	expectRun(t, w, 0, list{"go"})
	at.Contains(t, lastResult(w), "1 of 1 chunk", "second try")
}
