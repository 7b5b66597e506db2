package config

import (
	"fmt"
	"strings"
	"testing"

	"sven/agent/provider"
)

func TestChoose(t *testing.T) {
	const configured = `
model: {provider: openai, name: big, api_key: k, base_url: u, max_tokens: 9}
providers:
  lab: {name: vllm, base_url: lab, api_key: l, max_tokens: 5, models: {coder: {max_tokens: 7}}}
  broken: {base_url: x}
`
	anthropic, _ := provider.Lookup("anthropic")
	for _, c := range []struct {
		config, spec string
		env          texts
		want         string // provider, name, key, URL and limit; or part of the error
	}{
		{"", "", nil, "openrouter|openrouter/auto|||0"},
		{"", "", texts{"OPENAI_API_KEY": "o", "ANTHROPIC_API_KEY": "a"}, "anthropic|" + anthropic.DefaultModel + "|||0"},
		{"model: {name: n}", "", texts{"OPENAI_API_KEY": "o"}, "openai|n|||0"},
		{"model: {name: n, api_key: k}", "", texts{"OPENAI_API_KEY": "o"}, "openrouter|n|k||0"},
		{configured, "", nil, "openai|big|k|u|9"},
		{configured, "OpenAI", nil, "openai|big|k|u|9"},
		{configured, "", texts{"SVEN_MODEL": "some/other"}, "openai|some/other|k|u|9"},
		{configured, "anthropic", texts{"SVEN_MODEL": "other"}, "anthropic|" + anthropic.DefaultModel + "|||0"},
		{configured, "openrouter/vendor/model", nil, "openrouter|vendor/model|||0"},
		{configured, "lab", nil, "vllm|coder|l|lab|7"},
		{configured, "lab/unlisted", nil, "vllm|unlisted|l|lab|5"},
		{"providers: {lab: {name: vllm, api_key: l, base_url: lab}}\nmodel: {provider: lab, name: n, api_key_env: E}", "", nil, "vllm|n||lab|0"},
		{"providers: {lab: {name: openai, base_url: lab}}\nmodel: {provider: xai, name: n}", "lab", nil, "openai|n||lab|0"},
		{"providers: {a/b: {name: vllm}}", "a/b/c/d", nil, "vllm|c/d|||0"},
		{"model: {provider: vllm, name: n}", "ollama", nil, "ollama|n|||0"},
		{configured, "openrouter/auto", nil, "openrouter|openrouter/auto|||0"},

		{"model: {provider: openai, api_key: k}", "claude-sonnet-4-6", nil, "anthropic|claude-sonnet-4-6|||0"},
		{"model: {provider: openai, api_key: k}", "home-made", nil, "openai|home-made|k||0"},
		{configured, "claude-sonnet-4-6", texts{"ANTHROPIC_API_KEY": "a"}, "openai|claude-sonnet-4-6|k|u|9"},
		{"model: {provider: ollama}", "gpt-oss-120b", texts{"CEREBRAS_API_KEY": "c"}, "ollama|gpt-oss-120b|||0"},
		{"model: {provider: azure, azure_resource: r}", "gpt-5.2", texts{"OPENAI_API_KEY": "o"}, "azure|gpt-5.2|||0"},
		{"model: {provider: openai-codex}", "gpt-5.2", nil, "openai-codex|gpt-5.2|||0"},

		{"", "antropic/x", nil, `there is no provider "antropic"; did you mean anthropic? If openrouter has a model of that name, write openrouter/antropic/x`},
		{configured, "", texts{"SVEN_MODEL": "Opnai/x"}, "did you mean openai?"},
		{"", "antropic", nil, "did you mean anthropic?"},
		{"model: {provider: ollama}", "mixtral", nil, "ollama|mixtral|||0"},
		{"", "openrouter/antropic/x", nil, "openrouter|antropic/x|||0"},
		{"", "meta-llama/unlisted", nil, "openrouter|meta-llama/unlisted|||0"},
		{"", "~anthropic/unlisted", nil, "openrouter|~anthropic/unlisted|||0"},
		{"providers: {mistrala: {name: vllm}}", "mistralai/unlisted", nil, "openrouter|mistralai/unlisted|||0"},
		{"model: {provider: vllm, name: olama/x}", "olama/x", nil, "vllm|olama/x|||0"},

		{"model: {name: n}", "", texts{"TOGETHER_API_KEY": "t", "CEREBRAS_API_KEY": " ", "AI_GATEWAY_API_KEY": "v"}, "vercel|n|||0"},
		{"model: {name: n}", "", texts{"TOGETHER_API_KEY": "t"}, "together|n|||0"},
		{"model: {name: n}", "", texts{"AWS_ACCESS_KEY_ID": "a", "CLOUDFLARE_API_TOKEN": "c", "HF_TOKEN": "h", "AZURE_OPENAI_API_KEY": "z"}, "openrouter|n|||0"},
		{"", "", texts{"AKVAN_PROVIDER": "DeepSeek", "AKVAN_MODEL": "m", "OPENAI_API_KEY": "o"}, "deepseek|m|||0"},
		{"", "", texts{"AKVAN_MODEL": "openai/gpt-4o"}, "openrouter|openai/gpt-4o|||0"},
		{"", "", texts{"AKVAN_MODEL": "openai/gpt-4o", "ANTHROPIC_API_KEY": "a"}, "anthropic|" + anthropic.DefaultModel + "|||0"},
		{configured, "", texts{"AKVAN_PROVIDER": "deepseek", "AKVAN_MODEL": "m"}, "deepseek|m|||0"},
		{configured, "openai", texts{"AKVAN_PROVIDER": "deepseek", "AKVAN_MODEL": "m"}, "openai|big|k|u|9"},
		{configured, "", texts{"AKVAN_PROVIDER": "deepseek", "SVEN_MODEL": "own"}, "openai|own|k|u|9"},
		{configured, "", texts{"AKVAN_MODEL": "m"}, "openai|big|k|u|9"},
		{configured, "", texts{"AKVAN_PROVIDER": "nope"}, `AKVAN_PROVIDER "nope" is unknown`},
		{"model: {provider: openrouter, name: n, api_key: k}", "", texts{"AKVAN_MODEL": "openai/gpt-4o"}, "openrouter|openai/gpt-4o|k||0"},
		{"", "", texts{"AKVAN_PROVIDER": "nope"}, `AKVAN_PROVIDER "nope" is unknown`},
		{configured, "broken", nil, ":5: providers.broken needs a name"},
		{"\nmodel: {provider: opnai}", "", nil, `:2: model.provider "opnai" is unknown; use one of`},
	} {
		s, err := loadUser(t, c.config, nil).Choose(c.spec, func(name string) string { return c.env[name] })
		got := fmt.Sprintf("%s|%s|%s|%s|%d", s.Provider, s.Name, s.APIKey, s.BaseURL, s.MaxTokens)
		if got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q with %v: got %s, %v; want %s", c.spec, c.env, got, err, c.want)
		}
	}
}

func TestChooseTuning(t *testing.T) {
	l := loadUser(t, `
model: {provider: lab, name: m, temperature: 0, effort: Off, cache_tools: no, mock_responses_file: /a}
providers:
  lab:
    name: openai
    temperature: 1
    driver_options: {replaced: true}
    models: {m: {driver_options: {a: .5, b: "1", c: 007, d: [True, off, ~], e: $N}}}
`, texts{"N": "3"})
	s, err := l.Choose("", func(name string) string { return texts{"SVEN_MOCK_RESPONSES": "/b"}[name] })
	must(t, err)
	equal(t, fmt.Sprint(s.Effort, s.IdleTimeout), "off5m0s")
	equal(t, *s.Temperature, 0)
	equal(t, s.Cache, provider.Cache{SystemPrompt: true, Conversation: true})
	equal(t, string(s.DriverOptions), `{"a": 0.5, "b": "1", "c": "007", "d": [true, "off", null], "e": 3}`)
	equal(t, s.MockResponsesFile, "/b")
}
