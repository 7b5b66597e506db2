package client

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"sven/tools/backoff"
	"sven/tools/chans"
)

// The transports, as Settings.Type names them.
const (
	stdio      = "stdio"
	streamable = "http"
	sse        = "sse"
)

const (
	// An old server may ignore the new era's probe instead of refusing it. A program gets little time, since a new one
	// that was only slow to start either takes the old handshake too, or is probed again.
	programProbe = 250 * time.Millisecond
	patientProbe = 5 * time.Second
	stopGrace    = 500 * time.Millisecond
)

// link is one run of a server's program, or one session with it.
type link struct {
	server *server
	// ctx ends, with the cause, when the link is lost.
	ctx  context.Context
	lose context.CancelCauseFunc
	wire *wire
	// end releases what is under the wire.
	end   func()
	meter meter
	// lastStatus is that of the latest POST, which the transport keeps out of some errors.
	lastStatus atomic.Int32

	client   *mcpclient.Client
	greeting *mcp.InitializeResult
	// calls holds each *call that is under way, by its progress token.
	calls sync.Map
	// changes counts the reasons to list again, and stale wakes the supervisor for them.
	changes atomic.Int64
	stale   chan struct{}
}

// connect opens a link that lasts no longer than attempt, in the era and over the transport that the server turns out to have.
func (s *server) connect(attempt, starting context.Context) (*link, error) {
	if s.badSettings != nil {
		return nil, s.badSettings
	}
	l, err := s.dial(attempt, starting, s.Type, s.legacy || s.Type == sse)
	_, exited := errors.AsType[exit](err)
	_, tooNew := errors.AsType[mcp.UnsupportedProtocolVersionError](err)
	switch {
	case errors.Is(err, transport.ErrLegacySSEServer):
		first := err
		if l, err = s.dial(attempt, starting, sse, true); errors.Is(err, errNoStream) {
			err = first
		}
	case (exited || tooNew) && !s.legacy: // some old servers exit on any first message but initialize
		l, err = s.dial(attempt, starting, s.Type, true)
		s.legacy = err == nil
	}
	return l, err
}

func (s *server) dial(attempt, starting context.Context, kind string, legacy bool) (*link, error) {
	l := &link{server: s, end: func() {}, stale: make(chan struct{}, 1)}
	l.ctx, l.lose = context.WithCancelCause(attempt)
	defer context.AfterFunc(starting, func() { l.lose(context.Cause(starting)) })()
	open, probe := l.openStreamable, patientProbe
	switch kind {
	case stdio:
		open, probe = l.openProgram, programProbe
	case sse:
		open = l.openSSE
	}
	carrier, err := open()
	if err != nil {
		err = l.cause(err)
		l.lose(err)
		l.end()
		return nil, err
	}
	l.wire = &wire{BidirectionalInterface: carrier, link: l}
	if legacy {
		err = l.greet(mcpclient.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))
	} else if err = l.greet(mcpclient.WithDiscoverTimeout(probe)); err != nil && errors.Is(l.wire.unanswered, context.DeadlineExceeded) {
		err = l.greet(mcpclient.WithDiscoverTimeout(patientProbe))
	} else if _, unreached := errors.AsType[*url.Error](l.wire.unanswered); err != nil && unreached {
		err = l.wire.unanswered // such as the need to sign in, which says more than a new server's word on the old handshake
	}
	if err != nil {
		err = l.cause(err)
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *link) greet(era mcpclient.ClientOption) (err error) {
	l.client = mcpclient.NewClient(l.wire, era, mcpclient.WithElicitationHandler(l))
	l.client.OnNotification(l.notified)
	if err := l.client.Start(l.ctx); err != nil {
		return err
	}
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "sven", Version: l.server.version}
	hello.Params.Capabilities.Elicitation = &mcp.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}
	l.greeting, err = l.client.Initialize(l.ctx, hello)
	return err
}

func (l *link) close() {
	l.lose(errors.New("it was stopped"))
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = l.wire.Close() // which ends a program's input, or asks a server to end its session
	}()
	select {
	case <-closed:
	case <-time.After(stopGrace):
	}
	l.end()
}

// listen subscribes to a new-era server's changes. An old one sends them unasked.
func (l *link) listen() {
	offers := l.greeting.Capabilities
	filter := mcp.SubscriptionFilter{
		ToolsListChanged:   offers.Tools != nil && offers.Tools.ListChanged,
		PromptsListChanged: offers.Prompts != nil && offers.Prompts.ListChanged,
	}
	if !l.wire.modern() || !filter.ToolsListChanged && !filter.PromptsListChanged {
		return
	}
	for rest := time.Second; l.ctx.Err() == nil; rest = min(2*rest, steady) {
		if errors.Is(l.client.Listen(l.ctx, filter), mcp.ErrMethodNotFound) {
			return
		}
		_ = backoff.Wait(l.ctx, rest)
	}
}

func (l *link) notified(notification mcp.JSONRPCNotification) {
	switch notification.Method {
	case mcp.MethodNotificationToolsListChanged, mcp.MethodNotificationPromptsListChanged,
		"notifications/subscriptions/acknowledged": // what changed before a subscription began is not announced
		l.doubt()
	case string(mcp.MethodNotificationProgress):
		l.progressed(notification.Params.AdditionalFields)
	}
}

// doubt has the catalog listed again, which also shows whether the server is alive.
func (l *link) doubt() {
	l.changes.Add(1)
	chans.Ring(l.stale)
}

// quiet takes mcp-go's own logs, which quote addresses and repeat errors that it returns.
func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }
