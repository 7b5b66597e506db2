package config

import (
	"os"
	"strings"
	"testing"

	"sven/index/testkit"
)

func TestAdoptingKeepsAFilesLayout(t *testing.T) {
	for before, want := range map[string]string{
		"":                                       "web:\n  searxng:\n    port: 9\n",
		"# only a comment":                       "# only a comment\nweb:\n  searxng:\n    port: 9\n",
		"\ufeffWeb:\r\n   backend: ddgs # x\r\n": "\ufeffWeb:\r\n   backend: ddgs # x\r\n   searxng:\r\n     port: 9\r\n",
		"web:\n  searxng:\nagent: {}\n":          "web:\n  searxng:\n    port: 9\nagent: {}\n",
		"{web: {backend: ddgs}}":                 "{web: {backend: ddgs, searxng: {port: 9}}}",
		"x-a: &a {backend: ddgs}\nweb: *a\n":     "x-a: &a {backend: ddgs}\nweb: *a\n", // refused
	} {
		source := Source{Dir: t.TempDir(), Home: t.TempDir(), Getenv: func(string) (string, bool) { return "", false }}
		file := source.fileToChange()
		testkit.WriteFile(t, file, before, 0o600)
		err := Adopter{Source: source}.Set(t.Context(), "web.searxng.port", "9")
		if got, _ := os.ReadFile(file); string(got) != want || (err != nil) != (before == want) {
			t.Errorf("%q became %q, %v; want %q", before, got, err, want)
		}
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("export A='x # y'\r\nB = z # c\n#C=1\nD=\"")
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range parseDotenv(text) {
			if name == "" || strings.ContainsAny(name+value, "\r\n") {
				t.Errorf("%q=%q", name, value)
			}
		}
	})
}
