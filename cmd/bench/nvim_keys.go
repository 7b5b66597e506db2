package main

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	at "sven/agent/agenttest"
	"sven/editors"
)

// neovimKeys has in each row the plugin's name for an action, and the keys that start it.
const neovimKeys = `open <Cmd>lua require('sven.commands').launch({command = {'sven'}, chat = '$LONG'})<CR> => Read notes.txt.*agent · scripted
complete @file7 => @src/part
mode <C-e><Esc>cc<F4> => plan · scripted
mode <F4><F4> => agent · scripted
> shell {"command":"sleep 60","unsandboxed":true}
send Wait $RUN<CR> => waiting for you
answer <Esc>gy => working
cancel <C-c> => Wait $RUN ✗
> write_file {"path":"made.txt","content":"Text $RUN\n"}
send iWrite $RUN<CR> => Write $RUN ✓.*gr reviews
review <Esc>gr => 1 of 1 hunks
reject ]cx => rejected
keep a => kept
compare gd => After
copy qq<C-w>kG[[y => copied
visit /made.txt<CR>gf => Text $RUN.*made.txt 1,
edit <Cmd>bwipeout<Bar>Sven<CR><Esc><C-w>kG[[e => Edit the message
revise A!<Esc>:w<CR> => Write $RUN! ✓
resend G[[r => Write $RUN! ok
remove Gx => Write $RUN! [^o]
undo u => Write $RUN! ok
redo <C-r> => Write $RUN! [^o]
truncate G[[d => Wait $RUN [^W]*›
+ sven 'Second $RUN' && sven 'First $RUN'
list <C-b> => First $RUN
archive a => ╮[^│]*│ now Second $RUN
delete dy => ╮[^│]*│○
close <Esc><Cmd>%bwipeout!<CR> => wiped out`

// inNeovim times from the keys to the redraw that shows their effect.
func inNeovim(s *stock) door {
	s.b.must(editors.WriteNvimPlugin(s.Path("~/.local/share/nvim/site/pack/sven/start/sven"), at.Binary))
	shown := &grid{flushed: make(chan struct{}, 1)}
	v := s.b.startScreen(s.World, shown.redraw)
	s.b.Cleanup(v.close)
	var pid int
	s.b.must(v.Call("getpid", &pid))
	return served(pid, func(row string, want *regexp.Regexp) (took time.Duration, text string) {
		_, keys, _ := strings.Cut(row, " ")
		start, stuck := time.Now(), time.After(30*time.Second)
		for v.input(keys); ; {
			select {
			case <-shown.flushed:
			case <-stuck:
				s.b.Fatalf("the screen shows %s", text)
			}
			if text, took = shown.since(start); took > 0 && want.MatchString(text) {
				return took, text
			}
		}
	})
}

// grid is what a Neovim shows.
type grid struct {
	cells   [screenHeight][screenWidth]string
	flushed chan struct{}

	mu    sync.Mutex
	frame [screenHeight][screenWidth]string
	at    time.Time
}

var blanks = regexp.MustCompile(`\s+`)

// since gives the last whole frame with its white space squeezed, and how long after start it was drawn.
func (g *grid) since(start time.Time) (string, time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var rows []string
	for _, row := range g.frame {
		rows = append(rows, strings.Join(row[:], ""))
	}
	return blanks.ReplaceAllString(strings.Join(rows, " "), " "), g.at.Sub(start)
}

func (g *grid) redraw(name string, args []any) {
	number := func(value any) int { return int(reflect.ValueOf(value).Convert(reflect.TypeFor[int]()).Int()) }
	switch name {
	case "grid_line":
		row, column := number(args[1]), number(args[2])
		for _, run := range args[3].([]any) {
			cell, count := run.([]any), 1
			if len(cell) > 2 {
				count = number(cell[2])
			}
			for ; count > 0; count, column = count-1, column+1 {
				g.cells[row][column] = cell[0].(string)
			}
		}
	case "grid_scroll":
		top, bottom, left, right, by := number(args[1]), number(args[2]), number(args[3]), number(args[4]), number(args[5])
		before := g.cells
		for row := max(top, top-by); row < min(bottom, bottom-by); row++ {
			copy(g.cells[row][left:right], before[row+by][left:])
		}
	case "grid_clear":
		for row := range g.cells {
			g.cells[row] = [screenWidth]string(slices.Repeat([]string{" "}, screenWidth))
		}
	case "flush":
		g.mu.Lock()
		g.frame, g.at = g.cells, time.Now()
		g.mu.Unlock()
		select {
		case g.flushed <- struct{}{}:
		default:
		}
	}
}
