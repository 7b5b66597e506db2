package acp

import (
	"context"
	"encoding/json"
	"reflect"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"sven/protocol"
)

const maxKeyLength = 255

const capabilitiesV2 = `{"auth":{"status":{}},"session":{"prompt":{"image":{},"embeddedContext":{}},"mcp":{"stdio":{},"http":{}},` +
	`"delete":{},"title":{},"additionalDirectories":{},"systemPrompt":{"mode":{"override":{}}}}}`

func (s *server) routeV2(method string) protocol.Handler {
	switch method {
	case "auth/login":
		return decoded(s.login)
	case "auth/logout":
		return s.logout
	case sdk.AgentMethodSessionResume:
		return decoded(s.resumeV2)
	case sdk.AgentMethodSessionPrompt:
		return decoded(s.promptV2)
	case "tool_call/cancel", "terminal/cancel":
		return decoded(s.cancelCall)
	default:
		return nil
	}
}

// marker is true of an object, which is how version 2 says yes.
type marker bool

func (m *marker) UnmarshalJSON(value []byte) error {
	*m = value[0] == '{'
	return nil
}

func (s *server) initializeV2(raw []byte, asked int64) (any, error) {
	var params struct {
		Info         marker
		Capabilities struct {
			Auth        struct{ Terminal marker }
			Elicitation struct{ Form, URL marker }
		}
	}
	_ = json.Unmarshal(raw, &params) // what does not parse may be a later version's, and counts as not offered
	if asked == 2 && !params.Info {
		return nil, protocol.Invalidf("version 2 needs info, with the client's name and version")
	}
	modes := params.Capabilities.Elicitation
	s.version, s.client = 2, abilities{forms: bool(modes.Form), urls: bool(modes.URL), notices: true, compaction: true, booleanOptions: true, subagents: true}

	type authMethod struct {
		Type        string   `json:"type"`
		ID          string   `json:"methodId"`
		Name        string   `json:"name"`
		Description string   `json:"description,omitzero"`
		Args        []string `json:"args,omitzero"`
	}
	methods := []authMethod{{Type: "agent", ID: keyMethod, Name: keyName, Description: keyHelp}}
	if params.Capabilities.Auth.Terminal {
		methods = append(methods, authMethod{Type: "terminal", ID: loginMethod, Name: loginName, Args: []string{loginFlag}})
	}
	return struct {
		Version      int                 `json:"protocolVersion"`
		Info         *sdk.Implementation `json:"info"`
		Capabilities json.RawMessage     `json:"capabilities"`
		AuthMethods  []authMethod        `json:"authMethods"`
	}{2, s.info(), json.RawMessage(capabilitiesV2), methods}, nil
}

type resumption struct {
	opening
	From *struct {
		Type string `json:"type"`
	} `json:"replayFrom"`
}

// resumeV2 leaves a session that is open in the same way running, with its turn and its background commands.
func (s *server) resumeV2(_ context.Context, request *protocol.Request, params resumption) (any, error) {
	replay := params.From != nil
	if replay && params.From.Type != "start" {
		return nil, protocol.Invalidf(`replayFrom can only be {"type": "start"}`)
	}
	options, err := s.options(params.opening)
	if err != nil {
		return nil, err
	}
	session, err := s.active(params.ID)
	if err != nil || !reflect.DeepEqual(session.options, options) {
		if session, err = s.open(params.ID, options, replay); err != nil {
			return nil, err
		}
		replay = false
	}
	if err := session.encoder.(*v2).catchUp(replay); err != nil {
		return nil, err
	}
	return session.answerOpening(request), nil
}

func (e *v2) opened(request *protocol.Request) opened {
	e.mu.Lock()
	defer e.mu.Unlock()
	// The answer replaces the client's list, so a newer one must follow it.
	e.commandsDue, e.commandsReleased, request.AfterReply = false, false, e.releaseCommands
	return opened{Options: e.server.configOptions(e.State()), Commands: e.commands()}
}

type keyedPrompt struct {
	promptRequest
	Key *string `json:"idempotencyKey"`
}

// promptV2 answers when the message is in the conversation.
func (s *server) promptV2(ctx context.Context, request *protocol.Request, params keyedPrompt) (any, error) {
	var key string
	if params.Key != nil {
		if key = *params.Key; key == "" || utf8.RuneCountInString(key) > maxKeyLength {
			return nil, protocol.Invalidf("idempotencyKey must have 1 to %d characters", maxKeyLength)
		}
	}
	session, err := s.active(params.ID)
	if err != nil {
		return nil, err
	}
	turn, err := session.prompt(ctx, request, params.Prompt, key)
	if err != nil {
		return nil, err
	}
	if !session.await(turn.Settled()) {
		return nil, context.Canceled
	}
	id, err := turn.Heard()
	return struct {
		ID string `json:"messageId"`
	}{id}, err
}

type callRef struct {
	sessionRef
	Call     string `json:"toolCallId"`
	Terminal string `json:"terminalId"`
}

// cancelCall serves tool_call/cancel and terminal/cancel. The turn goes on.
func (s *server) cancelCall(_ context.Context, request *protocol.Request, params callRef) (any, error) {
	session, err := s.cancellable(params.ID)
	if err != nil {
		return nil, err
	}
	id, cancellable := params.Call, true
	if request.Method == "terminal/cancel" {
		session.mu.Lock()
		call := session.calls[params.Terminal]
		id, cancellable = params.Terminal, call != nil && call.terminal && call.running
		session.mu.Unlock()
	}
	if !cancellable || !session.CancelCall(id) {
		return nil, protocol.Invalidf("nothing that can be cancelled is under way as %q", id)
	}
	return nil, nil
}
