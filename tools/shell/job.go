package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"sven/tools"
	"sven/tools/chans"
	"sven/tools/sandbox"
)

const (
	startupWait = 200 * time.Millisecond
	// lingerWait lets the last processes of a command that has just ended end too.
	lingerWait = 10 * time.Millisecond
	// keptJobs is how many ended commands keep their handles.
	keptJobs = 32
	// maxPipeSize bounds what an ended command can have left unread.
	maxPipeSize = 1 << 20
)

// job is one started command and its output.
type job struct {
	*sandbox.Process
	handle     string
	command    sandbox.Command
	background bool
	box        *sandbox.Sandbox // nil outside the sandbox
	output     *output
	reported   bool // its first result is given; guarded by the Shell

	ended  chan struct{} // the leader has exited, and all that it wrote is in output
	silent chan struct{} // no process can write any more
	cause  atomic.Pointer[string]
	named  atomic.Bool // the model has been told the handle

	typing     sync.Mutex
	unfinished string // typed text that a shell has not run yet
}

func (j *job) text() string { return j.command.Args[2] }

// follow copies what the command prints for as long as anything does.
func (j *job) follow() {
	j.ended, j.silent = make(chan struct{}), make(chan struct{})
	if j.command.Terminal && !j.background {
		_, _ = j.Input.WriteString(ctrlD) // a terminal's form of empty input
	}
	go func() {
		<-j.Done()
		_ = j.Output.SetReadDeadline(time.Now()) // a process left running may keep the pipe open
	}()
	go func() {
		buffer := make([]byte, 16<<10)
		leftRunning := errors.Is(j.copy(buffer), os.ErrDeadlineExceeded) && j.drain(buffer)
		if leftRunning {
			close(j.ended)
			_ = j.copy(buffer) // any error is the end of the output
		}
		j.output.finish()
		close(j.silent)
		<-j.Done()
		if !leftRunning {
			close(j.ended)
		}
		<-j.Gone()
		j.closeFiles()
	}()
}

func (j *job) copy(buffer []byte) error {
	for {
		n, err := j.Output.Read(buffer)
		j.output.add(buffer[:n])
		if err != nil {
			return err
		}
	}
}

// drain reads what is waiting, and reports whether more may come.
func (j *job) drain(buffer []byte) bool {
	raw, err := j.Output.SyscallConn()
	if err != nil || j.Output.SetReadDeadline(time.Time{}) != nil {
		return false
	}
	for total := 0; total < maxPipeSize; {
		var n int
		_ = raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), buffer) }) // n stays 0 if it is closed
		if n <= 0 {
			return errors.Is(err, syscall.EAGAIN)
		}
		j.output.add(buffer[:n])
		total += n
	}
	return true
}

func (j *job) closeFiles() {
	_, _ = j.Input.Close(), j.Output.Close() // either may be closed already
}

// await reports whether the command ended before the limit or a cancel.
func (j *job) await(ctx context.Context, limit time.Duration) bool {
	select {
	case <-j.ended:
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return chans.Closed(j.ended)
}

// supervise waits for the command, and kills it on a timeout or a cancel.
func (j *job) supervise(ctx context.Context, timeout time.Duration) {
	switch {
	case j.await(ctx, timeout):
	case ctx.Err() != nil:
		j.stop("cancelled", 0)
	default:
		j.stop(fmt.Sprintf("timed out after %v; raise timeout_secs or use background", timeout), 0)
	}
}

func (j *job) stop(cause string, grace time.Duration) {
	j.cause.CompareAndSwap(nil, &cause)
	j.Stop(grace)
	if chans.Closed(j.Done()) {
		<-j.ended
	}
}

func (j *job) discard(grace time.Duration) {
	j.Stop(grace)
	j.closeFiles()
	j.output.remove()
}

// lingers reports whether something that the command started outlives it.
func (j *job) lingers() bool {
	select {
	case <-j.Gone():
		return false
	case <-time.After(lingerWait):
		return j.Lives()
	}
}

// state says in a few words how the command stands.
func (j *job) state() string {
	switch {
	case !chans.Closed(j.ended):
		return "running"
	case j.lingers():
		return fmt.Sprintf("exit %d, and what it started still runs", j.Wait())
	default:
		return fmt.Sprintf("exit %d", j.Wait())
	}
}

// outcome is a report for a program.
type outcome struct {
	ExitCode *int     `json:"exit_code,omitzero" doc:"Absent while the command runs"`
	Output   string   `json:"output" doc:"Standard output and standard error"`
	Handle   string   `json:"handle,omitzero" doc:"For process, buf_read and buf_grep"`
	Remarks  []string `json:"remarks,omitzero"`
}

// report gives the model the command's state and the output that it has not seen.
func (j *job) report() tools.Result {
	var result tools.Result
	var before, after []string
	ended := chans.Closed(j.ended)
	if ended {
		code := j.Wait()
		result.Exit, result.Failed = &tools.Exit{Code: code}, code > 1
		if code != 0 || j.background {
			before = append(before, fmt.Sprintf("[exit %d]", code))
		}
	}
	if cause := j.cause.Load(); cause != nil {
		before = append(before, "["+*cause+"]")
		result.Failed = *cause != killedByModel
	}
	text, clipped := j.output.take()
	if clipped {
		after = append(after, fmt.Sprintf("[Full output: buf_read or buf_grep, in the tool group `processes`, with handle %s.]", j.handle))
	}
	if !ended || !chans.Closed(j.silent) && j.lingers() {
		after = append(after, fmt.Sprintf("[Still running as %s. Follow or end it with process, in the tool group `processes`.]", j.handle))
	}
	if j.background || after != nil {
		j.named.Store(true)
	}
	if j.box != nil {
		failed := ended && j.Wait() != 0
		for _, hint := range []string{j.box.Explain(j.command, text, failed), j.box.ExplainHidden(j.command, text, failed)} {
			if hint != "" {
				after = append(after, "["+hint+"]")
			}
		}
	}
	data := outcome{Output: text, Remarks: slices.Concat(before, after)}
	if ended {
		data.ExitCode = &result.Exit.Code
	}
	if j.named.Load() {
		data.Handle = j.handle
	}
	if result.Data = data; text != "" {
		before = append(before, strings.TrimSuffix(text, "\n"))
	} else if before == nil && after == nil {
		before = []string{"(no output)"}
	}
	result.Text = strings.Join(append(before, after...), "\n")
	return result
}

// retire forgets the ended jobs that nobody can ask for, and the oldest of the others.
func (s *Shell) retire(current *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current.reported = true
	kept := 0
	for i, j := range slices.Backward(s.jobs) {
		if !j.reported || !chans.Closed(j.Gone()) || !chans.Closed(j.silent) {
			continue
		}
		if j.named.Load() && kept < keptJobs {
			kept++
			continue
		}
		j.output.remove()
		s.jobs = slices.Delete(s.jobs, i, i+1)
	}
}
