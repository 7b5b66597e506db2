//go:build limits

package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// toolTrial is a call over MCP, and parts of its result, as hostGets takes them.
type toolTrial struct {
	tool, args string
	want       list
}

func tryTools(t *testing.T, setup at.Setup, trials ...toolTrial) *at.World {
	t.Parallel()
	setup.Unchecked = true
	w := at.NewWorld(t, setup)
	h := w.Host(at.OldEra, "", "--yolo")
	for _, trial := range trials {
		hostGets(t, h, trial.tool, trial.args, trial.want...)
	}
	return w
}

// paddedTo fills the middle of a text with a unit, and then spaces, so that it has exactly that size.
func paddedTo(size int, head, unit, tail string) string {
	room := size - len(head) - len(tail)
	return head + strings.Repeat(unit, room/len(unit)) + strings.Repeat(" ", room%len(unit)) + tail
}

// seriesOf joins the format, filled with each number from 1 to count.
func seriesOf(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

// filesOf names count files by the format, each with this text.
func filesOf(count int, format, text string) files {
	made := files{}
	for i := range count {
		made[fmt.Sprintf(format, i+1)] = text
	}
	return made
}

// writeSparse makes a file of that size, which takes no room past its head.
func writeSparse(t *testing.T, w *at.World, name, head string, size int64) {
	t.Helper()
	w.Write(name, head)
	if err := os.Truncate(w.Path(name), size); err != nil {
		t.Fatal(err)
	}
}

func TestLimitsOfTheLoop(t *testing.T) {
	failing := func(count int) (calls replies) {
		for i := range count {
			calls = append(calls, read(fmt.Sprint("missing", i)))
		}
		return calls
	}
	ask := func(questions int) at.Reply {
		return at.Use("ask_question", `{"questions":[`+strings.TrimSuffix(seriesOf(questions, `{"prompt":"%d?","options":["a","b"]},`), ",")+`]}`)
	}
	check(t, map[string]at.Scenario{
		"19 failures in a row": {Model: failing(19), Results: slices.Repeat(list{"!"}, 19)},
		"20 failures in a row": {Model: failing(25), Stop: "max_turn_requests", Results: slices.Repeat(list{"!"}, 19), Wire: list{"20 tool calls failed in a row"}},
		"200 steps":            {Setup: at.Setup{Unchecked: true, Files: files{"f": ""}}, Model: slices.Repeat(replies{read("f")}, 201), Stop: "max_turn_requests", Results: make(list, 199), Wire: list{"Stopped after 200 steps"}},
		"3 questions":          {Model: replies{ask(3), ask(4)}, Results: list{"No form", "!3"}},
	})
}

func TestLimitOfCallsSideBySide(t *testing.T) {
	site := newWebSite(t, nil)
	arrived, release := make(chan bool, 9), make(chan bool)
	defer close(release)
	site.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		arrived <- true
		<-release
		fmt.Fprint(w, "page")
	})
	w, s := start(t, at.Setup{Config: noApprovals})
	w.Model.Play(together(slices.Repeat(replies{site.fetch("/")}, 9)...))
	turn := s.Begin("go")
	w.Eventually("eight calls", func() bool { return len(arrived) >= 8 })
	s.NewSession() // time for a ninth to show itself
	equal(t, len(arrived), 8)
	for range 9 {
		release <- true
	}
	turn.Wait()
	equal(t, len(w.Last().Results()), 9)
}

func TestLimitOfAnEditedFile(t *testing.T) {
	for name, c := range map[string]struct{ unit, args string }{
		"by text":          {"a line of a long file\n", `"old_text":"first","new_text":"FIRST"`},
		"by a diff":        {"a line of a long file\r\n", `"diff":"@@ -1 +1 @@\n-first\n+FIRST\n"`},
		"of short lines":   {"1\n", `"diff":"@@ -1 +1 @@\n-first\n+FIRST\n"`},
		"with a slip":      {"1\n", `"old_text":"  first\n","new_text":"  FIRST\n"`},
		"in Latin-1":       {"un caf\xe9 tr\xe8s chaud\n", `"old_text":"first","new_text":"FIRST"`},
		"of a single line": {"word ", `"old_text":"first","new_text":"FIRST"`},
	} {
		t.Run(name, func(t *testing.T) {
			text := paddedTo(64<<20, "first\n", c.unit, "\n")
			w := at.NewWorld(t, at.Setup{Unchecked: true, Files: files{"f": text}})
			h := w.Host(at.OldEra, "", "--yolo")
			hostGets(t, h, "edit_file", `{"path":"f","old_text":"the worst\nof all","new_text":""}`, "!", "old_text")
			hostGets(t, h, "edit_file", `{"path":"f",`+c.args+`}`, "Edited f")
			hostGets(t, h, "write_file", `{"path":"f","content":"x","append":true}`)
			hostGets(t, h, "edit_file", `{"path":"f","old_text":"FIRST","new_text":""}`, "!", "over 64 MiB", "sed")
			equal(t, w.Read("f") == "FIRST"+text[5:]+"x", true)
		})
	}
}

func TestLimitOfAFileWrittenInPlace(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	writeSparse(t, w, "vast", "", 2<<30)
	equal(t, os.Link(w.Path("vast"), w.Path("link")), nil)
	expectRun(t, w, 0, toolCall("--yolo", "write_file", "path=vast", "content=small"))
	w.WantFiles(files{"link": "small"})
}

