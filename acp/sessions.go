package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"sven/agent"
	"sven/agent/store"
	"sven/protocol"
)

const pageSize = 50

var errInactive = errors.New("that session is not open; create, load or resume it first")

func (s *server) active(id sdk.SessionId) (*session, error) {
	if id == "" {
		return nil, protocol.Invalidf("sessionId is required")
	}
	if err := refuseSubagent(id); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil {
		return session, nil
	}
	return nil, errInactive
}

// replace puts next, which may be nil, in the place of any session that is open under the id.
func (s *server) replace(id sdk.SessionId, next *session) (previous *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous = s.sessions[id]
	if s.sessions[id] = next; next == nil {
		delete(s.sessions, id)
	}
	return previous
}

// opening holds the parameters of session/new, session/load and session/resume.
type opening struct {
	sessionRef
	Dir       string      `json:"cwd"`
	ExtraDirs []string    `json:"additionalDirectories"`
	Servers   []mcpServer `json:"mcpServers"`
	Prompt    *struct {
		Mode    string  `json:"mode"`
		Content []block `json:"content"`
	} `json:"systemPrompt"`
}

// opened is the answer to them.
type opened struct {
	ID       sdk.SessionId         `json:"sessionId,omitzero"`
	Options  []configOption        `json:"configOptions"`
	Modes    *sdk.SessionModeState `json:"modes,omitzero"`
	Commands []command             `json:"availableCommands,omitzero"`
}

func (s *server) options(params opening) (options agent.Options, err error) {
	if s.signedOut {
		return options, errSignedOut
	}
	options = agent.Options{Dir: params.Dir, ExtraDirs: slices.Concat(params.ExtraDirs), Interactive: true}
	if prompt := params.Prompt; prompt != nil {
		var texts []string
		for _, block := range prompt.Content {
			if block.Type == "text" && block.Text != nil {
				texts = append(texts, *block.Text)
			}
		}
		if len(texts) == 0 || len(texts) < len(prompt.Content) || prompt.Mode != "append" && prompt.Mode != "override" {
			return options, protocol.Invalidf("systemPrompt needs the mode append or override, and only text content")
		}
		options.Prompt = agent.ClientPrompt{Text: strings.Join(texts, "\n\n"), Override: prompt.Mode == "override"}
	}
	if s.Afar != nil {
		return s.fromAfar(params.ID, options), nil
	}
	options.Servers, err = s.mcpServers(params.Servers)
	return options, err
}

// fromAfar puts the node's folders in the place of the client's. Its MCP servers are programs and ports of that machine too.
func (s *server) fromAfar(id sdk.SessionId, options agent.Options) agent.Options {
	options.Dir, options.ExtraDirs = s.Afar.Folder(options.Dir), nil
	if conversation, err := s.engine.Store.Get(string(id)); err == nil {
		options.Dir, options.ExtraDirs = conversation.Dir, conversation.ExtraDirs
	}
	return options
}

func (s *server) newSession(_ context.Context, request *protocol.Request, params opening) (any, error) {
	options, err := s.options(params)
	if err != nil {
		return nil, err
	}
	id, err := s.engine.Create(options)
	if err == nil && s.Mode != "" {
		err = s.engine.Store.SetMode(id, string(s.Mode))
	}
	if err != nil {
		return nil, err
	}
	session, err := s.open(sdk.SessionId(id), options, false)
	if err != nil {
		return nil, err
	}
	answer := session.answerOpening(request)
	answer.ID = session.id
	return answer, nil
}

// newEnd returns the editor's end of a conversation, still without the conversation.
func (s *server) newEnd(id sdk.SessionId, options agent.Options) *session {
	session := &session{server: s, id: id, options: options, calls: map[string]*liveCall{}, present: context.Background(), known: make(chan struct{})}
	session.makeKnown = sync.OnceFunc(func() { close(session.known) })
	session.prompts.turns = map[chan struct{}]*agent.Turn{}
	if session.encoder = (v1{session}); s.version > 1 {
		session.encoder = &v2{session: session, state: idle}
	}
	return session
}

func (s *server) open(id sdk.SessionId, options agent.Options, replay bool) (*session, error) {
	session := s.newEnd(id, options)
	options.Editor = session.Editor()
	if s.engine.Sharing != nil {
		session.present, session.leave = context.WithCancel(s.life)
	}
	var err error
	if session.Session, err = s.engine.Open(string(id), options); err != nil {
		return nil, err
	}
	if previous := s.replace(id, session); previous != nil {
		previous.muted.Store(replay) // its last updates would pass for history
		previous.close()
	}
	past := session.encoder.replay
	if !replay {
		past = nil
	}
	if session.detach, err = session.Follow(session.encoder, past); err != nil {
		s.replace(id, nil).Close()
		return nil, err
	}
	return session, nil
}

// closeSession serves session/close and session/delete. Both succeed on an unknown session.
func (s *server) closeSession(_ context.Context, request *protocol.Request, params sessionRef) (any, error) {
	if params.ID == "" {
		return nil, protocol.Invalidf("sessionId is required")
	}
	if err := refuseSubagent(params.ID); err != nil {
		return nil, err
	}
	if session := s.replace(params.ID, nil); session != nil {
		session.close()
	}
	if request.Method == sdk.AgentMethodSessionDelete {
		return nil, s.engine.Delete(string(params.ID))
	}
	return nil, nil
}

func (s *server) listSessions(_ context.Context, _ *protocol.Request, params sdk.ListSessionsRequest) (any, error) {
	page := store.Page{Size: pageSize + 1}
	if params.Cwd != nil {
		if !filepath.IsAbs(*params.Cwd) {
			return nil, protocol.Invalidf("cwd must be an absolute path")
		}
		page.Dir = filepath.Clean(s.Afar.Folder(*params.Cwd))
	}
	if params.Cursor != nil {
		cursor, _ := base64.RawURLEncoding.DecodeString(*params.Cursor) // the scan fails too
		if _, err := fmt.Sscanf(string(cursor), "%d %s", &page.BeforeTime, &page.BeforeID); err != nil {
			return nil, protocol.Invalidf("the cursor is not one that sven gave; list again from the start")
		}
	}
	found, err := s.engine.Store.List(page)
	response := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	if len(found) > pageSize {
		found = found[:pageSize]
		last := found[pageSize-1]
		response.NextCursor = new(base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", last.UpdatedAt, last.ID)))
	}
	for _, conversation := range s.engine.InUse(found) {
		if params.Cwd != nil && s.Afar != nil {
			conversation.Dir = *params.Cwd // editors show only those of their own folder
		}
		info := sdk.SessionInfo{
			SessionId: sdk.SessionId(conversation.ID), Cwd: conversation.Dir, AdditionalDirectories: conversation.ExtraDirs,
			UpdatedAt: new(time.UnixMicro(conversation.UpdatedAt).UTC().Format("2006-01-02T15:04:05.000Z")),
		}
		if conversation.Title != "" {
			info.Title = &conversation.Title
		}
		response.Sessions = append(response.Sessions, info)
	}
	return response, err
}

type titleRef struct {
	Title string `json:"title"`
}

func (s *server) setTitle(_ context.Context, request *protocol.Request, params titleRef) (any, error) {
	id := sessionNamed(request)
	if err := refuseSubagent(id); err != nil {
		return nil, err
	}
	title, err := s.engine.SetTitle(string(id), params.Title)
	if session, inactive := s.active(id); err == nil && inactive == nil {
		session.encoder.Emit(agent.Titled{Title: title})
	}
	return titleRef{title}, err
}
