//go:build limits

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

var commandHandle = regexp.MustCompile(`\bp\d+-\w+`)

func TestLimitsOfACommand(t *testing.T) {
	command := func(text string) string { return at.JSON(files{"command": text}) }
	nested := func(depth int) string {
		return command(strings.Repeat("{ ", depth) + "echo deep" + strings.Repeat("; }", depth))
	}
	tryTools(t, at.Setup{},
		toolTrial{"shell", `{"command":"echo ran","timeout_secs":3600}`, list{"ran"}},
		toolTrial{"shell", `{"command":"echo ran","timeout_secs":3601}`, list{"!", "from 1 to 3600", "background"}},
		toolTrial{"shell", command(paddedTo(128<<10-1, "wc -c <<END\n", "some text\n", "\nEND")), list{"131056"}},
		toolTrial{"shell", command(paddedTo(128<<10, "wc -c <<END\n", "some text\n", "\nEND")), list{"!", "128 KiB", "write it to a file"}},
		toolTrial{"shell", nested(90), list{"deep"}},
		toolTrial{"shell", nested(20_000), list{"!", "too deeply nested", "script file"}},
	)
}

func TestLimitOfATerminalsLine(t *testing.T) {
	t.Parallel()
	h := at.NewWorld(t, at.Setup{}).Host(at.OldEra, "", "--yolo")
	handle := commandHandle.FindString(hostGets(t, h, "shell", `{"command":"head -n 1 | wc -c","pty":true,"background":true}`).Text())
	typed := func(size int) string {
		return at.JSON(files{"action": "write", "handle": handle, "data": strings.Repeat("x", size) + "\n"})
	}
	hostGets(t, h, "process", typed(1001), "!", "over 1000 bytes", "shorter lines")
	hostGets(t, h, "process", typed(1000))
	hostGets(t, h, "process", at.JSON(files{"action": "wait", "handle": handle}), "exit 0")
	hostGets(t, h, "buf_grep", at.JSON(files{"handle": handle, "pattern": `^\d+$`}), "1001")
}

func TestLimitsOfKeptOutput(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	h := w.Host(at.OldEra, "", "--yolo")
	run := func(command string) string {
		return commandHandle.FindString(hostGets(t, h, "shell", at.JSON(files{"command": command}), "Full output").Text())
	}
	const lines = "yes %063d | head -n %d; printf '%%063d\n' 7"
	whole, cut := run(fmt.Sprintf(lines, 0, 1<<20-1)), run(fmt.Sprintf(lines, 0, 1<<20))
	hostGets(t, h, "buf_grep", at.JSON(files{"handle": whole, "pattern": "7"}), "1048576:000")
	hostGets(t, h, "buf_status", at.JSON(files{"handle": cut}), "the first 67108864 are kept", "send longer output to a file")
	for range 31 {
		run("seq 10000")
	}
	w.Eventually("a command that drops the oldest output", func() bool {
		hostGets(t, h, "shell", `{"command":"true"}`)
		return strings.Contains(h.Use("buf_status", at.JSON(files{"handle": whole})).Text(), "those that are kept")
	})
	hostGets(t, h, "buf_grep", fmt.Sprintf(`{"handle":%q,"pattern":"0","context_lines":0}`, cut), "\n50:000")
}

// The two minutes of a command and of an idle sandbox are waited out together.
func TestLimitsOfTwoMinutes(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Sandbox: true})
	idle := w.Host(at.OldEra, "")
	hostGets(t, idle, "shell", `{"command":"echo kept >/tmp/note"}`)
	sandboxes := func() int {
		return len(strings.Fields(w.Start(w.Command("pgrep", "-P", fmt.Sprint(idle.Process.Pid)))().Stdout))
	}
	if sandboxes() == 0 {
		t.Fatal("no sandbox has started")
	}
	waiting := w.Host(at.OldEra, "")
	handle := commandHandle.FindString(hostGets(t, waiting, "shell", `{"command":"sleep 600","background":true}`).Text())
	waited := waiting.Begin("process", at.JSON(files{"action": "wait", "handle": handle}))

	expectRun(t, w, 1, toolCall("shell", "command=echo begun; sleep 600"), "begun", "timed out after 2m0s", "raise timeout_secs")
	w.Eventually("the idle sandbox's end", func() bool { return sandboxes() == 0 })
	hostGets(t, idle, "shell", `{"command":"cat /tmp/note"}`, "kept")
	at.Contains(t, waiting.Result(waited).Text(), "running")
	hostGets(t, waiting, "buf_status", at.JSON(files{"handle": handle}), "running")
}
