package provider

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/agenttest"
	"sven/agent/model"
)

// nativeModels has one model for each way in which these dialects encode a conversation.
var nativeModels = []string{
	"openai-codex/gpt-5.5", "google/gemini-3-pro-preview", "google/gemini-2.5-flash",
	"aws/us.anthropic.claude-sonnet-4-6", "aws/us.amazon.nova-2-lite-v1:0", "aws/us.meta.llama4-maverick-17b-instruct-v1:0",
	"cohere/command-a-plus-05-2026",
}

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

// reach is connect for provider/model, with only the environment and key that the settings give.
func reach(t testing.TB, spec string, s Settings) *fixture {
	t.Helper()
	f := &fixture{server: agenttest.StartModel()}
	t.Cleanup(f.server.Close)
	s.Provider, s.Name, _ = strings.Cut(spec, "/")
	if s.BaseURL = f.server.URL(); s.Provider == "openai-codex" {
		s.BaseURL += "/v1"
	}
	if s.Getenv == nil {
		s.Getenv, s.APIKey = environment(), testKey
	}
	return f.open(t, s)
}

func inNativeDialects(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, spec := range nativeModels {
		t.Run(spec, func(t *testing.T) {
			f := reach(t, spec, Settings{Effort: "medium", Temperature: new(0.5), MaxOutputTokens: 9000, Cache: Cache{true, true, true, true}})
			test(t, f)
			equal(t, fmt.Sprint(f.server.Rejected()), "[]")
		})
	}
}

var busyReply = agenttest.Reply{
	Thought: "hm", Text: []string{"Let me ", "look."},
	Calls: []agenttest.Call{{ID: "a", Name: "read", Args: `{"path":"é"}`}, {ID: "b", Name: "read"}},
}

// busyRound plays busyReply, and sends its results back with images and a note.
func (f *fixture) busyRound(t *testing.T) (outcome, agenttest.Request) {
	t.Helper()
	f.server.Play(busyReply)
	image := model.Image{MIME: "image/png", Data: []byte("png")}
	first := user(text("one"), model.Part{Image: &image})
	o := collect(t, f, request(first))
	next := request(first, assistant(o.parts...), user(
		model.Part{Result: &model.Result{CallID: "a", Text: "seen", Images: []model.Image{image}}},
		model.Part{Result: &model.Result{CallID: "b", Text: "denied", Failed: true}},
		text("go on"),
	))
	next.CacheKey, next.Tools[0].Description = "conversation", "Reads."
	next.Tools[0].Schema = []byte(`{"properties":{"path":{"type":["string","null"]},"lines":{"type":"array","minItems":1}},"required":["path"]}`)
	return o, f.sent(t, next)
}

func TestNativeToolRound(t *testing.T) {
	inNativeDialects(t, func(t *testing.T, f *fixture) {
		o, got := f.busyRound(t)
		equal(t, o.String(), `hm|Let me look.|a:read{"path":"é"} b:read{} finished`)
		equal(t, fmt.Sprint(o.last.Usage.Input, o.last.Usage.Output), "100 10")
		equal(t, fmt.Sprint(got.Results(), thoughtsIn(got)), "[{a seen false} {b denied true}] [hm]")
		equal(t, fmt.Sprint(got.System, got.Tools, got.Messages[0].Images, got.Messages[len(got.Messages)-1].Images), "Be brief.[read] 1 1")
		contains(t, got.LastText(), "go on")
		contains(t, got.Header, testKey)
		lacks(t, append(got.Raw, got.URL.String()...), testKey)
	})
}

