//go:build limits

package main

import (
	"fmt"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// edge is a limit. Try brings input of size n, and returns all that came of it.
type edge struct {
	most int
	try  func(w trial, n int) string
	// within is a part of that at the limit, and past a part of it one beyond. Neither may be in the other's.
	within, past string
}

// trial is the world of one try.
type trial struct {
	*at.World
	t *testing.T
}

func tryEdges(t *testing.T, edges map[string]edge) {
	t.Parallel()
	for name, e := range edges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			within := e.try(trial{at.NewWorld(t, at.Setup{Unchecked: true}), t}, e.most)
			at.Contains(t, within, e.within)
			at.Lacks(t, within, e.past)
			past := e.try(trial{at.NewWorld(t, at.Setup{Unchecked: true}), t}, e.most+1)
			at.Contains(t, past, e.past)
			at.Lacks(t, past, e.within)
		})
	}
}

// runWith writes a file, or with no name pipes the text, and runs sven.
func runWith(name string, text func(n int) string, args ...string) func(trial, int) string {
	return func(w trial, n int) string {
		stdin := text(n)
		if name != "" {
			w.Write(name, stdin)
			stdin = ""
		}
		out := w.Run(stdin, args...)
		return fmt.Sprintf("exit %d\n%s%s", out.Code, out.Stderr, out.Stdout)
	}
}

// sized is paddedTo for an edge, which gives the size.
func sized(start, filler, end string) func(int) string {
	return func(n int) string { return paddedTo(n, start, filler, end) }
}

// counted puts n items between a start and an end. Each has its number in place of every @.
func counted(start, item, end string) func(int) string {
	return func(n int) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(strings.ReplaceAll(item, "@", fmt.Sprint(i+1)))
		}
		return start + text.String() + end
	}
}

// nested is n levels, of which the core and what stands around them make up so many.
func nested(start, open, core, shut, end string, others int) func(int) string {
	return func(n int) string {
		return start + strings.Repeat(open, n-others) + core + strings.Repeat(shut, n-others) + end
	}
}

func TestLimitConfigFiles(t *testing.T) {
	const last = "\ntools: {timeout_secs: 4321}\n"
	config := func(text func(int) string) func(trial, int) string {
		return runWith("c.yaml", text, "show-config", "-c", "c.yaml")
	}
	instructions := func(w trial, sizes ...int) string {
		for i, size := range sizes {
			w.Write(list{"AGENTS.md", "CLAUDE.md", "AKVAN.md"}[i], sized(fmt.Sprint(i), "rule\n", fmt.Sprint("end", i))(size))
		}
		return w.Run("", "go").Stderr + w.Last().System
	}
	tryEdges(t, map[string]edge{
		"bytes":  {256 << 10, config(sized("", "# a comment\n", last)), "4321", "larger than 256 KiB; remove"},
		"tokens": {6664, config(counted("", "x-@: 1\n", last)), "4321", "more than 20000 keys, values and signs; remove"},
		"levels": {32, config(nested("x-a: ", "[", "", "]", last, 1)), "4321", "more than 32 levels deep; flatten"},
		".env":   {256 << 10, runWith(".env", sized("", "A=1\n", "\nAKVAN_MAX_ITERATIONS=43\n"), "show-config"), "rounds: 43", "rounds: 200"},
		"a snippet": {256 << 10, runWith("", sized(`{"mcpServers":`, " ", `{"m":{"command":"true"}}}`), "mcp", "add", "-"),
			"exit 0", "larger than 256 KiB; give only"},
		"one file of instructions": {64 << 10, func(w trial, n int) string { return instructions(w, n) }, "end0", "were cut: keep each file under 64 KiB"},
		"all instructions": {128 << 10, func(w trial, n int) string { return instructions(w, 50_000, 50_000, n-100_000) },
			"end2", "and all under 128 KiB"},
		"mock rules": {1 << 20, func(w trial, n int) string {
			w.Env = append(w.Env, "SVEN_MOCK_RESPONSES=r.yaml")
			rules := sized("responses:\n", "- {match_type: contains, pattern: other, reply: no}\n", "\n- {match_type: default, reply: Found.}\n")
			return runWith("r.yaml", rules, "--model", "mock", "go")(w, n)
		}, "Found.", "1 MiB"},
	})
}

