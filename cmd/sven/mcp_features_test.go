package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

const asksAnything = `{"elicitation":{"form":{},"url":{}}}`

func loadMCP(name string) at.Reply { return at.Use("load_tools", `{"group":"`+name+`"}`) }

func TestMCPToolsResourcesAndPrompts(t *testing.T) {
	eachMCPTransport(t, allMCPWays, "", func(t *testing.T, config string) {
		w := at.NewWorld(t, at.Setup{Config: config})
		s := w.Editor(asksAnything).NewSession()
		s.Answer("once", "once", "once")
		long := strings.Repeat("word ", 100) + "hidden-end"
		turn := s.Prompt("go", loadMCP("m"), at.Use("m-echo", at.JSON(files{"text": long})), at.Use("m-media", `{}`),
			at.Use("m-list_resources", `{}`), at.Use("m-read_resource", `{"uri":"day://monday"}`))
		at.Contains(t, strings.Join(turn.Questions(), "\n"), long, `m: read_resource {\"uri\":\"day://monday\"}`)
		equal(t, len(turn.Questions()), 3)
		at.Contains(t, string(w.Last().Raw), "Mind the gap.", "data:image/png;base64,")
		results := fmt.Sprint(w.Last().Results())
		at.Contains(t, results, long, ".svg]", "[first](note://a) A note", "note://b:\nembedded", "day://{date} diary\nnote://a first", "the text of day://monday")
		sound, _ := os.ReadFile(strings.TrimPrefix(regexp.MustCompile(`saved as \S+\.wav`).FindString(results), "saved as "))
		equal(t, string(sound), "RIFF\x00")

		s.AwaitText(`"m-review"`)
		said := func(prompt string) string {
			equal(t, s.Prompt(prompt).Stop(), "end_turn")
			return w.Last().Messages[len(w.Last().Messages)-1].Text
		}
		at.Contains(t, said(`/m-review "a b.go" the error paths`), "Review map[file:a b.go focus:the error paths]")
		s.Handle("elicitation/create", func(at.Frame) string { return `{"action":"accept","content":{"file":"c.go"}}` })
		at.Contains(t, said("/m-review focus=speed"), "Review map[file:c.go focus:speed]")
		s.Handle("elicitation/create", func(at.Frame) string { return `{"action":"accept","content":{"uri":"note://a"}}` })
		at.Contains(t, said("/mcp-attach m"), "the text of note://a")
		at.Contains(t, said("/mcp-attach day://friday sum it up"), "sum it up", "the text of day://friday")
		at.Contains(t, s.Prompt("/mcp").Text(), "ready", "11 tools, 1 prompt")
		at.Contains(t, s.Prompt("/mcp tools m").Text(), "m-media: A test tool.")
		at.Contains(t, s.Prompt("/mcp resources m diary").Text(), "day://{date}")
		at.Contains(t, s.Prompt("/mcp restart other").Stop(), "choose one of: m")
		at.Contains(t, w.Run("", "/m-review").Stderr, `needs its argument file; add file="..."`)
	})
}

func TestMCPListsChange(t *testing.T) {
	eachMCPTransport(t, allMCPWays, "", func(t *testing.T, config string) {
		w := at.NewWorld(t, at.Setup{Config: config + "\n" + noApprovals})
		s := w.Editor("").NewSession()
		s.Prompt("go", loadMCP("m"))
		w.Eventually("the new tool", func() bool { // a change can be lost before the server's stream is open
			s.Prompt("go", at.Use("m-grow", `{}`))
			return slices.Contains(w.Last().Tools, "m-grown")
		})
		s.AwaitText(`"m-later"`)
	})
}

func TestMCPProgressAndCancel(t *testing.T) {
	eachMCPTransport(t, allMCPWays, "", func(t *testing.T, config string) {
		w := at.NewWorld(t, at.Setup{Config: config + "\n" + noApprovals})
		s := w.Editor("").NewSession()
		w.Model.Play(at.Use("m-progress", `{}`))
		turn := s.Begin("go")
		turn.Until("1000000/2000000 halfway")
		s.Cancel()
		equal(t, turn.Wait().Stop(), "cancelled")
		s.Prompt("again", at.Use("m-echo", `{}`))
		at.Contains(t, lastResult(w), "echo map[]")
	})
}

