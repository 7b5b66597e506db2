package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// costing is a call to a tool, at a price that the vendor reports.
func costing(dollars float64) at.Reply {
	const call = `{"index":0,"function":{"name":"list_dir","arguments":"{\"path\":\".\"}"}}`
	const usage = `{"prompt_tokens":1000,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":800},"cost":%g}`
	return at.Reply{Raw: fmt.Sprintf(`data: {"choices":[{"delta":{"tool_calls":[`+call+`]},"finish_reason":"tool_calls"}],"usage":`+usage+"}\n\ndata: [DONE]\n\n", dollars)}
}

func TestTheLedger(t *testing.T) {
	w, s := start(t, at.Setup{})
	at.Contains(t, s.Prompt("go", costing(0.25), costing(1)).Wire(), `"cost":{"amount":1.25,"currency":"USD"}`)
	s.AwaitText("Scripted title")
	at.Contains(t, s.Prompt("/usage").Text(), "Last turn: 2100 tokens in (1600 from the cache), 30 out, $1.25", "This conversation: 2200 tokens")
	s.Must("session/delete", `{"sessionId":%q}`, s.ID)

	at.Contains(t, w.Run("", "usage").Stdout, "DAY", "openai/scripted", w.Dir, "$1.25")
	var report struct {
		Total struct{ Requests int }
		By    map[string][]struct{ Name string }
	}
	if err := json.Unmarshal([]byte(w.Run("", "usage", "--json", "--by", "purpose").Stdout), &report); err != nil {
		t.Fatal(err)
	}
	equal(t, fmt.Sprint(report), "{{4} map[purpose:[{title} {turn}]]}")
	equal(t, w.Run("", "usage", "--by", "colour").Code, 2)
}

func TestBudgets(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		budget string
		reply  at.Reply
		// requests counts those of a first run, and then those of both.
		requests [2]int
		says     string
	}{
		"per run":        {"per_run: 1", costing(0.4), [2]int{3, 6}, "$1.20 is spent"},
		"per day":        {"per_day: $1", costing(0.4), [2]int{3, 3}, "budget.per_day"},
		"in tokens":      {"per_run_tokens: 2000", costing(0.4), [2]int{2, 4}, "2020 tokens"},
		"no known price": {"per_run: 0.001", at.Shell("true"), [2]int{2, 4}, "200 tokens of a model with no known price"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := at.NewWorld(t, at.Setup{Config: "budget: {" + test.budget + "}"})
			w.Model.Script(func(at.Request) at.Reply { return test.reply })
			output := w.Run("", "go")
			equal(t, output.Code, 4)
			at.Contains(t, output.Stderr, test.says)
			first := len(w.Model.Requests())
			equal(t, w.Editor("").NewSession().Prompt("go").Stop(), "max_turn_requests")
			equal(t, [2]int{first, len(w.Model.Requests())}, test.requests)
		})
	}
}

// withSecondModel adds the alias "other", in Anthropic's dialect.
func withSecondModel(t *testing.T, extra string) (*at.World, *at.Model) {
	t.Parallel()
	other := at.StartModel()
	t.Cleanup(func() {
		other.Close()
		equal(t, fmt.Sprint(other.Rejected()), "[]")
	})
	w := at.NewWorld(t, at.Setup{Config: fmt.Sprintf("providers: {other: {name: anthropic, base_url: %q, api_key: k, models: {second: {}}}}", other.URL())})
	w.Write("../extra.yaml", extra)
	return w, other
}

func TestChangingModelInMidConversation(t *testing.T) {
	w, other := withSecondModel(t, "")
	s := w.Editor("").NewSession()
	thinking := at.Shell("true")
	thinking.Thought = "foreign thought"
	s.Prompt("one", thinking)
	at.Contains(t, s.Prompt("/model").Text(), "The model is `openai/scripted`", "other/second")
	at.Contains(t, s.Set("model", `"other/second"`).Line, `"currentValue":"other/second"`)
	s.Set("effort", `"high"`)
	s.Prompt("two")
	equal(t, len(other.Requests()[0].Results()), 1)
	at.Lacks(t, string(other.Requests()[0].Raw), "foreign thought")

	s, loaded := w.Editor("").Load(s.ID)
	at.Contains(t, loaded.Line, `"currentValue":"other/second"`, `"currentValue":"high"`)
	s.Prompt("three")
	equal(t, len(other.Requests()), 2)

	at.Contains(t, s.Prompt("/provider groq").Stop(), "GROQ_API_KEY")
	at.Contains(t, s.Prompt("/provider nonesuch").Stop(), "no provider")
	at.Contains(t, s.Prompt("/effort extreme").Stop(), "low, medium, high")
	equal(t, s.Call("session/set_config_option", `{"sessionId":%q,"configId":"model","value":"nonesuch"}`, s.ID).Code(), -32602)
	at.Contains(t, s.Prompt("/model openai/third").Wire(), `"currentValue":"openai/third"`)
	s.Prompt("four")
	equal(t, w.Last().Model, "third")
}

