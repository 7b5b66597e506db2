package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	at "sven/agent/agenttest"
)

func lastHandle(text string) string {
	all := regexp.MustCompile(`ctx_\w+`).FindAllString(text, -1)
	return append(list{""}, all...)[len(all)]
}

func logOfEvents(count int) string {
	var log strings.Builder
	for i := range count {
		fmt.Fprintf(&log, "event %d\n", i+1)
	}
	return log.String()
}

// hostOpens returns a function that calls a context_ tool on the new handle, as hostGets does.
func hostOpens(t *testing.T, h *at.Host, args string, parts ...string) func(tool, members string, parts ...string) string {
	t.Helper()
	handle := lastHandle(hostGets(t, h, "context_open", args, parts...).Text())
	return func(tool, members string, parts ...string) string {
		t.Helper()
		return hostGets(t, h, "context_"+tool, fmt.Sprintf(`{"handle":%q,%s}`, handle, members), parts...).Text()
	}
}

func TestLargeContentOfAFile(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-9f8e7d6c5b4a"
	w := at.NewWorld(t, at.Setup{Files: files{
		"app.log": logOfEvents(60_000), "empty": "", "a.bin": "\x00\x01", ".env": "API_TOKEN=" + secret,
		"wide":  strings.Repeat("x", 1990) + secret + strings.Repeat("y", 600_000) + "needle" + strings.Repeat("z", 9000) + "\nend",
		"plain": "café\n\nend\n", "crlf": "\uFEFFcafé\r\n\r\nend", "latin": "caf\xe9\n\nend\n", "cr": "café\r\rend\r",
		"utf16": "\xFF\xFEc\x00a\x00f\x00\xe9\x00\r\x00\n\x00\n\x00e\x00n\x00d\x00",
	}})
	h := w.Host(at.OldEra, "")
	_, names := servedTools(t, h)
	at.Lacks(t, fmt.Sprint(names), "context_query", "context_reduce")

	use := hostOpens(t, h, `{"path":"app.log"}`, "as ctx_", "60000 lines")
	equal(t, use("read", `"start_line":59999,"end_line":70000`), "L59999:event 59999\nL60000:event 60000")
	equal(t, use("read", `"start_line":-1,"end_line":-1`), "L60000:event 60000")
	use("read", `"start_line":1,"end_line":60000`, "L1:event 1\n", "Read on from start_line")
	use("read", `"start_line":60001,"end_line":60002`, "!", "app.log has 60000 lines")
	use("read", `"start_line":5,"end_line":4`, "!", "no range")
	equal(t, use("grep", `"pattern":" (7|8|40000)$","context_lines":1`),
		"L6-event 6\nL7:event 7\nL8:event 8\nL9-event 9\n--\nL39999-event 39999\nL40000:event 40000\nL40001-event 40001\n[3 matching lines.]")
	use("grep", `"pattern":"(?i)EVENT","limit":2`, "[60000 matching lines; the first 2 shown")
	use("grep", `"pattern":"("`, "!", "backslash")

	for _, name := range (list{"plain", "crlf", "latin", "cr", "utf16"}) {
		use := hostOpens(t, h, at.JSON(files{"path": name}), "3 lines")
		equal(t, use("grep", `"pattern":"^café$"`), "L1:café\nL2-\nL3-end\n[1 matching line.]")
	}
	use = hostOpens(t, h, `{"path":"empty"}`, "0 lines")
	use("read", `"start_line":1,"end_line":9`, "no text")
	use("grep", `"pattern":"^"`, "No matches")

	use = hostOpens(t, h, `{"path":"wide"}`, "2 lines")
	at.Lacks(t, use("read", `"start_line":1,"end_line":2`, "x[secret hidden by sven] [columns 1-2010 of 611016]\nL2:end"), secret[:8])
	at.Lacks(t, use("read", `"start_line":1,"end_line":1,"start_column":2000`, "L1:[secret hidden by sven]yyy"), secret[10:])
	use("grep", `"pattern":"^x.*needle"`, "yneedlez", "[1 matching line.]")

	for path, cause := range (files{"a.bin": "not text", ".env": "credentials", "gone": "does not exist", "/dev/null": "device"}) {
		hostGets(t, h, "context_open", at.JSON(files{"path": path}), "!", cause)
	}
	hostGets(t, h, "context_read", `{"handle":"ctx_old","start_line":1,"end_line":1}`, "!", "context_open on the path again")
	at.Contains(t, w.Run("", "tool", "call", "context_grep", "handle=app.log", "pattern=t 77$").Stdout, "L77:event 77")
	hostGets(t, h, "context_grep", `{"handle":".env","pattern":"."}`, "!", "credentials")
}

