//go:build limits

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// chatForms are a chat file's start, and the forms of a question and of its answer.
var chatForms = map[string][3]string{
	"c.md":    {"", "## User\n%s\n\n", "## Sven\n%s\n\n"},
	"c.jsonl": {"", `{"type":"message","data":{"role":"user","content":"%s"}}` + "\r\n", `{"type":"message","data":{"role":"assistant","content":"%s"}}` + "\r\n"},
	"c.yaml":  {"turns:\n", "- role: user\n  content: %s\n", "- role: assistant\n  content: %s\n"},
	"c.json":  {`{"steps":[`, `{"user_input":"%s",`, `"agent_response":"%s"},`},
}

// writeChat writes so many turns with that answer, or for 0 as many as fit. The last one says "the end", and is padded until the file has that size.
func writeChat(t *testing.T, w *at.World, name string, turns int, answer string, size int) (written int) {
	file, err := os.Create(w.Path(name))
	if err != nil {
		t.Fatal(err)
	}
	form, out := chatForms[name], bufio.NewWriter(file)
	turn, last := fmt.Sprintf(form[1]+form[2], "ask", answer), fmt.Sprintf(form[1]+form[2], "ask", "%sthe end")
	if name == "c.json" {
		last = strings.TrimSuffix(last, ",") + "]}"
	}
	if turns == 0 {
		turns = (size - len(form[0]) - len(last)) / len(turn)
	}
	fmt.Fprint(out, form[0])
	for range turns - 1 {
		_, _ = out.WriteString(turn) // Flush tells
	}
	fmt.Fprintf(out, last, strings.Repeat("x", max(0, size-len(form[0])-(turns-1)*len(turn)-len(last)+len("%s"))))
	equal(t, errors.Join(out.Flush(), file.Close()), nil)
	return turns
}

// The cases take turns, since each needs half a gigabyte of memory and more of disk.
func TestLimitAChatFileOf256MiB(t *testing.T) {
	t.Parallel()
	takeTurns(t)
	for file, args := range map[string]list{"c.md": {"--resume", "c.md", "hi"}, "c.jsonl": {"--jsonl", "c.jsonl", "hi"}, "c.json": {"--file", "c.json", "hi"}} {
		t.Run(file, func(t *testing.T) {
			w := at.NewWorld(t, at.Setup{})
			w.Model.Lenient()
			turns := writeChat(t, w, file, 0, words(3000), 256<<20)
			chatsOutput(t, w, args...)
			at.Contains(t, chatsOutput(t, w, "chats", "--json"), fmt.Sprintf(`"turns": %d,`, turns+1))
			if file == "c.json" {
				id := chatIDs(t, w)[0]
				for _, format := range (list{"yaml", "openai"}) {
					chatsOutput(t, w, "chats", "export", id, "--format", format, "-o", "out")
					info, err := os.Stat(w.Path("out"))
					equal(t, err == nil && info.Size() > 255<<20, true)
				}
			}
			summarised := 0
			for _, request := range w.Model.SideRequests() {
				summarised += request.Size
			}
			equal(t, summarised > (turns-6)*len(words(3000)), true)
			equal(t, os.Truncate(w.Path(file), 256<<20+1), nil)
			at.Contains(t, nodeSays(t, w, 2, args...), "over the limit of 256 MiB")
		})
	}
}

func TestLimitMessagesOfAChatFile(t *testing.T) {
	t.Parallel()
	for file := range chatForms {
		t.Run(file, func(t *testing.T) {
			w, mebibytes := at.NewWorld(t, at.Setup{}), 32
			if file == "c.yaml" {
				mebibytes = 10
			}
			writeChat(t, w, file, 100_001, "said", 0)
			at.Contains(t, w.Run("", "chats", "import", file).Stderr, "limit of 200,000 messages", "split it")
			writeChat(t, w, file, 1, "", mebibytes<<20+200)
			at.Contains(t, w.Run("", "chats", "import", file).Stderr, fmt.Sprintf("limit of %d MiB; shorten it", mebibytes))
			equal(t, len(chatIDs(t, w)), 0)

			writeChat(t, w, file, 1, "", mebibytes<<20)
			chatsOutput(t, w, "chats", "import", file)
			shown := chatsOutput(t, w, "chats", "show", chatIDs(t, w)[0])
			equal(t, strings.Count(shown, "x") > mebibytes<<20-200 && strings.Contains(shown, "the end"), true)
		})
	}
	w := at.NewWorld(t, at.Setup{})
	writeChat(t, w, "c.md", 100_000, "said", 0)
	id := strings.Fields(chatsOutput(t, w, "chats", "import", "c.md"))[0]
	equal(t, strings.Count(chatsOutput(t, w, "chats", "show", id), "## Sven\n"), 100_000)
}

func TestLimitAReplyOf32MiB(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	answer := words((32<<20-500)/5) + "end"
	w.Model.Play(at.Say(answer), at.Say(answer+words(200)), at.Reply{Raw: `{"choices":[{"message":{"content":"` + answer + words(200) + `"}}]}`})
	equal(t, strings.Contains(chatsOutput(t, w, "hi"), answer), true)
	for range 2 {
		at.Contains(t, nodeSays(t, w, 1, "hi"), "an event of over 32 MiB", "max_output_tokens")
	}
	equal(t, len(w.Model.Requests()), 3)
}

func TestLimitAnEndlessReply(t *testing.T) {
	t.Parallel()
	for _, delta := range (list{`{"content":"%s"}`, `{"tool_calls":[{"index":0,"function":{"name":"shell","arguments":"%s"}}]}`, `{"unknown":"%s"}`}) {
		w := at.NewWorld(t, at.Setup{})
		event := `data: {"choices":[{"delta":` + fmt.Sprintf(delta, words(2000)) + "}]}\n\n"
		w.Model.Handle("POST /v1/chat/completions", func(out http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(out, event)
			}
		})
		at.Contains(t, nodeSays(t, w, 1, "--output-format", "compact", "hi"), "a reply of over 32 MiB of text, or 256 MiB in all", "max_output_tokens")
	}
}

func TestLimitStandardInputOf8MiB(t *testing.T) {
	t.Parallel()
	w, text := at.NewWorld(t, at.Setup{Files: files{"c.yaml": "model: {max_tokens: 4000000}"}}), strings.Repeat("0123456789abcde\n", 8<<20/16)
	for _, args := range []list{{"-c", "c.yaml", "hi"}, {"reduce", "-c", "c.yaml", "hi"}} {
		equal(t, w.Run(text, args...).Code, 0)
		equal(t, strings.Count(w.Last().LastText(), "0123456789abcde"), 8<<20/16)
		at.Contains(t, w.Run(text+"x", args...).Stderr, "over the limit of 8 MiB", "save it to a file")
	}
}