func TestLimitEditorsSettings(t *testing.T) {
	tryEdges(t, map[string]edge{
		"bytes": {4 << 20, runWith(cursorSettings, sized("{", `"key": "`+words(10)+`",`+"\n", `"a":1}`), "editors", "install", "cursor"),
			"exit 0", "at most 4 MiB; move it away"},
		// These two count what sven adds.
		"containers": {100_000, runWith(cursorSettings, func(n int) string { return counted(`{"a":[`, "[],", "1]}")(n - 5) }, "editors", "install", "cursor"),
			"exit 0", "over 100,000 lists"},
		"Helix, in steps of 8 KiB": {63, runWith("~/.config/helix/languages.toml", func(n int) string {
			return sized(counted("", "[language-server.s@]\ncommand = 'x'\n", "")(12_000), "#\n", "\n")(n << 13)
		}, "editors", "install", "helix"), "exit 0", "over 512 KiB; add sven by hand"},
	})
}

func TestLimitWorkflows(t *testing.T) {
	run := func(text func(int) string) func(trial, int) string {
		return runWith("w.md", text, "--model", "mock", "--output-format", "compact", "-f", "w.md")
	}
	tryEdges(t, map[string]edge{
		"bytes": {1 << 20, runWith("w.md", sized("## One\n", words(10)+"\n", "end\n"), "validate", "w.md"), "exit 0", "larger than 1 MiB; keep long"},
		"lines": {50_000, run(func(n int) string { return counted("## One\n", "- a\n", "end\n")(n - 2) }), "end\n", "more than 50000 lines; keep long"},
		"steps": {1000, run(counted("", "## Step @\n", "")), "MOCK: Step 1000", "more than 1000 steps; split it"},
		"frontmatter's bytes": {64 << 10, run(func(n int) string { return "---\n" + sized("vars: {a: '", "x", "end'}\n")(n) + "---\n{{a}}" }),
			"xend", "more than 64 KiB or 3000 keys"},
		"frontmatter's tokens": {999, run(counted("---\nvars:\n", "  v@: value@\n", "---\n{{v999}}")), "MOCK: value999", "more than 64 KiB or 3000 keys"},
		"findings": {200, func(w trial, n int) string {
			out := runWith("w.md", counted("## One\n", "{{unset@}}\n", ""), "validate", "w.md")(w, n)
			return fmt.Sprint(n-strings.Count(out, "has no value"), " unlisted")
		}, "0 unlisted", "1 unlisted"},
		"ancestors of the project": {5, func(w trial, n int) string {
			w.Write(".west/config", "")
			top, below := w.Dir, strings.Repeat("d/", n)
			w.Write(below+".git/HEAD", "")
			w.Dir = w.Path(below)
			return strings.ReplaceAll(run(func(int) string { return "{{WORKSPACE_ROOT}}!" })(w, n), top, "top")
		}, "top!", "/d!"},
	})
}

func TestLimitScriptsAndPipelines(t *testing.T) {
	schema := func(text func(int) string) func(trial, int) string {
		return func(w trial, n int) string {
			w.Model.Play(at.Say("{}"))
			return runWith("s.json", text, "--output-schema", "s.json", "go")(w, n)
		}
	}
	// large is for a model that takes any prompt, and gives the end of the one that it got.
	large := func(try func(trial, int) string) func(trial, int) string {
		return func(w trial, n int) string {
			w.Write(".sven.yaml", "model: {max_tokens: 4000000}")
			w.Model.Script(func(r at.Request) at.Reply {
				return at.Say(fmt.Sprint("got ", strings.Count(r.System+r.LastText(), "§")))
			})
			return try(w, n)
		}
	}
	tryEdges(t, map[string]edge{
		"a schema's bytes": {256 << 10, schema(func(n int) string {
			return sized(counted(`{"properties":{`, `"p@":{"type":"string"},`, `"z":{}}`)(9000), " ", "}")(n)
		}), "exit 0", "256 KiB"},
		"a schema's levels": {100, schema(nested("", `{"items":`, "{}", "}", "", 1)), "exit 0", "more than 100 levels"},
		"tries at a schema": {3, func(w trial, n int) string {
			for range n - 1 {
				w.Model.Play(at.Say("[]"))
			}
			return schema(func(int) string { return `{"type":"object"}` })(w, n)
		}, "exit 0", "exit 1"},
		"a system prompt":    {8 << 20, large(runWith("s", sized("", "§", ""), "--system-prompt-file", "s", "go")), "got 4194304", "over the limit of 8 MiB"},
		"a line of the chat": {8 << 20, large(runWith("", func(n int) string { return sized("", "§", "")(n) + "\r\n" }, "chat")), "got 4194304", "limit of 8 MiB; save it"},
		"a line of map":      {1 << 20, large(runWith("", func(n int) string { return sized("", "§", "")(n) + "\r\n" }, "map", "{}")), "got 524288", "limit of 1 MiB; save it"},
		"agents of map": {256, func(w trial, n int) string {
			meet := meetingOf(n)
			w.Model.Script(func(r at.Request) at.Reply { meet(); return at.Say(r.LastText()) })
			return runWith("", counted("", "line @\n", ""), "map", "--concurrency", fmt.Sprint(n), "{}")(w, n)
		}, "line 256", "from 1 to 256"},
		"requests in a turn": {200, func(w trial, n int) string {
			for i := range n - 1 {
				w.Model.Play(write("f", fmt.Sprint(i)))
			}
			w.Model.Play(at.Say("Finished."))
			return runWith("", counted("go", "", ""))(w, 0)
		}, "Finished.", "--max-iterations"},
		"YAML outside a chat's turns": {1 << 20, runWith("c.yaml", func(n int) string {
			return sized("title: ", "x", "")(n-len("turns:")) + "\nturns:\n- {role: user, content: hi}\n"
		}, "chats", "import", "c.yaml"), "exit 0", "over 1 MiB outside its turns"},
		"levels of a chat's YAML": {200, runWith("c.yaml", nested("usage: ", "[", "", "]", "\nturns:\n- {role: user, content: hi}\n", 0), "chats", "import", "c.yaml"),
			"exit 0", "limit of 200 levels"},
	})
}

