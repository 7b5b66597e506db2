// Package shell holds the tools that run commands and look after those that keep running.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"sven/index/pathname"
	"sven/tools"
	"sven/tools/sandbox"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = time.Hour
	// maxCommand stays under Linux's limit for one argument.
	maxCommand = 128<<10 - 1
	closeGrace = 300 * time.Millisecond
)

// Settings configure a Shell.
type Settings struct {
	// Timeout applies to a foreground command that names none.
	Timeout time.Duration
	// CacheDir is sven's cache folder.
	CacheDir string
}

// Shell runs one conversation's commands, and owns what they leave running.
type Shell struct {
	ws       *tools.Workspace
	settings Settings

	mu      sync.Mutex
	closed  bool
	scratch *scratch // nil, as box is, until the first command
	box     *sandbox.Sandbox
	jobs    []*job
	started int
}

// New starts nothing.
func New(ws *tools.Workspace, s Settings) *Shell { return &Shell{ws: ws, settings: s} }

// Sandbox returns nil if a sandbox works here, and otherwise the reason and the remedy.
func (s *Shell) Sandbox() error { return sandbox.Check() }

// Close ends every process, and removes their output and temporary files.
func (s *Shell) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, j := range s.jobs {
		stopping.Go(func() { j.discard(closeGrace) })
	}
	stopping.Wait()
	if s.scratch != nil {
		s.box.Close()
		s.scratch.remove()
	}
	s.closed, s.jobs, s.scratch = true, nil, nil
}

type shellArgs struct {
	Command     string   `json:"command"`
	Workdir     string   `json:"workdir,omitzero"`
	TimeoutSecs int      `json:"timeout_secs,omitzero" doc:"At most 3600"`
	Background  bool     `json:"background,omitzero" doc:"For servers and interactive programs: return a handle at once"`
	PTY         bool     `json:"pty,omitzero" doc:"Run on a terminal"`
	Access      []string `json:"access,omitzero" doc:"Ask the user to widen the sandbox: network, port:N (join one localhost port with the user's machine), path:/abs (write there), device:/dev/x"`
	Unsandboxed bool     `json:"unsandboxed,omitzero" doc:"Ask to leave the sandbox, if access cannot do"`
	Description string   `json:"description,omitzero" doc:"-"`
}

// Tool returns `shell`.
func (s *Shell) Tool() tools.Tool {
	return tools.New("shell", "Run a bash command in the working directory, with empty stdin. cd and variables do not carry over. "+
		"Long output is clipped and kept, so do not pipe it to head or tail. "+
		"In the sandbox, only the workspace and a private /tmp are writable and there is no network.", s.prepare, tools.Gives[outcome])
}

func (s *Shell) prepare(_ context.Context, args shellArgs) (*tools.Action, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return nil, errors.New("command is empty")
	case strings.ContainsRune(args.Command, 0):
		return nil, errors.New(`a command cannot hold a NUL byte; have printf '\0' make it`)
	case len(args.Command) > maxCommand:
		return nil, errors.New("the command is over 128 KiB; write it to a file and run that")
	case args.TimeoutSecs < 0 || args.TimeoutSecs > int(maxTimeout.Seconds()):
		return nil, errors.New("timeout_secs must be from 1 to 3600; use background for longer work")
	}
	args.Workdir = s.ws.Abs(args.Workdir)
	if !pathname.IsDir(args.Workdir) {
		return nil, fmt.Errorf("workdir %s is not a folder; for one in the sandbox's /tmp, use cd in the command", args.Workdir)
	}
	for i, grant := range args.Access {
		if path, ok := strings.CutPrefix(grant, "path:"); ok && path != "" {
			args.Access[i] = "path:" + s.ws.Abs(path)
		}
	}
	if err := sandbox.CheckAccess(args.Access); err != nil {
		return nil, err
	}
	return &tools.Action{
		Effect:  tools.Executes,
		View:    tools.View{Title: args.Command, Kind: tools.KindExecute},
		Command: &tools.Command{Text: args.Command, Dir: args.Workdir, Unsandboxed: args.Unsandboxed, Access: args.Access},
		Run:     func(ctx context.Context, permit tools.Permit) (tools.Result, error) { return s.run(ctx, args, permit) },
	}, nil
}

func (s *Shell) run(ctx context.Context, args shellArgs, permit tools.Permit) (tools.Result, error) {
	if err := ctx.Err(); err != nil {
		return tools.Result{}, err
	}
	j, err := s.start(args, permit)
	if err != nil {
		return tools.Result{}, fmt.Errorf("the command could not start: %w", err)
	}
	defer j.output.show(nil)
	timeout := time.Duration(args.TimeoutSecs) * time.Second
	if args.Background {
		if timeout > 0 {
			go j.supervise(context.WithoutCancel(ctx), timeout)
		}
		j.await(ctx, startupWait) // a command that fails at once is reported at once
	} else {
		j.supervise(ctx, cmp.Or(timeout, s.settings.Timeout, defaultTimeout))
	}
	result := j.report()
	s.retire(j)
	return result, nil
}

func (s *Shell) start(args shellArgs, permit tools.Permit) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the conversation is closed")
	}
	if s.scratch == nil {
		scratch, err := newScratch(s.settings.CacheDir)
		if err != nil {
			return nil, fmt.Errorf("sven needs a writable cache folder; free some space or set XDG_CACHE_HOME (%w)", err)
		}
		s.scratch, s.box = scratch, sandbox.New(s.ws.Places, s.settings.CacheDir, scratch.path("tmp"))
	}
	j := &job{background: args.Background, command: sandbox.Command{
		Args:     []string{interpreter(), "-c", args.Command},
		Dir:      args.Workdir,
		Env:      slices.Concat(s.ws.Environ, unattended(args.PTY), []string{"PWD=" + args.Workdir}),
		Access:   permit.Access,
		Input:    args.Background,
		Terminal: args.PTY,
	}}
	start := sandbox.StartOutside
	if permit.Sandboxed {
		j.box, start = s.box, s.box.Start
	}
	var err error
	if j.Process, err = start(j.command); err != nil {
		return nil, err
	}
	s.started++
	j.handle = fmt.Sprintf("p%d-%s", s.started, s.scratch.tag())
	j.output = newOutput(s.scratch.path(j.handle), s.ws.OutputLimit, s.ws.Secrets.Mask, permit.Output)
	j.follow()
	s.jobs = append(s.jobs, j)
	return j, nil
}

var interpreter = sync.OnceValue(func() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
})

// unattended returns the settings that keep programs from waiting for a person.
func unattended(terminal bool) []string {
	term := "TERM=dumb"
	if terminal {
		term = "TERM=xterm"
	}
	return []string{
		term, "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "AWS_PAGER=",
		// An editor that changes nothing accepts a prepared message, and aborts on an empty one.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GH_PROMPT_DISABLED=1", "PIP_NO_INPUT=1", "DEBIAN_FRONTEND=noninteractive", "PYTHONUNBUFFERED=1",
		// History expansion would make an interactive shell run other text than was judged.
		"histchars=", "HISTFILE=",
	}
}
