package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"sven/index/testkit"
)

const (
	user    = "home/.config/sven/config.yaml"
	project = "repo/sven.yaml"
)

type texts = map[string]string

// setUp writes files under a new folder, which holds a home and a repository, and starts in repo/sub.
func setUp(t testing.TB, files, env texts) Source {
	t.Helper()
	base := t.TempDir()
	write(t, filepath.Join(base, "repo/.git"), "")
	write(t, filepath.Join(base, "repo/sub/keep"), "")
	for name, text := range files {
		write(t, filepath.Join(base, name), text)
	}
	return Source{Dir: filepath.Join(base, "repo/sub"), Home: filepath.Join(base, "home"), Getenv: func(name string) (string, bool) {
		value, ok := env[name]
		return strings.ReplaceAll(value, "BASE", base), ok
	}}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	testkit.WriteFile(t, path, text, 0o600)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, source Source) *Loaded {
	t.Helper()
	l, err := Load(source)
	must(t, err)
	return l
}

func loadUser(t testing.TB, text string, env texts) *Loaded {
	t.Helper()
	return load(t, setUp(t, texts{user: text}, env))
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// settings is the configuration without the record of where it came from.
func settings(l *Loaded) string {
	return strings.ReplaceAll(string(treeOf(reflect.ValueOf(l.Config)).json()), l.source.Home, "~")
}

func TestDefaults(t *testing.T) {
	l := load(t, setUp(t, nil, nil))
	equal(t, fmt.Sprintln(l.Agent.DefaultMode, l.Agent.MaxToolRounds, l.Tools.TimeoutSecs, l.Tools.ApprovalMode, l.Model.Temperature), "agent 200 120 ask <nil>\n")
	equal(t, l.Tools.DenyPatterns, []string{`rm -rf /\*`, "dd if=*"})
	equal(t, filepath.Base(l.Root), "repo")
	equal(t, l.Trust, nil)
}

func TestLayersMergeInOrder(t *testing.T) {
	order := []string{
		user, "home/.config/sven/config.yml", "xdg/sven/config.yaml",
		"repo/.sven/config.yaml", "repo/.sven.yml", project, "repo/sub/sven.yaml", "repo/sub/flag.yaml",
	}
	files := texts{}
	for i, name := range order {
		files[name] = fmt.Sprintf("agent: {max_tool_rounds: %d}\n", i+1)
	}
	files[user] += "tools: {pass_env: [A, B], timeout_secs: 5}\nmodel: {base_url: u, driver_options: {a: {b: 1, c: [1]}}}"
	files["repo/sub/flag.yaml"] += "tools: {pass_env: [C]}\nmodel: {base_url: null, driver_options: {a: {c: [2]}}}"
	source := setUp(t, files, texts{"XDG_CONFIG_HOME": "BASE/xdg"})
	source.File = "flag.yaml"
	l := load(t, source)
	for i, name := range order {
		order[i] = filepath.Join(source.Home, "..", name)
	}
	equal(t, l.Files, order)
	equal(t, fmt.Sprint(l.Agent.MaxToolRounds, l.Tools.PassEnv, l.Tools.TimeoutSecs, l.Model.BaseURL), "8 [C] 5")
	equal(t, string(l.Model.DriverOptions.json()), `{"a": {"b": 1, "c": [2]}}`)
}

func TestAFileIsLoadedOnceAndStaysTheUsers(t *testing.T) {
	source := setUp(t, texts{user: "hooks: {turn_end: a}", "repo/sub/sven.yaml": "hooks: {after_tool: b}"}, texts{"XDG_CONFIG_HOME": "BASE/home/.config"})
	must(t, os.Symlink(filepath.Join(source.Home, ".config/sven"), filepath.Join(source.Dir, ".sven")))
	source.File = "sven.yaml"
	l := load(t, source)
	equal(t, []int{len(l.Files), len(l.Hooks.TurnEnd), len(l.Hooks.AfterTool)}, []int{2, 1, 1})
	equal(t, l.Trust, nil)
}

func TestReadAsMeant(t *testing.T) {
	const clean = "# é\nmodel:\n  name: \"4.10\"\n  cache_tools: false\ntools:\n  approval_mode: \"off\"\n  timeout_secs: 1000\n  pass_env: [\"007\"]\ndisplay: {review_notifications: \"off\"}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	variants := []string{
		"\uFEFF" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "é", "\xe9"),
		"---\n---\n" + clean + "...\n", "%YAML 1.2\n---\n" + clean + "---\n# nothing\n", strings.ReplaceAll(clean, `"`, ""),
		clean + "agent:\nhooks:\nproviders:\nmcp_servers:\n",
		"x-base: &base {name: other, cache_tools: false}\n" + strings.Replace(clean, "cache_tools: false", "<<: *base", 1),
	}
	for old, spellings := range map[string][]string{
		"false": {`"false"`, "off", "no", "No", "FALSE", "0"}, "1000": {`"1000"`, "1_000", "01000", "1000.0", "1000\t# tab", "1000\n  deny_patterns:\n  - rm -rf /\\*\n  - dd if=*\n  - # none"},
		`["007"]`: {"007", "\n  - 007\n  -", "!!str 007"}, "approval_mode": {"Approval-Mode"}, `mode: "off"`: {"mode: OFF", "mode:\toff"},
		`review_notifications: "off"`: {"memory_notifications: false"},
	} {
		for _, spelling := range spellings {
			variants = append(variants, strings.Replace(clean, old, spelling, 1))
		}
	}
	want := settings(loadUser(t, clean, nil))
	contains(t, want, `"name": "4.10", "cache_tools": false`, `"approval_mode": "off"`, `["007"]`)
	for i, text := range variants {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Logf("%q", text)
			l := loadUser(t, text, nil)
			equal(t, settings(l), want)
			equal(t, l.Warnings, nil)
		})
	}
}

