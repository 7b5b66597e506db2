package gdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"sven/tools"
	"sven/tools/gdb/mi"
	"sven/tools/sandbox"
)

const (
	// maxLine holds a dump of 32 MiB through MI.
	maxLine = 65 << 20
	// quitWait is how long GDB has to give up a command, and leaveWait to let go of the target.
	quitWait, leaveWait = 5 * time.Second, time.Second
)

var (
	errEnded     = errors.New("GDB has ended")
	errLost      = errors.New("the connection to the target was lost")
	errNotHalted = errors.New("the target is not halted; call gdb_interrupt first")
)

// session is a running GDB.
type session struct {
	ws      *tools.Workspace
	process *sandbox.Process
	// timeout bounds sven's own commands.
	timeout time.Duration
	// silent is closed when GDB's output has ended.
	silent chan struct{}
	// connection and hosted are set before the session is shared. A hosted target is a process of an operating system.
	connection connection
	hosted     bool
	// floor is held for commands that belong together, and sending for each one.
	floor, sending tools.Slot

	mu      sync.Mutex
	token   int
	pending *request
	closing bool
	trouble error // errEnded or errLost, with the cause
	now     state
	// deaf is true while a CLI command runs the target in the foreground, as a script may. GDB then reads no input.
	deaf bool
	// changed is closed and replaced when now or trouble changes.
	changed chan struct{}
	// stops and aside, the output outside any command, have not been reported.
	stops   []mi.Value
	dropped int
	aside   transcript
	last    mi.Value
}

// request is a command on its way.
type request struct {
	output   transcript
	progress io.Writer // may be nil
	// foreground is true of a CLI command that does not end in &.
	foreground bool
	answered   chan mi.Record
}

// reply is what a command gave.
type reply struct {
	mi.Record
	output string
}

// startGDB runs GDB so that it obeys no file, fetches nothing and starts no
// program. With no shell, not even a macro in the ELF file can reach $_shell.
// If GDB ends unasked, crashed is called.
func startGDB(ws *tools.Workspace, path string, timeout time.Duration, crashed func()) (*session, error) {
	process, err := sandbox.StartOutside(sandbox.Command{
		Args: []string{path, "--nx", "--quiet", "--interpreter=mi3", "-iex", "set auto-load off"},
		Env:  slices.Concat(ws.Environ, []string{"SHELL=/usr/bin/false", "DEBUGINFOD_URLS=", "LANGUAGE=C", "TERM=dumb", "PWD=" + ws.Dir}),
		Dir:  ws.Dir, Input: true,
	})
	if err != nil {
		return nil, fmt.Errorf("%s could not start: %w", path, err)
	}
	s := &session{ws: ws, process: process, timeout: timeout, now: exited, silent: make(chan struct{}), changed: make(chan struct{})}
	go s.listen(crashed)
	return s, nil
}

func (s *session) become(next state) {
	if s.trouble != nil {
		next = disconnected
	}
	s.now = next
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *session) state() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

// await returns when the target is not running, or the time is up.
func (s *session) await(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for ctx.Err() == nil {
		s.mu.Lock()
		now, changed := s.now, s.changed
		s.mu.Unlock()
		if now != running {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// send runs an MI command. One that takes too long is interrupted, and if that fails GDB is killed.
func (s *session) send(ctx context.Context, command string, timeout time.Duration, progress io.Writer) (reply, error) {
	release, err := s.sending.Take(ctx)
	if err != nil {
		return reply{}, err
	}
	defer release()
	asked := &request{progress: progress, answered: make(chan mi.Record, 1)}
	asked.foreground = strings.HasPrefix(command, "-interpreter-exec") && !strings.HasSuffix(command, `&"`)
	if s.isDeaf() {
		return reply{}, errNotHalted
	}
	s.mu.Lock()
	s.token++
	s.pending, command = asked, strconv.Itoa(s.token)+command+"\n"
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pending = nil
	}()
	_, _ = s.process.Input.WriteString(command) // if GDB is gone, silent says so

	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for late := false; ; late = true {
		select {
		case record := <-asked.answered:
			got := reply{record, asked.output.text(s.ws)}
			if record.Class != "error" {
				return got, nil
			} else if late {
				return got, fmt.Errorf("the command was interrupted after %v; raise timeout_secs, or ask for less", timeout)
			}
			message := record.Find("msg").Text
			got.output = strings.TrimSuffix(got.output, message+"\n")
			return got, errors.New(message)
		case <-s.silent:
			if late { // as GDB 13 does in a disassembly
				return reply{}, fmt.Errorf("%w: it crashed when the command was interrupted after %v. Raise timeout_secs, or ask for less", errEnded, timeout)
			}
			return reply{}, s.problem()
		case <-ctx.Done():
			return reply{}, ctx.Err()
		case <-timer.C:
		}
		if late {
			s.process.Stop(0)
			return reply{}, fmt.Errorf("%w: it gave no answer in %v, so sven killed it. Check the target's power and cable", errEnded, timeout)
		}
		s.pressCtrlC()
		timer.Reset(quitWait)
	}
}

// ask runs a command of sven's own.
func (s *session) ask(ctx context.Context, format string, args ...any) (reply, error) {
	return s.send(ctx, fmt.Sprintf(format, args...), s.timeout, nil)
}

func console(command string) string { return "-interpreter-exec console " + mi.Quote(command) }

func (s *session) problem() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trouble
}

func (s *session) isDeaf() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deaf && s.now == running
}

func (s *session) pressCtrlC() {
	select {
	case <-s.process.Done():
	default:
		_ = syscall.Kill(s.process.ID(), syscall.SIGINT) // if it has just ended, silent says so
	}
}

func (s *session) halt(ctx context.Context, timeout time.Duration) (err error) {
	if s.isDeaf() {
		s.pressCtrlC()
	} else if s.state() == running {
		_, err = s.send(ctx, "-exec-interrupt", timeout, nil)
	}
	if err == nil {
		s.await(ctx, timeout)
	}
	return err
}

// close leaves the target running or halted, as it is, without GDB's breakpoints, and ends GDB.
func (s *session) close() {
	s.mu.Lock()
	busy := s.pending != nil
	s.closing = true
	s.mu.Unlock()
	if !busy {
		ctx, cancel := context.WithTimeout(context.Background(), leaveWait)
		defer cancel()
		leave := "-target-disconnect"
		if s.state() == running && s.halt(ctx, s.timeout) == nil {
			leave = "-target-detach"
		}
		_, _ = s.ask(ctx, "%s", leave) // the server also notices when GDB dies
	}
	s.process.Stop(0)
	_, _ = s.process.Input.Close(), s.process.Output.Close() // nothing waits in either
	<-s.silent
}
