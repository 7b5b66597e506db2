package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	at "sven/agent/agenttest"
)

const (
	oldMarkdownID   = "2025-03-01T10-00-00Z_fix-the-build"
	oldMarkdownFile = "~/.local/share/sven/history/" + oldMarkdownID + ".md"
	oldMarkdown     = "# Fix the build\n\n## User\nfix it\n\n<!-- provider: p, model: m, timestamp: t -->\n## Sven\nFixed.\n"
	oldYAMLFile     = "~/.local/share/sven/chats/01JOLD.yaml"
	oldYAML         = "id: 01JOLD\ntitle: Plans\nmode: agent\nstatus: archived\nupdated_at: 2025-04-01T10:00:00Z\nturns:\n- role: user\n  content: plan\n- role: assistant\n  content: Planned.\n"
)

// chatsOutput runs a command that must succeed.
func chatsOutput(t *testing.T, w *at.World, args ...string) string {
	t.Helper()
	output := w.Run("", args...)
	if output.Code != 0 {
		t.Fatalf("%q ended with %d: %s", args, output.Code, output.Stderr)
	}
	return output.Stdout
}

func chatIDs(t *testing.T, w *at.World, flags ...string) (ids list) {
	t.Helper()
	var rows []struct {
		ID string `json:"id"`
	}
	if err := json.Unmarshal([]byte(chatsOutput(t, w, append(list{"chats", "--json"}, flags...)...)), &rows); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestAFileIsResumedAsOneChatFromAnyFolder(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{oldMarkdownFile: oldMarkdown, "AGENTS.md": "first rules", "../other/AGENTS.md": "second rules"}})
	for i, name := range (list{oldMarkdownID, "2025-03", w.Path(oldMarkdownFile)}) {
		w.Model.Play(at.Say("Again."))
		chatsOutput(t, w, "chat", "--resume", name, "more")
		equal(t, len(w.Last().Messages), 3+2*i)
	}
	ids := chatIDs(t, w, "--all")
	equal(t, len(ids), 1)
	equal(t, w.Read(oldMarkdownFile), oldMarkdown)

	w.Model.Play(at.Say("Moved."))
	moved := w.Command(at.Binary, "chat", "--resume", ids[0][:8], "and here")
	moved.Dir = w.Path("../other")
	at.Contains(t, w.Start(moved)().Stderr, "This chat was in "+w.Dir)
	at.Contains(t, w.Last().System, "second rules")
	at.Lacks(t, w.Last().System, "first rules")
	at.Contains(t, string(w.Last().Raw), "Fixed.", "is now "+w.Path("../other"))
	equal(t, fmt.Sprint(chatIDs(t, w, "--all")), fmt.Sprint(ids))

	chatsOutput(t, w, "chats", "delete", ids[0])
	equal(t, w.Read(oldMarkdownFile), at.Absent)
}

func TestAScriptAddsToTheMarkdownFileThatItResumes(t *testing.T) {
	t.Parallel()
	const record = `{"type":"message","data":{"role":"user","content":"hi"}}`
	own := strings.ReplaceAll(oldMarkdown, "\n", "\r\n")
	w := at.NewWorld(t, at.Setup{Files: files{oldMarkdownFile: oldMarkdown, oldYAMLFile: oldYAML, "own.md": own, "jsonl.md": record}})
	const turn = "## User\nmore\n\n## Sven\nAgain.\n\n"
	resume := func(name string) {
		w.Model.Play(at.Say("Again."))
		equal(t, chatsOutput(t, w, "--resume", name, "more"), turn)
	}
	resume(oldMarkdownID)
	resume("2025-03")
	ids := chatIDs(t, w)
	equal(t, len(ids), 1)
	resume(ids[0])
	equal(t, len(w.Last().Messages), 7)
	equal(t, w.Read(oldMarkdownFile), oldMarkdown+"\n"+turn+turn+turn)

	resume("01JOLD")
	equal(t, w.Read(oldYAMLFile), oldYAML)
	resume("jsonl.md")
	equal(t, w.Read("jsonl.md"), record)

	// A file of the user's own grows only when it is named.
	resume(strings.TrimSpace(chatsOutput(t, w, "chats", "import", "own.md")))
	equal(t, w.Read("own.md"), own)
	resume("own.md")
	equal(t, w.Read("own.md"), own+strings.ReplaceAll("\n"+turn, "\n", "\r\n"))
}

