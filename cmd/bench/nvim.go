package main

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	client "github.com/neovim/go-client/nvim"

	at "sven/agent/agenttest"
	"sven/editors"
)

const markdownAnswer = "## What changed\n\nThe loop in `sum` skipped the **first** number, so every total was too small by that much. It now reads:\n\n" +
	"```lua\nlocal function sum(numbers)\n  local total = 0\n  for i = 1, #numbers do\n    total = total + numbers[i]\n  end\n  return total\nend\n```\n\n" +
	"- The tests pass.\n- Nothing else calls it.\n\n"

// neovim measures the plugin in a real Neovim with a screen, from a key's press to its redraw.
func neovim(b *bench) {
	const chunks = 10_000
	w := b.world(map[string]string{"file": strings.Repeat("a line of an ordinary text file\n", 40), "uncompacted.yaml": "model: {max_tokens: 10000000}"})
	b.must(editors.WriteNvimPlugin(w.Path("~/.local/share/nvim/site/pack/sven/start/sven"), at.Binary))
	report("what the plugin adds to Neovim's start", b.startupCost(w), "µs")

	w.Model.Lenient()
	s := w.Editor("", "-c", "uncompacted.yaml").NewSession()
	var chats []string
	for _, turns := range []int{500, 2000} {
		look := at.Use("read_file", `{"path":"file"}`)
		look.Thought = "I should look first.\nThen I can answer."
		for range turns {
			s.Prompt("why is the total wrong?", look, at.Say(markdownAnswer))
		}
		s.Prompt("and now?", at.Say("∎"))
		chats, s = append(chats, s.ID), s.NewSession()
	}
	s.Close()
	open := func(id string) (v *screen, took time.Duration) {
		v = b.startScreen(w, func(string, []any) {})
		return v, v.await("∎", func() {
			b.must(v.ExecLua("require('sven.commands').launch({command = {...}, chat = '"+id+"'})", nil, at.Binary, "-c", "uncompacted.yaml"))
		})
	}
	for i, name := range []string{"500", "2,000"} {
		reportTime("opening a chat of "+name+" turns, with sven's start", repeat(5, func() time.Duration {
			v, took := open(chats[i])
			v.close()
			return took
		})...)
	}

	words := strings.SplitAfter(markdownAnswer, " ")
	var pause time.Duration
	var word func(int) string
	w.Model.Handle("POST /v1/chat/completions", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		for i := range chunks {
			fmt.Fprintf(out, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", at.JSON(word(i)))
			if i%10 == 0 && pause > 0 {
				_ = http.NewResponseController(out).Flush()
				time.Sleep(pause)
			}
		}
		fmt.Fprint(out, "data: {\"choices\":[{\"delta\":{\"content\":\"\\n```\\n\\n∴\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	})
	prose := func(i int) string { return words[i%len(words)] }
	for _, c := range []struct {
		name, chat string
		pause      time.Duration
		word       func(int) string
	}{
		{"500 turns, 10,000 chunks in 5 s", chats[0], 5 * time.Millisecond, prose},
		{"the same, all at once", chats[0], 0, prose},
		{"the same, in one line", chats[0], 5 * time.Millisecond, func(i int) string { return fmt.Sprintf("w%d ", i) }},
		{"2,000 turns", chats[1], 5 * time.Millisecond, prose},
	} {
		pause, word = c.pause, c.word
		v, _ := open(c.chat)
		waits := v.typeUntil("∴", "write<CR>")
		slices.Sort(waits)
		reportTime(fmt.Sprintf("a key's wait: %s (%d keys)", c.name, len(waits)), waits...)
		reportTime("  99th percentile", waits[len(waits)*99/100])
		reportTime("  worst", waits[len(waits)-1])
		v.await("“", func() { v.input("<Esc>ggcG/undo<CR>") })
		v.close()
	}
}

// startupCost is the median time, by Neovim's own clock, for loading the plugin.
func (b *bench) startupCost(w *at.World) (microseconds float64) {
	var times []float64
	for i := range 21 {
		log := fmt.Sprint("start", i)
		b.run(w, "nvim", "--headless", "-i", "NONE", "--startuptime", log, "+quit")
		for line := range strings.Lines(w.Read(log)) {
			if strings.HasSuffix(line, "/plugin/sven.lua\n") {
				milliseconds, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
				b.must(err)
				times = append(times, milliseconds*1000)
			}
		}
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// screen is a Neovim that tells when it has drawn a character.
type screen struct {
	*client.Nvim
	b *bench
	// awaited holds a channel for each character.
	awaited sync.Map
	drawn   []chan struct{}
}

const screenWidth, screenHeight = 200, 50

// startScreen also gives each of the events that draw the screen to watch.
func (b *bench) startScreen(w *at.World, watch func(name string, args []any)) *screen {
	api, err := client.NewChildProcess(client.ChildProcessArgs("--embed", "-n", "-i", "NONE"), client.ChildProcessDir(w.Dir), client.ChildProcessEnv(w.Env))
	b.must(err)
	v := &screen{Nvim: api, b: b}
	b.must(api.RegisterHandler("redraw", func(events ...[]any) {
		for _, event := range events {
			for _, args := range event[1:] {
				v.redraw(event[0].(string), args.([]any))
				watch(event[0].(string), args.([]any))
			}
		}
	}))
	b.must(api.AttachUI(screenWidth, screenHeight, map[string]any{"ext_linegrid": true}))
	b.must(api.Command("redraw"))
	return v
}

func (v *screen) redraw(name string, args []any) {
	switch name {
	case "grid_line":
		for _, cell := range args[3].([]any) {
			if waiter, ok := v.awaited.LoadAndDelete(cell.([]any)[0]); ok {
				v.drawn = append(v.drawn, waiter.(chan struct{}))
			}
		}
	case "flush":
		for _, waiter := range v.drawn {
			close(waiter)
		}
		v.drawn = nil
	}
}

func (v *screen) expect(character string) chan struct{} {
	drawn := make(chan struct{})
	v.awaited.Store(character, drawn)
	return drawn
}

func (v *screen) await(character string, cause func()) time.Duration {
	drawn := v.expect(character)
	return timed(func() {
		cause()
		select {
		case <-drawn:
		case <-time.After(time.Minute):
			v.b.Fatalf("Neovim did not draw %s", character)
		}
	})
}

func (v *screen) input(keys string) {
	_, err := v.Input(keys)
	v.b.must(err)
}

// typeUntil presses keys, and then times one new character after another until the end is drawn.
func (v *screen) typeUntil(end, keys string) (waits []time.Duration) {
	over := v.expect(end)
	v.input(keys)
	for character := '一'; ; character++ {
		waits = append(waits, v.await(string(character), func() { v.input(string(character)) }))
		select {
		case <-over:
			return waits
		case <-time.After(7 * time.Millisecond):
		}
	}
}

// close ignores the exit code, which is 1 whenever Neovim loses its screen.
func (v *screen) close() { _ = v.Close() }
