package acp

import (
	"context"
	"errors"
	"math"

	sdk "github.com/coder/acp-go-sdk"

	"sven/agent/model"
	"sven/protocol"
)

// The two ways to sign in.
const (
	keyMethod   = "api-key"
	keyName     = "Use an API key"
	keyHelp     = "Run `sven model` in a terminal, or set a key such as ANTHROPIC_API_KEY in the agent's environment."
	loginMethod = "login"
	loginName   = "Choose a model and sign in"
	loginFlag   = "--login"
)

var errSignedOut = errors.New("you have signed out; sign in to go on")

// abilities are what the client offered. Nothing else is called or sent.
type abilities struct {
	readFiles, writeFiles, forms, urls, notices, compaction, booleanOptions, subagents bool
	// terminalKey is the _meta key under which version 1 takes a command's live output.
	terminalKey string
}

func (s *server) initialize(request *protocol.Request) (any, error) {
	if s.inUse {
		return nil, protocol.Errorf(protocol.CodeInvalidRequest, "initialize cannot be repeated once the connection is in use")
	}
	var params struct {
		Version *int64 `json:"protocolVersion"`
	}
	if protocol.Decode(request.Params, &params) != nil || params.Version == nil || *params.Version < 0 || *params.Version > math.MaxUint16 {
		return nil, protocol.Invalidf("protocolVersion must be a whole number, such as 1 or 2")
	}
	switch asked := *params.Version; asked {
	case 0:
		type versions struct {
			Requested int64   `json:"requested"`
			Supported []int64 `json:"supported"`
		}
		return nil, &protocol.Error{Code: codeUnsupportedVersion, Message: "sven speaks versions 1 and 2 of ACP", Data: versions{asked, []int64{1, 2}}}
	case 1:
		return s.initializeV1(request.Params), nil
	default:
		return s.initializeV2(request.Params, asked)
	}
}

func (s *server) info() *sdk.Implementation {
	return &sdk.Implementation{Name: "sven", Title: new("sven"), Version: s.Version}
}

func (s *server) login(_ context.Context, _ *protocol.Request, params sdk.AuthenticateRequest) (any, error) {
	if params.MethodId != keyMethod && params.MethodId != loginMethod {
		return nil, protocol.Invalidf("there is no auth method %q; use %q", params.MethodId, keyMethod)
	}
	if err := s.CheckKey(); err != nil {
		return nil, err
	}
	s.setSignedOut(false)
	return nil, nil
}

// logout holds for this connection. The keys are the user's, and other programs use them too.
func (s *server) logout(context.Context, *protocol.Request) (any, error) {
	s.setSignedOut(true)
	return nil, nil
}

func (s *server) setSignedOut(out bool) {
	if s.signedOut != out {
		s.signedOut = out
		_ = s.conn.Notify("auth/status_update", s.authState()) // a failed write ends the connection
	}
}

func (s *server) authStatus(context.Context, *protocol.Request) (any, error) {
	return s.authState(), nil
}

func (s *server) authState() sdk.UnstableAuthStatusResponse {
	state := sdk.UnstableAuthState("unknown")
	if err := s.CheckKey(); s.signedOut || errors.Is(err, model.ErrCredentials) {
		state = "unauthenticated"
	} else if err == nil {
		state = "authenticated"
	}
	return sdk.UnstableAuthStatusResponse{State: state}
}