func TestNativeDialectsTakeAnyTranscript(t *testing.T) {
	long := strings.Repeat("x-", 45)
	inNativeDialects(t, func(t *testing.T, f *fixture) {
		foreign := model.Part{Reasoning: &model.Reasoning{Text: "hm", Origin: "other/model", Opaque: "foreign-signature"}}
		unsigned := model.Part{Reasoning: &model.Reasoning{Text: "cut off", Origin: f.origin}}
		r := request(
			user(text(" \n")), assistant(foreign), user(text("bad \xff byte")), assistant(text("well"), unsigned), user(text("and?")),
			assistant(foreign, text("\n"), call("functions.read:0", "no such tool", `{"path":`), call("functions.read.0", "", "[1]"),
				call(long, long, `{"a":1,"a":2}`), call("d", "1password-get", "{\"a\":\"\xff\"}")),
			user(result("functions.read:0", ""), result("functions.read.0", " "), result(long, "\xfe"),
				model.Part{Result: &model.Result{CallID: "d", Failed: true, Images: []model.Image{{MIME: "image/png", Data: []byte("png")}}}}),
		)
		r.Tools = append(r.Tools, model.Tool{Name: "bare"}, model.Tool{Name: "union", Schema: []byte(`{"anyOf":[{}],"properties":null}`)})
		got := f.sent(t, r)
		equal(t, got.Messages[5].Calls[0].Args, `{"invalid_arguments":"{\"path\":"}`)
		equal(t, got.Results()[0].Text, noOutput)
		lacks(t, got.Raw, "foreign-signature")

		r.Tools, r.System = nil, ""
		equal(t, collect(t, f, r).String(), "|Scripted title|finished")
		contains(t, f.server.SideRequests()[0].Raw, "invalid_arguments")
	})
}

func TestNativeThoughtsOutliveARestartAndKeepTheirBytes(t *testing.T) {
	inNativeDialects(t, func(t *testing.T, f *fixture) {
		f.Cache.Conversation = false
		once := f.round(t, request())
		twice := f.round(t, once)
		before, after := f.sent(t, once), f.sent(t, twice)
		equal(t, fmt.Sprint(thoughtsIn(after)), "[thought <1> thought <3>]")
		equal(t, strings.HasPrefix(string(after.Raw), strings.TrimSuffix(string(before.Raw), "]}")), true)

		other := reach(t, f.origin+"-next", Settings{})
		equal(t, fmt.Sprint(thoughtsIn(other.sent(t, twice)), other.server.Rejected()), "[] []")
	})
}

func TestNativeSignatureThatLapsedIsWithheld(t *testing.T) {
	for _, spec := range []string{"openai-codex/gpt-5.5", "google/gemini-3-pro-preview", "aws/us.anthropic.claude-sonnet-4-6"} {
		f := reach(t, spec, Settings{})
		r := f.round(t, request())
		r.Messages[1].Parts[0].Reasoning.Opaque = "no longer valid"
		equal(t, fmt.Sprint(thoughtsIn(f.sent(t, r)), len(f.server.Rejected())), "[] 1")
	}
}

func TestNativeToolNamesAreRestored(t *testing.T) {
	inNativeDialects(t, func(t *testing.T, f *fixture) {
		r := request()
		long := strings.Repeat("a-", 31)
		r.Tools = []model.Tool{{Name: "1password-get"}, {Name: "a-b"}, {Name: "a_b"}, {Name: long + "x"}, {Name: long + "y"}}
		for i, offered := range f.sent(t, r).Tools {
			f.server.Play(agenttest.Use(offered, "{}"))
			equal(t, assistant(collect(t, f, r).parts...).Calls()[0].Name, r.Tools[i].Name)
		}
	})
}

