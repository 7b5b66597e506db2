package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/creack/pty"

	"sven/tools/chans"
	"sven/tools/child"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// watcher kills the process groups on the last line that it read once its input ends, however sven ends.
const watcher = `while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups`

// system confines each command by itself, since macOS has no namespaces to share.
type system struct {
	running   []*Process
	hostPorts []int
	lifeline  *os.File
}

// Helper does nothing on macOS.
func Helper() {}

func probe() error {
	args := append(profile{tmp: os.TempDir()}.options(), "/usr/bin/true")
	if said, err := exec.Command(sandboxExec, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("the sandbox cannot run (%w: %s); start sven outside any other sandbox", err, strings.TrimSpace(string(said)))
	}
	return nil
}

func (s *Sandbox) start(c Command, rules []rule, granted access) (*Process, error) {
	y := &s.system
	if err := y.startWatcher(); err != nil {
		return nil, err
	}
	// The loopback is shared. A server is the host's if it listened while no command ran.
	if y.dropGone(); len(y.running) == 0 {
		table, err := exec.Command("/usr/sbin/netstat", "-an", "-p", "tcp").Output()
		if err != nil {
			return nil, fmt.Errorf("netstat: %w", err)
		}
		y.hostPorts = listeningPorts(string(table))
	}
	cmd := exec.Command(sandboxExec, append(profile{rules, granted, s.tmp, y.hostPorts}.options(), c.Args...)...)
	cmd.Dir, cmd.Env = c.Dir, append(c.Env, "TMPDIR="+s.tmp)
	cmd.SysProcAttr = c.attributes()
	p, err := c.start(cmd, pty.Open)
	if err != nil {
		return nil, err
	}
	y.running = append(y.running, p)
	y.dropGone()
	go func() {
		<-p.Gone()
		s.mu.Lock()
		defer s.mu.Unlock()
		y.dropGone()
	}()
	return p, nil
}

func (y *system) startWatcher() error {
	if y.lifeline != nil {
		return nil
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	if _, err := child.Start(&exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", watcher}, Dir: "/", Env: []string{}, Stdin: input}); err != nil {
		closeAll(lifeline)
		return err
	}
	y.lifeline = lifeline
	return nil
}

// dropGone forgets the commands of which nothing is left, and tells the watcher of the rest.
func (y *system) dropGone() {
	y.running = slices.DeleteFunc(y.running, func(p *Process) bool { return chans.Closed(p.Gone()) })
	var groups []byte
	for _, p := range y.running {
		groups = fmt.Appendf(groups, " -%d", p.ID())
	}
	_, _ = y.lifeline.Write(append(groups, '\n')) // fails only after close
}

func (y *system) close() {
	for _, p := range y.running {
		p.Stop(0)
	}
	y.dropGone()
	closeAll(y.lifeline)
}

func systemRules() []rule { return nil }

// hostSockets has none to hide: the profile admits only sockets in the temporary folder.
func hostSockets() []string { return nil }
