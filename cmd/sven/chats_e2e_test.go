//go:build e2e

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestChatsAreListedExportedAndDeleted(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Env: list{"TZ=UTC"}, Files: files{"a": "one", oldMarkdownFile: oldMarkdown, oldYAMLFile: oldYAML, "../other/.keep": ""}})
	w.Model.Play(at.Use("read_file", `{"path":"a"}`), at.Say("It says one."), at.Say("Elsewhere."))
	printed := chatsOutput(t, w, "read a")
	elsewhere := w.Command(at.Binary, "other work")
	elsewhere.Dir = w.Path("../other")
	equal(t, w.Start(elsewhere)().Code, 0)

	id, table := chatIDs(t, w)[0], chatsOutput(t, w, "chats")
	if !regexp.MustCompile(`^ID +DATE +TURNS +TITLE\n` + id + ` +\S+ \S+ +1 +read a\n` + oldMarkdownID + ` +2025-03-01 10:00 +1 +Fix the build\n$`).MatchString(table) {
		t.Errorf("the list is:\n%s", table)
	}
	equal(t, fmt.Sprint(chatIDs(t, w, "--archived")), fmt.Sprint(list{id, "01JOLD", oldMarkdownID}))
	equal(t, fmt.Sprint(chatIDs(t, w, "-n", "1")), fmt.Sprint(list{id}))
	at.Contains(t, chatsOutput(t, w, "chats", "list", "--all"), "FOLDER", w.Path("../other"), "other work")

	equal(t, chatsOutput(t, w, "chats", "show", id[:8]), "# read a\n\n"+printed)
	at.Contains(t, chatsOutput(t, w, "chats", "show", "01jo"), "# Plans\n\n## User\nplan\n")
	for format, part := range (files{"openai": `"tool_calls"`, "anthropic": `"tool_use"`, "raw": `{"type":"message","data":{"role":"system"`}) {
		at.Contains(t, chatsOutput(t, w, "chats", "export", "--format", format, id), part)
	}
	for _, file := range (list{"out/c.md", "out/c.jsonl", "out/c.yaml"}) {
		chatsOutput(t, w, "chats", "export", id, "-o", file)
		copied := chatsOutput(t, w, "chats", "import", file)
		equal(t, chatsOutput(t, w, "chats", "import", file), copied)
		equal(t, chatsOutput(t, w, "chats", "show", strings.TrimSpace(copied)), "# read a\n\n"+printed)
		chatsOutput(t, w, "chats", "delete", file)
		at.Contains(t, w.Read(file), "It says one.")
	}

	w.Write("bad.jsonl", "\n{broken\n")
	w.Write("empty.jsonl", "")
	for args, cause := range (files{
		"show nothing": "no such conversation", "show": "takes one ID", "lst": `no command "lst"`, "-n -1": "from 0 up", "export --format pdf " + id: `not "pdf"`,
		"import bad.jsonl": "bad.jsonl: line 2", "import a": "it is no chat", "import empty.jsonl": "holds no message", "import gone.md": "no such file",
		"delete " + id[:5]: "at least 6", "delete " + id + " nothing": "no such conversation", "delete out/c.md": "leaves it alone",
	}) {
		output := w.Run("", strings.Fields("chats "+args)...)
		equal(t, output.Code != 0, true)
		at.Contains(t, output.Stderr, cause)
	}
	chatsOutput(t, w, "chats", "delete", id, "01JOLD")
	equal(t, fmt.Sprint(chatIDs(t, w, "--archived")), fmt.Sprint(list{oldMarkdownID}))
}