func TestLimitMovingIn(t *testing.T) {
	job := "- {id: a, name: news, prompt: " + words(400) + ", schedule: {type: interval, every: 1h}}\n"
	tryEdges(t, map[string]edge{
		"memory": {64 << 20, func(w trial, n int) string {
			w.Configure("tools: {memory: {memory_file: ~/kv.json}}")
			return runWith("~/kv.json", sized(counted("{", `"key@":"`+words(10)+`",`, "")(10_000), " ", `"z":"z"}`), "import", "sven")(w, n)
		}, "10001 entries", "64 MiB"},
		"jobs": {64 << 20, runWith(jobsFile, sized("", job, "\n"), "import", "sven"), "jobs in", "64 MiB"},
	})
}

func TestLimitFindings(t *testing.T) {
	report := func(w trial, size int, args string) string {
		return runWith("f", sized("", "a line\n", ""), "tool", "call", "report_finding", "--json", `{"path":"f","line":1,"severity":"info",`+args+"}")(w, size)
	}
	tryEdges(t, map[string]edge{
		"lines": {500, func(w trial, n int) string { return report(w, 9000, fmt.Sprint(`"message":"m","end_line":`, n)) }, "Reported", "at most 500 lines; name"},
		"file":  {16 << 20, func(w trial, n int) string { return report(w, n, `"message":"m"`) }, "Reported", "16 MiB"},
		"message": {4 << 10, func(w trial, n int) string { return report(w, 9, `"message":`+at.JSON(strings.Repeat("m", n))) },
			"Reported", "at most 4096 bytes"},
		"fix": {64 << 10, func(w trial, n int) string {
			return report(w, 9, `"message":"m","fix":`+at.JSON(strings.Repeat("f", n)))
		},
			"Reported", "over 64 KiB; leave it out"},
		"in a file": {500, func(w trial, n int) string {
			w.Write("f", counted("", "line @\n", "")(n))
			host, last := w.Host(at.OldEra, ""), ""
			for i := range n {
				last = host.Use("report_finding", reportOf("f", i+1, "info", "m", "").Calls[0].Args).Text()
			}
			return last
		}, "Reported", "500 findings, which is the limit"},
	})
}

func TestLimitAReview(t *testing.T) {
	review := func(w trial, text string) string {
		w.Write("f.txt", text)
		shellIn(w.t, w.World, "git init -q; git add -A")
		out, prompts := reviewed(w.World)
		return out.Stderr + prompts[max(0, len(prompts)-30_000):]
	}
	tryEdges(t, map[string]edge{
		"a line": {2000, func(w trial, n int) string { return review(w, sized("", "x", "end")(n)+"\n") }, "xend", "xen "},
		// Twenty-four such lines make a part.
		"parts": {100, func(w trial, n int) string { return review(w, strings.Repeat(words(398)+"\n", 24*n)) }, "part 100 of 100", "the limit is 100"},
	})
}
