//go:build e2e

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

const (
	hostedSource = `#include <stdio.h>
#include <unistd.h>
#define RESET counter = 0
volatile int counter, spin;
char big[1 << 20];
int add(int a, int b) {
	return a + b;
}
int main(void) {
	puts("booted");
	fflush(stdout);
	for (int i = 1; i < 4; i++)
		counter = add(counter, i);
	while (spin)
		usleep(1000);
	return 11;
}
#line 1 ".env"
void planted(void) {}
`
	// hostedServer takes one connection, and leaves its process id in a file.
	hostedServer = "echo $$ >server.pid; exec gdbserver --once - ./p"
)

// hosted is a program under gdbserver, debugged over MCP.
type hosted struct {
	*at.Host
	t    *testing.T
	w    *at.World
	port int
}

func hostedWorld(t *testing.T) *at.World {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: patientGDB, Files: files{
		"p.c": hostedSource, ".env": "hidden words\n", ".gdbinit": "echo obeyed\\n\n", "p-gdb.gdb": "echo obeyed\\n\n", "~/.gdbinit": "set auto-load safe-path /\n",
	}})
	if out := w.Start(w.Command("cc", "-g3", "-O0", "-o", "p", "p.c"))(); out.Code != 0 {
		t.Fatal(out)
	}
	return w
}

const patientGDB = "tools: {gdb: {command_timeout_secs: 60, connect_timeout_secs: 60, server_startup_wait_ms: 0}}"

func debugHosted(t *testing.T) *hosted {
	w := hostedWorld(t)
	h := &hosted{Host: w.Host(at.OldEra, hostWithForms, "--allow", "unsandboxed:"+hostedServer, "--allow", "gdb:write"), t: t, w: w}
	h.connect()
	return h
}

func (h *hosted) serve(command string) {
	h.t.Helper()
	var started struct{ Server struct{ Port int } }
	if err := json.Unmarshal(h.tool("gdb_start_server", gdbLine(command), "listens on port").Data, &started); err != nil {
		h.t.Fatal(err)
	}
	h.port = started.Server.Port
}

func (h *hosted) connect() {
	h.t.Helper()
	h.serve(hostedServer)
	at.Lacks(h.t, h.tool("gdb_connect", "{}", "symbols from p", ".gdbinit was not run").Text(), "obeyed")
}

func (h *hosted) tool(name, args string, parts ...string) at.ToolResult {
	h.t.Helper()
	return hostGets(h.t, h.Host, name, args, parts...)
}

func (h *hosted) gdb(command string, parts ...string) at.ToolResult {
	h.t.Helper()
	return h.tool("gdb_command", gdbLine(command), parts...)
}

func (h *hosted) spin() {
	h.gdb("set var spin = 1")
	h.gdb("continue", "is running")
}

func (h *hosted) signalServer(signal syscall.Signal) {
	if err := syscall.Kill(pidIn(h.w, "server.pid"), signal); err != nil {
		h.t.Fatal(err)
	}
}

