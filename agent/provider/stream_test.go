package provider

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sven/agent/agenttest"
	"sven/agent/model"
)

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func chatEvents(deltas ...string) string {
	for i, delta := range deltas {
		deltas[i] = `{"choices":[{"delta":{` + delta + `}}]}`
	}
	return events(append(deltas, "[DONE]")...)
}

var streams = []struct {
	name, provider, body, want string
	usage                      model.Usage
}{
	{
		name: "whole calls at index 0 without ids", provider: "openai", want: `||:a{"n":1} :a{"n":2} :b{} finished`,
		body: chatEvents(
			`"tool_calls":[{"index":0,"function":{"name":"a","arguments":"{\"n\":1}"}}]`,
			`"tool_calls":[{"index":0,"function":{"name":"a","arguments":{"n":2}}}]`,
			`"tool_calls":[{"index":0,"function":{"name":"b","arguments":null}}]`),
	},
	{
		name: "interleaved calls that repeat their name", provider: "openai", want: `||x:a{"n":{}} y:b{} finished`,
		body: chatEvents(
			`"tool_calls":[{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":"}},{"index":1,"id":"y","function":{"name":"b"}}]`,
			`"tool_calls":[{"index":0,"id":"x","function":{"name":"a","arguments":"{}}"}}]`),
	},
	{name: "reasoning", provider: "openai", body: chatEvents(`"reasoning":"a","content":null`, `"reasoning":"b","reasoning_content":"b"`, `"content":"c"`), want: "ab|c|finished"},
	{
		name: "Mistral's parts", provider: "openai", want: "a|bc|finished",
		body: chatEvents(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"b"}]`, `"content":"c"`),
	},
	{
		name: "signed pieces", provider: "openai", want: "||x:f{} finished",
		body: chatEvents(`"reasoning_details":[{"type":"reasoning.summary","summary":"a"},{"type":"reasoning.encrypted","data":"z","index":null}]`,
			`"tool_calls":[{"id":"x","function":{"name":"f"},"extra_content":{"google":{}}}]`),
	},
	{
		name: "thought only in the total, and a cost in parts", provider: "openai", want: "||finished",
		body:  events(`{"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":20,"prompt_cache_hit_tokens":4,"cost":{"total_cost":0.5}}}`, "[DONE]"),
		usage: model.Usage{Input: 9, Output: 11, CacheRead: 4, Cost: 0.5},
	},
	{
		name: "usage within the choice, with the user's own key", provider: "openai", want: "||finished",
		body:  events(`{"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":9,"cached_tokens":4,"cost":1,"is_byok":true,"cost_details":{"upstream_inference_cost":2}}}]}`),
		usage: model.Usage{Input: 9, CacheRead: 4, Cost: 3},
	},
	{
		name: "an envelope that changes", provider: "openai", want: "|abc|finished",
		body: events(`{"id":1,"choices":[{"delta":{"content":"a"}}]}`, `{"id":12,"choices":[{"delta":{"content":"b"}}]}`, `{"id":1,"choices":[{"delta":{"content":"c"}}]}`, "[DONE]"),
	},
	{name: "refusal", provider: "openai", body: chatEvents(`"refusal":"No."`), want: "|No.|refused"},
	{name: "invalid UTF-8", provider: "openai", body: chatEvents("\"content\":\"a\xffb\""), want: "|a\ufffdb|finished"},
	{name: "large event", provider: "openai", body: chatEvents(`"content":"` + strings.Repeat("x", 1<<17) + `"`), want: "|" + strings.Repeat("x", 1<<17) + "|finished"},
	{
		name: "BOM, comments, CRLF, cost and no DONE", provider: "openai", want: "|a|truncated",
		body: "\ufeff: waiting\r\n\r\n" + strings.ReplaceAll(events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"length"}],"error":null}`,
			`{"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":5},"cost":0.25}}`), "\n", "\r\n"),
		usage: model.Usage{Input: 9, Output: 2, CacheRead: 5, Cost: 0.25},
	},
	{
		name: "whole chat answer", provider: "openai", want: "|a|x:f{} y:f{} finished",
		body: "\n " + `{"choices":[{"message":{"content":"a","tool_calls":[{"id":"x","function":{"name":"f"}},{"id":"y","function":{"name":"f"}}]},"finish_reason":"tool_calls"}]}`,
	},
	{
		name: "whole Anthropic answer", provider: "anthropic", want: `|a|x:f{"n":1} finished`,
		body: `{"type":"message","content":[{"type":"text","text":"a"},{"type":"tool_use","id":"x","name":"f","input":{"n":1}}],"stop_reason":"tool_use"}`,
	},
	{
		name: "cached tokens, unknown events and an unclosed block", provider: "anthropic", want: `||x:f{"n truncated`,
		body: events(`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300}}}`,
			`{"type":"novelty"}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"z"}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"x","name":"f","input":{}}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"n"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"input_tokens":null,"output_tokens":7}}`),
		usage: model.Usage{Input: 321, Output: 7, CacheRead: 20, CacheWrite: 300},
	},
}

