package app

import (
	"context"
	"log/slog"
	"net/http"

	"sven/agent/node/mesh"
	"sven/cmd/internal/config"
)

// Devices is the list of those that are paired. Call RingNode after changing it.
func Devices(loaded *config.LoadedNode) mesh.DeviceFile {
	return mesh.DeviceFile(loaded.Control.AuthorizedPeersFile)
}

// deviceDoors gives an operator the routes that the token opens, and an observer those that only read.
func (a *App) deviceDoors(built *nodeAssembly) mesh.Doors {
	operator, observer := http.NewServeMux(), http.NewServeMux()
	for pattern, handler := range a.readingRoutes() {
		operator.Handle(pattern, handler)
		observer.Handle(pattern, handler)
	}
	operator.Handle(attachRoute, a.attachTo(built.workspace))
	observer.HandleFunc(attachRoute, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "This device is an observer, which may only read: see `sven node sessions`. Pair it without --observer to let it work.", http.StatusForbidden)
	})
	return mesh.Doors{Routes: map[mesh.Role]http.Handler{mesh.Operator: operator, mesh.Observer: observer}, Rings: built.presence.Rings()}
}

// serveDevices is for a node without peers, which has a mesh only while a device is paired.
func (a *App) serveDevices(ctx context.Context, settings mesh.Settings, doors mesh.Doors) {
	for ctx.Err() == nil {
		devices, err := settings.Devices.List()
		if len(devices) > 0 {
			if err = a.meetDevices(ctx, settings, doors); err == nil {
				continue
			}
		}
		if err != nil {
			slog.Error("paired devices cannot attach", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-doors.Rings:
		}
	}
}

func (a *App) meetDevices(ctx context.Context, settings mesh.Settings, doors mesh.Doors) error {
	own, err := mesh.New(settings)
	if err != nil {
		return err
	}
	ctx, doors.Deserted = context.WithCancel(ctx)
	defer doors.Deserted()
	run, err := a.listen(own, doors)
	if err != nil {
		return err
	}
	return run(ctx)
}
