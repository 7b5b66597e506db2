package files

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"sven/index/testkit"
	"sven/tools"
	"sven/tools/permission"
)

const secret = "sk-live-0123456789abcdefghij"

type args = map[string]any

// bench is a workspace with the file tools, and stands in for the gate.
type bench struct {
	testing.TB
	*tools.Workspace
	tools map[string]tools.Tool
}

func newBench(t testing.TB) *bench {
	dir := permission.Resolve(t.TempDir())
	places := permission.NewPlaces(t.TempDir(), []string{dir}, nil, nil)
	ws := &tools.Workspace{Dir: dir, Places: places, Secrets: permission.NewSecrets(places, nil, []string{secret}), OutputLimit: 20000}
	b := &bench{t, ws, map[string]tools.Tool{}}
	for _, tool := range Tools(ws) {
		b.tools[tool.Spec().Name] = tool
	}
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) put(name, content string) {
	b.Helper()
	testkit.WriteFile(b, b.Abs(name), content, 0o644)
}

func (b *bench) holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.Abs(name)); err != nil || string(got) != want {
		b.Errorf("%s holds %.200q, %v; want %.200q", name, got, err, want)
	}
}

func (b *bench) prepare(tool string, a args) (*tools.Action, error) {
	raw, err := json.Marshal(a)
	b.must(err)
	return b.tools[tool].Prepare(b.Context(), raw)
}

func (b *bench) try(tool string, a args) (tools.Result, error) {
	action, err := b.prepare(tool, a)
	if err != nil {
		return tools.Result{}, err
	}
	result, err := action.Run(b.Context(), tools.Permit{})
	b.Saw(result.Seen...)
	return result, err
}

func (b *bench) call(tool string, a args) string {
	b.Helper()
	result, err := b.try(tool, a)
	b.must(err)
	return result.Text
}

func (b *bench) fails(tool string, a args, want string) {
	b.Helper()
	if result, err := b.try(tool, a); err == nil || !strings.Contains(err.Error(), want) {
		b.Errorf("%s: got %q, %v; want an error with %q", tool, result.Text, err, want)
	}
}

func (b *bench) has(text, want string) {
	b.Helper()
	if !strings.Contains(text, want) {
		b.Errorf("%.300q lacks %q", text, want)
	}
}

func replacing(before, after string) args {
	return args{"path": "f", "old_text": before, "new_text": after}
}
func writing(content string) args   { return args{"path": "f", "content": content} }
func appending(content string) args { return args{"path": "f", "content": content, "append": true} }
func at(path string) args           { return args{"path": path} }
