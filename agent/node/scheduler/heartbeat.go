package scheduler

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"sven/agent/frontmatter"
	"sven/agent/node/errand"
	"sven/agent/store"
)

const (
	usualHeartbeat = "This is a routine check, which nobody has asked for just now. Go through the list below, if there is one, " +
		"and anything you have promised to follow up. Tell the user only what is new and needs their attention."
	silenceRule   = "If there is nothing to report, reply with exactly " + errand.Silence + " and nothing else."
	mostHeartbeat = 64 << 10
)

// Checklist names the file that each heartbeat obeys.
const Checklist = "HEARTBEAT.md"

// Heartbeat is a regular turn in the main conversation, whose answer goes to the owner.
type Heartbeat struct {
	Every time.Duration
	// Prompt, if set, replaces the usual one.
	Prompt string
	// Dir holds HEARTBEAT.md.
	Dir string
}

func (c *Clock) beat(now time.Time) {
	list, err := readChecklist(filepath.Join(c.Heartbeat.Dir, Checklist))
	prompt := cmp.Or(strings.TrimSpace(c.Heartbeat.Prompt), usualHeartbeat) + "\n" + silenceRule
	if err != nil {
		slog.Warn("HEARTBEAT.md was not read", "error", err, "component", "scheduler")
		prompt += "\n\nHEARTBEAT.md could not be read: " + err.Error() + ". Tell the user, unless you have already."
	} else if list != "" {
		prompt += "\n\nHEARTBEAT.md:\n\n" + list
	}
	_, err = c.Store.AddLoneErrand(store.Errand{
		Purpose: store.ForHeartbeat, Source: store.ForHeartbeat, Due: now.UnixMicro(), Task: store.Task{Prompt: prompt, DeliverTo: errand.Owner},
	})
	if err != nil {
		slog.Error("the heartbeat cannot be started", "error", err, "component", "scheduler")
	}
}

// readChecklist follows no link, with which a command could have a credential file read for it.
func readChecklist(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case errors.Is(err, syscall.ELOOP):
		return "", errors.New("it is a symbolic link; put the file itself there")
	case err != nil:
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > mostHeartbeat {
		return "", cmp.Or(err, errors.New("it must be a plain file of at most 64 KiB"))
	}
	data, err := io.ReadAll(file)
	text, isText := frontmatter.Decode(data)
	if err != nil || !isText {
		return "", cmp.Or(err, errors.New("it is not text; save it as UTF-8"))
	}
	return strings.TrimSpace(text), nil
}