func TestLargeContentOfAFolder(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "tools:\n  deny_patterns: [\"path:~/private\"]\n", Files: files{
		"d/a.go": "one\ntwo\n", "d/sub/a.go": "three\ntwo\n", "d/b.txt": "two", "d/.env": "two=2", "d/c.bin": "two\x00",
		".gitignore": "*.tmp\n", "d/x.tmp": "two", "~/private/p": "two",
	}})
	link := func(target, name string) {
		if err := os.Symlink(w.Path(target), w.Path(name)); err != nil {
			t.Fatal(err)
		}
	}
	link("d/.env", "d/link")
	h := w.Host(at.NewEra, "")
	use := hostOpens(t, h, `{"path":"d"}`, "3 files", "5 lines", "1 binary (d/c.bin); 1 ignored by git (d/x.tmp); 1 linked (d/link); 1 with credentials (d/.env)")
	use("grep", `"pattern":"two","context_lines":0`, "== d/a.go ==\nL2:two\n== d/b.txt ==\nL1:two\n== d/sub/a.go ==\nL2:two\n[3 matching lines in 3 files.]")
	use("grep", `"pattern":"two","file":"a.go"`, "in 2 files")
	use("grep", `"pattern":"two","file":".env"`, "!", "no file of")
	use("read", `"start_line":2,"end_line":4`, "== d/a.go ==\nL2:two\n== d/b.txt ==\nL1:two\n== d/sub/a.go ==\nL1:three\n[")
	use("read", `"start_line":1,"end_line":1,"file":"a.go"`, "L1:one")
	use("read", `"start_line":1,"end_line":1,"file":".go"`, "!", "just one of: d/a.go, d/sub/a.go")
	hostOpens(t, h, `{"path":"d","include_pattern":"*.go","recursive":false}`, "1 file,")
	hostGets(t, h, "context_open", `{"path":"d","include_pattern":"*.rs"}`, "!", "no text files")

	// What was opened becomes a link to what may not be read.
	for name, target := range (files{"d/b.txt": "d/.env", "d/sub": "~/private"}) {
		swapped := hostOpens(t, h, at.JSON(files{"path": name}))
		if err := os.RemoveAll(w.Path(name)); err != nil {
			t.Fatal(err)
		}
		link(target, name)
		swapped("grep", `"pattern":"two"`, "!", "refused")
	}
	w.Write("d/new", "two")
	use("grep", `"pattern":"two"`, "== d/new ==", "in 2 files")
}

func TestLargeContentThatChanges(t *testing.T) {
	t.Parallel()
	log := logOfEvents(100_000)
	w := at.NewWorld(t, at.Setup{Files: files{"log": log}})
	h := w.Host(at.OldEra, "")
	use := hostOpens(t, h, `{"path":"log"}`)
	w.Write("log", "\n"+log)
	use("read", `"start_line":90000,"end_line":90000`, "L90000:event 89999", "log grew")
	w.Write("log", "short\n")
	use("read", `"start_line":90000,"end_line":90000`, "!", "has 1 line", "log shrank")
	w.Write("next", log)
	if err := os.Rename(w.Path("next"), w.Path("log")); err != nil {
		t.Fatal(err)
	}
	use("grep", `"pattern":"t 90000"`, "L90000:", "log was replaced")
	hostGets(t, h, "context_grep", `{"handle":"log","pattern":"t 90000"}`)
	w.Write("log", "\n"+log)
	at.Contains(t, hostGets(t, h, "context_grep", `{"handle":"./log","pattern":"t 90000"}`).Text(), "L90001:", "log grew")
	w.Write("log", log)

	handle := lastHandle(hostGets(t, h, "context_open", `{"path":"log"}`).Text())
	var rewriting sync.WaitGroup
	done := make(chan bool)
	rewriting.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				w.Write("log", log)
			}
		}
	})
	for range 20 {
		text := h.Use("context_grep", at.JSON(files{"handle": handle, "pattern": `^\w+ 9{5}$`})).Text()
		if !strings.Contains(text, "L99999:event 99999") && !strings.Contains(text, "No matches") && !strings.Contains(text, "call again") {
			t.Errorf("while the file was rewritten: %s", text)
		}
	}
	close(done)
	rewriting.Wait()

	for i := range 64 {
		hostOpens(t, h, at.JSON(files{"path": "log", "include_pattern": fmt.Sprint(i)}))
	}
	use("grep", `"pattern":"x"`, "!", "64 are kept")
}

