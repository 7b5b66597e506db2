package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"sven/agent/agenttest"
	"sven/agent/model"
)

const testKey = "sk-test-0123456789"

// fixture is a client of a scripted model. It notes its pauses and does not take them.
type fixture struct {
	*client
	server *agenttest.Model
	pauses []time.Duration
}

func connect(t testing.TB, s Settings) *fixture {
	t.Helper()
	f := &fixture{server: agenttest.StartModel()}
	t.Cleanup(f.server.Close)
	if s.BaseURL == "" {
		s.BaseURL = f.server.URL() + "/v1"
	}
	s.APIKey = testKey
	return f.open(t, s)
}

func (f *fixture) open(t testing.TB, s Settings) *fixture {
	t.Helper()
	p, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	f.client = p.(*client)
	f.pause = func(_ context.Context, wait time.Duration) error { f.pauses = append(f.pauses, wait); return nil }
	return f
}

func inBothDialects(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, id := range []string{"openai", "anthropic"} {
		t.Run(id, func(t *testing.T) { test(t, connect(t, Settings{Provider: id, MaxOutputTokens: 1000})) })
	}
}

func user(parts ...model.Part) *model.Message { return &model.Message{Role: model.User, Parts: parts} }

func assistant(parts ...model.Part) *model.Message {
	return &model.Message{Role: model.Assistant, Parts: parts}
}

func text(s string) model.Part { return model.Part{Text: s} }

func request(messages ...*model.Message) model.Request {
	if messages == nil {
		messages = append(messages, user(text("hi")))
	}
	return model.Request{System: "Be brief.", Messages: messages, Tools: []model.Tool{{Name: "read", Schema: []byte(`{"type":"object"}`)}}}
}

// outcome is a stream as the engine would keep it.
type outcome struct {
	parts             []model.Part
	text, thought     string
	retries, warnings []string
	last              model.Delta
	err               error
}

func collect(t testing.TB, p model.Provider, r model.Request) (o outcome) {
	for delta, err := range p.Stream(t.Context(), r) {
		if delta.Retrying != "" {
			o = outcome{retries: append(o.retries, delta.Retrying), warnings: o.warnings}
		}
		if delta.Warning != "" {
			o.warnings = append(o.warnings, delta.Warning)
		}
		o.text, o.thought, o.last, o.err = o.text+delta.Text, o.thought+delta.Thought, delta, err
		if part := (model.Part{Text: delta.Text, Call: delta.Call, Reasoning: delta.Reasoning}); part != (model.Part{}) {
			o.parts = append(o.parts, part)
		}
	}
	return o
}

func (o outcome) String() string {
	summary := fmt.Sprintf("%s|%s|", o.thought, o.text)
	for _, call := range assistant(o.parts...).Calls() {
		summary += fmt.Sprintf("%s:%s%s ", call.ID, call.Name, call.Args)
	}
	if o.err != nil {
		return summary + o.err.Error()
	}
	return summary + string(o.last.Stop)
}

// sent makes a request that must succeed, and returns what the server got.
func (f *fixture) sent(t *testing.T, r model.Request) agenttest.Request {
	t.Helper()
	if o := collect(t, f, r); o.err != nil {
		t.Fatal(o.err)
	}
	requests := f.server.Requests()
	return requests[len(requests)-1]
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprintf("%s", got); !strings.Contains(text, want) {
			t.Errorf("%q is missing from %s", want, text)
		}
	}
}

