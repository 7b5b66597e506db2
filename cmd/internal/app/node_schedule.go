package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"sven/agent"
	"sven/agent/node/errand"
	"sven/agent/node/scheduler"
	"sven/agent/node/webhook"
	"sven/agent/store"
	"sven/cmd/internal/config"
	"sven/tools"
)

// addSchedule adds jobs, the heartbeat, webhooks and waking by mail.
func (a *App) addSchedule(to *nodeAssembly) error {
	queue := errand.NewQueue(a.Engine, to.post, to.workspace, a.LogSettings(to.workspace).Mask)
	heartbeat, err := heartbeatOf(to.config)
	if err != nil {
		return err
	}
	clock := &scheduler.Clock{Store: a.Engine.Store, Heartbeat: heartbeat, Changed: to.presence.Rings(), Queued: queue.Wake}
	to.Service("errands", queue.Run)
	to.Service("scheduler", func(ctx context.Context) error {
		if err := a.book(to.config).Adopt(to.config.Scheduler.JobsFile, readJobs); err != nil {
			slog.Error("the jobs file has a fault, and is left as it is", "error", err, "component", "scheduler")
			queue.Tell("jobs file", "The jobs file has a fault, so some jobs may not run:\n"+tools.Fence("text", tools.Clip(err.Error(), 1000)))
		}
		return clock.Run(ctx)
	})
	return errors.Join(addWebhooks(to, queue), a.watchMail(to, queue))
}

func heartbeatOf(node *config.LoadedNode) (scheduler.Heartbeat, error) {
	settings := node.Scheduler.Heartbeat
	if !settings.Enabled {
		return scheduler.Heartbeat{}, nil
	}
	every, err := scheduler.ParseInterval(settings.Every)
	if err != nil {
		err = fmt.Errorf("scheduler.heartbeat.every: %w", err)
	}
	return scheduler.Heartbeat{Every: every, Prompt: settings.Prompt, Dir: node.Workspace}, err
}

// longHookToken is the length from which a token is taken to be beyond guessing. Each signature is a guess at it.
const longHookToken = 32

func scheduleWarnings(node *config.LoadedNode) (warnings []string) {
	switch token := strings.TrimSpace(node.Hooks.Token); {
	case len(node.Hooks.Mappings) == 0:
	case token == "":
		warnings = append(warnings, "webhooks are off until hooks.token is set")
	case len(token) < longHookToken:
		warnings = append(warnings, "hooks.token is short enough to guess, so the lock-out holds for signed requests too; `openssl rand -hex 16` makes a long one")
	}
	if _, err := directory(node).Address(""); err != nil && (node.Owner != "" || node.Scheduler.Heartbeat.Enabled) {
		warnings = append(warnings, err.Error())
	}
	return warnings
}

func addWebhooks(to *nodeAssembly, queue *errand.Queue) error {
	hooks := to.config.Hooks
	token := strings.TrimSpace(hooks.Token)
	if token == "" {
		return nil
	}
	if strings.HasPrefix(token, "$") { // anyone could guess it
		return errors.New("hooks.token starts with $, as a variable that is not set does; set the variable, or choose another token")
	}
	var mappings []webhook.Mapping
	for _, name := range slices.Sorted(maps.Keys(hooks.Mappings)) {
		m := hooks.Mappings[name]
		mappings = append(mappings, webhook.Mapping{Name: name, Path: m.Path, Task: store.Task{Prompt: m.Prompt, Isolated: m.Isolated, DeliverTo: m.DeliverTo}})
	}
	handler, err := webhook.New(token, mappings, queue)
	switch {
	case err != nil:
		return err
	case len(token) >= longHookToken:
		to.Signed("POST "+webhook.Prefix, handler)
	default:
		to.Open("POST "+webhook.Prefix, handler)
	}
	return nil
}

func (a *App) book(node *config.LoadedNode) scheduler.Book {
	book := scheduler.Book{Store: a.Engine.Store, Ring: a.RingNode}
	if node != nil {
		book.Directory = directory(node)
	}
	return book
}

// Jobs gives the stored jobs, with any that are new in the jobs file. A fault in that only warns.
func (a *App) Jobs(dir string, warn func(string)) scheduler.Book {
	if running, err := a.RunningNode(); err == nil {
		dir = running.Launch.Dir
	}
	node := a.nodeInUse(dir)
	if node.fault != nil {
		warn(node.fault.Error())
		return a.book(nil)
	}
	book := a.book(node.LoadedNode)
	if err := book.Adopt(node.Scheduler.JobsFile, readJobs); err != nil {
		warn(err.Error())
	}
	return book
}

func readJobs(file string, data []byte) (written []scheduler.Written, err error) {
	jobs, err := config.Jobs(file, data)
	for _, job := range jobs {
		when := job.Schedule
		written = append(written, scheduler.Written{
			ID: job.ID, Name: job.Name, Prompt: job.Prompt, DeliverTo: job.DeliverTo, Isolated: job.Isolated, Enabled: job.Enabled, LastRun: job.LastRun, NextRun: job.NextRun,
			When: scheduler.When{Kind: when.Type, Rule: cmp.Or(when.Every, when.Expr, when.At), Zone: when.Timezone},
		})
	}
	return written, err
}

// addJobs adds the schedule tool and /schedule. A subagent has neither, since a job would outlive its narrower mode.
func (a *App) addJobs(to assembly) {
	desk := scheduler.Desk{
		Open: func() scheduler.Book { return a.Jobs(a.home, to.warn) }, Dir: to.options.Dir,
		Chat: func() (string, error) { return a.chatOf(to.id) },
	}
	others := to.kit.Commands
	to.kit.Groups = append(to.kit.Groups, agent.Reserved(desk.Group()))
	to.kit.Commands = func() []agent.Command { return append([]agent.Command{desk.Command()}, others()...) }
}
