//go:build e2e

package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	client "github.com/neovim/go-client/nvim"

	at "sven/agent/agenttest"
	"sven/editors"
)

// realVim is a headless Neovim with a screen, and with the plugin installed as a package.
type realVim struct {
	*at.World
	t       *testing.T
	api     *client.Nvim
	process *os.Process
}

func startVim(t *testing.T, setup at.Setup, args ...string) *realVim {
	t.Parallel()
	w := at.NewWorld(t, setup)
	if err := editors.WriteNvimPlugin(w.Path("~/.local/share/nvim/site/pack/sven/start/sven"), at.Binary); err != nil {
		t.Fatal(err)
	}
	return vimIn(t, w, args...)
}

func vimIn(t *testing.T, w *at.World, args ...string) *realVim {
	cmd := w.Command("nvim", append(list{"--embed", "--headless", "-n", "-i", "NONE"}, args...)...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	wait := w.Start(cmd)
	v := &realVim{World: w, t: t, process: cmd.Process}
	v.api, _ = client.New(out, in, in, func(string, ...any) {})
	v.must(v.api.RegisterHandler("redraw", func(...any) {}))
	go func() { _ = v.api.Serve() }()
	guard := time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		guard.Stop()
		_ = v.api.Close()
		wait()
	})
	v.must(v.api.AttachUI(140, 50, map[string]any{"ext_linegrid": true}))
	t.Cleanup(func() {
		var messages string
		if mode, err := v.api.Mode(); err == nil && !mode.Blocking && v.api.Eval("execute('messages')", &messages) == nil {
			at.Lacks(t, messages, "stack traceback", "Error ")
		}
	})
	return v
}

func (v *realVim) must(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

func (v *realVim) press(keys string) *realVim {
	v.t.Helper()
	_, err := v.api.Input(keys)
	v.must(err)
	return v
}

func (v *realVim) run(command string) *realVim {
	v.t.Helper()
	v.must(v.api.Command(command))
	return v
}

func (v *realVim) screen() (rows list) {
	v.t.Helper()
	v.must(v.api.Eval(`execute('redraw')[:0] == 'x' ? [] : map(range(1, &lines), {_, r -> join(map(range(1, &columns), {_, c -> screenstring(r, c)}), '')})`, &rows))
	return rows
}

// until fails with the screen if something does not happen, or if Neovim waits for a key meanwhile.
func (v *realVim) until(what string, happened func() bool) *realVim {
	v.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		mode, err := v.api.Mode()
		v.must(err)
		if !mode.Blocking && happened() {
			return v
		}
		if time.Now().After(deadline) {
			var messages string
			_ = v.press("<Esc>").api.Eval("execute('messages')", &messages)
			v.t.Fatalf("gave up waiting for %s in mode %+v:\n%s\n%s", what, *mode, strings.Join(v.screen(), "\n"), messages)
		}
	}
}

// sees waits for a screen with each text, and without each one that follows "!".
func (v *realVim) sees(texts ...string) *realVim {
	v.t.Helper()
	return v.until(fmt.Sprintf("%q", texts), func() bool {
		screen := strings.Join(v.screen(), "\n")
		return !slices.ContainsFunc(texts, func(text string) bool {
			text, absent := strings.CutPrefix(text, "!")
			return strings.Contains(screen, text) == absent
		})
	})
}

// is waits for a Vimscript expression to have a value.
func (v *realVim) is(expression string, want any) *realVim {
	v.t.Helper()
	var got any
	defer func() {
		if v.t.Failed() {
			v.t.Logf("%s is %q", expression, fmt.Sprint(got))
		}
	}()
	return v.until(fmt.Sprint(expression, " to be ", want), func() bool {
		got = nil
		v.must(v.api.Eval(expression, &got))
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
}

// say types a message in the prompt, and waits for the end of its turn.
func (v *realVim) say(text string, steps ...at.Reply) *realVim {
	v.t.Helper()
	v.Model.Play(append(steps, at.Say("re "+text))...)
	return v.press(`<C-\><C-n>:Sven<CR>`+text+"<CR>").sees("re "+text, "!working")
}

// tell is say from the command line, which leaves the cursor where it is.
func (v *realVim) tell(text string, steps ...at.Reply) *realVim {
	v.t.Helper()
	v.Model.Play(append(steps, at.Say("re "+text))...)
	return v.run("Sven "+text).sees("re "+text, "!working")
}

// on puts the cursor on the line of the transcript that starts with a text.
func (v *realVim) on(text string) *realVim {
	v.t.Helper()
	return v.press(`<C-\><C-n>:call win_gotoid(bufwinid(b:sven_chat)) | call search('^` + text + "', 'cw')<CR>")
}

func (v *realVim) click(text string, times int) *realVim {
	v.t.Helper()
	rows := v.sees(text).screen()
	row := slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, text) })
	before, _, _ := strings.Cut(rows[row], text)
	v.run("set mousetime=" + strconv.Itoa((times-1)*60_000))
	for range times {
		v.must(v.api.InputMouse("left", "press", "", 0, row, len([]rune(before))+2))
		v.must(v.api.InputMouse("left", "release", "", 0, row, len([]rune(before))+2))
	}
	return v
}

func (v *realVim) confirm(key string) *realVim {
	v.t.Helper()
	v.Eventually("a question", func() bool {
		mode, err := v.api.Mode()
		return err != nil || mode.Mode == "r?" || mode.Mode == "c"
	})
	return v.press(key)
}

func (v *realVim) svenPID() (pid int) {
	v.t.Helper()
	v.must(v.api.ExecLua("return vim.fn.jobpid(require('sven.chat').current().host.channel)", &pid))
	return pid
}

func vimProcessEnded(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}