// inquiry is a conversation that has opened a log.
type inquiry struct {
	*at.World
	at.Session
	handle string
}

func inquire(t *testing.T, log, config string) inquiry {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"log": log, ".env": "API_TOKEN=hunter2-9f8e7d6c5b4a"}, Config: config})
	s := w.Editor("").NewSession()
	s.Prompt("go", at.Use("load_tools", `{"group":"context"}`), at.Use("context_open", `{"path":"log"}`))
	q := inquiry{World: w, Session: s}
	q.handle = lastHandle(lastResult(q.World))
	w.Eventually("the title", func() bool { return len(w.Model.SideRequests()) == 1 })
	return q
}

func (q inquiry) call(tool, handle, members string) at.Reply {
	return at.Use("context_"+tool, fmt.Sprintf(`{"handle":%q,%s}`, handle, members))
}

func (q inquiry) use(tool, handle, members string, asides ...at.Reply) string {
	q.Model.Aside(asides...)
	q.Prompt("go", q.call(tool, handle, members))
	return lastResult(q.World)
}

func (q inquiry) asked() (texts list) {
	for _, request := range q.Model.SideRequests()[1:] {
		texts = append(texts, request.LastText())
	}
	return texts
}

var (
	rejectedChunk = at.Reply{Status: 400, Text: list{"no thanks"}}
	hugeChunk     = at.Reply{Status: 400, Text: list{"This model's maximum context length is 4096 tokens."}}
)

func TestLargeContentQueryAndReduce(t *testing.T) {
	q := inquire(t, "key hunter2-9f8e7d6c5b4a {chunk_index}\n"+logOfEvents(1199), "")
	// No reply comes until all three requests have.
	var together sync.WaitGroup
	together.Add(3)
	q.Model.Aside(slices.Repeat(replies{{Text: list{"found"}, Before: func() { together.Done(); together.Wait() }}}, 3)...)
	turn := q.Prompt("go", q.call("query", q.handle, `"prompt":"{chunk_index}/{total_chunks}: {chunk}"`))
	at.Contains(t, turn.Wire(), "3 chunks to read")
	at.Contains(t, lastResult(q.World), "3 of 3 chunks answered", "== chunk 2: log lines 1001-1200 ==\nfound")
	at.Contains(t, strings.Join(q.asked(), ""), "0/3: == log ==\nL1:key [secret hidden by sven] {chunk_index}\n", "1/3: == log ==\nL501:", "L1200:event 1199\n")

	answers := lastHandle(lastResult(q.World))
	at.Contains(t, q.use("grep", answers, `"pattern":"found"`), "3 matching lines")
	equal(t, q.use("reduce", answers, `"prompt":"sum up"`, at.Say("all told")), "all told")
	at.Contains(t, q.asked()[3], "== log lines 1-500 ==\nfound\n== log lines 501-1000 ==", "sum up")

	at.Contains(t, q.use("query", q.handle, `"prompt":"x","ranges":[{"start_line":3,"end_line":4},{"start_line":9,"end_line":9}]`), "log lines 3-4", "log line 9 ")
}