func TestErrors(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range (texts{
		"agent:\n  max_tool_rounds: many":             `:2: agent.max_tool_rounds must be a whole number from 1 to 2000000000, not "many"`,
		"agent:\r\n# c\r\n\r\n  max_tool_rounds: 0":   ":4: agent.max_tool_rounds must be a whole number",
		"model: {max_tokens: 1.5}":                    "whole number",
		"model: {temperature: nan}":                   "model.temperature must be a number from 0 to 2",
		"model: {cache_tools: maybe}":                 "must be true or false",
		"tools: {approval_mode: no}":                  "must be one of deny, ask, off",
		"tools:\n  deny_patterns:\n  - a\n  - port:x": ":4: tools.deny_patterns has a bad pattern",
		"model:\n  api_key:SECRET":                    `:1: model must hold "key: value" lines`,
		"model:\n  api_key: [SECRET]":                 ":2: model.api_key must be a single value",
		"model:\n  api_key: \"SECRET":                 ":2: not valid YAML",
		"model:\n  api_key: *SECRET":                  ":2: * refers to an anchor",
		"model:\n  api_key: !SECRET x":                ":2: YAML tags",
		"model:\n  api_key: SECRET\xe9":               ":2: holds bytes that are not UTF-8",
		"model:\n  api_key_env: sk-SECRET":            "must be the name of a variable",
		"model:\n  max_tokens: 5\n    key:SECRET":     ":2: model.max_tokens must be",
		"model:\n\tapi_key: SECRET":                   "indent with spaces",
		"model:\n  name: a\n\tapi_key: SECRET":        "indent with spaces",
		"model:\n  name: a\n  \tapi_key: SECRET":      "indent with spaces",
		"model:\n  api_key: SECRET\n  api_key: b":     ":3: api_key is already set on line 2",
		"model: {}\nModel: {}":                        ":2: model is already set on line 1",
		"model: {}\n---\n---\nagent: {}":              ":4: a second YAML document",
		"OPENAI_API_KEY=SECRET":                       ":1: the file must hold",
		"model:\n  name: a\tb":                        ":2: a tab is not allowed",
		"model:\n  name: \"a\tb\"\n  api_key: b":      ":2: a tab is not allowed",
		"model:\n\u00a0\u00a0name: a":                 ":2: holds a no-break space",
		"tools: {deny_patterns: “curl *”}":            "curly quotes",
		"m\x00o\x00":                                  "save it as UTF-8",
		"a: &a [*a]":                                  "anchor that is not defined",
		"hooks:\n  turn_end:\n  - echo a: b":          ":3: hooks.turn_end has an item with no command",
		"mcp_servers:\n- command: a":                  ":2: mcp_servers has a server with no name",
		"mcp_servers:\n- name: a\n- name: a":          ":3: mcp_servers.a is already set on line 2",
		"mcp_servers:\n  a: {args: x}":                ":2: mcp_servers.a needs either a command or a url",
		"mcp_servers: {a: {env: {K=SECRET}}}":         `must be written "NAME: value"`,
		bomb:                                          "aliases expand",
		strings.Repeat("[", 5000):                     "nested more than",
		strings.Repeat("- ", 5000):                    "nested more than",
		strings.Repeat("- a\n", 20000):                "holds more than",
		strings.Repeat("#", maxFileBytes+1):           "larger than 256 KiB",
	}) {
		_, err := Load(setUp(t, texts{user: text}, nil))
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, user) || strings.Contains(message, "SECRET") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestWhatIsNotAFile(t *testing.T) {
	source := setUp(t, nil, nil)
	must(t, syscall.Mkfifo(filepath.Join(source.Dir, "fifo"), 0o600))
	for file, want := range (texts{"fifo": "folder, pipe or device", ".": "folder, pipe or device", "absent": "give --config"}) {
		source.File = file
		_, err := Load(source)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestWarnings(t *testing.T) {
	l := loadUser(t, "moedl: {}\ntools:\n  deny_paterns: a\n  zebra: 1\nmax_tool_rounds: 3\nmodel: {api_key=SECRET, max_tokens: 5, max_output_tokens: 6}\nswarm: {}", nil)
	contains(t, strings.Join(l.Warnings, "\n"), ":1: unknown key moedl is ignored; did you mean model?",
		":3: unknown key tools.deny_paterns is ignored; did you mean deny_patterns?", ":4: unknown key tools.zebra is ignored\n",
		"did you mean agent.max_tool_rounds?", "model.api_key=... is ignored", ":6: model.max_tokens is less than", ":7: swarm is ignored here; it belongs in node.yaml")
}

func TestExpansion(t *testing.T) {
	l := loadUser(t, `
tools: {timeout_secs: ${N}, pass_env: [$A, ${A}x, "${GONE:-f}", ${EMPTY:-$A/${A}}, $gone, "${GONE}", $TRICK, $5, "${", a$, b:c]}
hooks: {turn_end: "echo $A ${GONE}"}
`, texts{"A": "a", "N": "7", "EMPTY": "", "TRICK": "$A\nb: c", "SVEN_APPROVAL_MODE": "Deny"})
	equal(t, l.Tools.PassEnv, []string{"a", "ax", "f", "a/a", "$gone", "", "$A\nb: c", "$5", "${", "a$", "b:c"})
	equal(t, l.Tools.TimeoutSecs, 7)
	equal(t, l.Tools.ApprovalMode, "deny")
	equal(t, l.Hooks.TurnEnd, []Hook{{Command: "echo $A ${GONE}", TimeoutSecs: 60}})
	equal(t, len(l.Warnings), 1)
	contains(t, l.Warnings[0], ":2: tools.pass_env uses ${GONE}, which is not set")

	_, err := Load(setUp(t, nil, texts{"SVEN_APPROVAL_MODE": "never"}))
	contains(t, fmt.Sprint(err), "SVEN_APPROVAL_MODE must be one of")
}

func TestBothFormsOfServers(t *testing.T) {
	want := []MCPServer{
		{Name: "files", Type: "stdio", Command: "my-mcp", Args: []string{"--port", "80", "~"}, Env: texts{"A": "1"}, Enabled: true, TimeoutSecs: 30},
		{Name: "tickets", Type: "http", URL: "https://x.example", OAuth: &OAuth{Scopes: []string{"read"}, CallbackPort: 5598}, Enabled: true, TimeoutSecs: 30},
	}
	list := "mcp_servers:\n- {name: tickets, url: 'https://x.example', oauth: {scopes: read}}\n- {name: files, command: my-mcp, args: [--port, 80, ~], env: {A: 1}}"
	equal(t, loadUser(t, list, nil).MCPServers, want)
	equal(t, loadUser(t, `mcp_servers:
  tickets: {transport: {type: http, url: "https://x.example"}, oauth: {scopes: [read]}}
  files: {transport: {type: stdio, command: my-mcp, args: [--port, 80, "~"]}, env: {A: 1}}`, nil).MCPServers, want)

	want = slices.Clone(want)
	want[0].Enabled, want[0].Type = false, ""
	equal(t, load(t, setUp(t, texts{user: list, "home/.config/sven/config.yml": "mcp_servers: {files: {enabled: no}}"}, nil)).MCPServers, want)
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {b: [1, .5, !!str 2, ${V:-c}]}\nd:\n  <<: *x\n  ? e\n  : |\n    f\n  g:\n  - 'h'\n  -\n---\n")
	f.Add("- &a\n- \"b\\n\": >-\n   c\n# d\n")
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := parse("file", []byte(text))
		if err != nil {
			contains(t, err.Error(), "file:")
		} else if !jsontext.Value(tree.json()).IsValid() {
			t.Errorf("not JSON: %s", tree.json())
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	source := setUp(b, texts{user: "model:\n  provider: vllm\n  name: coder\n  base_url: http://127.0.0.1:8000/v1\n  api_key_env: KEY\n  max_tokens: 100000\nmemory:\n  nudge_interval: 0\n"}, nil)
	for b.Loop() {
		load(b, source)
	}
}
