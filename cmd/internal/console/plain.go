package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sven/index/charset"
)

const (
	maxLine = 8 << 20
	// Lines that reach a terminal within pasteGap of each other were pasted.
	pasteGap = 10 * time.Millisecond
)

// Plain reads and writes lines, and sends no escape sequence. It reads only when asked to.
type Plain struct {
	in, out *os.File
	piped   *bufio.Scanner // nil for a terminal
	failure atomic.Pointer[error]
}

// newPlain is for a terminal too.
func newPlain(in, out *os.File) *Plain {
	p := &Plain{in: in, out: out}
	if !IsTerminal(in) {
		p.piped = bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
		p.piped.Buffer(nil, maxLine+len("\r\n"))
	}
	return p
}

// Look is the zero one.
func (p *Plain) Look() Look { return Look{} }

// Close has nothing to restore.
func (p *Plain) Close() {}

// Print leaves a failure for ReadLine to report.
func (p *Plain) Print(text string) {
	if _, err := p.out.WriteString(text); err != nil {
		p.failure.Store(new(fmt.Errorf("cannot write the output: %w", err)))
	}
}

// ReadLine returns the next line, or all the lines of a paste. Only a terminal is prompted.
func (p *Plain) ReadLine(ctx context.Context, prompt string) (string, error) {
	if failure := p.failure.Load(); failure != nil {
		return "", *failure
	}
	if p.piped != nil {
		return p.readPiped(ctx)
	}
	p.Print(prompt)
	var typed []byte
	for len(typed) == 0 && ctx.Err() == nil {
		var err error
		if typed, err = p.gather(pasteGap * 5); err != nil {
			p.Print("\n")
			return "", err
		}
	}
	if len(typed) == 0 {
		p.Print("\n")
	}
	return strings.ToValidUTF8(strings.TrimRight(string(typed), "\r\n"), "\ufffd"), context.Cause(ctx)
}

func (p *Plain) readPiped(ctx context.Context) (string, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- p.piped.Scan() }()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case ok := <-scanned:
		switch err := p.piped.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return "", fmt.Errorf("a line of input is over the limit of %d MiB; save it to a file, and name the file", maxLine>>20)
		case err != nil:
			return "", fmt.Errorf("cannot read standard input: %w", err)
		case !ok:
			return "", io.EOF
		}
		return charset.Line(p.piped.Text()), nil
	}
}

// gather returns the next burst of the terminal's input, or nothing if none begins in time.
// It never blocks in a read, which could not be called off and would take the next reader's line.
func (p *Plain) gather(patience time.Duration) (typed []byte, err error) {
	for fd := int(p.in.Fd()); ; patience = pasteGap {
		var readable unix.FdSet
		readable.Set(fd)
		ready, err := unix.Select(fd+1, &readable, nil, nil, new(unix.NsecToTimeval(int64(patience))))
		if errors.Is(err, unix.EINTR) {
			continue
		} else if ready <= 0 {
			return typed, err
		}
		var buffer [4096]byte
		n, err := p.in.Read(buffer[:])
		if typed = append(typed, buffer[:n]...); len(typed) == 0 {
			return nil, err
		} else if n == 0 {
			return typed, nil
		}
	}
}

// Ask needs a terminal to read from, and Enter after a key.
func (p *Plain) Ask(ctx context.Context, question Question) (string, error) {
	if !question.Expected {
		if err := p.awaitQuiet(ctx); err != nil {
			return "", err
		}
	}
	for {
		answer, err := p.ReadLine(ctx, question.Prompt+"\n> ")
		if question.Keys == "" || err != nil {
			return answer, err
		}
		if key := strings.ToLower(strings.TrimSpace(answer)); len(key) == 1 && strings.Contains(question.Keys, key) {
			return key, nil
		}
	}
}

// awaitQuiet drops what was typed ahead. Only raw mode gives up a line that has had no Enter.
func (p *Plain) awaitQuiet(ctx context.Context) error {
	state, err := term.MakeRaw(int(p.in.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(p.in.Fd()), state) //nolint:errcheck // fails only if the terminal is gone
	for ctx.Err() == nil {
		typed, err := p.gather(quietTime)
		if len(typed) == 0 {
			return err
		} else if strings.Contains(string(typed), "\x03") {
			return ErrInterrupted
		}
	}
	return context.Cause(ctx)
}
