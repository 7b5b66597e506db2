package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	at "sven/agent/agenttest"
)

// idleNode measures what a node costs while nobody needs it.
func idleNode(b *bench) {
	const settle, watch, tasks = 15 * time.Second, 10 * time.Second, 100
	w := b.world(map[string]string{"file": strings.Repeat("a line of an ordinary text file\n", 400)})
	w.Model.Lenient()
	n := w.Node("")
	reportTime("stop and start again", repeat(5, func() time.Duration { return timed(n.Restart) })...)
	idle := func(when string) {
		time.Sleep(settle)
		before := processorTime(n.PID)
		time.Sleep(watch)
		report("idle memory, "+when, residentMB(strconv.Itoa(n.PID)), "MB")
		report("  of it not the binary's own pages", anonymousMB(n.PID), "MB")
		reportTime("idle CPU time in 10 s, "+when, processorTime(n.PID)-before)
	}
	idle("after the start")
	for i := range tasks {
		w.Model.Play(at.Use("read_file", `{"path":"file"}`), at.Shell(fmt.Sprintf("expr %d + 1", i)), at.Say(strings.Repeat("an answer ", 500)))
		b.run(w, at.Binary, "node", "exec", "--token", n.Token, "work")
	}
	idle("after 100 tasks")
}

// anonymousMB leaves out what the system can drop, or share with other sven processes.
func anonymousMB(pid int) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // a process that has ended holds nothing
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(rest, &size)
	return size / 1024
}
