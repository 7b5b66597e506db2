package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"sven/agent"
	"sven/agent/store"
	"sven/cmd/internal/config"
	"sven/cmd/internal/movein"
)

// Import brings over what a program, akvan or sven, has kept.
func (a *App) Import(ctx context.Context, program, dir string, dryRun bool) (movein.Report, error) {
	loaded, err := a.Config(dir)
	if err != nil {
		return movein.Report{}, err
	}
	scratch, err := os.MkdirTemp("", "sven-import-")
	if err != nil {
		return movein.Report{}, err
	}
	defer os.RemoveAll(scratch)
	m := movein.Mover{Adopter: config.Adopter{Source: a.source(dir, ""), DryRun: dryRun}, Config: loaded, Memory: a.Memory(), Chats: a.Saved(), Scratch: scratch}
	if _, err := os.Stat(filepath.Join(a.dataDir, "sven.db")); err != nil && dryRun { // which a mere look would create
		m.Chats.Engine = &agent.Engine{Store: store.New(scratch)}
		defer m.Chats.Engine.Store.Close()
	}
	if program == "sven" {
		m.RustSven(ctx)
		return m.Report, ctx.Err()
	}
	err = m.Akvan(ctx, a.typedPath(dir, cmp.Or(os.Getenv("AKVAN_HOME"), "~/.akvan")))
	return m.Report, cmp.Or(err, ctx.Err())
}
