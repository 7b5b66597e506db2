package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/neovim/go-client/msgpack/rpc"

	at "sven/agent/agenttest"
)

// standInVim speaks to `sven nvim` as the plugin does, and has no buffers of files.
type standInVim struct {
	*at.World
	t        *testing.T
	endpoint *rpc.Endpoint

	mu       sync.Mutex
	pages    map[int][]vimPiece
	status   map[string]any
	received list // every other call, as "module.function arguments"
}

type vimPiece struct{ key, sign, text string }

const vimChatPage, vimReviewPage = 1, 2

func startStandInVim(t *testing.T, setup at.Setup) *standInVim {
	t.Parallel()
	return joinStandInVim(t, at.NewWorld(t, setup))
}

func joinStandInVim(t *testing.T, w *at.World) *standInVim {
	v := &standInVim{World: w, t: t, pages: map[int][]vimPiece{}}
	cmd := v.Command(at.Binary, "nvim")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	wait := v.Start(cmd)
	v.endpoint, _ = rpc.NewEndpoint(out, in, in)
	if err := v.endpoint.Register("nvim_exec_lua", v.execLua); err != nil {
		t.Fatal(err)
	}
	go func() { _ = v.endpoint.Serve() }()
	t.Cleanup(func() {
		_ = in.Close()
		if output := wait(); output.Code != 0 || output.Stderr != "" {
			t.Errorf("sven ended with %+v", output)
		}
	})
	v.notify("open", "", "")
	return v
}

func (v *standInVim) execLua(_ string, args []any) (any, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	number := func(value any) (n int) { _, _ = fmt.Sscan(fmt.Sprint(value), &n); return n }
	switch name := fmt.Sprint(args[0], ".", args[1]); name {
	case "chat.update", "review.update":
		page, splice := number(args[2]), args[3].(map[string]any)
		var added []vimPiece
		for _, piece := range splice["add"].([]any) {
			fields := piece.(map[string]any)
			sign, _ := fields["sign"].(string)
			added = append(added, vimPiece{fields["key"].(string), sign, fields["text"].(string)})
		}
		keep := number(splice["keep"])
		v.pages[page] = slices.Replace(v.pages[page], keep, keep+number(splice["remove"]), added...)
		if page == vimChatPage {
			v.status = args[4].(map[string]any)
		}
	case "review.open":
		v.pages[vimReviewPage] = nil
		return vimReviewPage, nil
	case "files.read":
		return map[string]any{"version": map[string]int{}}, nil
	case "files.modified", "files.refresh":
	default:
		v.received = append(v.received, fmt.Sprint(name, " ", args[2:]))
	}
	return nil, nil
}

func (v *standInVim) notify(method, key, text string) {
	if err := v.endpoint.Notify(method, map[string]any{"chat": vimChatPage, "dir": v.Dir, "key": key, "text": text}); err != nil {
		v.t.Fatal(err)
	}
}

func (v *standInVim) until(what string, happened func() bool) {
	v.t.Helper()
	v.Eventually(what, func() bool {
		v.mu.Lock()
		defer v.mu.Unlock()
		return happened()
	})
}

// shows waits for a text, in the chat or in a message.
func (v *standInVim) shows(text string) {
	v.t.Helper()
	v.until(text, func() bool { return strings.Contains(fmt.Sprint(v.pages, v.received), text) })
}

// key waits for a piece that starts with its sign, a space and the text.
func (v *standInVim) key(page int, start string) (key string) {
	v.t.Helper()
	v.until(start, func() bool {
		found := slices.IndexFunc(v.pages[page], func(p vimPiece) bool { return strings.HasPrefix(p.sign+" "+p.text, start) })
		if found >= 0 {
			key = v.pages[page][found].key
		}
		return found >= 0
	})
	return key
}

// turn waits for an answer that no earlier turn gave, and returns the last request.
func (v *standInVim) turn(text string, steps ...at.Reply) at.Request {
	v.t.Helper()
	v.Model.Play(append(steps, at.Say("re "+text))...)
	v.notify("send", "", text)
	v.idleAfter(" re " + text)
	return v.Last()
}

func (v *standInVim) idleAfter(start string) {
	v.t.Helper()
	v.key(vimChatPage, start)
	v.until("the end of the turn", func() bool { return v.status["working"] == nil })
}

