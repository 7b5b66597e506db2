package shell

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"sven/index/testkit"
	"sven/tools"
	"sven/tools/chans"
	"sven/tools/permission"
	"sven/tools/sandbox"
)

const secret = "sk-test-8f3a9c1d7e5b2046aa91"

type args = map[string]any

func TestMain(m *testing.M) {
	sandbox.Helper()
	os.Exit(m.Run())
}

// rig is a conversation with a home and a workspace of its own, and a gate that allows everything.
type rig struct {
	testing.TB
	*Shell
	base, home, dir string
	sandboxed       bool
}

func newRig(t testing.TB) *rig { return rigIn(t, permission.Resolve(t.TempDir()), false) }

func rigIn(t testing.TB, base string, sandboxed bool) *rig {
	r := &rig{TB: t, base: base, home: base + "/home", dir: base + "/home/project", sandboxed: sandboxed}
	r.write(r.home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	r.write(r.dir+"/README", "hello\n")
	r.open(r.dir)
	return r
}

func (r *rig) open(dir string) {
	places := permission.NewPlaces(r.home, []string{dir}, nil, nil)
	r.Shell = New(&tools.Workspace{
		Dir: dir, Places: places, OutputLimit: 4000, Secrets: permission.NewSecrets(places, nil, []string{secret}),
		Environ: []string{"HOME=" + r.home, "PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "EDITOR=vi"},
	}, Settings{Timeout: 5 * time.Minute, CacheDir: r.home + "/.cache/sven"})
	r.Cleanup(r.Close)
}

func (r *rig) write(path, text string) {
	r.Helper()
	testkit.WriteFile(r, path, text, 0o644)
}

func (r *rig) prepare(name string, a args) (*tools.Action, error) {
	raw, _ := json.Marshal(a)
	for _, tool := range append(r.ProcessTools(), r.Tool()) {
		if tool.Spec().Name == name {
			return tool.Prepare(context.Background(), raw)
		}
	}
	panic("no tool " + name)
}

func (r *rig) callWith(ctx context.Context, permit tools.Permit, name string, a args) tools.Result {
	r.Helper()
	action, err := r.prepare(name, a)
	if err != nil {
		r.Fatal(err)
	}
	if c := action.Command; c != nil {
		permit.Sandboxed, permit.Access = r.sandboxed && !c.Unsandboxed, c.Access
	}
	result, err := action.Run(ctx, permit)
	if err != nil {
		r.Fatal(err)
	}
	return result
}

func (r *rig) call(name string, a args) tools.Result {
	r.Helper()
	return r.callWith(context.Background(), tools.Permit{}, name, a)
}

// ok runs a command that must succeed.
func (r *rig) ok(command string, access ...string) string {
	r.Helper()
	result := r.call("shell", args{"command": command, "access": access})
	if result.Exit == nil || result.Exit.Code != 0 {
		r.Fatalf("%s:\n%s", command, result.Text)
	}
	return result.Text
}

func (r *rig) fails(command string, access ...string) string {
	r.Helper()
	result := r.call("shell", args{"command": command, "access": access})
	if result.Exit.Code == 0 {
		r.Fatalf("%s succeeded:\n%s", command, result.Text)
	}
	return result.Text
}

func (r *rig) want(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func (r *rig) handle(text string) string {
	r.Helper()
	handle := regexp.MustCompile(`\bp\d+-\d+`).FindString(text)
	if handle == "" {
		r.Fatalf("no handle in:\n%s", text)
	}
	return handle
}

// awaitOutput returns all of a command's output once it holds part.
func (r *rig) awaitOutput(handle, part string) (text string) {
	r.Helper()
	testkit.Eventually(r, part, func() bool {
		text = r.call("buf_read", args{"handle": handle, "start_line": 1, "end_line": 1000}).Text
		return strings.Contains(text, part)
	})
	return text
}

// witness makes a FIFO named "alive" in the workspace. The channel closes once
// processes have opened it, and all of them have ended.
func (r *rig) witness() <-chan struct{} {
	r.ok("mkfifo alive")
	gone := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(r.dir + "/alive")
		close(gone)
	}()
	return gone
}

func (r *rig) awaitClosed(c <-chan struct{}) {
	r.Helper()
	testkit.Eventually(r, "all processes end", func() bool { return chans.Closed(c) })
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
