package sandbox

import (
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"sven/tools/child"
)

// Command is a program to run.
type Command struct {
	Args []string
	Dir  string
	Env  []string
	// Access holds the grants that widen the sandbox for this command.
	Access []string
	// Input asks for a way to write to the program, whose stdin is otherwise empty.
	Input bool
	// Terminal runs the program on a pseudo-terminal.
	Terminal bool
	// Errors, if set, takes stderr apart from stdout.
	Errors io.Writer
	// ReadOnly keeps the program from writing anywhere but in the sandbox's caches and temporary folder.
	ReadOnly bool
}

// Process is a started Command. The caller closes its files, which take deadlines.
type Process struct {
	*child.Process
	// Input is nil unless Input or Terminal was asked for. On a terminal it is Output.
	Input *os.File
	// Output carries stdout and stderr in the order written.
	Output *os.File

	// hidden is what was hidden from the program when it started, and intact reports whether that still holds.
	hidden []string
	intact func() bool
}

// StartOutside runs a command with no sandbox.
func StartOutside(c Command) (*Process, error) {
	cmd := &exec.Cmd{Path: c.Args[0], Args: c.Args, Dir: c.Dir, Env: c.Env, SysProcAttr: c.attributes()}
	return c.start(cmd, pty.Open)
}

func (c Command) attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setctty: c.Terminal} }

// start connects cmd as c asks, and runs it.
func (c Command) start(cmd *exec.Cmd, openTerminal func() (ours, theirs *os.File, err error)) (_ *Process, err error) {
	p := &Process{intact: func() bool { return true }}
	var stdin, stdout *os.File
	defer func() {
		closeAll(stdin, stdout)
		if err != nil {
			closeAll(p.Input, p.Output)
		}
	}()
	if c.Terminal {
		var terminal *os.File
		if terminal, stdout, err = openTerminal(); err != nil {
			return nil, err
		}
		defer terminal.Close()
		if err = pty.Setsize(terminal, &pty.Winsize{Rows: 50, Cols: 200}); err == nil {
			p.Output, err = withDeadlines(terminal)
		}
		p.Input, stdin = p.Output, stdout
	} else if p.Output, stdout, err = os.Pipe(); err == nil && c.Input {
		stdin, p.Input, err = os.Pipe()
	}
	if err != nil {
		return nil, err
	}
	if stdin != nil {
		cmd.Stdin = stdin
	}
	cmd.Stdout, cmd.Stderr = stdout, stdout
	if c.Errors != nil {
		cmd.Stderr = c.Errors
	}
	if p.Process, err = child.Start(cmd); err != nil {
		return nil, err
	}
	return p, nil
}

// withDeadlines returns a copy of a blocking file that the runtime polls.
func withDeadlines(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), file.Name()), err
}

// closeAll closes files that hold no unwritten data. Any may be nil.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