func TestNativeEndings(t *testing.T) {
	inNativeDialects(t, func(t *testing.T, f *fixture) {
		f.server.Play(agenttest.Reply{Text: []string{"a"}, Stop: "length"}, agenttest.Reply{Stop: "refusal"},
			agenttest.Reply{Text: []string{"half"}, Cut: true}, refusal(429, "slow down", "Retry-After", "7"), agenttest.Say("whole"),
			refusal(401, "no"), agenttest.Reply{Raw: "<html>"}, agenttest.Reply{Raw: "Please sign in to the network first."})
		equal(t, collect(t, f, request()).String(), "|a|truncated")
		equal(t, collect(t, f, request()).String(), "||refused")
		equal(t, collect(t, f, request()).String(), "|whole|finished")
		equal(t, fmt.Sprint(f.pauses[1:]), "[7s]")
		equal(t, errors.Is(collect(t, f, request()).err, model.ErrCredentials), true)
		contains(t, collect(t, f, request()).err, "not a model's reply")
		contains(t, collect(t, f, request()).err, "not a model's reply")
	})
}

// recorded is a stream in a vendor's words. If it is retried, the model says "ok".
type recorded struct {
	body, want string
	// usage is the input, the output and the cached tokens, read and written.
	usage string
	wait  time.Duration
	is    error
}

func checkRecorded(t *testing.T, spec string, cases map[string]recorded) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := reach(t, spec, Settings{})
			f.server.Play(agenttest.Reply{Raw: c.body})
			o := collect(t, f, request())
			contains(t, o, c.want)
			if u := o.last.Usage; c.usage != "" {
				equal(t, fmt.Sprint(u.Input, u.Output, u.CacheRead, u.CacheWrite), c.usage)
			}
			if c.wait > 0 {
				equal(t, fmt.Sprint(f.pauses), fmt.Sprint([]time.Duration{c.wait}))
			}
			if c.is != nil {
				equal(t, errors.Is(o.err, c.is), true)
			}
		})
	}
}

// checkDecoding holds that a stream ends in one stop or an error, and that whatever it gave can be sent back.
func checkDecoding(t *testing.T, c *client, stream string) {
	stops, answer := 0, assistant()
	err := c.decode(t.Context(), strings.NewReader(stream), func(delta model.Delta) bool {
		equal(t, stops, 0)
		equal(t, utf8.ValidString(delta.Text+delta.Thought), true)
		if delta.Stop != "" {
			stops++
		}
		answer.Parts = append(answer.Parts, model.Part{Text: delta.Text, Call: delta.Call, Reasoning: delta.Reasoning})
		return true
	})
	equal(t, stops == 1, err == nil)
	b, err := c.dialect.encode(draft{Request: request(answer), client: c, outputCap: 1})
	equal(t, err, nil)
	equal(t, jsontext.Value(bytes.Join(b, nil)).IsValid(), true)
}

func fuzzDecoder(f *testing.F, spec string, frame func(string) string) {
	c := reach(f, spec, Settings{}).client
	f.Fuzz(func(t *testing.T, body string) {
		for _, stream := range []string{body, frame(body)} {
			checkDecoding(t, c, stream)
		}
	})
}

func linesAsEvents(lines string) string { return events(strings.Split(lines, "\n")...) }

func (f *fixture) listed(t *testing.T) (listed string) {
	t.Helper()
	listings, err := f.dialect.models(t.Context(), f.client)
	for _, l := range listings {
		listed += fmt.Sprint(l.ID, "=", l.Window, " ")
	}
	return cmp.Or(listed, fmt.Sprint(err))
}

func BenchmarkNativeChunks(b *testing.B) {
	for _, spec := range []string{"openai-codex/m", "google/m", "aws/m", "cohere/m"} {
		b.Run(spec, func(b *testing.B) {
			f := reach(b, spec, Settings{})
			f.server.Lenient()
			f.server.Play(agenttest.Say(slices.Repeat([]string{"word "}, 10000)...))
			response, err := http.Post(f.url.String(), "", strings.NewReader(`{"tools":[]}`))
			if err != nil {
				b.Fatal(err)
			}
			defer response.Body.Close()
			rendered, _ := io.ReadAll(response.Body)
			for b.Loop() {
				if err := f.decode(b.Context(), bytes.NewReader(rendered), func(model.Delta) bool { return true }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
