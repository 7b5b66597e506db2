package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sven/tools"
	"sven/tools/backoff"
	"sven/tools/whole"
)

const (
	// mostWakes a day for each sender end a loop with a program that marks nothing as automatic.
	mostWakes   = 20
	mostBackoff = 15 * time.Minute
	// patience is how many failures in a row the owner is spared.
	patience = 3
)

// Awaiter is a Backend that need not be polled.
type Awaiter interface {
	// Await returns once there may be Arrivals, or with errors.ErrUnsupported.
	Await(ctx context.Context) error
}

// Watcher passes on the new mail of allowed senders.
type Watcher struct {
	Backend  Backend
	StateDir string
	Senders
	Poll time.Duration
	// Wake stores work for a message. After a crash it may get the same key again.
	Wake func(key, description string) error
	// Tell lets the owner hear of a trouble.
	Tell func(trouble, text string)

	day   string
	wakes map[string]int
}

// Run watches until ctx ends. It begins with what came since its last run, or else with now.
func (w *Watcher) Run(ctx context.Context) error {
	defer w.Backend.Close()
	for failures := 0; ctx.Err() == nil; {
		err := w.look(ctx)
		looked, pause := err == nil, w.Poll
		if awaiter, ok := w.Backend.(Awaiter); ok && looked {
			if err = awaiter.Await(ctx); err == nil {
				pause = 0
			}
		}
		if err == nil || errors.Is(err, errors.ErrUnsupported) {
			failures = 0
		} else if ctx.Err() == nil {
			pause = min(time.Second<<min(2*failures, 10), mostBackoff)
			if failures++; looked { // only the waiting fails, so polling will do
				pause = min(pause, w.Poll)
			} else if failures > patience {
				w.Tell("email", "New mail cannot be watched for:\n"+tools.Fence("text", err.Error()))
			}
			slog.Warn("the watch for new mail broke off", "error", err, "retry", pause, "component", "email")
		}
		_ = backoff.Wait(ctx, pause)
	}
	return nil
}

func (w *Watcher) look(ctx context.Context) error {
	path := filepath.Join(w.StateDir, "cursor")
	cursor, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	entries, next, err := w.Backend.Arrivals(ctx, string(cursor))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.consider(ctx, entry); err != nil {
			return err
		}
	}
	if next == string(cursor) {
		return nil
	}
	if err = whole.WritePrivate(path, []byte(next)); err == nil && len(cursor) == 0 {
		slog.Info("watching for new mail", "component", "email")
	}
	return err
}

func (w *Watcher) consider(ctx context.Context, entry Entry) error {
	self, err := ownAddress(ctx, w.Backend)
	if err != nil {
		return err
	}
	h, _ := split(entry.Header)
	sender, refusal := w.admit(h, self.Address)
	if today := time.Now().Format(time.DateOnly); w.day != today {
		w.day, w.wakes = today, map[string]int{}
	}
	switch {
	case entry.Err != nil:
		refusal = entry.Err.Error()
	case refusal != "":
	case !entry.Unread:
		refusal = "it has been read"
	case w.wakes[sender] >= mostWakes:
		refusal = fmt.Sprintf("%s has woken the node %d times today", sender, mostWakes)
		w.Tell("email loop", "Further mail from this sender is left alone until midnight, in case it is a loop:\n"+tools.Fence("text", refusal))
	}
	if refusal != "" {
		slog.Info("mail left alone", "id", entry.ID, "reason", refusal, "component", "email")
		return nil
	}
	key := fmt.Sprintf("email %s %s", sender, cmp.Or(strings.Join(h.messageIDs("Message-ID"), ""), entry.ID))
	if err = w.Wake(key, "This message is new; the email tool reads it by its id. "+strangers+tools.Fence("", entry.line(false))); err == nil {
		w.wakes[sender]++
	}
	return err
}