func TestLargeContentDropsNoChunk(t *testing.T) {
	q := inquire(t, logOfEvents(400), "tools:\n  context: {max_parallel: 1, default_chunk_lines: 100}\n")
	result := q.use("query", q.handle, `"prompt":"x"`,
		rejectedChunk, at.Say("second try"), rejectedChunk, rejectedChunk, at.Reply{Text: list{"half"}, Stop: "length"}, hugeChunk, at.Say("left"), at.Say("right"))
	gaps := list{"- log lines 101-200: not answered after two tries", "no thanks", "- log lines 201-300: the answer was cut short"}
	at.Contains(t, result, append(gaps, "2 of 4 chunks", "1-100 ==\nsecond try", "chunk 3: log lines 301-350 ==\nleft", "chunk 3: log lines 351-400 ==\nright")...)
	at.Contains(t, q.use("reduce", lastHandle(result), `"prompt":"x"`, at.Say("final")), append(gaps, "final")...)

	before := len(q.asked())
	result = q.use("query", q.handle, `"prompt":"x","chunk_lines":10`, slices.Repeat(replies{rejectedChunk}, 10)...)
	at.Contains(t, result, "0 of 40", "log lines 1-50: not answered after two tries", "log lines 51-400: not answered: stopped after 5")
	equal(t, len(q.asked())-before, 10)
}

func TestLargeContentGivesUpOnASilentModel(t *testing.T) {
	q := inquire(t, "one line", "tools:\n  context: {sub_query_timeout_secs: 1}\n")
	at.Contains(t, q.use("query", q.handle, `"prompt":"x"`, at.Reply{Stall: true}, at.Reply{Stall: true}), "log line 1: not answered after two tries: no answer within 1s")
}

func TestLargeContentReducesInLevels(t *testing.T) {
	q := inquire(t, logOfEvents(300), "tools:\n  context: {max_parallel: 1, sub_query_max_chars: 2000}\n")
	result := q.use("reduce", q.handle, `"prompt":"x"`, at.Say("first"), rejectedChunk, rejectedChunk, at.Say("third"), at.Say("final"))
	at.Contains(t, result, "final\n\nINCOMPLETE", "- log lines 111-215: not answered")
	at.Contains(t, q.asked()[4], "INCOMPLETE", "first", "third")

	wordy := slices.Repeat(replies{at.Say(strings.Repeat("word ", 300))}, 12)
	result = q.use("reduce", q.handle, `"prompt":"x"`, wordy...)
	at.Contains(t, result, "after 4 levels")
	at.Contains(t, q.use("grep", lastHandle(result), `"pattern":"^=="`), "log lines 216-300", "3 matching lines")
}

func TestLargeContentKeepsWhatIsDoneOnCancel(t *testing.T) {
	q := inquire(t, logOfEvents(1500), "")
	q.Model.Aside(at.Say("kept"), at.Reply{Stall: true, Before: q.Cancel})
	equal(t, q.Prompt("go", q.call("query", q.handle, `"prompt":"x","max_parallel":1`)).Stop(), "cancelled")
	q.Prompt("and?")
	at.Contains(t, lastResult(q.World), "1 of 3", "log lines 501-1500: not answered: the call was cancelled")
	at.Contains(t, q.use("read", lastHandle(lastResult(q.World)), `"start_line":2,"end_line":2`), "L2:kept")
}

func TestLargeContentStopsAtTheBudget(t *testing.T) {
	q := inquire(t, logOfEvents(50_000), "budget: {per_run_tokens: 2000}\n")
	turn := q.Prompt("go", q.call("query", q.handle, `"prompt":"x"`))
	at.Contains(t, turn.Wire(), "of 100 chunks answered. The answers are in ctx_", "-50000: not answered: Stopped at the budget")
	if asked := len(q.asked()); asked > 30 {
		t.Errorf("%d requests were made", asked)
	}
}

func TestLargeContentAsksBeforeAHugeQuery(t *testing.T) {
	q := inquire(t, logOfEvents(5050), "")
	query := q.call("query", q.handle, `"prompt":"x","chunk_lines":50`)
	at.Contains(t, fmt.Sprint(q.Prompt("go", query).Questions()), "101 model requests")
	at.Contains(t, lastResult(q.World), "need the user's approval", "context_grep")
	at.Contains(t, q.use("query", q.handle, `"prompt":"x","chunk_lines":1`), "the most is 5000")
	equal(t, len(q.asked()), 0)
	q.Answer("once")
	q.Prompt("go", query)
	at.Contains(t, lastResult(q.World), "101 of 101 chunks answered")
}
