//go:build e2e

package main

import (
	"fmt"
	"testing"

	at "sven/agent/agenttest"
	"sven/editors"
)

func TestAttachedRealNeovim(t *testing.T) {
	w, n := startAttached(t, at.Setup{Files: files{"f": "on disk\n"}})
	if err := editors.WriteNvimPlugin(w.Path("~/.local/share/nvim/site/pack/sven/start/sven"), at.Binary); err != nil {
		t.Fatal(err)
	}
	v := vimIn(t, w, "f")
	v.run(fmt.Sprintf("lua vim.g.sven = { lsp = false, node = { url = %q, token = %q } }", n.SocketURL, n.Token))
	v.press("ccunsaved<Esc>").is("getline(1)", "unsaved").say("look", read("f"))
	at.Contains(t, lastResult(w), "unsaved")

	s, _ := n.Editor("").Load(attachedID(w, n))
	s.Prompt("from elsewhere", edit("f", "unsaved", "edited"), at.Say("for both"))
	v.sees("▌ from elsewhere", "for both").is("getbufline('f', 1)[0]", "edited")

	n.Kill()
	v.sees("the link to the node was lost")
}

func TestAttachedNeovimFromTheCommandLine(t *testing.T) {
	w, n := startAttached(t, at.Setup{})
	chatOn(t, w, w.Command(at.Binary, append(n.Flags("--nvim"), "hello")...))
	at.Contains(t, attachAwaitList(w, n, `"live":true`), w.Dir)
	w.Eventually("the prompt", func() bool { return len(w.Model.Requests()) > 0 })
}
