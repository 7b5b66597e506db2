package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sven/cmd/internal/config"
	"sven/index/testkit"
)

// configuredApp has a user's configuration, and no key in its environment.
func configuredApp(t testing.TB, text string) (*App, *config.Loaded) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	testkit.WriteFile(t, filepath.Join(home, ".config/sven/config.yaml"), text, 0o600)
	a := &App{home: home}
	loaded, err := a.UserConfig()
	if err != nil {
		t.Fatal(err)
	}
	return a, loaded
}

func TestModelChoices(t *testing.T) {
	a, loaded := configuredApp(t, `
model: {provider: openai, name: own/model, base_url: "http://lab/v1", fallbacks: [second, groq/third]}
providers: {two: {name: vllm, models: {a: {}, b: {}}}, broken: {}}`)
	for _, name := range []string{"OPENAI_API_KEY", "OPENROUTER_API_KEY", "ANTHROPIC_API_KEY"} {
		t.Setenv(name, "k")
	}
	groups := map[string][]string{}
	choices := a.modelChoices(loaded)
	for _, choice := range choices {
		groups[choice.Group] = append(groups[choice.Group], choice.Name)
		if back, err := loaded.Choose(choice.Spec, os.Getenv); err != nil || back.Via != choice.Group || back.Name != choice.Name {
			t.Errorf("%v reads back as %s, %v", choice, back.Spec(), err)
		}
	}
	if got := fmt.Sprint(choices[0].Spec, len(groups), groups["openai"], groups["groq"], groups["two"]); got != "openai/own/model5 [own/model second] [third] [a b]" {
		t.Errorf("got %s", got)
	}
	if resold := groups["openrouter"]; len(resold) < 10 || len(resold) > choicesPerVendor+1 || !slices.Contains(groups["anthropic"], "claude-sonnet-4-6") {
		t.Errorf("got %v", groups)
	}
	t.Log(groups)
}

func BenchmarkModelChoices(b *testing.B) {
	a, loaded := configuredApp(b, `model: {provider: openai, name: own, base_url: "http://lab/v1"}`)
	b.Setenv("OPENAI_API_KEY", "k")
	for b.Loop() {
		a.modelChoices(loaded)
	}
}

func TestLocalOffer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"data": [{"id": "nomic-embed"}, {"id": "a; b"}, {"id": "qwen3:8b"}, {"id": "other"}]}`)
	}))
	defer server.Close()
	a, _ := configuredApp(t, "providers: {lmstudio: {base_url: "+server.URL+"/stopped}}")
	for host, want := range map[string]string{
		server.URL: "Ollama is running, and needs no key. To use it:\n\n  sven model ollama/qwen3:8b", server.URL + "/stopped": "",
	} {
		t.Setenv("OLLAMA_HOST", host)
		if got := a.LocalOffer(t.Context()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
