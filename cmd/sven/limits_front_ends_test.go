//go:build limits

package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestLimitTheLineChat(t *testing.T) {
	const history = "~/.local/share/sven/chat-history"
	// paste sends a text, and returns what the terminal showed of it as a draft.
	paste := func(w trial, text string) string {
		w.Write(".sven.yaml", "model: {max_tokens: 4000000}")
		c := chatOn(w.t, w.World, w.Command(at.Binary, "chat"))
		c.see("Ctrl-D leaves")
		c.press(chatPaste(text + "last"))
		c.see("last")
		draft := c.text()
		c.press(chatEnter)
		awaitModel(w.World, 1)
		equal(t, w.Last().LastText() == text+"last", true)
		return draft
	}
	shortened := func(text func(int) string) func(trial, int) string {
		return func(w trial, n int) string {
			return fmt.Sprint("shortened: ", strings.Contains(paste(w, text(n)), "more lines]"))
		}
	}
	lines := func(n int) string { return sized("", words(19)+"\n", "\n")(n - len("last")) }
	tryEdges(t, map[string]edge{
		"a paste's lines": {100, shortened(func(n int) string { return strings.Repeat("a\n", n-1) }), "shortened: false", "shortened: true"},
		"a paste's bytes": {4 << 10, shortened(lines), "shortened: false", "shortened: true"},
		"a growing draft's lines": {300, func(w trial, n int) string {
			c := chatOn(w.t, w.World, w.Command(at.Binary, "chat"))
			c.see("Ctrl-D leaves")
			c.press(strings.Repeat(chatPaste(strings.Repeat("a\n", 99)), 3), chatPaste(strings.Repeat("b\n", n-298)+"last"))
			c.see("last")
			return fmt.Sprint("shortened: ", strings.Contains(c.text(), "more lines]"))
		}, "shortened: false", "shortened: true"},
		"a growing draft's bytes": {12 << 10, func(w trial, n int) string {
			c := chatOn(w.t, w.World, w.Command(at.Binary, "chat"))
			c.see("Ctrl-D leaves")
			c.press(strings.Repeat(chatPaste(sized("", words(99)+"\n", "\n")(4000)), 3), chatPaste(lines(n-12_000)+"last"))
			c.see("last")
			return fmt.Sprint("shortened: ", strings.Contains(c.text(), "more lines]"))
		}, "shortened: false", "shortened: true"},
		"a saved message": {64 << 10, func(w trial, n int) string {
			paste(w, lines(n))
			return fmt.Sprint("saved: ", strings.Contains(w.Read(history), "last"))
		}, "saved: true", "saved: false"},
		"the history": {1 << 20, func(w trial, n int) string {
			w.Write(history, sized("\"oldest\"\n", "\"earlier\"\n", "\n\"newest\"\n")(n))
			paste(w, "")
			kept := w.Read(history)
			at.Contains(t, kept, "\"newest\"\n\"last\"\n")
			return fmt.Sprint(len(kept)/100_000, " tenths")
		}, "10 tenths", "5 tenths"},
	})
}

func TestLimitAnApprovalWaitsAMinute(t *testing.T) {
	c := startChat(t, at.Setup{}, at.Shell("touch made"))
	c.press("go", chatEnter)
	c.see("No answer in")
	c.see("No answer in 2") // each wait has a minute
	awaitModel(c.World, 2)
	at.Contains(t, lastResult(c.World), "did not answer within 60 s")
	c.WantFiles(files{"made": at.Absent})
}

func TestLimitNeovim(t *testing.T) {
	shown := func(w trial, reply at.Reply) string {
		w.Configure(noApprovals)
		v := joinStandInVim(w.t, w.World)
		v.turn("go", reply)
		v.mu.Lock()
		defer v.mu.Unlock()
		return fmt.Sprint(v.pages)
	}
	tryEdges(t, map[string]edge{
		"a fold": {200, func(w trial, n int) string { return shown(w, at.Shell(fmt.Sprint("seq ", n))) }, "100\n101\n", "… 1 more lines"},
		"a line": {1500, func(w trial, n int) string {
			w.Write("f", strings.Repeat("x", n)+"\nend")
			return shown(w, at.Shell("cat f"))
		}, "xx\nend", "xx\nx\nend"},
		"a reviewed file": {2 << 20, func(w trial, n int) string {
			w.Configure(noApprovals)
			w.Write("f", sized("old\n", "filler\n", "")(n))
			v := joinStandInVim(w.t, w.World)
			v.turn("go", edit("f", "old", "new"))
			v.notify("review", "", "")
			v.key(vimReviewPage, "")
			v.mu.Lock()
			defer v.mu.Unlock()
			return fmt.Sprint(v.pages[vimReviewPage])
		}, "f:1", "File f"},
		"a file for the language server": {1 << 20, func(w trial, n int) string {
			w.Write(".git/HEAD", "")
			w.Write("large.go", sized("", "line\n", "\n")(n))
			w.Write("small.go", "")
			equal(w.t, w.Run("", "editors", "install", "nvim").Code, 0)
			v := vimIn(w.t, w.World).run("edit large.go | edit small.go").is(`luaeval("#vim.lsp.get_clients({bufnr = 0})")`, 1)
			v.run(`call setline(1, 'clients: ' .. luaeval("#vim.lsp.get_clients({bufnr = vim.fn.bufnr('large.go')})"))`).sees("clients: ")
			return fmt.Sprint(v.screen())
		}, "clients: 1", "clients: 0"},
	})
}
