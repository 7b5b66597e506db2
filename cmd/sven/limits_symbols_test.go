//go:build limits

package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// This test runs alone, since a parse has its few seconds however busy the machine is.
func TestLimitsOfParsing(t *testing.T) {
	const last = "def last(): pass\n" // six words and signs
	comment := "# " + strings.Repeat("x", 97) + "\n"
	name := strings.Repeat("n", 200)
	h := at.NewWorld(t, at.Setup{Files: files{
		"size.py": paddedTo(4<<20, last, comment, ""), "size+.py": paddedTo(4<<20+1, last, comment, ""),
		"signs.py": strings.Repeat("print(one)\n", 99_998) + "a\nb\n" + last, "signs+.py": strings.Repeat("print(one)\n", 99_998) + "a\nb\nc\n" + last,
		"bodies.go": paddedTo(4<<20, "package a\nfunc first() {\n", "x++\n", "}\nfunc last() {}\n"),
		"stray.rs":  "fn last() {}\n" + strings.Repeat("(", 9000), "stray+.rs": "fn last() {}\n" + strings.Repeat("(", 11_000),
		"slow.rs": "fn last() {}\n" + strings.Repeat(`r#"x `, 70_000), // the scanner looks for the end of each
		"name.py": fmt.Sprintf("def %s(): pass\ndef %[1]sx(): pass\ndef wide(%s): pass\n", name, seriesOf(100, "p%d, ")),
		"deep.py": nestedFunctions(50),
	}}).Host(at.OldEra, "")
	const refusal = "too large to parse; leave out symbol"
	for _, c := range []struct{ path, symbol, want string }{
		{"size.py", "last", "L1:def last"}, {"size+.py", "last", refusal},
		{"signs.py", "last", "L100001:def last"}, {"signs+.py", "last", refusal},
		{"bodies.go", "last", "func last"},
		{"stray.rs", "last", "fn last"}, {"stray+.rs", "last", refusal},
		{"slow.rs", "last", refusal},
		{"name.py", name, "L1:def"}, {"name.py", name + "x", "does not define"},
		{"deep.py", "f5", "L6:"}, {"deep.py", "f49", "does not define"},
	} {
		at.Contains(t, h.Use("read_file", at.JSON(files{"path": c.path, "symbol": c.symbol})).Text(), c.want)
	}
	at.Lacks(t, hostGets(t, h, "search_codebase", `{"query":"wide","kind":"definition","path":"name.py"}`, "p20,").Text(), "p45,")
}

func nestedFunctions(depth int) (text string) {
	for i := range depth {
		text += fmt.Sprintf("%*sdef f%d():\n", i, "", i)
	}
	return text + strings.Repeat(" ", depth) + "pass\n"
}

func TestLimitsOfSearchResults(t *testing.T) {
	t.Parallel()
	h := at.NewWorld(t, at.Setup{Files: filesOf(120, "%d/a.py", "def send_mail(): pass\nsend_mail()  # retry after failure\n")}).Host(at.OldEra, "")
	for args, rows := range map[string]int{
		`"send_mail"`: 10 + 10, `"send_m.*l"`: 50, `"send_mail","kind":"definition"`: 20, `"send mail","kind":"definition"`: 10,
		`"send_mail","kind":"references"`: 3 + 50, `"send_mail","kind":"text"`: 100,
		`"retry after failure"`: 10 + 5,
	} {
		if result := h.Use("search_codebase", `{"query":`+args+`}`).Text(); strings.Count(result, ".py:") != rows {
			t.Errorf("%s should give %d rows:\n%s", args, rows, result)
		}
	}
}

func TestLimitsOfPlainWordsAndMaps(t *testing.T) {
	t.Parallel()
	comment := "# " + strings.Repeat("x", 97) + "\n"
	project := filesOf(8300, "many/deeper/%d.py", "def f(): pass\n")
	project["many/top.py"] = "def chief(): pass\n"
	project["one/most.py"], project["one/more.py"] = paddedTo(1<<20, "def send_mail(): pass\n", comment, ""), paddedTo(1<<20+1, "def mail_sender(): pass\n", comment, "")
	for i := range 20 {
		project[fmt.Sprintf("large/%d.py", i)] = paddedTo(1<<20, fmt.Sprintf("def send_mail%d(): pass\n", i), comment, "")
	}
	h := at.NewWorld(t, at.Setup{Files: project}).Host(at.OldEra, "")
	at.Lacks(t, hostGets(t, h, "search_codebase", `{"query":"mail send","kind":"definition","path":"one"}`, "send_mail").Text(), "mail_sender")
	equal(t, strings.Count(h.Use("search_codebase", `{"query":"mail send","kind":"definition","path":"large"}`).Text(), "def send_mail"), 6)
	equal(t, strings.Count(h.Use("search_codebase", `{"kind":"outline","path":"large"}`).Text(), "send_mail"), 16)
	equal(t, len(hostGets(t, h, "search_codebase", `{"kind":"outline","path":"many"}`, "chief").Text()) < 8000, true)
}