func TestGDBServerSession(t *testing.T) {
	h := debugHosted(t)
	h.gdb("break add", "file p.c, line 7")
	h.gdb("continue")
	stop := h.tool("gdb_wait_stopped", "{}", "breakpoint-hit", "add (a=0, b=1) at p.c:7\n7\treturn a + b;")
	at.Contains(t, string(stop.Data), `"state":"stopped"`, `"file":"p.c","line":7,"source":"return a + b;"`)
	h.tool("gdb_wait_stopped", "{}", "breakpoint-hit")
	h.gdb("up", "13\t\t\tcounter = add(counter, i);")
	h.gdb("list 6,8", "6\tint add(int a, int b) {\n7\t\treturn a + b;\n8\t}")
	h.gdb("list", "9\tint main")
	at.Lacks(t, h.gdb("list planted").Text(), "hidden words")
	h.gdb("-stack-list-frames", `func="main"`)
	h.gdb("down")
	h.gdb("finish", "function-finished, returned 1")
	h.gdb("delete")
	h.gdb("print add(2, 3)", "= 5")
	h.gdb("print (*add)(2, 3)", "!", "use the command `call`")
	h.gdb("print nothing", "!", `No symbol "nothing"`)
	if dump := h.gdb("-data-read-memory-bytes big 1048576", "bytes omitted"); len(dump.Text()) > 20_000 || len(dump.Data) > 21_000 {
		t.Errorf("a dump gave %d bytes of text and %d of data", len(dump.Text()), len(dump.Data))
	}
	h.tool("gdb_command", `{"command":"x/1048576xb big","timeout_secs":1}`, "!", "raise timeout_secs")

	h.gdb("watch counter")
	h.gdb("-exec-continue")
	// The stop is told once, by whichever call comes first after it.
	h.w.Eventually("the stop", func() bool {
		return t.Failed() || strings.Contains(h.gdb("echo").Text(), "watchpoint 2 on counter, old = 0, new = 1")
	})
	at.Lacks(t, h.gdb("delete").Text(), "Stopped")
	h.gdb("advance 14", "p.c:14")
	h.spin()
	h.tool("gdb_wait_stopped", `{"timeout_secs":1}`, "is running")
	h.gdb("info breakpoints", "No breakpoints")
	h.tool("gdb_interrupt", `{"timeout_secs":60}`, "SIGINT")
	// An abbreviation that sven does not know runs the target in GDB's foreground.
	hostAnswers(h.Host, hostChoice("once"))
	h.gdb("conti", "is running")
	h.gdb("backtrace", "!", "call gdb_interrupt")
	h.tool("gdb_interrupt", `{"timeout_secs":60}`, "SIGINT")
	h.gdb("set var spin = 0")
	h.gdb("continue")
	h.tool("gdb_wait_stopped", "{}", "exited, code 11")

	var status struct{ Server struct{ Handle string } }
	if err := json.Unmarshal(h.tool("gdb_status", "{}", "No program is running").Data, &status); err != nil {
		t.Fatal(err)
	}
	h.tool("gdb_stop", "{}", "port is free")
	h.tool("buf_grep", at.JSON(files{"handle": status.Server.Handle, "pattern": "^boot"}), "booted")
	awaitGone(h.w, pidIn(h.w, "server.pid"))
}

func TestGDBAsksBeforeItReachesTheHost(t *testing.T) {
	h := debugHosted(t)
	no, once, session := hostChoice("deny"), hostChoice("once"), hostChoice("session")
	asked := hostAnswers(h.Host, no, no, no, once, session, no, once, no)
	for _, command := range []string{"dump binary value out counter", "pipe bt | tee out", "monitor flash erase_sector 0"} {
		h.gdb(command, "!", "denied")
	}
	at.Lacks(t, asked()[2], `"session"`)
	h.gdb("restore .env binary big", "!", "credentials")
	h.w.WantFiles(files{"out": at.Absent})
	at.Lacks(t, h.gdb("show environment", "HOME=").Text(), "SCRIPTED_KEY")
	h.gdb(`eval "shell touch out"`) // even so, GDB has no shell
	h.w.WantFiles(files{"out": at.Absent})

	h.gdb("source .gdbinit", "obeyed")
	h.gdb("source .gdbinit", "obeyed")
	h.w.Write(".gdbinit", "echo changed\\n\n")
	h.gdb("source .gdbinit", "!", "denied")

	for range 2 {
		h.gdb("load missing.elf", "!", "No such file")
	}
	equal(t, len(asked()), 7)
}

func TestGDBOnlyLooksInPlanMode(t *testing.T) {
	w := hostedWorld(t)
	s := w.Editor("{}").NewSession()
	gdb := func(command string) at.Reply { return at.Use("gdb_command", gdbLine(command)) }
	s.Answer("once", "deny")
	first := s.Prompt("go", at.Use("gdb_start_server", gdbLine(hostedServer)), at.Use("gdb_connect", "{}"), gdb("tbreak 14"), gdb("c"),
		at.Use("gdb_wait_stopped", "{}"), gdb(`print puts("x")`))
	at.Contains(t, first.Questions()[1], "gdb:write")
	s.Set("mode", `"plan"`)
	for _, step := range [][2]string{
		{"continue", "changes nothing"}, {"print counter = 1", "changes nothing"}, {"load", "changes nothing"}, {"monitor reset", "changes nothing"},
		{"python print(1)", "changes nothing"}, {"print RESET", "not allowed"}, {"print counter", "= 6"},
	} {
		s.Prompt("go", gdb(step[0]))
		at.Contains(t, lastResult(w), step[1])
	}
}