func TestMCPServersAskTheUser(t *testing.T) {
	// mcp-go's SSE server cannot ask. The reference SDK's does, under e2e.
	eachMCPTransport(t, strings.TrimSuffix(allMCPWays, " sse"), "", func(t *testing.T, config string) {
		w := at.NewWorld(t, at.Setup{Config: config + "\n" + noApprovals})
		s := w.Editor(asksAnything).NewSession()
		s.Handle("elicitation/create", func(at.Frame) string {
			return `{"action":"accept","content":{"name":"Ada","age":36,"pets":["c"]}}`
		})
		at.Contains(t, s.Prompt("go", at.Use("m-form", `{}`)).Wire(), `The MCP server \"m\" asks: Who?`, "Cat")
		equal(t, lastResult(w), `accept {"age":36,"name":"Ada","pets":["c"],"sure":true}`)
		for _, action := range (list{"accept", "decline", "cancel"}) {
			s.Handle("elicitation/create", func(at.Frame) string { return `{"action":"` + action + `"}` })
			at.Contains(t, s.Prompt("go", at.Use("m-page", `{}`)).Wire(), `"url":"https://pay.invalid/1"`)
			equal(t, lastResult(w), action+" null")
		}
		w.Model.Play(at.Use("m-page", `{}`))
		at.Contains(t, w.Run("", "go").Stderr, "Pay https://pay.invalid/1")
		equal(t, lastResult(w), "cancel null")
	})
}

func TestOnlyLoadedMCPServersTakeUpRoom(t *testing.T) {
	t.Parallel()
	config := noApprovals + "\nmcp_servers:"
	var rest replies
	for name := range strings.FieldsSeq("a b c d e") {
		config, rest = config+mcpProgram(name, "middling", ""), append(rest, loadMCP(name))
	}
	w := at.NewWorld(t, at.Setup{Config: config})
	w.Model.Play(loadMCP("e"), at.Use("e-t30", `{}`), together(rest...), at.Use("d-t7", `{}`))
	w.Run("", "go")
	at.Contains(t, w.Last().Results()[1].Text, `those of the group "e": t0, t1`)
	at.Contains(t, fmt.Sprint(w.Last().Tools), "e-t29", "a-t29", "d-find_tools", "d-t7")
	at.Lacks(t, fmt.Sprint(w.Last().Tools), "e-find_tools", "d-t8")
}

func TestAnMCPPromptOfSeveralMessagesOrNone(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "mcp_servers:" + mcpProgram("m", "wordy", "")})
	w.Run("", "/m-fix-bug and hurry")
	at.Contains(t, w.Last().Messages[0].Text, "one\ntwo\n[assistant]\nthree\nand hurry")
	at.Contains(t, w.Run("", "/m-none").Stderr, `gave no message for its prompt "none"`)
}

func TestMCPSchemasSuitEachVendor(t *testing.T) {
	t.Parallel()
	for _, m := range []speaker{{"openai", "gpt-4o", "/v1"}, nativeGemini, {"openrouter", "google/gemini-2.5-pro", "/v1"}} {
		t.Run(m.provider, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Files: files{"servers.yaml": "mcp_servers:" + mcpProgram("m", "schemas", "")}})
			m.choose(w)
			w.Model.Play(loadMCP("m"), at.Use("m-nested", `{}`))
			out := w.Run("", "-c", "servers.yaml", "go")
			equal(t, lastResult(w), "ran nested\n[hologram was left out]")
			sent := string(w.Last().Raw)
			if m.provider == "openai" {
				at.Contains(t, sent, `"$defs":{"point"`, `{"zeta":{"$ref":"#/$defs/point"},"tags"`, `"properties":{}`, "m-remote")
				return
			}
			at.Contains(t, sent, "m-echo", `"depth"`)
			at.Lacks(t, sent, "$ref", "$defs", "m-remote")
			equal(t, strings.Count(out.Stderr, "m-remote is left out"), 1)
		})
	}
}

func TestConversationsShareAnMCPServer(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals + "\nmcp_servers:" + mcpProgram("m", "rich-old", "")})
	e := w.Editor(asksAnything)
	first, second := e.NewSession(), e.NewSession()
	w.Model.Play(at.Use("m-progress", `{}`))
	running := first.Begin("go")
	running.Until("halfway")
	// The question does not say whose call it belongs to.
	equal(t, len(second.Prompt("go", at.Use("m-form", `{}`)).Requests("elicitation/create")), 0)
	equal(t, lastResult(w), "cancel null")
	first.Cancel()
	running.Wait()

	e.Must("session/close", `{"sessionId":%q}`, first.ID)
	second.Prompt("/reload")
	second.Prompt("go", at.Use("m-echo", `{}`))
	at.Contains(t, lastResult(w), "echo map[]")
	pid := pidIn(w, "rich-old.starts") // which has one line
	at.Contains(t, second.Prompt("/mcp restart").Text(), "ready")
	awaitGone(w, pid)
}
