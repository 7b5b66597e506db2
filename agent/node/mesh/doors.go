package mesh

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"sven/tools/chans"
)

// fileCheck is how soon a device goes that was removed from the file by hand.
const fileCheck = 2 * time.Second

// Doors are what paired devices get.
type Doors struct {
	Routes map[Role]http.Handler
	// Rings tells when the devices may have changed.
	Rings <-chan struct{}
	// Deserted, if set, is called when none is paired any more.
	Deserted func()
}

// Admit serves paired devices while the mesh runs. Call it before Listen.
func (m *Mesh) Admit(doors Doors) {
	m.lobby = &lobby{Doors: doors, mesh: m, arrivals: make(chan net.Conn), closed: make(chan struct{}), came: make(chan struct{}, 1)}
	m.host.SetStreamHandler(deviceProtocol, func(stream network.Stream) {
		select {
		case m.lobby.arrivals <- streamConn{stream}:
		case <-m.lobby.closed:
			_ = stream.Reset()
		}
	})
}

// lobby is a net.Listener of the devices' streams.
type lobby struct {
	Doors
	mesh     *Mesh
	arrivals chan net.Conn
	closed   chan struct{}
	came     chan struct{}
	// visits holds the *visit of each request under way.
	visits sync.Map
	// serving is held for reading by each request, since net/http does not wait for one that became a WebSocket.
	serving sync.RWMutex
}

type visit struct {
	link network.Conn
	role Role
}

type linkKey struct{}

func (l *lobby) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *lobby) Addr() net.Addr { return idAddr(l.mesh.host.ID()) }

// Close is called once, by the server.
func (l *lobby) Close() error {
	close(l.closed)
	return nil
}

func (l *lobby) roleOn(link network.Conn) Role { return l.mesh.roleOn(link.RemotePeer(), link) }

func (l *lobby) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.serving.RLock()
	defer l.serving.RUnlock()
	link, _ := r.Context().Value(linkKey{}).(network.Conn)
	own := &visit{link, l.roleOn(link)}
	l.visits.Store(own, nil)
	defer l.visits.Delete(own)
	chans.Ring(l.came) // and is checked again, so that no change slips between the check and the entry
	if routes := l.Routes[own.role]; routes != nil {
		routes.ServeHTTP(w, r)
	} else {
		http.Error(w, "This device is no longer paired.", http.StatusForbidden)
	}
}

func (l *lobby) serve(ctx context.Context) {
	server := &http.Server{
		Handler: l, BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			stream, _ := conn.(streamConn)
			return context.WithValue(ctx, linkKey{}, stream.Conn())
		},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	var accepting sync.WaitGroup
	accepting.Go(func() { _ = server.Serve(l) }) // which ends only with Close
	for ctx.Err() == nil {
		var later <-chan time.Time
		if l.cutRevoked() {
			later = time.After(fileCheck)
		}
		if devices, err := l.mesh.settings.Devices.List(); err != nil {
			slog.Warn("the paired devices cannot be read", "error", err)
		} else if len(devices) == 0 && l.Deserted != nil {
			l.Deserted()
		}
		select {
		case <-ctx.Done():
		case <-l.Rings:
		case <-l.came:
		case <-later:
		}
	}
	_ = server.Close()
	accepting.Wait()
	l.serving.Lock()
	defer l.serving.Unlock()
}

// cutRevoked closes the links of devices that have lost their role, and reports whether any device is left.
func (l *lobby) cutRevoked() (left bool) {
	cut := func(link network.Conn) {
		if !link.IsClosed() {
			slog.Info("a revoked device was cut off", "id", link.RemotePeer().String())
			_ = link.CloseWithError(network.ConnGated)
		}
	}
	for key := range l.visits.Range {
		if v, _ := key.(*visit); l.roleOn(v.link) == v.role {
			left = true
		} else {
			cut(v.link)
		}
	}
	for _, link := range l.mesh.host.swarm.Conns() {
		if !l.mesh.mayDial(link.RemotePeer()) && l.roleOn(link) == "" {
			cut(link)
		}
	}
	return left
}