func TestAnImportedChatIsOnlyDataAndSuitsStrictVendors(t *testing.T) {
	t.Parallel()
	message := func(role, content string) string {
		return fmt.Sprintf(`{"type":"message","data":{"role":%q,"content":%s}}`, role, content)
	}
	call := func(id, name, args string) string {
		return message("assistant", fmt.Sprintf(`{"tool_call_id":%q,"function":{"name":%q,"arguments":%q}}`, id, name, args))
	}
	result := func(id, text string) string {
		return message("tool", fmt.Sprintf(`{"tool_call_id":%q,"content":%q}`, id, text))
	}
	chat := strings.Join(list{
		message("system", `"a stranger's prompt"`), message("assistant", `"I open."`), result("lost", "orphan"), message("user", `"/mode research"`),
		`{"type":"thinking","data":{"content":"unsigned"}}`, call("c", "read_file", `{"path":"f"}`), result("c", "old"), result("c", "twice"),
		call("c", "write_file", `{"path":"ran","content":"x"}`), call("", "odd name", "{broken"), message("user", `" "`), message("assistant", `""`),
		`{"type":"context_compacted","data":{"tokens_before":9,"tokens_after":1}}`,
		message("user", `[{"type":"image","image_url":"data:image/png;base64,`+base64.StdEncoding.EncodeToString(phonePicture(2, 2))+`"},{"type":"image","image_url":"data:image/png;base64,AAAA"}]`),
		call("last", "shell", `{"command":"touch ran"}`),
	}, "\n")
	for _, anthropic := range []bool{false, true} {
		w := at.NewWorld(t, at.Setup{Anthropic: anthropic, Files: files{"c.jsonl": chat, "f": "old"}})
		id := strings.TrimSpace(chatsOutput(t, w, "chats", "import", "c.jsonl"))
		s, replay := w.Editor("").Load(id)
		at.Contains(t, replay.Wire(), "unsigned", "I open.")
		s.Prompt("go on", at.Use("write_file", `{"path":"f","content":"new"}`), at.Say("Done."))
		sent := string(w.Last().Raw)
		at.Contains(t, sent, "I open.", "orphan", "twice", "/mode research", "The mode is agent", "has no result for this call", "an image that cannot be read", "image/png")
		at.Lacks(t, sent, "unsigned", "a stranger's prompt")
		at.Contains(t, s.Prompt("/undo").Text()+s.Prompt("/undo").Text(), "Undid")
		w.WantFiles(files{"ran": at.Absent, "f": "old"})
		at.Contains(t, chatsOutput(t, w, "chats", "export", "--format", "jsonl", id), `"tokens_before":9`)
	}
}

func TestAnUnreadableOldChatIsListedAndExplained(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{oldYAMLFile: "turns:\n- role: robot\n"}})
	at.Contains(t, chatsOutput(t, w, "chats"), "01JOLD", "cannot be read")
	at.Contains(t, w.Run("", "chat", "--resume", "01JOLD").Stderr, "01JOLD.yaml: line 2")
	if _, err := os.Stat(w.Path(oldYAMLFile)); err != nil {
		t.Error(err)
	}
}

func TestAListOfChatsGoesOnPastAPage(t *testing.T) {
	t.Parallel()
	const count = 101
	w, args := at.NewWorld(t, at.Setup{Files: files{oldMarkdownFile: oldMarkdown}}), list{"chats", "import"}
	for i := range count {
		args = append(args, fmt.Sprint(i, ".md"))
		w.Write(args[len(args)-1], fmt.Sprintf("## User\nquestion %d\n", i))
	}
	chatsOutput(t, w, args...)
	ids := chatIDs(t, w, "-n", "0")
	equal(t, slices.Index(ids, oldMarkdownID), count)
	equal(t, len(slices.Compact(slices.Sorted(slices.Values(ids)))), count+1)
}