// act presses a key, and returns what sven says of it.
func (v *standInVim) act(method, key, text string) (said string) {
	v.t.Helper()
	v.until("", func() bool { v.received = nil; return true })
	v.notify(method, key, text)
	v.until("word of "+method, func() bool { said = strings.Join(v.received, "\n"); return said != "" })
	return said
}

func (v *standInVim) on(start, method, text string) {
	v.t.Helper()
	at.Contains(v.t, v.act(method, v.key(vimChatPage, start), text), "replies.done")
}

func vimSaid(request at.Request) string {
	var texts list
	for _, message := range request.Messages {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, "|")
}

func TestNvimRevisionsOutliveTruncationAndUndo(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		v := startStandInVim(t, setup)
		for _, text := range (list{"alpha", "beta", "gamma", "delta"}) {
			v.turn(text)
		}
		v.on("▌ alpha", "remove", "")
		v.on(" re beta", "revise", "reworded")
		v.on("▌ delta", "truncate", "")
		v.notify("send", "", "/undo")
		v.idleAfter(" Undid the turn “gamma”")
		said := vimSaid(v.turn("next"))
		at.Contains(t, said, "removed their message here.\n</sven>|re alpha|beta|reworded|next")
		at.Lacks(t, said, "gamma", "delta")

		for range 3 {
			at.Contains(t, v.act("undo", "", ""), "undone")
		}
		at.Contains(t, v.act("undo", "", ""), "no change to the messages")
		at.Contains(t, v.act("redo", "", ""), "redone")
		at.Contains(t, vimSaid(v.turn("last")), "</sven>|re alpha|beta|re beta|gamma|re gamma|delta|re delta|last")
	})
}

func TestNvimContextFollowsRevisions(t *testing.T) {
	v := startStandInVim(t, at.Setup{})
	isLarge := func(want bool) {
		v.until("another share of the context", func() bool {
			var percent int
			_, err := fmt.Sscanf(v.status["text"].(string), "scripted · %d%%", &percent)
			return err == nil && percent >= 20 == want
		})
	}
	v.turn("small")
	v.turn("large", at.Reply{Text: list{"many" + strings.Repeat(" word", 40_000)}, Calls: []at.Call{{Name: "list_dir", Args: `{"path":"."}`}}})
	isLarge(false) // the scripted model always counts 110 tokens
	v.on("▌ small", "remove", "")
	isLarge(true)
	v.on("▌ large", "truncate", "")
	isLarge(false)
}

func TestNvimRemovingARefusedMessageKeepsTheTurnBefore(t *testing.T) {
	v := startStandInVim(t, at.Setup{Anthropic: true})
	v.turn("alpha")
	v.Model.Play(at.Reply{Stop: "refusal"})
	v.notify("send", "", "beta")
	v.idleAfter("✗ The model refused")
	v.on("▌ beta", "remove", "")
	if said := vimSaid(v.turn("gamma")); !strings.HasPrefix(said, "alpha|re alpha|gamma") {
		t.Errorf("the model was sent %q", said)
	}
}

func TestNvimResendKeepsTheSelection(t *testing.T) {
	v := startStandInVim(t, at.Setup{Files: files{"a b.txt": "x"}})
	selection := map[string]any{"path": v.Path("f.go"), "first": 2, "last": 3, "text": "chosen lines"}
	_ = v.endpoint.Notify("send", map[string]any{"chat": vimChatPage, "text": "explain", "selection": selection})
	v.idleAfter(" ok")
	v.Model.Play(at.Say("again"))
	v.notify("resend", v.key(vimChatPage, " ok"), `compare with @a\ b.txt.`)
	v.idleAfter(" again")
	at.Contains(t, vimSaid(v.Last()), "a%20b.txt).", "f.go#L2-3", "chosen lines")
	v.on("▌ compare", "revise", "reworded")
	said := vimSaid(v.turn("next"))
	at.Contains(t, said, "reworded", "chosen lines")
	at.Lacks(t, said, "explain", "compare")
}

