// Package acp is the door for editors that speak the Agent Client Protocol.
// Files named v1 and v2 hold what only that version has; the rest serves both.
// Its wire types go no further than this package.
package acp

import (
	"context"
	"errors"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"sven/agent"
	"sven/agent/model"
	"sven/agent/store"
	"sven/protocol"
	"sven/tools"
)

const (
	codeLoginNeeded        = -32000
	codeUnknownSession     = -32002
	codeUnsupportedVersion = -32022
)

// Settings are what the server says about sven.
type Settings struct {
	Version string
	// CheckKey returns an error that matches model.ErrCredentials while the model lacks a key.
	CheckKey func() error
	// LocalOffer says how to use a model that is running on this machine, if there is one.
	LocalOffer func(context.Context) string
	// Mode, if set, is the one that new sessions start in.
	Mode tools.Mode
	Afar *agent.Afar
}

type server struct {
	Settings
	engine *agent.Engine
	conn   *protocol.Conn
	life   context.Context

	// Handlers change these before any is released, and only read them afterwards.
	version   int // 0 before initialize
	client    abilities
	inUse     bool
	signedOut bool

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
	// subagents holds, by id, the session of each that is at work.
	subagents sync.Map
}

// NewConn prepares either end of an ACP connection.
func NewConn(in io.Reader, out io.Writer) *protocol.Conn {
	return protocol.NewConn(in, out, protocol.Dialect{Framing: protocol.Lines, CancelMethod: sdk.ProtocolMethodCancelRequest, CancelKey: "requestId"})
}

// Serve speaks ACP until the input ends or ctx is done, and then closes every session.
// In a node, whose turns outlast their clients, ctx must end when the client goes.
func Serve(ctx context.Context, in io.Reader, out io.Writer, engine *agent.Engine, settings Settings) {
	s := &server{Settings: settings, engine: engine, life: ctx, conn: NewConn(in, out), sessions: map[sdk.SessionId]*session{}}
	s.conn.Serve(ctx, s.handle)

	var closing sync.WaitGroup
	s.mu.Lock()
	for _, session := range s.sessions {
		closing.Go(session.close)
	}
	s.mu.Unlock()
	closing.Wait()
}

func (s *server) route(method string) protocol.Handler {
	switch method {
	case sdk.AgentMethodAuthStatus:
		return s.authStatus
	case sdk.AgentMethodSessionNew:
		return decoded(s.newSession)
	case sdk.AgentMethodSessionList:
		return decoded(s.listSessions)
	case sdk.AgentMethodSessionClose, sdk.AgentMethodSessionDelete:
		return decoded(s.closeSession)
	case sdk.AgentMethodSessionSetTitle:
		return decoded(s.setTitle)
	case sdk.AgentMethodSessionSetConfigOption:
		return decoded(s.setOption)
	}
	if s.version == 1 {
		return s.routeV1(method)
	}
	return s.routeV2(method)
}

func (s *server) handle(ctx context.Context, request *protocol.Request) (any, error) {
	if request.Notification {
		if session, err := s.cancellable(sessionNamed(request)); err == nil && request.Method == sdk.AgentMethodSessionCancel {
			session.cancel()
		}
		return nil, nil
	}
	if request.Method == sdk.AgentMethodInitialize {
		return s.initialize(request)
	}
	if s.version == 0 {
		return nil, protocol.Errorf(protocol.CodeInvalidRequest, "send initialize first")
	}
	handler := s.route(request.Method)
	if handler == nil {
		return nil, protocol.Errorf(protocol.CodeUnknownMethod, "sven has no method %q in version %d of ACP", request.Method, s.version)
	}
	s.inUse = true
	result, err := handler(ctx, request)
	if err != nil {
		return nil, coded(err, sessionNamed(request))
	}
	return result, nil
}

// coded gives an error about a session the code that ACP has for it.
func coded(err error, id sdk.SessionId) *protocol.Error {
	if known, ok := errors.AsType[*protocol.Error](err); ok {
		return known
	}
	failure := &protocol.Error{Code: protocol.CodeInternal, Message: err.Error()}
	switch {
	case errors.Is(err, store.ErrNotFound), errors.Is(err, errInactive):
		failure.Code, failure.Data = codeUnknownSession, sessionRef{id}
	case errors.Is(err, agent.ErrBadValue):
		failure.Code = protocol.CodeInvalidParams
	case errors.Is(err, model.ErrCredentials), errors.Is(err, errSignedOut):
		failure.Code = codeLoginNeeded
	case errors.Is(err, context.Canceled):
		failure.Code, failure.Message = protocol.CodeCancelled, "the request was cancelled"
	}
	return failure
}

type sessionRef struct {
	ID sdk.SessionId `json:"sessionId"`
}

func sessionNamed(request *protocol.Request) sdk.SessionId {
	var ref sessionRef
	_ = protocol.Decode(request.Params, &ref) // then it names none
	return ref.ID
}

func decoded[Params any](handle func(context.Context, *protocol.Request, Params) (any, error)) protocol.Handler {
	return func(ctx context.Context, request *protocol.Request) (any, error) {
		var params Params
		if request.Params != nil {
			if err := protocol.Decode(request.Params, &params); err != nil {
				return nil, request.BadParams(err)
			}
		}
		return handle(ctx, request, params)
	}
}