func TestSettings(t *testing.T) {
	env := map[string]string{"OPENAI_API_KEY": "vendor\n", "LAB_KEY": "lab", "HF_TOKEN": "hub"}
	const lab = "http://127.0.0.1:1/v1"
	for _, c := range []struct {
		s           Settings
		key, err    string
		credentials bool
	}{
		{s: Settings{Provider: "openai"}, key: "vendor"},
		{s: Settings{Provider: "openai", APIKeyEnv: "LAB_KEY"}, key: "lab"},
		{s: Settings{Provider: "openai", APIKeyEnv: "UNSET"}, key: "vendor"},
		{s: Settings{Provider: "openai", APIKey: "none", APIKeyEnv: "LAB_KEY", BaseURL: lab}, key: "none"},
		{s: Settings{Provider: "ollama", Name: "qwen3"}},
		{s: Settings{Provider: "huggingface", Name: "m"}, key: "hub"},
		{s: Settings{Provider: "litellm", Name: "m", BaseURL: lab}},
		{s: Settings{Provider: "litellm", Name: "m"}, err: "needs a base_url"},
		{s: Settings{Provider: "azure", Name: "m", APIKey: "k", AzureResource: "elsewhere.test/"}, err: "azure_resource"},
		{s: Settings{Provider: "openai", Effort: "lots"}, err: "off, low, medium, high, max"},
		{s: Settings{Provider: "openai", APIKeyEnv: "UNSET", BaseURL: lab}, err: "set UNSET, or set api_key to none", credentials: true},
		{s: Settings{Provider: "anthropic"}, err: "ANTHROPIC_API_KEY", credentials: true},
		{s: Settings{Provider: "openai", APIKey: "a\nb"}, err: "line break", credentials: true},
		{s: Settings{Provider: "opneai"}, err: "ollama, vllm, lmstudio, mock"},
		{s: Settings{Provider: "ollama"}, err: "model.name"},
		{s: Settings{Provider: "openai", BaseURL: "localhost:8080"}, err: "base_url"},
		{s: Settings{Provider: "openai", DriverOptions: []byte("[]")}, err: "driver_options"},
	} {
		c.s.Getenv = func(name string) string { return env[name] }
		p, err := New(c.s)
		equal(t, errors.Is(err, model.ErrCredentials), c.credentials)
		if c.err != "" || err != nil {
			contains(t, err, orElse(c.err, "no error"))
		} else {
			equal(t, p.(*client).key, c.key)
		}
	}
}

func TestEndpoints(t *testing.T) {
	env := map[string]string{"DEEPSEEK_BASE_URL": "http://deep/v1", "AKVAN_BACKEND_URL": "http://akvan/", "OLLAMA_HOST": "0.0.0.0"}
	for want, s := range map[string]Settings{
		"https://api.anthropic.com/v1/messages":       {Provider: "anthropic"},
		"http://lab/v1/messages":                      {Provider: "anthropic", BaseURL: "http://lab/v1/"},
		"http://lab/v1/chat/completions?v=2":          {Provider: "openai", BaseURL: "http://lab/v1/?v=2"},
		"http://lab/v1/chat/completions":              {Provider: "openai", BaseURL: "http://lab/v1/chat/completions"},
		"http://lab/v1/responses":                     {Provider: "openai", BaseURL: "http://lab/v1/responses"},
		"https://api.openai.com/v1/responses":         {Provider: "openai"},
		"https://api.openai.com/v1/chat/completions":  {Provider: "openai", Name: "gpt-4o"},
		"https://api.perplexity.ai/v1/responses":      {Provider: "perplexity"},
		"https://api.perplexity.ai/chat/completions":  {Provider: "perplexity", Name: "sonar-pro"},
		"http://deep/v1/chat/completions":             {Provider: "deepseek"},
		"http://akvan/api/agent/v1/chat/completions/": {Provider: "akvan"},
		"http://127.0.0.1:11434/v1/chat/completions":  {Provider: "ollama", Name: "m"},

		"https://r.openai.azure.com/openai/v1/chat/completions": {Provider: "azure", Name: "gpt-4o", AzureResource: "r"},
		"https://r.openai.azure.com/openai/v1/responses":        {Provider: "azure", Name: "gpt-5", AzureResource: "r"},
		"https://r.openai.azure.com/openai/deployments/a%20b/chat/completions?api-version=7": {
			Provider: "azure", Name: "gpt-5", AzureResource: "r", AzureDeployment: "a b", AzureAPIVersion: "7",
		},
		"http://lab/openai/deployments/d/chat/completions?api-version=2024-10-21": {Provider: "azure", Name: "m", BaseURL: "http://lab/openai/deployments/d"},
	} {
		s.APIKey, s.Getenv = "none", func(name string) string { return env[name] }
		p, err := New(s)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, p.(*client).url.String(), want)
	}
	for host, want := range map[string]string{":9": "http://127.0.0.1:9/v1", "https://box/": "https://box/v1", "[::1]": "http://[::1]:11434/v1", "http://box:9/v1": "http://box:9/v1"} {
		equal(t, ollamaURL(host), want)
	}
}

func TestCatalogueFillsOnlyWhatSettingsLack(t *testing.T) {
	f := connect(t, Settings{Provider: "anthropic", Name: "claude-haiku-4-5"})
	contains(t, f.sent(t, request()).Raw, `"max_tokens":64000`)
	equal(t, f.Info().Window, 200000)

	f = connect(t, Settings{Provider: "anthropic", MaxTokens: 9000})
	contains(t, f.sent(t, request()).Raw, `"max_tokens":9000`)
	equal(t, f.Info().Window, 9000)
}
