package app

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"sven/agent"
	"sven/agent/model"
	"sven/tools"
	"sven/tools/checkpoint"
	"sven/tools/permission"
)

// linesKept is how long the conversations of `sven map` last, which is as long as they can be undone.
const linesKept = 30 * 24 * time.Hour

// batch is what the conversations of `sven map` share.
type batch struct {
	// kit belongs to no conversation. It keeps the MCP servers and the index up between them.
	kit     *agent.Kit
	baton   checkpoint.Baton
	started time.Time
	ready   func()
}

// batchKit returns the kit that a running batch shares, or nil.
func (a *App) batchKit() *agent.Kit { return a.batch.Load() }

// Batch returns an engine for many unattended conversations side by side, all with these options.
// They share their models and so one rate limit, change files one at a time, and are saved as archived.
// Until end is called, the App serves nothing else.
func (a *App) Batch(ctx context.Context, options agent.Options) (engine *agent.Engine, end func(), err error) {
	started := time.Now()
	options.Unattended, options.CommandsChanged = true, func() {}
	kit, err := a.Equip("", options)
	if err != nil {
		return nil, nil, err
	}
	kit.Models.Open = openOnce(kit.Models.Open)
	b := &batch{kit: kit, baton: checkpoint.NewBaton(), started: started, ready: sync.OnceFunc(func() { kit.Ready(ctx) })}
	a.batch.Store(kit)
	engine = a.Engine.Amended(func(id string, own *agent.Kit, options agent.Options) {
		if err := engine.Store.SetArchived(id, true); err != nil {
			slog.Warn("a chat of sven map was not archived", "error", err)
		}
		b.enlist(own, options)
		closeKit := own.Close
		own.Close = func() {
			closeKit()
			_ = engine.Store.EndLine(id) // without the mark it is only kept for longer
		}
	})
	var pruning sync.WaitGroup
	pruning.Go(func() {
		if err := engine.Store.ForgetLines(ctx, engine.Store.SettledTime().Add(-linesKept)); err != nil {
			slog.Warn("old chats of sven map were not deleted", "error", err)
		}
	})
	return engine, func() {
		pruning.Wait()
		a.batch.Store(nil)
		kit.Close()
	}, nil
}

func (b *batch) enlist(kit *agent.Kit, options agent.Options) {
	kit.Gate.History.Share(b.baton)
	if options.Mode == tools.ModeAgent || options.Mode == "" && kit.Mode == tools.ModeAgent {
		b.kit.Gate.History.Warm()
	}
	warnings := kit.Warnings
	kit.Warnings = func() []string { return append(warnings(), b.kit.Warnings()...) }
	kit.Ready = func(context.Context) { b.ready() }
	beWary(kit, b.started)
}

// beWary is for a kit that has shared its files with other agents since some time.
func beWary(kit *agent.Kit, since time.Time) {
	for i, tool := range kit.Tools {
		if tool.Spec().Name == "write_file" {
			kit.Tools[i] = waryWriter{tool, kit.Gate.Workspace, since}
		}
	}
}

// openOnce gives every caller the same provider for a spec.
func openOnce(open func(string) (model.Provider, string, error)) func(string) (model.Provider, string, error) {
	type opened struct {
		provider model.Provider
		spec     string
	}
	var mu sync.Mutex
	known := map[string]opened{}
	return func(spec string) (_ model.Provider, _ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		o, found := known[spec]
		if !found {
			if o.provider, o.spec, err = open(spec); err == nil {
				known[spec] = o
			}
		}
		return o.provider, o.spec, err
	}
}

// waryWriter takes a file that was written since the batch began for one that has changed behind
// the model's back, so that no agent replaces another's work without having read it.
// A subagent needs none: its workspace is wary of every file.
type waryWriter struct {
	tools.Tool
	ws    *tools.Workspace
	since time.Time
}

func (w waryWriter) Prepare(ctx context.Context, args []byte) (*tools.Action, error) {
	action, err := w.Tool.Prepare(ctx, args)
	if err != nil {
		return nil, err
	}
	path := permission.Resolve(action.Changes[0].Path)
	_, seen := w.ws.Seen(path)
	if info, err := os.Stat(path); seen || err != nil || info.ModTime().Before(w.since) {
		return action, nil //nolint:nilerr // a file that is not there is nobody's
	}
	w.ws.Saw(tools.Version{Path: path, Digest: "unread"})
	return w.Tool.Prepare(ctx, args)
}