func TestNvimReviewWithoutBuffers(t *testing.T) {
	lines := "first\r\n" + strings.Repeat("same\r\n", 20) + "caf\xe9\r\n"
	v := startStandInVim(t, at.Setup{Config: noApprovals, Files: files{"f": lines, "gone": "bye\n"}})
	v.turn("change", at.Shell(`sed -i.bak 's/first/1st/; s/caf/th/' f && rm f.bak gone && echo new >made && echo TOKEN=hunter2 >.env`))
	v.turn("only talk")
	v.notify("review", "", "")
	v.key(vimReviewPage, "· File .env created (holds credentials)")
	for _, hunk := range (list{"f:22", "gone:1", "made:1"}) {
		v.notify("reject", v.key(vimReviewPage, "● "+hunk), "")
		v.key(vimReviewPage, "✗ "+hunk)
	}
	v.WantFiles(files{"f": strings.Replace(lines, "first", "1st", 1), "gone": "bye\n", "made": at.Absent})
	v.notify("keep", v.key(vimReviewPage, "✗ made:1"), "")
	v.key(vimReviewPage, "✓ made:1")
	v.WantFiles(files{"made": "new\n"})
	v.Write("f", "other\n")
	at.Contains(t, v.act("reject", v.key(vimReviewPage, "● f:1"), ""), "have changed since")
	at.Contains(t, vimSaid(v.turn("next")), "rejected and took back your change at line 22 of f.")
}

func TestNvimQuestions(t *testing.T) {
	v := startStandInVim(t, at.Setup{})
	v.Model.Play(at.Shell("touch one"), at.Use("ask_question", `{"questions":[{"prompt":"Colour?","options":["Red","Blue"],"allow_multiple":true},{"prompt":"Size?","options":["S","L"]}]}`), at.Say("over"))
	v.notify("send", "", "go")
	asked := v.key(vimChatPage, "┃ touch one")
	at.Contains(t, v.act("answer", "an earlier question", "once"), "not one of the choices")
	v.notify("send", asked, "and be careful")
	v.key(vimChatPage, "▌ and be careful")
	v.WantFiles(files{"one": at.Absent})
	v.notify("send", asked, "Y")
	v.notify("send", v.key(vimChatPage, "? Colour?"), "2, 1")
	v.notify("send", v.key(vimChatPage, "? Size?"), "enormous")
	v.idleAfter(" over")
	v.WantFiles(files{"one": ""})
	at.Contains(t, string(v.Last().Raw), "and be careful", "Answer: Blue; Red", "Answer: enormous")
}

func TestNvimLaunch(t *testing.T) {
	t.Parallel()
	const standIn = "#!/bin/sh\n[ $1 = --version ] && exec echo NVIM v%s\necho \"${0##*/} $*\"; cat $SVEN_LAUNCH; rm $SVEN_LAUNCH\n"
	for name, c := range map[string]struct {
		version, program string
		args, want       list
	}{
		"flags reach the plugin": {"0.10.0", "nvim", list{"--nvim", "-M", "mock", "-m", "plan", "-c", "extra.yaml", "--allow", "a, b", "--yolo", "say", "hi"},
			list{"nvim -S ", `"--model=mock","--mode=plan","--config=/`, `/project/extra.yaml","--allow=a, b","--yolo"]`, `"prompt":"say hi\n\npiped"`}},
		"a bare resume": {"1.0.0", "nvim", list{"--nvim", "--resume"}, list{`"list":true`}},
		"a GUI":         {"0.12.0", "neovide", list{"--gui"}, list{"neovide -- -S "}},
		"no GUI":        {"0.12.0", "nvim", list{"--gui"}, list{"install neovide or nvim-qt"}},
		"too old":       {"0.9.5", "nvim", list{"--nvim"}, list{"Using the line chat", "is Neovim 0.9, and sven needs 0.10 or later"}},
		"no such chat":  {"0.12.0", "nvim", list{"--nvim", "--resume", "abc"}, list{"no such conversation"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Files: files{"../path/" + c.program: strings.Replace(fmt.Sprintf(standIn, c.version), "\n", "\nPATH=/usr/bin:/bin\n", 1), "extra.yaml": ""}})
			w.Env = append(w.Env, "PATH="+w.Path("../path"), "DISPLAY=:0")
			output := w.Run("piped", c.args...)
			at.Contains(t, output.Stdout+output.Stderr, c.want...)
		})
	}
}

func TestAGUIThatCannotWorkIsNotStarted(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"../path/nvim-qt": "#!/bin/sh\n", "../path/nvim": "#!/bin/sh\necho NVIM v0.7.2\n"}})
	w.Env = append(w.Env, "PATH="+w.Path("../path"))
	if runtime.GOOS != "darwin" {
		at.Contains(t, w.Run("", "--gui").Stderr, "needs a display")
	}
	w.Env = append(w.Env, "DISPLAY=:0")
	at.Contains(t, w.Run("", "--gui").Stderr, "is Neovim 0.7, and sven needs 0.10 or later")
}
