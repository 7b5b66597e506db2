package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"sven/tools/child"
)

const (
	tailLines = 20
)

// exit is the end of a server's program.
type exit struct {
	code     int
	lastWord string
}

func (e exit) Error() string {
	if e.lastWord == "" {
		return fmt.Sprintf("it exited with code %d", e.code)
	}
	return fmt.Sprintf("it exited with code %d, saying: %s", e.code, e.lastWord)
}

// program is a running server's standard output and error.
type program struct {
	io.ReadCloser
	link    *link
	process *child.Process
	tail    child.Tail
}

func (l *link) openProgram() (transport.BidirectionalInterface, error) {
	s := l.server
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirOutput.Close()
	p := &program{ReadCloser: output, link: l}
	cmd := exec.Command(s.Command, s.Args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, s.Environ, theirOutput, p
	input, err := cmd.StdinPipe()
	if err == nil {
		p.process, err = child.Start(cmd)
	}
	if err != nil {
		_ = output.Close()
		return nil, startFailure(s.Command, err)
	}
	go func() {
		<-p.process.Done()
		_ = output.SetReadDeadline(time.Now().Add(stopGrace)) // what it started may keep the pipe open
	}()
	l.end = func() {
		p.exited(stopGrace / 5)
		p.process.Stop(stopGrace)
		_ = output.Close()
	}
	noisy := sync.OnceFunc(func() {
		s.update(l.ctx, func(now *standing) { now.note("writes text that is not MCP to its standard output, which sven skips") })
	})
	return overLines(&metered{ReadCloser: p, link: l, begins: func(first byte) {
		if !strings.ContainsRune("{\r\n", rune(first)) {
			noisy()
		}
	}}, input), nil
}

func startFailure(command string, err error) error {
	missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && strings.Contains(command, " "):
		return fmt.Errorf("there is no program %q; give only its path as the command, and the other words as args", command)
	case missing:
		return fmt.Errorf("there is no program %s; install it, or give its full path as the command", command)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s cannot be run; make it executable, or give its interpreter as the command", command)
	}
	return err
}

// overLines speaks one message a line.
func overLines(in io.Reader, out io.WriteCloser) transport.BidirectionalInterface {
	lines := transport.NewIO(in, out, nil)
	transport.WithCommandLogger(quiet())(lines)
	return lines
}

// Read loses the link at the end of the output, once every message before it was delivered.
func (p *program) Read(data []byte) (int, error) {
	n, err := p.ReadCloser.Read(data)
	switch {
	case err == nil:
	case p.exited(stopGrace):
		p.link.lose(exit{p.process.Wait(), p.lastWord()})
	default:
		p.link.lose(errors.New("it closed its standard output"))
	}
	return n, err
}

func (p *program) exited(within time.Duration) bool {
	select {
	case <-p.process.Done():
		return true
	case <-time.After(within):
		return false
	}
}

// Write holds on to the end of the standard error.
func (p *program) Write(data []byte) (int, error) {
	_, _ = p.tail.Write(data) // which cannot fail
	return len(data), p.link.chargeFor(data)
}

// lastWord is the last line of the standard error, or the line near it that names an error: runtimes end with a trace or a version.
func (p *program) lastWord() (word string) {
	tail := p.tail.String()
	lines := strings.Split(tail, "\n")
	if len(tail) == child.TailSize {
		lines = lines[1:] // half a secret could not be masked
	}
	for _, line := range lines[max(0, len(lines)-tailLines):] {
		if lower := strings.ToLower(line); (strings.Contains(lower, "error:") || strings.Contains(lower, "error ")) && line[0] != ' ' && line[0] != '\t' {
			return line
		}
		word = cmp.Or(strings.TrimSpace(line), word)
	}
	return word
}
