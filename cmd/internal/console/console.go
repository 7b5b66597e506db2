// Package console is the user's terminal: a prompt pinned below output that
// scrolls as usual, or plain lines where that cannot be had. It knows nothing of conversations.
package console

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/term"
)

// A question takes no answer until it has stood for this long with no key pressed.
const quietTime = 400 * time.Millisecond

// ErrInterrupted is the result of Ctrl-C at a question.
var ErrInterrupted = errors.New("interrupted")

// Console is a Screen or a Plain. Any text from outside sven must pass Safe first.
type Console interface {
	Look() Look
	// Print adds to the output for good. A Screen takes only whole lines.
	Print(text string)
	// Ask puts one question at a time, and takes nothing that was typed before it could be seen.
	// Ctrl-D gives io.EOF.
	Ask(ctx context.Context, question Question) (string, error)
	// Close leaves the terminal as it was found.
	Close()
}

// Question is the part of a question that shows only while it can be answered.
type Question struct {
	Prompt string
	// Keys, if set, are the answers, and need no Enter. They are in lower case.
	Keys string
	// Expected says that the user has called for the question, and so it need not wait.
	Expected bool
}

// IsTerminal reports whether all the files are terminals.
func IsTerminal(files ...*os.File) bool {
	for _, file := range files {
		if !term.IsTerminal(int(file.Fd())) {
			return false
		}
	}
	return true
}

// Open returns a Screen if the terminal can show one. Without an Entry, it only prints and asks.
func Open(in, out *os.File, entry *Entry) (Console, error) {
	if !IsTerminal(in, out) || os.Getenv("TERM") == "dumb" {
		return newPlain(in, out), nil
	}
	return openScreen(in, out, entry)
}
