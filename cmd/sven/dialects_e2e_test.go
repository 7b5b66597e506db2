//go:build e2e

package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"testing"

	at "sven/agent/agenttest"
)

func TestOneConversationPassesThroughEveryDialect(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{
		Env: list{"AWS_EC2_METADATA_DISABLED=true"},
		Files: files{
			"dot.png": pixel(), "a.txt": "alpha",
			"~/.aws/credentials": "[default]\naws_access_key_id = AKIATEST\naws_secret_access_key = " + at.Key + "\n",
			"~/.codex/auth.json": `{"tokens":{"access_token":"access","refresh_token":"refresh","account_id":"account"}}`,
		},
	})
	there := []speaker{
		{"deepseek", "deepseek-sighted", "/v1"},
		{"openai-codex", "gpt-5.5", "/v1"},
		{"anthropic", "claude-sonnet-4-6", ""},
		nativeGemini,
		{"aws", "us.anthropic.claude-sonnet-4-6", ""},
		{"cohere", "command-a-plus-05-2026", ""},
	}
	back := slices.Clone(there)
	slices.Reverse(back)
	var s at.Session
	thoughts := map[speaker]list{}
	for i, m := range slices.Concat(there, back) {
		m.choose(w)
		if i == 0 {
			s = w.Editor("").NewSession()
		} else {
			s, _ = w.Editor("").Load(s.ID)
		}
		calls := together(at.Use("read_image", `{"path":"dot.png"}`), read("a.txt"), read("absent.txt"))
		calls.Thought, calls.Text = fmt.Sprint("thought ", i), list{"Looking."}
		thoughts[m] = append(thoughts[m], calls.Thought)
		// On the way back each model fails within its tool loop, and the next takes over there.
		answer, stop := at.Say("Seen."), "end_turn"
		if i >= len(there) {
			answer, stop = at.Reply{Status: http.StatusPaymentRequired}, "Add credit"
		}
		w.Model.Play(calls, answer)
		turn := s.Call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"look"},{"type":"image","mimeType":"image/png","data":%q}]}`,
			s.ID, base64.StdEncoding.EncodeToString([]byte(pixel())))
		at.Contains(t, turn.Stop(), stop)
		at.Contains(t, fmt.Sprint(turn.Updates("agent_thought_chunk")), calls.Thought)

		got, images, handedBack := w.Last(), 0, list{}
		for _, message := range got.Messages {
			images += message.Images
			handedBack = append(handedBack, slices.DeleteFunc(message.Thoughts, func(thought string) bool { return thought == " " })...)
		}
		equal(t, fmt.Sprint(got.Model, handedBack, images, len(got.Results())), fmt.Sprint(m.name, thoughts[m], 2*(i+1), 3*(i+1)))
		at.Contains(t, fmt.Sprint(got.Results()[3*i:]), "alpha", "true}]")
		s.Close()
	}
}