func TestStreams(t *testing.T) {
	for _, c := range streams {
		t.Run(c.name, func(t *testing.T) {
			f := connect(t, Settings{Provider: c.provider, Name: "unpriced", MaxOutputTokens: 9})
			f.server.Play(agenttest.Reply{Raw: c.body})
			o := collect(t, f, request())
			equal(t, o.String(), c.want)
			equal(t, o.last.Usage, c.usage)
		})
	}
}

func TestStopReasons(t *testing.T) {
	inBothDialects(t, func(t *testing.T, f *fixture) {
		f.server.Play(agenttest.Reply{Stop: "length"}, agenttest.Reply{Stop: "refusal"})
		equal(t, collect(t, f, request()).last.Stop, model.Truncated)
		equal(t, collect(t, f, request()).last.Stop, model.Refused)
	})
}

func splitThought(text string, size int) string {
	var tags thinkTags
	var thoughts, texts string
	for chunk := range slices.Chunk([]byte(text), size) {
		thought, text := tags.split(string(chunk))
		thoughts, texts = thoughts+thought, texts+text
	}
	thought, text := tags.rest()
	return thoughts + thought + "|" + texts + text
}

func TestThinkTags(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>a <</b></think>\n\nc <think>": "a <</b>|c <think>",
		"<think>unfinished</thi":                "unfinished</thi|",
		"  <thing>":                             "|  <thing>",
		"<thi":                                  "|<thi",
	} {
		for size := range len(text) {
			equal(t, splitThought(text, size+1), want)
		}
	}
}

func FuzzThinkTags(f *testing.F) {
	f.Add(" <think>a</think> b", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		equal(t, splitThought(text, int(size)+1), splitThought(text, len(text)+1))
	})
}

func FuzzDecode(f *testing.F) {
	for _, c := range streams {
		f.Add(c.body[:min(len(c.body), 2000)])
	}
	f.Add(events(`{"type":"error","error":{"code":429,"message":"slow","resets_at":1e30}}`))
	f.Fuzz(func(t *testing.T, body string) {
		for _, id := range []string{"openrouter", "anthropic"} {
			p, _ := New(Settings{Provider: id, APIKey: "none"})
			checkDecoding(t, p.(*client), body)
		}
	})
}

func BenchmarkTenThousandChunks(b *testing.B) {
	for _, id := range []string{"openai", "anthropic"} {
		b.Run(id, func(b *testing.B) {
			f := connect(b, Settings{Provider: id, MaxOutputTokens: 9})
			f.server.Lenient()
			f.server.Play(agenttest.Say(slices.Repeat([]string{"word "}, 10000)...))
			response, err := http.Post(f.url.String(), "", strings.NewReader(`{"tools":[]}`))
			if err != nil {
				b.Fatal(err)
			}
			defer response.Body.Close()
			rendered, _ := io.ReadAll(response.Body)
			f.server.Script(func(agenttest.Request) agenttest.Reply { return agenttest.Reply{Raw: string(rendered)} })
			for b.Loop() {
				deltas := 0
				for _, err := range f.Stream(b.Context(), request()) {
					if err != nil {
						b.Fatal(err)
					}
					deltas++
				}
				if deltas != 10001 {
					b.Fatal(deltas, " deltas")
				}
			}
		})
	}
}
