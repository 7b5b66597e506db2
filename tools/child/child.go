// Package child starts the processes that sven owns, and ends them with all
// that they started.
package child

import (
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// copyDelay bounds the wait for output that a grandchild keeps open.
	copyDelay = 250 * time.Millisecond
	// killDelay bounds the wait for a process that cannot be killed, such as one run by sudo.
	killDelay = 2 * time.Second
)

// Process is a started command, the leader, and whatever it has started.
type Process struct {
	pid        int
	code       int
	done, gone chan struct{}

	mu sync.Mutex
	// sessions holds the leader's session and those that descendants founded.
	// The system reuses an id only once its session is empty, so an id is
	// dropped for good as soon as that is seen.
	sessions []int
}

// Start runs cmd in a session of its own, where it has no controlling terminal
// unless cmd asks for one. It calls cmd.Wait, which closes cmd's own pipes when
// the leader exits: to read a stream to its very end, give cmd an os.Pipe.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	cmd.WaitDelay = copyDelay
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	pid := cmd.Process.Pid
	p := &Process{pid: pid, sessions: []int{pid}, done: make(chan struct{}), gone: make(chan struct{})}
	go p.watch(cmd)
	return p, nil
}

func (p *Process) watch(cmd *exec.Cmd) {
	_ = cmd.Wait() // the state below says how it ended
	p.code = cmd.ProcessState.ExitCode()
	if cmd.ProcessState != nil {
		if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			p.code = 128 + int(status.Signal())
		}
	}
	close(p.done)
	for pause := time.Millisecond; p.signal(0); pause = min(2*pause, time.Second) {
		time.Sleep(pause)
	}
}

// ID is the leader's process id, and that of its group.
func (p *Process) ID() int { return p.pid }

// Wait returns the leader's exit code, which is 128+N for death by signal N.
func (p *Process) Wait() int {
	<-p.done
	return p.code
}

// Done is closed when the leader has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Gone is closed when nothing is left of the leader's session.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Lives looks now whether anything is left of that session, which Gone may learn late.
func (p *Process) Lives() bool { return p.signal(0) }

// Stop asks the leader and all that it started to end, kills what is left
// after grace, and returns as soon as they are gone.
func (p *Process) Stop(grace time.Duration) {
	p.adoptSessions()
	if grace > 0 && p.signal(unix.SIGTERM) {
		p.signal(unix.SIGCONT)
		p.repeat(0, grace)
		p.adoptSessions()
	}
	p.repeat(unix.SIGKILL, killDelay)
	select {
	case <-p.gone:
		<-p.done
	default:
	}
}

// repeat sends a signal until nobody is left to take it, or the time is up.
func (p *Process) repeat(signal unix.Signal, limit time.Duration) {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; p.signal(signal) && time.Now().Before(deadline); pause = min(2*pause, 10*time.Millisecond) {
		time.Sleep(pause)
	}
}

// signal reaches every live member of the sessions, and reports whether there was one.
func (p *Process) signal(signal unix.Signal) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.sessions) == 0 {
		return false
	}
	var live []int
	// A member may fork and exit during a scan, so only a second scan proves emptiness.
	for scan := 0; scan < 2 && live == nil; scan++ {
		pids, err := allProcesses()
		if err != nil {
			return unix.Kill(-p.pid, signal) == nil
		}
		for _, pid := range pids {
			if session, err := unix.Getsid(pid); err == nil && slices.Contains(p.sessions, session) {
				if _, alive := parentOf(pid); alive {
					_ = unix.Kill(pid, signal) // it may have just ended
					live = append(live, session)
				}
			}
		}
	}
	p.sessions = slices.DeleteFunc(p.sessions, func(session int) bool { return !slices.Contains(live, session) })
	if live == nil {
		close(p.gone)
	}
	return live != nil
}

// adoptSessions finds descendants that left for sessions of their own, while
// their parents still live to tell whose they are.
func (p *Process) adoptSessions() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.sessions) == 0 {
		return
	}
	pids, _ := allProcesses() // without a list there is nothing to adopt
	founded := map[int][]int{}
	for _, pid := range pids {
		if session, _ := unix.Getsid(pid); session != pid {
			continue
		}
		if parent, alive := parentOf(pid); alive && parent > 0 {
			from, _ := unix.Getsid(parent)
			founded[from] = append(founded[from], pid)
		}
	}
	for i := 0; i < len(p.sessions); i++ {
		p.sessions = append(p.sessions, founded[p.sessions[i]]...)
		delete(founded, p.sessions[i])
	}
}