func TestFallbacks(t *testing.T) {
	w, other := withSecondModel(t, "model: {fallbacks: [groq/keyless, other/second]}")
	s := w.Editor("", "-c", w.Path("../extra.yaml")).NewSession()
	other.Play(at.Shell("true"), at.Say("From the fallback."))
	turn := s.Prompt("go", at.Reply{Status: 429, Header: files{"Retry-After": "18000"}, Text: list{"quota reached"}})
	at.Contains(t, turn.Text(), "groq/keyless cannot be used", "Going on with other/second", "quota reached", "in 5h0m0s", "From the fallback.")
	equal(t, len(w.Model.Requests()), 1)
	equal(t, s.Prompt("the next turn tries the first again").Text(), "ok")
	equal(t, len(w.Model.Requests()), 2)
}

func TestARetryShowsNoTextTwice(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		t.Parallel()
		w := at.NewWorld(t, setup)
		s := w.Editor(`{"session":{"notices":{}}}`).NewSession()
		cut := at.Reply{Text: list{"The ans", "wer is"}, Cut: true}
		equal(t, s.Prompt("same", cut, at.Say("The answer", " is 42.")).Text(), "The answer is 42.")
		equal(t, s.Prompt("different", cut, at.Say("The ", "result is 7.")).Text(), "The answer is\n\nThe result is 7.")
		s.Prompt("next")
		equal(t, strings.Count(string(w.Last().Raw), "The answer is"), 1)
	})
}

func TestAStalledStream(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"c.yaml": "model: {idle_timeout_secs: 1}"}})
	w.Model.Script(func(at.Request) at.Reply { return at.Reply{Text: list{"one chunk"}, Stall: true} })
	output := w.Run("", "-c", "c.yaml", "go")
	equal(t, output.Code, 1)
	equal(t, strings.Count(output.Stderr, "sent nothing for 1s. Trying again"), 1)
	if strings.Count(output.Stdout, "one chunk") > 1 { // on a busy machine, not even that may come in time
		t.Errorf("text came twice: %s", output.Stdout)
	}
}

func TestTerminalLogin(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	methods := func(capabilities string) string {
		return w.Launch().Must("initialize", `{"protocolVersion":1,"clientCapabilities":%s}`, capabilities).Line
	}
	at.Lacks(t, methods(`{}`), "--login")
	at.Contains(t, methods(`{"auth":{"terminal":true}}`), `"type":"terminal"`, `"args":["--login"]`)
	at.Contains(t, methods(`{"_meta":{"terminal-auth":true}}`), `"command":`+at.JSON(at.Binary))
}

func TestLoginRunsTheWizard(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	for _, args := range []list{{"--login"}, {"acp", "--login"}, {"acp", "serve", "--login"}} {
		output := w.Run("", args...)
		equal(t, output.Code, 130)
		at.Contains(t, output.Stdout, "Nothing was changed")
	}
}

func TestARunningOllamaIsOffered(t *testing.T) {
	t.Parallel()
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"qwen3"}],"models":[{"name":"qwen3"}]}`)
	}))
	defer ollama.Close()
	w := at.NewWorld(t, at.Setup{Env: list{"OLLAMA_HOST=" + ollama.URL}, Files: files{"~/.config/sven/config.yaml": ""}})
	at.Contains(t, w.Run("").Stdout, "sven model ollama/qwen3")
	at.Contains(t, w.Run("", "hi").Stderr, "sven model ollama/qwen3")
	at.Contains(t, w.Editor("").NewSession().Prompt("hi").Text(), "sven model ollama/qwen3")
}

func TestAConversationNeverFollowsARenamedAlias(t *testing.T) {
	w, _ := withSecondModel(t, "")
	s := w.Editor("").NewSession()
	s.Prompt("/model OTHER/second")
	s.Prompt("private words")
	w.Configure("")
	s, _ = w.Editor("").Load(s.ID)
	at.Contains(t, s.Prompt("more").Stop(), "other/second cannot be used")
	equal(t, len(w.Model.Requests()), 0)
}

func TestTheVendorsKeyGoesToNoServerWithItsOwn(t *testing.T) {
	t.Parallel()
	for _, own := range []files{
		{"key": ", api_key: '${UNSET}'"},
		{"stored": "keys: [{provider: lab, base_url: 'http://127.0.0.1:1/v1', api_key: for-the-old-address}]"},
	} {
		w := at.NewWorld(t, at.Setup{Env: list{"OPENAI_API_KEY=sk-the-vendors-own"}, Files: files{"~/.config/sven/secrets.yaml": own["stored"]}})
		w.Configure(fmt.Sprintf("providers: {lab: {name: openai, base_url: %q%s}}", w.Model.URL()+"/v1", own["key"]))
		at.Contains(t, w.Run("", "--model", "lab/x", "hi").Stderr, "needs a valid key")
		equal(t, len(w.Model.Requests()), 0)
	}
}

func TestAFallbackThatIsTooSmallIsPassedOver(t *testing.T) {
	w, other := withSecondModel(t, "providers: {other: {models: {small: {max_tokens: 8000}}}}\nmodel: {fallbacks: [other/small, other/second]}")
	s := w.Editor("", "-c", w.Path("../extra.yaml")).NewSession()
	equal(t, s.Prompt(words(10_000), at.Reply{Status: 402}).Stop(), "end_turn")
	equal(t, other.Requests()[0].Model, "second")
}
