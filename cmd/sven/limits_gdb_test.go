//go:build limits

package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

func TestLimitsOfDiscovery(t *testing.T) {
	// Each file names a server. With nobody to ask, the refusal quotes its command.
	const rule, runner = "gdb:\n\topenocd -f board/found.cfg\n", "[target.thumbv7m-none-eabi]\nrunner = \"qemu-system-arm -machine found -kernel\"\n"
	const launch = `{"configurations":[{"type":"cortex-debug","servertype":"openocd","configFiles":["found.cfg"]}],"more":[`
	const runners = "runners: [pyocd]\nargs:\n  pyocd: [--target=found]\n"
	filled := func(size int, head, format string) string {
		text := seriesOf(size/8, format)
		return paddedTo(size, head+text[:strings.LastIndex(text[:size-len(head)], "\n")+1], "\n", "")
	}
	for name, c := range map[string]struct{ file, text, want string }{
		"make":    {"Makefile", filled(4<<20, rule, "SOURCE%d = a.c\n"), "found.cfg"},
		"make+":   {"Makefile", filled(4<<20+1, rule, "SOURCE%d = a.c\n"), "4 MiB; mend it, or give the server's command"},
		"toml":    {".cargo/config.toml", filled(256<<10, runner, "key%d = 1\n"), "-machine found"},
		"toml+":   {".cargo/config.toml", filled(256<<10+1, runner, "key%d = 1\n"), "256 KiB; mend it"},
		"yaml":    {"build/zephyr/runners.yaml", filled(256<<10, runners, "key%d: 1\n"), "found"},
		"yaml+":   {"build/zephyr/runners.yaml", filled(256<<10+1, runners, "key%d: 1\n"), "256 KiB; mend it"},
		"launch":  {".vscode/launch.json", launch + strings.Repeat("{},", 99_994) + "{}]}", "found.cfg"},
		"launch+": {".vscode/launch.json", launch + strings.Repeat("{},", 99_995) + "{}]}", "over 100,000 lists and objects"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Files: files{c.file: c.text, "app.elf": "\x7fELF"}})
			for _, server := range (list{"openocd", "pyocd", "qemu-system-arm"}) {
				w.Write("../bin/"+server, "#!/bin/sh\n")
			}
			w.Env = append(w.Env, "PATH="+w.Path("../bin"))
			expectRun(t, w, 1, toolCall("gdb_start_server", "--json", "{}"), c.want)
		})
	}
}

func TestLimitsOfSVD(t *testing.T) {
	t.Parallel()
	field := "<field><name>F%d</name><description>What this bit does, in a few words.</description><bitOffset>1</bitOffset><bitWidth>1</bitWidth></field>\n"
	peripheral := "<peripheral><name>P</name><baseAddress>0</baseAddress><registers>" +
		seriesOf(20, "<register><name>R%d</name><addressOffset>0</addressOffset><fields>"+seriesOf(16, field)+"</fields></register>") + "</registers></peripheral>"
	last := "<peripheral><name>LAST</name><baseAddress>0</baseAddress><registers>" +
		seriesOf(257, "<register><name>R%d</name><addressOffset>%[1]d</addressOffset></register>") + "</registers></peripheral></peripherals></device>"
	const path = "1/2/3/4/5/chip.svd"
	w := at.NewWorld(t, at.Setup{Files: files{path: paddedTo(128<<20, "<device><peripherals>", peripheral, last), "1/2/3/4/5/6/unseen.svd": ""}})
	show := toolCall("gdb_command", "command=svd LAST")
	expectRun(t, w, 0, show, "R256", "(1 more, from R257 to R257: ask by name)")
	writeSparse(t, w, path, "<device>", 128<<20+1)
	expectRun(t, w, 1, show, "128 MiB")
}

func TestLimitsOfAGDBSession(t *testing.T) {
	h := debugHosted(t)
	h.gdb(paddedTo(4000, "print 0", "+1", ""), "= 1996")
	h.gdb(paddedTo(4001, "print 0", "+1", ""), "!", "over 4,000 bytes", "source")
	h.tool("gdb_command", `{"command":"print 1","timeout_secs":3601}`, "!", "from 1 to 3600")

	hostAnswers(h.Host, hostChoice("once"), hostChoice("once"), hostChoice("once"))
	// GDB's Python writes the records, as a script that resumes after each stop would cause them.
	h.gdb(`python import os; os.write(1, b'*stopped,reason="signal-received"\n' * 102)`)
	h.gdb("print 1", "2 earlier stops are left out")
	line := func(size int) string {
		return fmt.Sprintf(`python import os; os.write(1, b'~"' + b'x' * %d + b'"\n')`, size-4)
	}
	h.gdb(line(65<<20), "bytes omitted")
	h.gdb(line(65<<20+1), "!", "over 65 MiB; ask for less")
	h.w.Eventually("the server's end", func() bool { return !strings.Contains(h.Use("gdb_status", "{}").Text(), "listens") })
	h.connect()
}

func TestLimitsOfGDBsTime(t *testing.T) {
	t.Parallel()
	debug := func(t *testing.T) *hosted {
		w := hostedWorld(t)
		w.Configure("tools: {gdb: {connect_timeout_secs: 60}}")
		h := &hosted{Host: w.Host(at.OldEra, "", "--yolo"), t: t, w: w}
		h.connect()
		return h
	}
	t.Run("a server that never listens", func(t *testing.T) {
		t.Parallel()
		expectRun(t, at.NewWorld(t, at.Setup{}), 1, toolCall("--yolo", "gdb_start_server", "command=sleep 600"), "within 30s", "raise tools.gdb.connect_timeout_secs")
	})
	t.Run("a target that never stops", func(t *testing.T) {
		h := debug(t)
		h.spin()
		h.tool("gdb_wait_stopped", "{}", "running")
		h.signalServer(syscall.SIGSTOP)
		at.Contains(t, h.Use("gdb_interrupt", "{}").Text(), "5s")
	})
	t.Run("a GDB that never answers", func(t *testing.T) {
		h := debug(t)
		h.gdb("python import os, signal; os.kill(os.getpid(), signal.SIGSTOP)", "!", "no answer in 10s, so sven killed it")
	})
}
