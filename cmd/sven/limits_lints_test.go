//go:build limits

package main

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

func TestLimitsOfLintServers(t *testing.T) {
	t.Parallel()
	project := filesOf(9, "%d/zz.toml", "")
	maps.Copy(project, filesOf(9, "%d/a.zz", "BAD"))
	l := newLinting(t, lintServerWorld(t, project, "pull", ""), "")
	at.Contains(t, l.call("read_lints", `{}`), "8 errors", "Not checked:", "one call checks 8 projects; name their folders")
	for i := range 9 {
		at.Contains(t, l.call("read_lints", fmt.Sprintf(`{"paths":["%d"]}`, i+1)), "1 error")
	}
	l.Eventually("no more than eight servers", func() bool {
		running := 0
		for _, pid := range l.serverPIDs() {
			if syscall.Kill(pid, 0) == nil {
				running++
			}
		}
		return running == 8
	})
}

func TestLimitsOfLintedText(t *testing.T) {
	t.Parallel()
	l := newLinting(t, lintServerWorld(t, files{
		"most.zz": paddedTo(4<<20, "", "a fine line\n", "\nBAD"), "more.zz": paddedTo(4<<20+1, "", "a fine line\n", "\nBAD"),
		"99.zz": strings.Repeat("BAD\n", 99), "1.zz": "BAD", "2.zz": "BAD", "a.zz": "fine\n",
	}, "pull", ""), "")
	at.Contains(t, l.call("read_lints", `{"paths":["most.zz","more.zz"]}`), "most.zz:349527:1: error", "Not checked: more.zz: the file is over 4 MiB")
	equal(t, strings.Count(l.call("read_lints", `{"paths":["99.zz","1.zz"]}`), "bad word"), 100)
	equal(t, strings.Count(l.call("read_lints", `{"paths":["99.zz","1.zz","2.zz"]}`), "bad word"), 25+2)
	l.call("read_lints", `{"paths":["a.zz"]}`)
	note := l.news(l.edit("a.zz", "fine\n", strings.Repeat("BAD\n", 9)))
	equal(t, strings.Count(note, "bad word"), 8)
	at.Contains(t, note, "1 more")
}

func TestLimitOfFilesThatClangdOpens(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: filesOf(21, "%d.zz", "BAD")})
	self, _ := os.Executable()
	w.Configure(fmt.Sprintf("tools: {approval_mode: off, lints: {servers: {clangd: {command: %q, args: [%s, %q, pull], extensions: [zz], settings: {zz: {depth: 3}}}}}}", self, lintServerArgument, w.Path("../log")))
	expectRun(t, w, 0, toolCall("read_lints", "workdir=."), "20 errors", "was given the 20 files")
}

func TestLimitOfPackagesThatGoplsAnalyzes(t *testing.T) {
	t.Parallel()
	project := filesOf(21, "p%d/a.go", "package p\n\nfunc F(x int) { x = x }\n")
	maps.Copy(project, files{"go.mod": "module m\n\ngo 1.22\n"})
	expectRun(t, goplsWorld(t, project), 0, toolCall("read_lints", "workdir=."), "20 warnings")
}

func TestLimitOfALintersTime(t *testing.T) {
	t.Parallel()
	w := lintServerWorld(t, files{"a.zz": "SLOW"}, "progress", "")
	expectRun(t, w, 1, toolCall("read_lints", "workdir=."), "Not checked: zz did not finish within 1m0s", "call again")
}