func TestLimitOfPlacesInAnEdit(t *testing.T) {
	const line = "a line that is long enough for the change to be shown only in part\n"
	w := tryTools(t, at.Setup{Files: files{"million": strings.Repeat("1\n", 1e6), "more": strings.Repeat("1\n", 1e6+1), "most": strings.Repeat("1\n", 32<<20), "long": strings.Repeat(line, 9e5)}},
		toolTrial{"edit_file", `{"path":"million","old_text":"1","new_text":"2","replace_all":true}`, list{"lines 1-1000000"}},
		toolTrial{"edit_file", `{"path":"more","old_text":"1","new_text":"2","replace_all":true}`, list{"!", "over a million places", "sed"}},
		toolTrial{"edit_file", `{"path":"most","old_text":"1","new_text":"2"}`, list{"!", "over a million places", "single one out"}},
		toolTrial{"edit_file", `{"path":"most","diff":"@@ -5 +5 @@\n-1\n+2\n"}`, list{"!", "over a million places", "add context"}},
		toolTrial{"edit_file", `{"path":"long","old_text":"long","new_text":"wide","replace_all":true}`, list{"lines 1-900000"}},
	)
	equal(t, w.Read("million") == strings.Repeat("2\n", 1e6) && strings.Count(w.Read("long"), "wide") == 9e5, true)
}

func TestLimitOfAShownChange(t *testing.T) {
	_, s := start(t, at.Setup{Unchecked: true, Files: files{"line": strings.Repeat("é", 3<<20) + "old" + strings.Repeat("é", 99), "ends": paddedTo(5<<20, "old\n", "line\n", "old\n")}})
	wire := s.Prompt("go", edit("line", "old", "new")).Wire()
	at.Contains(t, wire, "éoldé", "énewé")
	equal(t, len(wire) < 20_000, true)
	at.Contains(t, s.Prompt("go", at.Use("edit_file", `{"path":"ends","old_text":"old","new_text":"new","replace_all":true}`)).Wire(), "[1048576 more bytes of the new text are not shown]")
}

func TestLimitOfAFileThatIsCompared(t *testing.T) {
	for _, size := range []int{4 << 20, 4<<20 + 1} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			w, s := start(t, at.Setup{Unchecked: true, Files: files{"f": paddedTo(size, "one\n", "line\n", "end\n")}})
			saved := paddedTo(size, "one\n", "line\n", "END\n")
			s.Prompt("go", read("f"), after(func() { w.Write("f", saved) }, write("f", "lost")))
			at.Contains(t, lastResult(w), "changed")
			equal(t, w.Read("f") == saved, true)
		})
	}
}

func TestLimitsOfLinesAndLists(t *testing.T) {
	project := filesOf(201, "many/%03d.txt", "hit\n")
	project["2000"], project["2001"] = paddedTo(2000, "", "x", "END"), paddedTo(2001, "", "x", "END")
	project["300"], project["301"] = paddedTo(300, "A", "x", "END"), paddedTo(301, "A", "x", "END")
	project["huge"] = paddedTo(40<<20, "A", "x", "END")
	project["d/1/2/3/4/5/6"] = ""
	tryTools(t, at.Setup{Files: project},
		toolTrial{"read_file", `{"path":"2000"}`, list{"xEND"}},
		toolTrial{"read_file", `{"path":"2001"}`, list{"xEN[... line of 2001 bytes cut", "limit=1"}},
		toolTrial{"read_file", `{"path":"2001","limit":1}`, list{"xEND"}},
		toolTrial{"read_file", `{"path":"huge","limit":1}`, list{"line of 41943040 bytes cut", "use grep"}},
		toolTrial{"grep", `{"path":"300","pattern":"A"}`, list{"xEND"}},
		toolTrial{"grep", `{"path":"301","pattern":"A"}`, list{"xEN[...]"}},
		toolTrial{"grep", `{"path":"huge","pattern":"xEND"}`, list{"1:[...]x", "xEND"}},
		toolTrial{"grep", `{"pattern":"hit"}`, list{"100.txt:1:hit\n[Stopped after the first 100", "raise limit"}},
		toolTrial{"find_file", `{"pattern":"*.txt"}`, list{"200.txt\n[1 more left out", "raise max_results"}},
		toolTrial{"list_dir", `{"path":"many"}`, list{"100.txt\n[101 more", "raise limit"}},
	)
}

func TestLimitOfAListingsDepth(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"one/two/three/four/five/six": ""}})
	at.Lacks(t, expectRun(t, w, 0, toolCall("list_dir", "path=."), "two"), "three")
	at.Lacks(t, expectRun(t, w, 0, toolCall("list_dir", "depth=6"), "five"), "six")
}

func TestLimitsOfWhatIsMasked(t *testing.T) {
	const values = "x7#k2-q x7#k2-qZ plainletters plainlettersx 123456789012 1234567890123"
	var env list
	for i, value := range strings.Fields(values) {
		env = append(env, fmt.Sprintf("SERVICE%d_TOKEN=%s", i, value))
	}
	const hidden = "[secret hidden by sven]"
	tryTools(t, at.Setup{Env: env, Files: files{"f": values}},
		toolTrial{"read_file", `{"path":"f"}`, list{"x7#k2-q " + hidden + " plainletters " + hidden + " 123456789012 " + hidden}})
}
