package agenttest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"sven/index/testkit"
)

// Key is the API key that a World gives sven.
const Key = "sk-scripted-4f9a1c7e20b3"

// patience guards against hanging. No test depends on how long anything takes.
const patience = time.Minute

// T is the part of testing.TB that this package uses, so that benchmarks can use it too.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Setup describes a World. Its zero value is an empty project with the chat dialect and no sandbox.
type Setup struct {
	// Files are written to the project. A name may start with "~/" or "../".
	Files map[string]string
	// Config is added to the user's configuration, after the model.
	Config string
	Env    []string
	// Anthropic picks that dialect.
	Anthropic bool
	// Sandbox leaves the system's sandbox in reach. Without it, bubblewrap is made to fail.
	Sandbox bool
	// Unchecked skips the check of each message against the protocol's schema.
	Unchecked bool
}

// World is a home folder, a project and a scripted model, all temporary.
type World struct {
	Setup
	t         T
	Model     *Model
	Home, Dir string
	// namespace is the network namespace that its commands run in, if any.
	namespace string
}

// NewWorld makes a World. The test fails if sven sends the model anything that a vendor would refuse.
func NewWorld(t T, setup Setup) *World {
	t.Helper()
	root := t.TempDir()
	if setup.Sandbox {
		root = outsideTemp(t)
	}
	root, err := filepath.EvalSymlinks(root)
	w := &World{Setup: setup, t: t, Model: StartModel(), Home: filepath.Join(root, "home"), Dir: filepath.Join(root, "project")}
	w.must(errors.Join(err, os.Mkdir(w.Dir, 0o755)))
	t.Cleanup(func() {
		w.Model.Close()
		for _, reason := range w.Model.Rejected() {
			t.Errorf("the model refused a request: %s", reason)
		}
	})
	w.Configure(setup.Config)
	w.Model.locked(func() { w.Model.hearsReviews = strings.Contains(setup.Config, "nudge_interval") })
	absent := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(absent.Close)
	w.Env = slices.Concat([]string{
		"HOME=" + w.Home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "SCRIPTED_KEY=" + Key,
		// Nothing may look for a server that the test did not start.
		"OLLAMA_HOST=" + absent.URL, "LMSTUDIO_BASE_URL=" + absent.URL, "AWS_EC2_METADATA_DISABLED=true",
	}, raceEnv, setup.Env)
	if !setup.Sandbox {
		w.Write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2\nexit 1\n")
		w.Env = append(w.Env, "SVEN_BWRAP="+w.Path("../bin/bwrap"))
	}
	for name, content := range setup.Files {
		w.Write(name, content)
	}
	return w
}

// outsideTemp makes a folder that a sandbox does not replace with its own /tmp.
func outsideTemp(t T) string {
	dir, err := os.UserCacheDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = os.MkdirTemp(dir, "sven-test-")
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Configure writes the user's configuration: the scripted model, and then extra.
func (w *World) Configure(extra string) {
	provider, url := "openai", w.Model.URL()+"/v1"
	if w.Anthropic {
		provider, url = "anthropic", w.Model.URL()
	}
	const format = "model: {provider: %s, name: scripted, base_url: %q, api_key_env: SCRIPTED_KEY, max_tokens: 200000, max_output_tokens: 8000}\n%s\n"
	w.Write("~/.config/sven/config.yaml", fmt.Sprintf(format, provider, url, extra))
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// Path resolves a name as Setup.Files has it.
func (w *World) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	return filepath.Join(w.Dir, name)
}

// Write creates a file and its folders. One that starts with "#!" can be run.
func (w *World) Write(name, content string) {
	w.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	w.must(os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	// A child forked meanwhile would hold a script open for writing, which makes running it fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	w.must(os.WriteFile(w.Path(name), []byte(content), mode))
}

// Absent is what Read gives for a file that does not exist.
const Absent = "(absent)"

// Read returns a file's content, or Absent.
func (w *World) Read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Absent
	}
	w.must(err)
	return string(data)
}

// WantFiles checks the exact content of files.
func (w *World) WantFiles(want map[string]string) {
	w.t.Helper()
	for name, content := range want {
		if got := w.Read(name); got != content {
			w.t.Errorf("%s holds %q, want %q", name, got, content)
		}
	}
}

// Command prepares a program to run in the project, with the World's environment.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	if program == Binary && capped != "" {
		program, args = "prlimit", append([]string{memoryCap, timeCap, program}, args...)
	}
	if w.namespace != "" {
		program, args = "nsenter", append([]string{"--net=/run/netns/" + w.namespace, program}, args...)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, w.Env, patience
	return cmd
}

// Output is what a program left behind.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs sven to its end.
func (w *World) Run(stdin string, args ...string) Output {
	w.t.Helper()
	cmd := w.Command(Binary, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return w.Start(cmd)()
}

// Start starts a command, and returns the function that waits for it.
func (w *World) Start(cmd *exec.Cmd) (wait func() Output) {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	w.must(cmd.Start())
	return func() Output {
		w.t.Helper()
		guard := time.AfterFunc(3*patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
		defer guard.Stop()
		_ = cmd.Wait() // the exit code says how it went
		for _, fault := range []string{"DATA RACE", "goroutine ", Key} {
			if strings.Contains(stderr.String(), fault) {
				w.t.Errorf("standard error has %q:\n%s", fault, &stderr)
				break
			}
		}
		return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// Eventually waits for something that announces itself in no other way, such as a file or the end of a process.
func (w *World) Eventually(what string, happened func() bool) {
	w.t.Helper()
	testkit.Eventually(w.t, what, happened)
}

// Contains checks that text holds each part.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// Lacks checks that text holds none of the parts.
func Lacks(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.3000s", part, text)
		}
	}
}
