package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"sven/agent"
	"sven/protocol"
	"sven/tools"
	"sven/tools/neat"
)

// Zed has lost updates that came right after its session/new was answered.
const commandsDelay = 100 * time.Millisecond

func (s *server) routeV1(method string) protocol.Handler {
	switch method {
	case sdk.AgentMethodAuthenticate:
		return decoded(s.login)
	case sdk.AgentMethodSessionLoad, sdk.AgentMethodSessionResume:
		return decoded(s.reopenV1)
	case sdk.AgentMethodSessionSetMode:
		return decoded(s.setMode)
	case sdk.AgentMethodSessionPrompt:
		return decoded(s.promptV1)
	default:
		return nil
	}
}

func (s *server) initializeV1(raw []byte) sdk.InitializeResponse {
	var params sdk.InitializeRequest
	_ = json.Unmarshal(raw, &params) // what does not parse counts as not offered
	s.version, s.client = 1, abilitiesOf(params.ClientCapabilities)
	return sdk.InitializeResponse{
		ProtocolVersion: 1,
		AgentInfo:       s.info(),
		AuthMethods:     s.authMethods(params.ClientCapabilities),
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			Auth:               sdk.AgentAuthCapabilities{Status: &sdk.AuthStatusCapabilities{}},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List:                  &sdk.SessionListCapabilities{},
				Resume:                &sdk.SessionResumeCapabilities{},
				Close:                 &sdk.SessionCloseCapabilities{},
				Delete:                &sdk.SessionDeleteCapabilities{},
				Title:                 &sdk.SessionTitleCapabilities{},
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
				SystemPrompt: &sdk.SessionSystemPromptCapabilities{
					Mode: &sdk.SessionSystemPromptModeCapabilities{Override: &sdk.SessionSystemPromptOverrideCapabilities{}},
				},
			},
		},
	}
}

func abilitiesOf(offered sdk.ClientCapabilities) abilities {
	can := abilities{readFiles: offered.Fs.ReadTextFile, writeFiles: offered.Fs.WriteTextFile, subagents: offered.Subagents != nil}
	if modes := offered.Elicitation; modes != nil {
		can.forms, can.urls = modes.Form != nil, modes.Url != nil
	}
	if session := offered.Session; session != nil {
		can.notices, can.compaction = session.Notices != nil, session.Compaction != nil
		can.booleanOptions = session.ConfigOptions != nil && session.ConfigOptions.Boolean != nil
	}
	for _, key := range []string{"terminal_output", "terminal_output_delta"} {
		if string(offered.Meta[key]) == "true" {
			can.terminalKey = key
		}
	}
	return can
}

func (s *server) authMethods(client sdk.ClientCapabilities) []sdk.AuthMethod {
	key := &sdk.AuthMethodAgent{Id: keyMethod, Name: keyName, Description: new(keyHelp)}
	methods := []sdk.AuthMethod{{Agent: key}}
	if client.Auth.Terminal {
		methods = append(methods, sdk.AuthMethod{Terminal: &sdk.AuthMethodTerminalInline{Id: loginMethod, Name: loginName, Args: []string{loginFlag}}})
	} else if self, err := os.Executable(); err == nil && string(client.Meta["terminal-auth"]) == "true" {
		type login struct {
			Label   string   `json:"label"`
			Command string   `json:"command"`
			Args    []string `json:"args"`
		}
		_ = key.Meta.Set("terminal-auth", login{loginName, self, []string{loginFlag}}) // strings always encode
	}
	return methods
}

// reopenV1 serves session/load, which replays, and session/resume, which does not.
func (s *server) reopenV1(_ context.Context, request *protocol.Request, params opening) (any, error) {
	options, err := s.options(params)
	if err != nil {
		return nil, err
	}
	session, err := s.open(params.ID, options, request.Method == sdk.AgentMethodSessionLoad)
	if err != nil {
		return nil, err
	}
	return session.answerOpening(request), nil
}

func (e v1) opened(request *protocol.Request) opened {
	e.Emit(agent.Offered{})
	request.AfterReply = func() { time.AfterFunc(commandsDelay, e.releaseCommands) }
	state := e.State()
	return opened{Modes: modes(state), Options: e.server.configOptions(state)}
}

// promptV1 answers when the turn is over.
func (s *server) promptV1(ctx context.Context, request *protocol.Request, params promptRequest) (any, error) {
	session, err := s.active(params.ID)
	if err != nil {
		return nil, err
	}
	session.firstPrompt.Do(func() {
		session.encoder.Emit(agent.Offered{})
		session.releaseCommands()
	})
	turn, err := session.prompt(ctx, request, params.Prompt, "")
	if err != nil {
		return nil, err
	}
	if !session.await(turn.Over()) {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	}
	stop, err := turn.Wait()
	return sdk.PromptResponse{StopReason: stopReason(stop)}, err
}

func modes(state agent.State) *sdk.SessionModeState {
	modes := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(state.Mode)}
	for _, mode := range tools.Modes() {
		modes.AvailableModes = append(modes.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: neat.Capital(string(mode)), Description: new(mode.Purpose())})
	}
	return modes
}

func (s *server) setMode(_ context.Context, _ *protocol.Request, params sdk.SetSessionModeRequest) (any, error) {
	session, err := s.active(params.SessionId)
	if err != nil {
		return nil, err
	}
	return nil, session.setMode(string(params.ModeId))
}

// Editor reaches the client's buffers, as far as it offers them and they are of these files.
func (s *session) Editor() (editor tools.Editor) {
	if s.server.Afar != nil {
		return editor
	}
	if s.server.client.readFiles {
		editor.Read = func(ctx context.Context, path string) (string, error) {
			var answer struct {
				Content *string `json:"content"`
			}
			err := s.call(ctx, sdk.ClientMethodFsReadTextFile, sdk.ReadTextFileRequest{SessionId: s.id, Path: path}, &answer)
			if err != nil || answer.Content == nil {
				return "", cmp.Or(err, errors.New("the editor sent no content"))
			}
			return *answer.Content, nil
		}
	}
	if s.server.client.writeFiles {
		editor.Write = func(ctx context.Context, path, text string) error {
			return s.call(ctx, sdk.ClientMethodFsWriteTextFile, sdk.WriteTextFileRequest{SessionId: s.id, Path: path, Content: text}, nil)
		}
		if editor.Read == nil {
			editor = s.written.recalling(editor)
		}
	}
	return editor
}