func TestGDBRecovers(t *testing.T) {
	for name, mishap := range map[string]func(*hosted){
		"the target vanishes while it runs": func(h *hosted) {
			h.spin()
			waiting := h.Begin("gdb_wait_stopped", "{}")
			h.signalServer(syscall.SIGKILL)
			at.Contains(h.t, h.Result(waiting).Text(), "connection to the target was lost", "gdb_start_server")
		},
		"the target vanishes in a command": func(h *hosted) {
			h.signalServer(syscall.SIGKILL)
			awaitGone(h.w, pidIn(h.w, "server.pid"))
			h.gdb("x/4x big", "!", "connection to the target was lost")
		},
		"the target hangs": func(h *hosted) {
			h.signalServer(syscall.SIGSTOP)
			h.tool("gdb_command", `{"command":"x/4x big","timeout_secs":1}`, "!")
			h.tool("gdb_stop", "{}")
		},
		"GDB crashes": func(h *hosted) {
			hostAnswers(h.Host, hostChoice("once"))
			h.gdb("python import os; os.kill(os.getpid(), 9)", "!", "GDB has ended")
		},
		"the call is cancelled": func(h *hosted) {
			hostAnswers(h.Host, hostChoice("once"))
			stuck := h.Begin("gdb_command", gdbLine("python import os, time; open('gdb.pid', 'w').write('%d\\n' % os.getpid()); time.sleep(600)"))
			pid := pidIn(h.w, "gdb.pid")
			h.Withdraw(stuck)
			awaitGone(h.w, pid)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := debugHosted(t)
			mishap(h)
			awaitGone(h.w, pidIn(h.w, "server.pid"))
			h.w.Eventually("the server's end", func() bool { return !strings.Contains(h.Use("gdb_status", "{}").Text(), "listens") })
			h.connect()
			h.gdb("print counter", "= 0")
		})
	}
}

func TestGDBServerThatIsDiscoveredOpensNoPortOfItsOwn(t *testing.T) {
	w := hostedWorld(t)
	h := &hosted{Host: w.Host(at.OldEra, "", "--yolo"), t: t, w: w}
	h.tool("gdb_start_server", gdbLine("gdbserver - ./missing"), "!", "before it listened", "missing")
	w.Write("Makefile", "serve: ; gdbserver 127.0.0.1:0 ./p")
	at.Lacks(t, h.tool("gdb_start_server", "{}", "gdbserver --once - ./p").Text(), "beyond loopback")
	h.tool("gdb_connect", "{}", "symbols from p")
	h.gdb("print counter", "= 0")
}

func TestGDBServerDiesWithSven(t *testing.T) {
	w := hostedWorld(t)
	h := &hosted{Host: w.Host(at.OldEra, "", "--yolo"), t: t, w: w}
	h.serve(hostedServer)
	h.Kill()
	awaitGone(w, pidIn(w, "server.pid"))
}

func TestGDBForceKillsOnlyWhatWasShown(t *testing.T) {
	w := hostedWorld(t)
	other := &hosted{Host: w.Host(at.OldEra, "", "--yolo"), t: t, w: w}
	other.serve("echo $$ >server.pid; exec qemu-system-arm -machine mps2-an385 -accel tcg,tb-size=32 -display none -S -gdb tcp:127.0.0.1:0")
	holder := pidIn(w, "server.pid")
	// The port is checked and freed before the command runs, and this one leaves it alone.
	force := fmt.Sprintf(`{"command":"exit 3; gdbserver :%d ./p","force":true}`, other.port)

	h := w.Host(at.OldEra, hostWithForms)
	asked := hostAnswers(h, hostChoice("deny"), hostChoice("once"))
	hostGets(t, h, "gdb_start_server", force, "!", "denied")
	other.tool("gdb_status", "{}", "listens")
	hostGets(t, h, "gdb_start_server", force, "!", "ended with code 3")
	at.Contains(t, asked()[1], fmt.Sprintf("kills process %d (qemu", holder))
	at.Lacks(t, asked()[1], `"session"`)
	awaitGone(w, holder)
}
