package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

func TestTheClientsMCPServers(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		t.Parallel()
		w := at.NewWorld(t, setup)
		s := w.Editor("").NewSession(mcpServer("good", "plain"), mcpServer("silent", "silent"), mcpServer("crash", "crash"),
			`{"name":"missing","command":"/no/such/program","args":[],"env":[]}`)
		s.Answer("session")
		turn := s.Prompt("go", at.Use("good-echo", `{"n":1}`), at.Use("good-echo", `{}`), at.Use("crash-x", `{}`), at.Use("missing-x", `{}`),
			at.Use("load_tools", `{"group":"good"}`))
		equal(t, len(turn.Questions()), 1)
		equal(t, w.Last().Results()[0].Text, "echo map[n:1] debug[secret hidden by sven]")
		equal(t, strings.Count(turn.Text(), "did not start"), 2)
		at.Lacks(t, fmt.Sprint(w.Model.Requests()[0].Tools), "good-")

		// Grants and stored conversations hold these names, so they may never change.
		var calls replies
		long := strings.Repeat("x", 52)
		for _, name := range (list{"a_b_2e7336", "a_b", long + "_63e031", long + "_a72b50"}) {
			equal(t, slices.Contains(w.Last().Tools, "good-"+name), true)
			calls = append(calls, at.Use("good-"+name, `{}`))
		}
		s.Answer("once", "once", "once", "once")
		at.Lacks(t, s.Prompt("each", together(calls...)).Text(), "did not start")
		for i, ran := range (list{"a.b map", "a_b map", "xx1 map", "xx2 map"}) {
			at.Contains(t, w.Last().Results()[5+i].Text, ran)
		}
	})
}

func TestNoProcessOutlivesSven(t *testing.T) {
	t.Parallel()
	const job = "sleep 600 & echo $! > job.pid"
	pids := func(w *at.World) []int {
		return []int{pidIn(w, "server.pid"), pidIn(w, "grandchild.pid"), pidIn(w, "job.pid")}
	}
	for name, end := range map[string]func(at.Session){
		"end of input":  func(s at.Session) { s.Close() },
		"SIGTERM":       func(s at.Session) { _ = s.Process.Signal(syscall.SIGTERM); s.Wait() },
		"session/close": func(s at.Session) { s.Must("session/close", `{"sessionId":%q}`, s.ID) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Config: noApprovals})
			s := w.Editor("").NewSession(mcpServer("m", "forking"))
			w.Model.Play(at.Shell(job), at.Shell("echo $$ > running.pid; sleep 600"))
			s.Begin("go")
			all := append(pids(w), pidIn(w, "running.pid"))
			end(s)
			for _, pid := range all {
				awaitGone(w, pid)
			}
		})
	}
	t.Run("normal exit", func(t *testing.T) {
		t.Parallel()
		self, _ := os.Executable()
		w := at.NewWorld(t, at.Setup{Config: fmt.Sprintf("%s\nmcp_servers: [{name: m, command: %q, env: {TEST_MCP_SERVER: forking}}]", noApprovals, self)})
		w.Model.Play(at.Use("m-echo", `{}`), at.Shell(job))
		equal(t, w.Run("", "go").Code, 0)
		for _, pid := range pids(w) {
			awaitGone(w, pid)
		}
	})
}
