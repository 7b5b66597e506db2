package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"sven/agent/headless"
	"sven/agent/store"
	"sven/agent/team"
	"sven/cmd/internal/console"
)

func watchTeam(ctx context.Context, in invocation, board *team.Board) error {
	if timeout := in.Int32("timeout"); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(timeout)*time.Second)
		defer cancel()
	}
	show := changedLines()
	if console.IsTerminal(os.Stdout) {
		show = liveBoard()
	}
	last, err := board.Watch(ctx, time.Duration(in.Int32("interval"))*time.Second, show)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return exitError{headless.ExitTimeout, fmt.Errorf("the time is up, and the team goes on: %s", last.Tally())}
	case errors.Is(err, context.Canceled):
		return errInterrupted
	case err == nil && last.Count(store.TaskCompleted) < len(last.Tasks):
		return fmt.Errorf("no task can go on: %s", last.Tally())
	}
	return err
}

// liveBoard draws each view over the last.
func liveBoard() func(team.View) error {
	drawn, drawnWidth := 0, 0
	return func(v team.View) error {
		width, height, _ := term.GetSize(int(os.Stdout.Fd())) // zero if unknown
		var frame strings.Builder
		if drawn > 0 && width < drawnWidth { // the terminal has wrapped the last view, or cut it
			frame.WriteString("\x1b[H")
		} else if drawn > 0 {
			fmt.Fprintf(&frame, "\x1b[%dA", drawn)
		}
		lines := v.Lines(max(height-1, 0))
		if height > 1 {
			lines = lines[:min(len(lines), height-1)]
		}
		for _, line := range lines {
			frame.WriteString(console.Look{Width: width}.Fit(console.Safe(line), 1) + "\x1b[K\n")
		}
		drawn, drawnWidth = len(lines), width
		_, err := fmt.Print(frame.String(), "\x1b[J")
		return err
	}
}

// changedLines prints the lines that are new since the last view, for a pipe.
func changedLines() func(team.View) error {
	var before map[string]bool
	return func(v team.View) error {
		var news []string
		shown := map[string]bool{}
		for _, line := range v.Lines(0) {
			if shown[line] = true; !before[line] {
				news = append(news, line)
			}
		}
		before = shown
		_, err := fmt.Print(console.Safe(console.Lines(news...)))
		return err
	}
}
