package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"sven/cmd/internal/console"
	"sven/index/pathname"
	"sven/tools"
)

// asking keeps the process to one question at a time.
var asking sync.Mutex

// place is where a question is put. The zero one is the terminal of standard input and error.
type place struct {
	console console.Console
	// interrupt is what Ctrl-C does.
	interrupt func()
}

func (p place) hold(ctx context.Context, talk func(console.Console) error) (err error) {
	asking.Lock()
	defer asking.Unlock()
	if p.console == nil {
		if !console.IsTerminal(os.Stdin, os.Stderr) {
			return tools.ErrNobodyToAsk
		}
		if p.console, err = console.Open(os.Stdin, os.Stderr, nil); err != nil {
			return err
		}
		defer p.console.Close()
		p.interrupt = func() {
			_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // as the terminal would have, outside raw mode
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}
	if err = talk(p.console); errors.Is(err, console.ErrInterrupted) {
		p.interrupt()
		return context.Canceled
	}
	return err
}

// Approver asks on standard input and error. Unless both are terminals, there is nobody to ask.
// Ctrl-C raises SIGINT.
func Approver(seconds int) tools.Approver {
	return func(ctx context.Context, request tools.Request) (tools.Answer, error) {
		return approve(ctx, place{}, seconds, request)
	}
}

func approve(ctx context.Context, where place, seconds int, request tools.Request) (tools.Answer, error) {
	answer := tools.Deny
	err := where.hold(ctx, func(c console.Console) error {
		look := c.Look()
		c.Print(describe(look, request))
		question, meanings := choices(look, request)
		ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, fmt.Errorf("the user did not answer within %d s", seconds))
		defer cancel()
		key, err := c.Ask(ctx, question)
		outcome := "Denied."
		switch {
		case errors.Is(err, io.EOF):
			err = nil
		case errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil:
			outcome = "No answer came, which means no."
		case err == nil && meanings[key] != tools.Deny:
			answer = meanings[key]
			outcome = "You chose: " + oneLine(request.Label(answer)) + "."
		}
		c.Print(console.Lines(look.Wrap("  ", "  ", look.Paint(console.Dim, outcome))...))
		return err
	})
	return answer, err
}

// choices gives each answer the same number in every question, so that a habit cannot pick the wrong one.
func choices(look console.Look, request tools.Request) (question console.Question, meanings map[string]tools.Answer) {
	meanings = map[string]tools.Answer{}
	var rows []string
	for _, choice := range []struct {
		keys   string
		answer tools.Answer
	}{{"1y", tools.Once}, {"2", tools.Session}, {"3", tools.Always}, {"4nd", tools.Deny}} {
		if !slices.Contains(request.Answers, choice.answer) {
			continue
		}
		question.Keys += choice.keys
		for _, key := range choice.keys {
			meanings[string(key)] = choice.answer
		}
		text := oneLine(request.Label(choice.answer))
		if len(choice.keys) > 1 {
			text += look.Paint(console.Dim, " ("+choice.keys[1:2]+")")
		}
		rows = append(rows, look.Wrap("  "+look.Paint(console.Bold, choice.keys[:1])+"  ", "     ", text)...)
	}
	question.Prompt = strings.Join(rows, "\n")
	return question, meanings
}

// describe shows all that would be done. Each row of it has a margin, so none can pass for sven's own.
func describe(look console.Look, request tools.Request) string {
	var body []string
	add := func(style console.Style, line string) {
		margin := "│ "
		for _, row := range look.Fold(console.Safe(line), 2) {
			body, margin = append(body, look.Paint(console.Yellow, margin)+look.Paint(style, row)), "┊ "
		}
	}
	title, view := request.View.Title, request.View
	if title == request.Command {
		title = "Run this command"
	}
	here, _ := os.Getwd() // without it, paths are shown in full
	if view.Dir != "" && view.Dir != here {
		title += " in " + view.Dir
	}
	for line := range strings.Lines(cmp.Or(request.Command, view.Arguments)) {
		add(console.Bold, strings.TrimSuffix(line, "\n"))
	}
	for _, change := range view.Changes {
		heading := oneLine(pathname.Short(change.Path, here))
		if change.Created {
			heading += " (new)"
		} else if change.Deleted {
			heading += " (deleted)"
		}
		add(console.Dim, heading)
		for _, line := range hunks(change) {
			add(diffStyle(line), line)
		}
	}
	reason := console.Safe(request.Reason)
	if len(body) > 10 { // the start may have scrolled away
		reason = fmt.Sprintf("%s: %d rows, above. %s", oneLine(title), len(body), reason)
	}
	return "\n" + console.Lines(slices.Concat(
		look.Wrap(look.Paint(console.Yellow, "? "), "  ", look.Paint(console.Bold, oneLine(title))),
		body,
		look.Wrap(look.Paint(console.Yellow, "└ "), "  ", reason),
	)...)
}

func oneLine(text string) string { return console.Safe(strings.ReplaceAll(text, "\n", "␊")) }

// hunks returns the lines of a unified diff, less its heading.
func hunks(change tools.Change) []string {
	lines := strings.Split(strings.TrimSuffix(change.Diff("a", "b"), "\n"), "\n")
	return lines[min(2, len(lines)):]
}

func diffStyle(line string) console.Style {
	switch {
	case strings.HasPrefix(line, "+"):
		return console.Green
	case strings.HasPrefix(line, "-"):
		return console.Red
	case strings.HasPrefix(line, "@@"):
		return console.Cyan
	default:
		return ""
	}
}
