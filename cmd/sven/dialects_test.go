package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// speaker is a model in one dialect.
type speaker struct{ provider, name, path string }

var nativeGemini = speaker{"google", "gemini-3-pro-preview", ""}

// choose makes it the user's model. Bedrock and Codex find their own credentials.
func (m speaker) choose(w *at.World) {
	key := ", api_key_env: SCRIPTED_KEY"
	if m.provider == "aws" || m.provider == "openai-codex" {
		key = ""
	}
	const format = "model: {provider: %s, name: %q, base_url: %q, effort: medium%s}\n%s\n"
	w.Write("~/.config/sven/config.yaml", fmt.Sprintf(format, m.provider, m.name, w.Model.URL()+m.path, key, noApprovals))
}

func TestThoughtSignatureStaysOnItsCall(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"a.txt": "alpha"}})
	nativeGemini.choose(w)
	const call = `"name":"read_file","args":{"path":"a.txt"}},"thoughtSignature":"S"}`
	s := w.Editor("").NewSession()
	s.Prompt("read", at.Reply{Raw: `data: {"candidates":[{"content":{"parts":[{"functionCall":{` + call + `]},"finishReason":"STOP"}]}` + "\n\n"})
	s.Prompt("continue")
	s.Close()
	s, _ = w.Editor("").Load(s.ID)
	s.Prompt("continue")
	later := w.Model.Requests()[1:]
	equal(t, len(later), 3)
	for _, request := range later {
		at.Contains(t, string(request.Raw), call)
		equal(t, strings.Count(string(request.Raw), `"S"`), 1)
	}
}

// oddSchemas is an MCP server with one schema that Gemini refuses as it is, and one that cannot be repaired.
const oddSchemas = `#!/bin/sh
odd='{"type":"object","$defs":{"id":{"type":"integer"}},"properties":{"bare":{"type":"array"},"ref":{"$ref":"#/$defs/id"},"maybe":{"type":["string","null"]}}}'
broken='{"type":"object","properties":{"ref":{"$ref":"#/$defs/absent"}}}'
while read -r line; do
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"m","version":"1"}}' ;;
	*'"tools/list"'*) answer='"result":{"tools":[{"name":"odd","inputSchema":'$odd'},{"name":"broken","inputSchema":'$broken'}]}' ;;
	*'"id":'*) answer='"error":{"code":-32601,"message":"unknown"}' ;;
	*) continue ;;
	esac
	id=${line#*'"id":'}
	printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[,\}]*}" "$answer"
done
`

func TestGeminiGetsRepairedSchemasOnBothRoutes(t *testing.T) {
	t.Parallel()
	for _, m := range []speaker{nativeGemini, {"openai", nativeGemini.name, "/v1"}} {
		w := at.NewWorld(t, at.Setup{Files: files{"../server": oddSchemas}})
		m.choose(w)
		s := w.Editor("").NewSession(fmt.Sprintf(`{"name":"m","command":%q,"args":[],"env":[]}`, w.Path("../server")))
		turn := s.Prompt("go", at.Use("load_tools", `{"group":"m"}`))
		equal(t, turn.Stop(), "end_turn")
		at.Contains(t, turn.Text(), "m-broken is left out", "#/$defs/absent")
		equal(t, [2]bool{slices.Contains(w.Last().Tools, "m-odd"), slices.Contains(w.Last().Tools, "m-broken")}, [2]bool{true, false})
		at.Contains(t, string(w.Last().Raw), `{"bare":{"type":"array","items":{"type":"string"}},"maybe":{"type":"string","nullable":true},"ref":{"type":"integer"}}`)
		s.Close()
	}
}
